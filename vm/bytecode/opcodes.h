/* The stack bytecode. One table defines every opcode.
 *
 * A frame's slots are one stack: the parameters, then the other locals in order of declaration,
 * then the operands of the expression in progress. Declaring a local is leaving its value there.
 * The depth before each instruction is the same on every path to it.
 *
 * An open call or `...` leaves any number of values above that depth. They are not counted in it,
 * and the next instruction, which has FLAG_OPEN, takes them; only CLOSE may stand in between.
 *
 * Only JUMP and FOR_LOOP go backward. */
#ifndef TVM_VM_BYTECODE_OPCODES_H
#define TVM_VM_BYTECODE_OPCODES_H

#include "vm/base.h"
#include "vm/object/metamethod.h"

/* What `a` and `b` of an instruction mean. */
typedef enum Operand {
    OPERAND_NONE,
    OPERAND_COUNT,
    OPERAND_RESULTS, /* a count, or RESULTS_OPEN */
    OPERAND_SLOT,
    OPERAND_UPVALUE,
    OPERAND_CONSTANT,
    OPERAND_KEY, /* a constant that is a short string */
    OPERAND_TEMPLATE,
    OPERAND_CHILD,
    OPERAND_TARGET, /* the index of an instruction */
} Operand;

/* What tier 1 records at an instruction: see feedback.h. */
typedef enum SiteKind {
    SITE_NONE,
    SITE_BRANCH,
    SITE_TYPES,
    SITE_RECEIVER,
    SITE_INDEX,
    SITE_CALL
} SiteKind;

/* X(name, a, b, pops, pushes, site). In the stack effect, which is that of falling through, `a` is
 * the operand and `results` is operand b, or 0 if it is RESULTS_OPEN. */
