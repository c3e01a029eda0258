#include "vm/object/function.h"

#include "vm/bytecode/chunk.h"
#include "vm/gc/collector.h"
#include "vm/interpreter/interpreter.h"
#include "vm/runtime/error.h"

#include <stdlib.h>

/* Routines own memory outside the heap, so they are listed for the collector to sweep. */
struct RoutineTable {
    VECTOR(Routine *) all;  /* oldest first */
    uint32_t old_count;     /* how many of them the last collection kept */
    VECTOR(Routine *) sole; /* those that got their sole closure since then */
    bool has_joined_upvalues;
};

/* The routines that descend from one load share this, since any of them keeps all the code. */
typedef struct Charge {
    size_t routines, chunk_bytes;
} Charge;

void routine_charge(Vm *vm, Routine *routine, size_t bytes) {
    routine->charged_bytes += bytes;
    heap_account_external(vm, (ptrdiff_t)bytes);
}

static void refund(Vm *vm, const Routine *routine) {
    heap_account_external(vm, -(ptrdiff_t)routine->charged_bytes);
    if (--routine->charge->routines > 0)
        return;
    heap_account_external(vm, -(ptrdiff_t)routine->charge->chunk_bytes);
    free(routine->charge);
}

void routines_open(Vm *vm) {
    vm->routine_table = memory_zeroed(1, sizeof *vm->routine_table);
}

static void routine_free(Vm *vm, Routine *routine) {
    if (routine->compiler_state && vm->callbacks.routine_freed)
        vm->callbacks.routine_freed(vm, routine);
    free(routine->compiler_state);
    routine_free_steps(routine);
    refund(vm, routine);
    prototype_release(routine->prototype);
}

void routines_close(Vm *vm) {
    struct RoutineTable *table = vm->routine_table;
    for (uint32_t i = 0; i < table->all.count; i++)
        routine_free(vm, table->all.items[i]);
    free(table->all.items);
    free(table->sole.items);
    free(table);
}

static void forget_dead_closure(const Vm *vm, Routine *routine) {
    if (routine->sole_closure && !gc_is_marked(vm, &routine->sole_closure->header)) {
        routine->sole_closure = NULL;
        routine->header.flags |= ROUTINE_MANY_CLOSURES;
    }
}

void routines_sweep(Vm *vm, bool full) {
    struct RoutineTable *table = vm->routine_table;
    for (uint32_t i = 0; i < table->sole.count; i++)
        forget_dead_closure(vm, table->sole.items[i]);
    table->sole.count = 0;

    uint32_t kept = full ? 0 : table->old_count;
    for (uint32_t i = kept; i < table->all.count; i++) {
        Routine *routine = table->all.items[i];
        if (gc_is_marked(vm, &routine->header)) {
            forget_dead_closure(vm, routine);
            if (routine->parent && !gc_is_marked(vm, &routine->parent->header))
                routine->parent = NULL;
            table->all.items[kept++] = routine;
        } else {
            routine_free(vm, routine);
        }
    }
    bool has_freed = kept < table->all.count;
    table->all.count = table->old_count = kept;
    if (has_freed)
        routines_forget_cues(vm);
}

void routine_trace(Vm *vm, const Routine *routine) {
    const Prototype *prototype = routine->prototype;
    for (uint32_t i = 0; i < prototype->constant_count; i++)
        gc_mark(vm, routine->constants[i]);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        gc_mark(vm, value_from_object(routine->children[i]));
}

Routine *const *routines_all(const Vm *vm, uint32_t *count) {
    *count = vm->routine_table->all.count;
    return vm->routine_table->all.items;
}

Routine *routine_find(const Vm *vm, uint64_t target) {
    /* The newest, if the same code was loaded more than once. */
    const struct RoutineTable *table = vm->routine_table;
    for (uint32_t i = table->all.count; i-- > 0;)
        if (table->all.items[i]->target == target)
            return table->all.items[i];
    return NULL;
}

static Routine *routine_new(Vm *vm, Prototype *prototype) {
    size_t constant_bytes = prototype->constant_count * sizeof(Value);
    size_t bytes = sizeof(Routine) + constant_bytes + prototype->child_count * sizeof(Routine *);
    Routine *routine = gc_allocate(vm, KIND_ROUTINE, bytes);
    memset((char *)routine + sizeof(Object), 0, bytes - sizeof(Object));
    routine->entry = interpreter_enter;
    routine->frame_size = prototype->frame_size + NATIVE_FREE_SLOTS;
    routine->parameter_count = prototype->parameter_count;
    routine->upvalue_count = (uint16_t)prototype->upvalue_count;
    routine->is_vararg = prototype->is_vararg;
    routine->target = target_of_identity(prototype->identity);
    routine->prototype = prototype;
    routine->children = (Routine **)((char *)routine->constants + constant_bytes);
    prototype_retain(prototype);
    VECTOR_PUSH(vm->routine_table->all, routine);
    return routine;
}

