/* The manifest: everything that a unit's code needs from a state, without any address.
 *
 * Each entry is a question, such as "field `floor` of the table in entry 7", with the sort of
 * answer that the code was compiled for. Binding asks the questions in order and puts the answers
 * in the link table, from which the code reads them. Some questions are assumptions: asking one has
 * the VM watch the answer. When the VM reports a change, they are asked again, and a different
 * answer invalidates the code. */
#ifndef TVM_JIT_MANIFEST_H
#define TVM_JIT_MANIFEST_H

#include "jit/runtime/helpers.h"
#include "vm/bytecode/feedback.h"
#include "vm/runtime/compiled.h"

typedef uint32_t LinkIndex;

#define NO_LINK UINT32_MAX

/* The first entries of every link table. */
enum { LINK_BINDING = LINK_INVALID_FLAG + 1, LINK_ROOT_ROUTINE, FIXED_LINK_COUNT };

/* What an answer is. */
typedef enum Answer { ANSWER_WORD, ANSWER_VALUE, ANSWER_INTERNAL_OBJECT } Answer;

/* X(name, text, answer, is an assumption). `of` is an earlier entry; `operand` is a number, or the
 * entry of a key or class. */
// clang-format off
#define QUESTIONS(X)                                                                               \
    X(FIXED,           "fixed",           WORD,            false)                                  \
    X(ROOT,            "root",            INTERNAL_OBJECT, false)                                  \
    X(ROUTINE,         "routine",         INTERNAL_OBJECT, false) /* with that target */           \
    X(CHILD,           "routine",         INTERNAL_OBJECT, false)                                  \
    X(ROUTINE_OF,      "routine",         INTERNAL_OBJECT, false)                                  \
    X(CONSTANT,        "constant",        VALUE,           false)                                  \
    X(CONSTRUCTOR,     "constructor",     WORD,            false)                                  \
    X(AUDIT,           "audit",           WORD,            false)                                  \
    X(DERIVED_SIDE,    "derived side",    WORD,            false) /* twice the pc, plus the side */\
    X(BUILTIN,         "builtin",         VALUE,           false)                                  \
    X(KIND_NAME,       "type name",       VALUE,           false)                                  \
    X(METAMETHOD_NAME, "key",             VALUE,           false)                                  \
    X(EMPTY_ARRAY,     "empty array",     WORD,            false)                                  \
    X(HELPER,          "helper",          WORD,            false)                                  \
    X(SITE,            "site",            WORD,            false) /* the unit fills it in */       \
    X(CACHE,           "inline cache",    WORD,            false) /* the code writes it */         \
    X(COUNTER,         "counter",         WORD,            false) /* likewise, for --report */     \
    X(SHAPE,           "shape",           WORD,            false) /* of that name */               \
    X(LAYOUT,          "layout",          WORD,            false) /* a shape and a class */        \
    X(MANY_CLOSURES,   "many closures",   WORD,            false)                                  \
    X(VOLATILE_CELL,   "variable cell",   WORD,            false) /* never to be assumed */        \
    X(BARE_NUMBERS,    "absence of a metatable for numbers", WORD, true)                           \
    X(CLASS,           "class",           WORD,            true)  /* of that name */               \
    X(CLASS_OF,        "class of",        WORD,            true)  /* a watched table */            \
    X(INDEX_CLASS,     "index class",     WORD,            true)                                   \
    X(METATABLE_CLASS, "metatable class", WORD,            true)                                   \
    X(SOLE_CLOSURE,    "closure",         VALUE,           true)                                   \
    X(UPVALUE,         "upvalue",         VALUE,           true)  /* its cell */                   \
    X(OUTER_CLOSURE,   "outer closure",   VALUE,           true)  /* see routine_outer_closure */  \
    X(OUTER_UPVALUE,   "upvalue",         VALUE,           true)                                   \
    X(CELL_VALUE,      "value",           VALUE,           true)                                   \
    X(FIELD,           "field",           VALUE,           true)                                   \
    X(VARIABLE,        "variable",        WORD,            true)  /* the address of a field */     \
    X(INHERITED,       "inherited",       VALUE,           true)                                   \
    X(METAMETHOD,      "metamethod",      VALUE,           true)                                   \
    X(KIND_METATABLE,  "metatable",       VALUE,           true)
// clang-format on

typedef enum Question {
#define X(name, text, answer, is_assumption) ASK_##name,
    QUESTIONS(X)
#undef X
} Question;

typedef struct ManifestEntry {
    Question question;
    LinkIndex of;
    uint64_t operand;
    uint64_t signature; /* all that the code may have used of the answer */
    LinkIndex same_as;  /* the first entry with the same object; the code may have compared them */
    /* A number that the program computed or read. The code takes it from the link table, so that it
     * stays out of the cache, and the unit fits other inputs too. */
    bool is_withheld;
} ManifestEntry;

typedef struct Manifest {
    VECTOR(ManifestEntry) entries;
    VECTOR(uint64_t) answers; /* the compiling state's; gone once the unit is made */
} Manifest;

void manifest_start(Manifest *manifest, Routine *root);
void manifest_release(Manifest *manifest);

/* Adds a question unless it is there already. Returns its entry, or for an object the first entry
 * with that answer; NO_LINK if the state has no answer. */
LinkIndex manifest_ask(Manifest *manifest, Vm *vm, Question question, LinkIndex of,
                       uint64_t operand);

/* Adds an entry whose content is not the state's. */
LinkIndex manifest_reserve(Manifest *manifest, Question question, uint64_t operand);

static inline void *manifest_pointer(const Manifest *manifest, LinkIndex index) {
    return value_as_pointer(manifest->answers.items[index]);
}

Answer question_answer(Question question);

/* Fills in `links`. Returns NO_LINK, or the first entry in which this state differs from the one
 * that the code was compiled for. */
LinkIndex manifest_bind(const Manifest *manifest, Vm *vm, Routine *root, uint64_t *links);

/* The first assumption that no longer holds, or NO_LINK. */
LinkIndex manifest_check(const Manifest *manifest, Vm *vm, const uint64_t *links);

const char *question_text(Question question);

/* Needs the answers. */
void manifest_describe(const Manifest *manifest, LinkIndex index, FILE *out);

/* An instruction of the root function, or of one copy of an inlined one. Nodes and low-level
 * statements name theirs by its index in a Positions, where the first is the unit's entry. */
typedef struct Position {
    LinkIndex routine;
    uint32_t pc;
    uint32_t caller; /* the position of the call that was inlined; NO_POSITION in the root */
    bool is_tail_call;
} Position;

#define NO_POSITION UINT32_MAX

typedef VECTOR(Position) Positions;

/* Why code leaves for the interpreter. */
typedef enum ExitKind {
    EXIT_GUARD,      /* an observed fact did not hold */
    EXIT_LOOP_TYPES, /* the same, for the type of a loop's variable */
    EXIT_ROUTINE,    /* in the normal course of things, such as at the end of a compiled loop */
} ExitKind;

typedef struct ExitCause {
    ExitKind kind;
    uint32_t number; /* by which dumps, traces and reports know the guard */
    const char *reason;
    LinkIndex routine; /* with `pc`, the site to blame */
    uint32_t pc;
    uint8_t breadth; /* how many cases its profile had */
    bool may_be_hoisted, was_hoisted;
    bool must_be_real; /* the exit's state is right only if the guard has really failed */
    bool is_split;     /* the site had one caller's own profile */
    /* For --trace=deopt: the slots, above those of the frames, that get the site's operands. */
    uint8_t operand_count;
    uint16_t first_operand;
} ExitCause;

#endif
