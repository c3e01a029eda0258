#include "vm/runtime/constructor.h"

Constructor constructor_resolve(Vm *vm, const Routine *routine, uint32_t template_index) {
    const TableTemplate *template = &routine->prototype->templates[template_index];
    Constructor constructor = {.template = template, .constants = routine->constants};
    for (unsigned i = 0; i < template->count; i++)
        constructor.item_count += template->keys[i] == TEMPLATE_POSITIONAL;
    const Shape *shape =
        shape_root(vm, table_initial_fields(constructor.item_count, template->expected_fields));
    for (unsigned i = 0; shape && i < template->count; i++)
        if (template->keys[i] != TEMPLATE_POSITIONAL)
            shape = shape_add(vm, shape, value_as_string(routine->constants[template->keys[i]]),
                              KEY_FROM_SOURCE);
    constructor.shape = shape;
    return constructor;
}

static Array *allocate_items(Vm *vm, uint32_t count) {
    uint32_t capacity = array_initial_capacity(count);
    Array *array = gc_allocate(vm, KIND_ARRAY, sizeof(Array) + capacity * sizeof(Value));
    array->length = 0;
    array->capacity = capacity;
    for (uint32_t i = count; i < capacity; i++)
        array->items[i] = VALUE_NIL;
    return array;
}

Value constructor_run(Vm *vm, const Constructor *constructor, const Value *values) {
    const TableTemplate *template = constructor->template;
    const Shape *shape = constructor->shape;
    Table *table = shape ? constructor_allocate(vm, shape) : table_new_dictionary(vm);
    if (constructor->item_count)
        table->array = allocate_items(vm, constructor->item_count);

    uint32_t items = 0;
    uint32_t fields = 0;
    for (unsigned i = 0; i < template->count; i++) {
        if (template->keys[i] == TEMPLATE_POSITIONAL) {
            table->array->items[items++] = values[i];
            if (values[i] != VALUE_NIL)
                table->array->length = items;
        } else if (shape) {
            table->slots[fields++] = values[i];
        } else {
            /* The key takes its place in the order even if its value is nil, as in a shape. */
            String *key = value_as_string(constructor->constants[template->keys[i]]);
            table_set_field(vm, table, key, VALUE_TRUE);
            table_set_field(vm, table, key, values[i]);
        }
    }
    return value_from_object(table);
}
