/* Functions. A Prototype is immutable and belongs to no state; a Routine is one state's working
 * copy of it; a Closure is a routine with its upvalues. A Native is a function written in C.
 *
 * A local that a closure captures lives in a Cell from its declaration on, so no pointer into a
 * stack ever escapes and a call can never change its caller's slots. */
#ifndef TVM_VM_OBJECT_FUNCTION_H
#define TVM_VM_OBJECT_FUNCTION_H

#include "vm/bytecode/prototype.h"
#include "vm/object/shape.h"

/* Bits of a cell's header.flags. */
enum { CELL_VOLATILE = 1 /* was changed while assumed constant */ };

typedef struct Cell {
    Object header;
    Value value;
} Cell;

/* Runs the function whose frame starts at `base`: see call.h. `links` is Routine.links. */
typedef Value RoutineEntry(Vm *vm, Value *base, int64_t count, const uint64_t *links);

/* Bits of a routine's header.flags. */
enum {
    ROUTINE_MANY_CLOSURES = 1,
    ROUTINE_SOLE_ASSUMED = 2, /* compiled code takes `sole_closure` for the only one */
    ROUTINE_PROFILED = 4,     /* in tier 1 */
    ROUTINE_HOOKED = 32,      /* its steps report to debug hooks */
};

struct Routine {
    Object header;
    RoutineEntry *entry;   /* the interpreter, or compiled code */
    const uint64_t *links; /* the compiled code's link table; NULL while interpreted */
    struct Step *steps;    /* the quickened bytecode; NULL until the first call */
    int32_t countdown;     /* calls left until the tiers are reconsidered */
    uint16_t frame_size, parameter_count;
    uint16_t upvalue_count;
    bool is_vararg;
    uint64_t target; /* names this routine in call feedback */
    Prototype *prototype;
    Routine *parent;           /* weak; NULL in a main chunk */
    Closure *sole_closure;     /* weak; NULL unless exactly one was ever made */
    struct Quickened *details; /* what else quickening made */
    void *compiler_state;      /* the compiler's; one block, freed with the routine */
    struct Charge *charge;     /* what its chunk counts for in this state */
    size_t charged_bytes;      /* and its own steps and counters */
    Routine **children;        /* in this same object, after the constants */
    Value constants[];
};

struct Closure {
    Object header;
    Routine *routine;
    Cell *upvalues[];
};

/* The natives that the interpreter or compiler know by heart, with where the library puts them. */
// clang-format off
#define BUILTINS(X)                                                                                \
    X(ASSERT, "assert") X(ERROR, "error") X(TYPE, "type") X(SELECT, "select") X(NEXT, "next")      \
    X(PAIRS, "pairs") X(IPAIRS, "ipairs") X(IPAIRS_STEP, "ipairs step") X(PCALL, "pcall")          \
    X(SETMETATABLE, "setmetatable") X(GETMETATABLE, "getmetatable") X(RAWGET, "rawget")            \
    X(RAWEQUAL, "rawequal") X(MATH_ABS, "math.abs") X(MATH_CEIL, "math.ceil")                      \
    X(MATH_FLOOR, "math.floor") X(MATH_MAX, "math.max") X(MATH_MIN, "math.min")                    \
    X(MATH_SQRT, "math.sqrt") X(MATH_SIN, "math.sin") X(MATH_COS, "math.cos")                      \
    X(MATH_EXP, "math.exp") X(MATH_RANDOM, "math.random") X(STRING_BYTE, "string.byte")            \
    X(STRING_CHAR, "string.char") X(STRING_LEN, "string.len") X(STRING_SUB, "string.sub")          \
    X(TABLE_INSERT, "table.insert") X(TABLE_REMOVE, "table.remove")
// clang-format on

typedef enum Builtin {
    BUILTIN_NONE,
#define X(name, text) BUILTIN_##name,
    BUILTINS(X)
#undef X
        BUILTIN_COUNT
} Builtin;

/* Returns its one result, or what vm_return and its kin return: see call.h. */
typedef Value NativeFunction(Vm *vm, Value *arguments, int count);

typedef struct Native {
    Object header;
    NativeFunction *function;
    uint16_t builtin;
    uint16_t upvalue_count;
    Value upvalues[];
} Native;

ALWAYS_INLINE Closure *value_as_closure(Value value) {
    return value_as_pointer(value);
}

ALWAYS_INLINE Native *value_as_native(Value value) {
    return value_as_pointer(value);
}

ALWAYS_INLINE Cell *value_as_cell(Value value) {
    return value_as_pointer(value);
}

/* Its upvalues start as nil. */
Native *native_new(Vm *vm, NativeFunction *function, unsigned upvalue_count);

/* A closure of a chunk's main function, with fresh upvalues, the first of them `environment`.
 * Takes over the caller's reference to `prototype`, also if it raises the memory error. */
Closure *closure_from_chunk(Vm *vm, Prototype *prototype, Value environment);

/* A routine's constants are nil, and its children NULL, until they are first needed. */
void routine_load_constants(Vm *vm, Routine *routine);
Routine *routine_child(Vm *vm, Routine *routine, uint32_t index);

/* Counts memory outside the heap as in use, until the routine is freed. */
void routine_charge(Vm *vm, Routine *routine, size_t bytes);

/* The caller fills in the upvalues. */
Closure *closure_new(Vm *vm, Routine *routine);

/* Makes upvalue `index` another cell, as debug.upvaluejoin does. */
void closure_replace_upvalue(Vm *vm, Closure *closure, unsigned index, Cell *cell);

Cell *cell_new(Vm *vm, Value value);

/* What a store has to do when the cell's barrier byte is not zero. */
void cell_changed(Vm *vm, Cell *cell);

ALWAYS_INLINE void cell_set(Vm *vm, Cell *cell, Value value) {
    cell->value = value;
    if (UNLIKELY(cell->header.barrier))
        cell_changed(vm, cell);
}

/* Oldest first; valid until the next is made or collected. */
Routine *const *routines_all(const Vm *vm, uint32_t *count);

/* The sole closure of an enclosing function from which every closure of `routine` has upvalue
 * `*index`; or NULL. Makes `*index` that closure's number for it. */
Closure *routine_outer_closure(const Vm *vm, const Routine *routine, uint64_t *index);

/* The live routine with that `target`, or NULL. */
Routine *routine_find(const Vm *vm, uint64_t target);

/* For the collector. routines_sweep releases what unmarked routines hold and clears dead sole
 * closures. */
void routine_trace(Vm *vm, const Routine *routine);
void routines_sweep(Vm *vm, bool full);
void routines_open(Vm *vm);
void routines_close(Vm *vm);

#endif
