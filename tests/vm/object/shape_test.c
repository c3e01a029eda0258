/* Shapes: their slots, names and bounds. */
#include "vm/vm.h"

#include <criterion/criterion.h>

static String *key_number(Vm *vm, int number) {
    return string_format(vm, "key%d", number);
}

Test(shape, finds_its_own_keys_and_not_those_of_its_relatives) {
    Vm *vm = vm_new();
    const Shape *chain[SHAPE_FIELD_LIMIT + 1] = {shape_root(vm, 4)};
    String *stray = string_from_text(vm, "stray");
    for (int i = 0; i < SHAPE_FIELD_LIMIT; i++) {
        chain[i + 1] = shape_add(vm, chain[i], key_number(vm, i), KEY_FROM_SOURCE);
        cr_assert_eq(shape_slot(shape_add(vm, chain[i], stray, KEY_FROM_SOURCE), stray), i);
    }
    for (int count = 0; count <= SHAPE_FIELD_LIMIT; count++) {
        cr_assert_eq(shape_slot(chain[count], stray), -1);
        for (int i = 0; i < SHAPE_FIELD_LIMIT; i++)
            cr_assert_eq(shape_slot(chain[count], key_number(vm, i)), i < count ? i : -1);
    }
    cr_assert_null(shape_add(vm, chain[SHAPE_FIELD_LIMIT], stray, KEY_FROM_SOURCE));
    vm_free(vm);
}

static LayoutName name_of_one_field(Vm *vm, unsigned capacity, int key) {
    const Shape *root = shape_root(vm, capacity);
    return vm->shape_names[shape_add(vm, root, key_number(vm, key), KEY_FROM_SOURCE)->id];
}

Test(shape, has_the_same_name_in_every_state) {
    Vm *vm = vm_new(), *other = vm_new();
    LayoutName name = name_of_one_field(vm, 2, 1);
    cr_assert_null(shape_find(other, name));
    cr_assert_neq(name_of_one_field(other, 2, 2), name);
    cr_assert_neq(name_of_one_field(other, 4, 1), name);
    cr_assert_eq(name_of_one_field(other, 2, 1), name);
    cr_assert_eq(shape_find(other, name)->keys[0], key_number(other, 1));
    vm_free(other);
    vm_free(vm);
}

Test(shape, computed_keys_shape_records_but_breed_few_shapes) {
    Vm *vm = vm_new();
    int shaped = 0;
    for (int i = 0; i < 10000; i++) {
        Table *table = table_new(vm, 0, 0);
        for (int field = 0; field < 3; field++)
            table_set(vm, table, value_from_object(key_number(vm, i + field)), VALUE_TRUE);
        cr_assert(i > 0 || !table_is_dictionary(table));
        shaped += !table_is_dictionary(table);
    }
    cr_assert_leq(shaped, 100);
    cr_assert_not_null(shape_add(vm, shape_root(vm, 2), key_number(vm, -1), KEY_FROM_SOURCE));
    vm_free(vm);
}

Test(shape, tables_work_when_the_shapes_run_out) {
    Vm *vm = vm_new();
    Table *table = NULL;
    int failures = 0;
    for (int i = 0; i < 70000; i++) {
        table = table_new(vm, 0, 0);
        table_set_field(vm, table, key_number(vm, i), VALUE_TRUE);
        ShapeId id = table->header.shape;
        failures += table_get_field(vm, table, key_number(vm, i)) != VALUE_TRUE ||
                    id == SHAPE_NEVER || shape_find(vm, vm->shape_names[id])->id != id;
    }
    cr_assert_eq(failures, 0);
    cr_assert(table_is_dictionary(table));
    vm_free(vm);
}