// clang-format off
#define OPCODES(X)                                                                                 \
    X(NIL,            COUNT,   NONE,     0,     a,       NONE)                                     \
    X(FALSE,          NONE,    NONE,     0,     1,       NONE)                                     \
    X(TRUE,           NONE,    NONE,     0,     1,       NONE)                                     \
    X(CONSTANT,       NONE,    CONSTANT, 0,     1,       NONE)                                     \
    X(POP,            COUNT,   NONE,     a,     0,       NONE)                                     \
    X(GET_LOCAL,      SLOT,    NONE,     0,     1,       NONE)                                     \
    X(SET_LOCAL,      SLOT,    NONE,     1,     0,       NONE)                                     \
    /* Replaces the value in a slot by a new cell that holds it. */                                \
    X(MAKE_CELL,      SLOT,    NONE,     0,     0,       NONE)                                     \
    X(GET_CELL,       SLOT,    NONE,     0,     1,       NONE)                                     \
    X(SET_CELL,       SLOT,    NONE,     1,     0,       NONE)                                     \
    X(GET_UPVALUE,    UPVALUE, NONE,     0,     1,       NONE)                                     \
    X(SET_UPVALUE,    UPVALUE, NONE,     1,     0,       NONE)                                     \
    /* A field of the upvalue _ENV. */                                                             \
    X(GET_GLOBAL,     UPVALUE, KEY,      0,     1,       RECEIVER)                                 \
    X(SET_GLOBAL,     UPVALUE, KEY,      1,     0,       RECEIVER)                                 \
    X(GET_FIELD,      NONE,    KEY,      1,     1,       RECEIVER)                                 \
    X(SET_FIELD,      NONE,    KEY,      2,     0,       RECEIVER) /* table value */               \
    X(GET_INDEX,      NONE,    NONE,     2,     1,       INDEX)                                    \
    X(SET_INDEX,      NONE,    NONE,     3,     0,       INDEX)    /* table key value */           \
    /* object -> method link object */                                                             \
    X(GET_METHOD,     NONE,    KEY,      1,     3,       RECEIVER)                                 \
    /* Makes a table of the values of a constructor's first items. */                              \
    X(NEW_TABLE,      COUNT,   TEMPLATE, a,     1,       NONE)                                     \
    /* The later items. key value: a raw store into the table in a slot. */                        \
    X(INIT_INDEX,     SLOT,    NONE,     2,     0,       NONE)                                     \
    /* Stores values, from key b up, into the table just below them. May be open. */               \
    X(INIT_LIST,      COUNT,   COUNT,    a,     0,       NONE)                                     \
    X(ADD,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(SUB,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(MUL,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(DIV,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(IDIV,           NONE,    NONE,     2,     1,       TYPES)                                    \
    X(MOD,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(POW,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(BAND,           NONE,    NONE,     2,     1,       TYPES)                                    \
    X(BOR,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(BXOR,           NONE,    NONE,     2,     1,       TYPES)                                    \
    X(SHL,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(SHR,            NONE,    NONE,     2,     1,       TYPES)                                    \
    X(NEGATE,         NONE,    NONE,     1,     1,       TYPES)                                    \
    X(BNOT,           NONE,    NONE,     1,     1,       TYPES)                                    \
    X(NOT,            NONE,    NONE,     1,     1,       NONE)                                     \
    X(LENGTH,         NONE,    NONE,     1,     1,       INDEX)                                    \
    X(CONCAT,         COUNT,   NONE,     a,     1,       TYPES)                                    \
    X(EQUAL,          NONE,    NONE,     2,     1,       TYPES)                                    \
    X(NOT_EQUAL,      NONE,    NONE,     2,     1,       TYPES)                                    \
    X(LESS,           NONE,    NONE,     2,     1,       TYPES)                                    \
    X(LESS_EQUAL,     NONE,    NONE,     2,     1,       TYPES)                                    \
    X(GREATER,        NONE,    NONE,     2,     1,       TYPES)                                    \
    X(GREATER_EQUAL,  NONE,    NONE,     2,     1,       TYPES)                                    \
    X(JUMP,           NONE,    TARGET,   0,     0,       NONE)                                     \
    X(JUMP_IF_FALSE,  NONE,    TARGET,   1,     0,       BRANCH)                                   \
    X(JUMP_IF_TRUE,   NONE,    TARGET,   1,     0,       BRANCH)                                   \
    /* Jump if the value is false (AND) or true (OR), and then keep it. */                         \
    X(AND,            NONE,    TARGET,   1,     0,       BRANCH)                                   \
    X(OR,             NONE,    TARGET,   1,     0,       BRANCH)                                   \
    /* start limit step -> index limit step, all integers or all floats. */                        \
    X(FOR_PREPARE,    NONE,    NONE,     3,     3,       TYPES)                                    \
    /* Pushes the loop's variable, then jumps if the loop does not run at all. */                  \
    X(FOR_ENTER,      NONE,    TARGET,   0,     1,       BRANCH)                                   \
    /* With those four on top: unless it is the last, steps index and variable and jumps. */       \
    X(FOR_LOOP,       NONE,    TARGET,   0,     0,       BRANCH)                                   \
    /* iterator state control closing -> the same and a position, by which `next` is stepped       \
     * without a lookup. MARK_CLOSE of the fourth follows. */                                      \
    X(ITERATE_PREPARE, NONE,   NONE,     0,     1,       NONE)                                     \
    /* With those five on top: calls the iterator, in 4 slots above them. ITERATE_TEST follows. */ \
    X(ITERATE_CALL,   COUNT,   NONE,     0,     a,       CALL)                                     \
    /* If the first of the variables is nil, pops them and jumps; else copies it to control. */    \
    X(ITERATE_TEST,   COUNT,   TARGET,   0,     0,       BRANCH)                                   \
    /* A to-be-closed variable, in a slot that is no cell, begins and ends. CLOSE may be open. */  \
    X(MARK_CLOSE,     SLOT,    NONE,     0,     0,       TYPES)                                    \
    X(CLOSE,          SLOT,    NONE,     0,     0,       NONE)                                     \
    X(CLOSURE,        NONE,    CHILD,    0,     1,       NONE)                                     \
    X(VARARG,         NONE,    RESULTS,  0,     results, NONE)                                     \
    /* Reserves the link slot between a function and its arguments. */                             \
    X(LINK,           NONE,    NONE,     0,     1,       NONE)                                     \
    /* function link arguments. These three may be open. */                                        \
    X(CALL,           COUNT,   RESULTS,  a + 2, results, CALL)                                     \
    /* An open RETURN of no other values follows, for when the callee is a native. */              \
    X(TAIL_CALL,      COUNT,   RESULTS,  a + 2, results, CALL)                                     \
    X(RETURN,         COUNT,   NONE,     a,     0,       NONE)
// clang-format on

typedef enum Opcode {
#define X(name, a, b, pops, pushes, site) OP_##name,
    OPCODES(X)
#undef X
        OPCODE_COUNT
} Opcode;

#define RESULTS_OPEN UINT32_MAX

/* iterator link state control */
enum { ITERATE_CALL_SLOTS = 4 };

/* Bits of Instruction.flags. A branch is part of an `if` unless it has FLAG_LOOP or FLAG_LOGIC. */
enum {
    FLAG_OPEN = 1,
    FLAG_LOOP = 2,  /* the branch decides whether a loop goes on */
    FLAG_LOGIC = 4, /* it tests the left operand of `and` or `or` */
    FLAG_HOLDS_ON_JUMP =
        8, /* jumping means that the condition as written holds, or the loop goes on */
};

typedef struct Instruction {
    uint8_t opcode;
    uint8_t flags;
    uint16_t a;
    uint32_t b;
} Instruction;

typedef struct OpcodeInfo {
    const char *name;
    Operand a, b;
    SiteKind site;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

typedef struct StackEffect {
    unsigned pops, pushes;
} StackEffect;

StackEffect instruction_effect(Instruction instruction);
unsigned instruction_pops(Instruction instruction);
unsigned instruction_pushes(Instruction instruction);

/* Whether control can go on to the next instruction, and whether it can go to instruction `b`. */
static inline bool instruction_falls_through(Instruction instruction) {
    return instruction.opcode != OP_JUMP && instruction.opcode != OP_RETURN;
}

static inline bool instruction_jumps(Instruction instruction) {
    return opcode_info[instruction.opcode].b == OPERAND_TARGET;
}

/* The metamethod that an instruction can call, or META_COUNT. */
Metamethod opcode_metamethod(Opcode opcode);

/* The depth at the target of a jump, given the depth before it. */
unsigned instruction_depth_at_target(Instruction jump, unsigned depth);

#endif
