/* A compiled Lua function. It refers to no heap object and, but for its counters, never changes,
 * so that any number of states can share it. Every instruction in it is reachable. */
#ifndef TVM_VM_BYTECODE_PROTOTYPE_H
#define TVM_VM_BYTECODE_PROTOTYPE_H

#include "vm/bytecode/opcodes.h"
#include "vm/syntax/source.h"

#include <stdio.h>

enum {
    PROTOTYPE_SLOT_LIMIT = 4000,
    TEMPLATE_ITEM_LIMIT = 64,
};

typedef enum ConstantKind { CONSTANT_INTEGER, CONSTANT_FLOAT, CONSTANT_STRING } ConstantKind;

typedef struct Constant {
    ConstantKind kind;
    uint32_t length; /* of a string, which also ends with a zero */
    union {
        int64_t integer;
        double number;
        const char *bytes;
    };
} Constant;

#define TEMPLATE_POSITIONAL UINT32_MAX

/* What NEW_TABLE does with each value that it pops. */
typedef struct TableTemplate {
    const uint32_t *keys; /* a short string constant, each at most once, or TEMPLATE_POSITIONAL */
    uint16_t count;
    uint16_t expected_fields; /* those in `keys`, and those that the code nearby goes on to add */
} TableTemplate;

/* What a stripped binary chunk calls every upvalue. */
#define STRIPPED_UPVALUE_NAME "(no name)"

typedef struct UpvalueInfo {
    const char *name;
    uint16_t index; /* the enclosing function's slot, which holds a cell, or its upvalue */
    bool from_slot;
    bool is_immutable; /* never assigned after its declaration, or `local function` statement */
} UpvalueInfo;

typedef struct LocalInfo {
    const char *name;
    uint32_t first_pc, end_pc; /* in scope for first_pc <= pc < end_pc */
    uint16_t slot;
} LocalInfo;

#define NO_SITE UINT32_MAX

typedef struct Prototype {
    struct Chunk *chunk;      /* owns this prototype, and all that it points to */
    const char *source;       /* the chunk name as given to load */
    const char *short_source; /* as messages show it */
    const char *name; /* as the source defines it, "Class:method"; or "main chunk", "anonymous" */
    uint32_t first_line, last_line; /* 0 for a main chunk */
    uint64_t hash;     /* of the code, constants, arity and upvalues; not of lines or names */
    uint64_t identity; /* the hash, the module's name, and the ordinal among twins */

    uint32_t length;
    const Instruction *code;
    const SourcePosition *positions; /* by pc */
    const uint16_t *depths;          /* by pc: slots in use before the instruction */
    const uint32_t *site_of;         /* by pc: its number among the sites, or NO_SITE */
    uint32_t site_count;
    uint16_t frame_size; /* the most slots ever in use */
    uint16_t parameter_count;
    bool is_vararg;

    uint32_t constant_count, template_count, child_count, upvalue_count, local_count;
    const Constant *constants;
    const TableTemplate *templates;
    struct Prototype **children;
    const UpvalueInfo *upvalues;
    const LocalInfo *locals; /* in order of declaration */

    /* Made on demand and freed with the prototype: see feedback.h. */
    struct Feedback *feedback; /* by site */
    struct Feedback *saved;    /* by site: counts from an earlier run, if the host has any */
    double
        *forced; /* NULL, or by site: the probability that the host gives a jump, else negative */
    struct Audit *audits;     /* a list: see vm/runtime/audit.h */
    struct WaitCounts *waits; /* by pc */
} Prototype;

/* The count of references is the chunk's, and is atomic. */
void prototype_retain(Prototype *prototype);
void prototype_release(Prototype *prototype);

/* Compiles source text to the prototype of its main function, with one reference. On a syntax error
 * returns NULL and sets `*error` to a message as lua5.4 words it, for the caller to free. */
Prototype *prototype_compile(const char *text, size_t length, const char *chunk_name, char **error);

/* The same, but if it needs more than `allowance` covers, both the result and `*error` are NULL. */
Prototype *prototype_compile_within(Allowance allowance, const char *text, size_t length,
                                    const char *chunk_name, char **error);

/* The variable that is in `slot` before instruction `pc`, or NULL. */
const char *prototype_local_name(const Prototype *prototype, uint32_t pc, unsigned slot);

/* Where the value that is in `slot` before instruction `pc` came from, for error messages: returns
 * "local", "global", "field", "method", "upvalue" or "constant" and sets `*name`; or NULL. */
const char *prototype_describe_slot(const Prototype *prototype, uint32_t pc, unsigned slot,
                                    const char **name);

/* Lists the bytecode of one function, without its children. */
void prototype_disassemble(const Prototype *prototype, FILE *out);

/* One instruction with its operands and flags, and no newline. */
void prototype_print_instruction(const Prototype *prototype, uint32_t pc, FILE *out);

#endif
