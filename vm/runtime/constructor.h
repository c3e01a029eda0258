/* Table constructors. A template's keys are known before it runs, so its table is made with its
 * final shape, in one allocation, and filled without a lookup or a barrier. */
#ifndef TVM_VM_RUNTIME_CONSTRUCTOR_H
#define TVM_VM_RUNTIME_CONSTRUCTOR_H

#include "vm/gc/collector.h"

/* A TableTemplate as one state resolves it. */
typedef struct Constructor {
    const TableTemplate *template;
    const Value *constants;
    const Shape *shape; /* has all the keys, inline; NULL if the state has run out of shapes */
    uint32_t item_count;
} Constructor;

Constructor constructor_resolve(Vm *vm, const Routine *routine, uint32_t template_index);

/* A table whose fields the caller has to fill in. */
ALWAYS_INLINE Table *constructor_allocate(Vm *vm, const Shape *shape) {
    Table *table =
        gc_allocate(vm, KIND_TABLE, sizeof(Table) + shape->inline_capacity * sizeof(Value));
    table->header.shape = shape->id;
    table->metatable = NULL;
    table->array = vm->empty_array;
    table->fields = NULL;
    return table;
}

Value constructor_run(Vm *vm, const Constructor *constructor, const Value *values);

#endif
