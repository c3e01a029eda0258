/* What classes and watches promise to compiled code, and when they take it back. */
#include "vm/gc/collector.h"
#include "vm/object/class.h"
#include "vm/object/watch.h"
#include "vm/runtime/access.h"

#include <criterion/criterion.h>

static Vm *vm;
static int broken;

static void count_broken(Vm *state) {
    (void)state;
    broken++;
}

static void open_state(void) {
    vm = vm_new();
    vm->callbacks.assumption_broken = count_broken;
}

static void close_state(void) {
    vm_free(vm);
}

TestSuite(class, .init = open_state, .fini = close_state);

static String *key(const char *text) {
    return string_from_text(vm, text);
}

static Table *with_field(const char *name, Value value) {
    Table *table = table_new(vm, 0, 0);
    table_set_field(vm, table, key(name), value);
    return table;
}

static Table *with_metatable(Table *metatable) {
    Table *table = table_new(vm, 0, 0);
    table_set_metatable(vm, table, metatable);
    return table;
}

static Table *instance_of(Table *methods) {
    return with_metatable(with_field("__index", value_from_object(methods)));
}

static Value promised(const Table *object, const char *name) {
    return class_inherited(vm, object->header.class_id, key(name), WATCH_BY_CODE);
}

Test(class, objects_with_a_metatable_each_share_one_from_the_first) {
    Table *methods = with_field("run", VALUE_TRUE);
    ClassId id = instance_of(methods)->header.class_id;
    cr_assert_gt(id, CLASS_GENERIC);
    cr_assert_eq(instance_of(methods)->header.class_id, id);
    cr_assert_eq(class_of_index_table(vm, methods), id);
    cr_assert_eq(class_find(vm, vm->class_names[id]), id);
    cr_assert_eq(class_metamethod(vm, id, META_NEWINDEX, WATCH_BY_CODE), VALUE_NIL);
}

Test(class, a_richer_metatable_earns_one_on_its_second_use) {
    Table *metatable = with_field("__len", VALUE_TRUE), *first = with_metatable(metatable);
    cr_assert_eq(first->header.class_id, CLASS_GENERIC);
    ClassId id = with_metatable(metatable)->header.class_id;
    cr_assert_eq(class_of_metatable(vm, metatable, WATCH_BY_CODE), value_from_small(id));
    access_get_field(vm, value_from_object(first), key("x"));
    cr_assert_eq(first->header.class_id, id);

    table_set_field(vm, metatable, key("__gc"), VALUE_TRUE);
    cr_assert_eq(broken, 1);
    cr_assert_eq(class_of_metatable(vm, metatable, WATCH_BY_CODE), VALUE_UNKNOWN);
}

Test(class, answers_through_a_metatable_used_once_until_a_key_is_shadowed) {
    Table *metatable = with_field("__index", value_from_object(with_field("run", VALUE_TRUE)));
    table_set_field(vm, metatable, key("__call"), VALUE_TRUE);
    Table *derived = with_metatable(metatable), *object = instance_of(derived);
    cr_assert_eq(promised(object, "run"), VALUE_TRUE);
    cr_assert(access_try_set_field(vm, value_from_object(derived), key("other"), VALUE_TRUE));
    cr_assert_not(access_try_set_field(vm, value_from_object(derived), key("run"), VALUE_FALSE));
    cr_assert_eq(broken, 0);
    table_set_field(vm, derived, key("run"), VALUE_FALSE);
    cr_assert_eq(broken, 1);
    cr_assert_eq(promised(object, "run"), VALUE_FALSE);
}

Test(class, a_variable_breaks_one_assumption) {
    Table *methods = with_field("count", value_from_small(0)), *object = instance_of(methods);
    cr_assert_eq(promised(object, "count"), value_from_small(0));
    for (int count = 1; count < 5; count++) {
        table_set_field(vm, methods, key("count"), value_from_small(count));
        cr_assert_eq(promised(object, "count"), VALUE_UNKNOWN);
    }
    cr_assert_eq(broken, 1);
}

Test(class, storing_the_same_index_again_breaks_nothing) {
    Table *methods = with_field("run", VALUE_TRUE);
    Value self = value_from_object(methods);
    table_set_field(vm, methods, key("__index"), self);
    cr_assert_eq(promised(with_metatable(methods), "run"), VALUE_TRUE);
    cr_assert(access_try_set_field(vm, self, key("__index"), self));
    table_set_field(vm, methods, key("__index"), self);
    cr_assert_eq(broken, 0);
}

Test(class, is_retired_when_a_metatable_that_gave_it_changes) {
    Table *methods = with_field("run", VALUE_TRUE), *object = instance_of(methods);
    cr_assert_eq(promised(object, "run"), VALUE_TRUE);
    table_set_integer(vm, object->metatable, -1, VALUE_TRUE);
    cr_assert_eq(broken, 0);
    table_set_field(vm, object->metatable, key("__index"), VALUE_NIL);
    cr_assert_eq(broken, 1);
    cr_assert_eq(promised(object, "run"), VALUE_UNKNOWN);
    cr_assert_eq(class_of_index_table(vm, methods), CLASS_GENERIC);
}

Test(class, a_dead_one_is_reported_once_and_its_number_is_used_again) {
    Table *first = instance_of(with_field("a", VALUE_TRUE));
    Table *second = instance_of(with_field("b", VALUE_TRUE));
    ClassId highest = second->header.class_id;
    LayoutName name = vm->class_names[highest];
    cr_assert_eq(promised(first, "a"), promised(second, "b"));
    gc_collect(vm, COLLECT_AS_NEEDED);
    cr_assert_eq(broken, 1);
    cr_assert_eq(class_find(vm, name), -1);
    cr_assert_leq(instance_of(with_field("c", VALUE_TRUE))->header.class_id, highest);
}

Test(class, a_class_per_object_is_mostly_refused_but_a_busy_table_gets_one) {
    int granted = 0;
    for (int i = 0; i < 50000; i++) {
        ClassId id = instance_of(with_field("x", VALUE_TRUE))->header.class_id;
        granted += id != CLASS_GENERIC;
        if (id != CLASS_GENERIC)
            cr_assert_eq(class_find(vm, vm->class_names[id]), id);
    }
    cr_assert_lt(granted, 2000);
    Table *object = instance_of(with_field("run", VALUE_TRUE));
    for (int i = 0; i < 50000; i++)
        access_get_field(vm, value_from_object(object), key("run"));
    cr_assert_eq(promised(object, "run"), VALUE_TRUE);
}

Test(class, moving_the_entry_of_a_variable_breaks_an_assumption) {
    Table *table = table_new_dictionary(vm);
    table_set_field(vm, table, key("x"), VALUE_TRUE);
    const Entry *entry = watch_variable(vm, table, key("x"));
    int64_t added = 0;
    while (access_try_set(vm, value_from_object(table), value_from_small(-added), VALUE_TRUE))
        added++;
    for (; watch_variable(vm, table, key("x")) == entry; added++) {
        cr_assert_eq(broken, 0);
        table_set_integer(vm, table, -added, VALUE_TRUE);
    }
    cr_assert_eq(broken, 1);
}

Test(class, nothing_is_promised_of_a_weak_table) {
    Table *methods = with_field("run", VALUE_TRUE), *object = instance_of(methods);
    cr_assert_eq(promised(object, "run"), VALUE_TRUE);
    table_set_metatable(vm, methods, with_field("__mode", value_from_object(key("v"))));
    cr_assert_eq(broken, 1);
    cr_assert_eq(promised(object, "run"), VALUE_UNKNOWN);
}