static Value constant_value(Vm *vm, const Constant *constant) {
    switch (constant->kind) {
    case CONSTANT_INTEGER: return value_from_integer(vm, constant->integer);
    case CONSTANT_FLOAT: return value_from_foreign_float(constant->number);
    default: return value_from_object(string_new(vm, constant->bytes, constant->length));
    }
}

void routine_load_constants(Vm *vm, Routine *routine) {
    const Prototype *prototype = routine->prototype;
    for (uint32_t i = 0; i < prototype->constant_count; i++) {
        routine->constants[i] = constant_value(vm, &prototype->constants[i]);
        gc_barrier(vm, &routine->header, routine->constants[i]);
    }
}

Routine *routine_child(Vm *vm, Routine *routine, uint32_t index) {
    if (UNLIKELY(!routine->children[index])) {
        routine->children[index] = routine_new(vm, routine->prototype->children[index]);
        routine->children[index]->parent = routine;
        routine->children[index]->charge = routine->charge;
        routine->charge->routines++;
        gc_barrier(vm, &routine->header, value_from_object(routine->children[index]));
    }
    return routine->children[index];
}

static void break_assumption(Vm *vm) {
    if (vm->callbacks.assumption_broken)
        vm->callbacks.assumption_broken(vm);
}

static void give_up_sole_closure(Vm *vm, Routine *routine) {
    bool was_assumed = routine->header.flags & ROUTINE_SOLE_ASSUMED;
    routine->sole_closure = NULL;
    routine->header.flags = (routine->header.flags & ~ROUTINE_SOLE_ASSUMED) | ROUTINE_MANY_CLOSURES;
    if (was_assumed)
        break_assumption(vm);
}

Closure *closure_new(Vm *vm, Routine *routine) {
    Closure *closure =
        gc_allocate(vm, KIND_CLOSURE, sizeof(Closure) + routine->upvalue_count * sizeof(Cell *));
    closure->routine = routine;
    if (LIKELY(routine->header.flags & ROUTINE_MANY_CLOSURES))
        return closure;
    if (routine->sole_closure) {
        give_up_sole_closure(vm, routine);
    } else {
        routine->sole_closure = closure;
        VECTOR_PUSH(vm->routine_table->sole, routine);
    }
    return closure;
}

Closure *routine_outer_closure(const Vm *vm, const Routine *routine, uint64_t *index) {
    while (!vm->routine_table->has_joined_upvalues && routine->parent) {
        UpvalueInfo upvalue = routine->prototype->upvalues[*index];
        if (upvalue.from_slot)
            break;
        *index = upvalue.index;
        routine = routine->parent;
        if (routine->sole_closure)
            return routine->sole_closure;
    }
    return NULL;
}

typedef struct Adoption {
    Prototype *prototype;
    Routine *routine;
} Adoption;

static void adopt_chunk(Vm *vm, void *context) {
    Adoption *adoption = context;
    adoption->routine = routine_new(vm, adoption->prototype);
    Charge *charge = adoption->routine->charge = memory_zeroed(1, sizeof *charge);
    *charge = (Charge){1, chunk_bytes(adoption->prototype->chunk)};
    heap_account_external(vm, (ptrdiff_t)charge->chunk_bytes);
}

Closure *closure_from_chunk(Vm *vm, Prototype *prototype, Value environment) {
    Adoption adoption = {.prototype = prototype};
    vm_protect(vm, adopt_chunk, &adoption, VALUE_NIL);
    prototype_release(prototype);
    Routine *routine = adoption.routine;
    if (!routine)
        vm_raise_memory_error(vm);
    Closure *closure = closure_new(vm, routine);
    for (unsigned i = 0; i < routine->upvalue_count; i++)
        closure->upvalues[i] = cell_new(vm, i == 0 ? environment : VALUE_NIL);
    return closure;
}

void closure_replace_upvalue(Vm *vm, Closure *closure, unsigned index, Cell *cell) {
    closure->upvalues[index] = cell;
    vm->routine_table->has_joined_upvalues = true;
    gc_barrier(vm, &closure->header, value_from_object(cell));
    break_assumption(vm);
}

Cell *cell_new(Vm *vm, Value value) {
    Cell *cell = gc_allocate(vm, KIND_CELL, sizeof *cell);
    cell->value = value;
    return cell;
}

void cell_changed(Vm *vm, Cell *cell) {
    if (cell->header.barrier & BARRIER_OLD)
        gc_remember(vm, &cell->header);
    if (cell->header.barrier & BARRIER_ASSUMED) {
        cell->header.barrier &= ~BARRIER_ASSUMED;
        cell->header.flags |= CELL_VOLATILE;
        break_assumption(vm);
    }
}

Native *native_new(Vm *vm, NativeFunction *function, unsigned upvalue_count) {
    Native *native = gc_allocate(vm, KIND_NATIVE, sizeof *native + upvalue_count * sizeof(Value));
    native->function = function;
    native->builtin = BUILTIN_NONE;
    native->upvalue_count = (uint16_t)upvalue_count;
    memset(native->upvalues, 0, upvalue_count * sizeof(Value));
    return native;
}
