/* Tables against a plain model, under seeded random stores and collections. */
#include "vm/gc/collector.h"
#include "vm/object/fields.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { INTEGER_KEYS = 3000, STRING_KEYS = 100, OTHER_KEYS = 60 };
enum { KEY_COUNT = INTEGER_KEYS + STRING_KEYS + OTHER_KEYS };

/* Key number k is the integer k + 1, or a short string, or one of every other kind. Each store goes
 * to a table that starts out shaped, and to one that starts out as a dictionary. */
typedef struct Model {
    Vm *vm;
    unsigned short random[3];
    Table *shaped, *dictionary;
    Value keys[KEY_COUNT], values[KEY_COUNT];
} Model;

static void keep(Vm *vm, Value value) {
    table_set_integer(vm, vm->registry, table_length(vm->registry) + 1, value);
}

static Value make_key(Vm *vm, int number) {
    if (number < INTEGER_KEYS)
        return value_from_small(number + 1);
    if (number < INTEGER_KEYS + STRING_KEYS)
        return value_from_object(string_format(vm, "key%d", number));
    switch (number % 5) {
    case 0: return value_from_small(-number);
    case 1: return value_from_float(number + 0.5);
    case 2: return value_from_integer(vm, INT64_MAX - number);
    case 3: return value_from_object(string_format(vm, "%050d", number));
    default: return value_from_object(table_new(vm, 0, 0));
    }
}

static Model *model_new(void) {
    Model *model = memory_zeroed(1, sizeof *model);
    model->vm = vm_new();
    for (int number = 0; number < KEY_COUNT; number++)
        keep(model->vm, model->keys[number] = make_key(model->vm, number));
    return model;
}

static void model_restart(Model *model, unsigned short seed) {
    memset(model->values, 0, sizeof model->values);
    model->random[0] = model->random[1] = model->random[2] = seed;
    keep(model->vm, value_from_object(model->shaped = table_new(model->vm, 0, seed % 8)));
    keep(model->vm, value_from_object(model->dictionary = table_new_dictionary(model->vm)));
}

static void model_free(Model *model) {
    vm_free(model->vm);
    free(model);
}

static int draw(Model *model, int bound) {
    return (int)(nrand48(model->random) % bound);
}

static void store(Model *model, int number, Value value) {
    Value key = model->keys[number];
    model->values[number] = value;
    if (value_is_short_string(key))
        table_set_field(model->vm, model->shaped, value_as_string(key), value);
    else
        table_set(model->vm, model->shaped, key, value);
    table_set(model->vm, model->dictionary, key, value);
}

static bool border_is_valid(const Model *model) {
    int64_t length = table_length(model->shaped);
    return length == table_length(model->dictionary) && length <= INTEGER_KEYS &&
           (length == 0 || model->values[length - 1] != VALUE_NIL) &&
           (length == INTEGER_KEYS || model->values[length] == VALUE_NIL);
}

/* The number of keys that the model has, or -1 if a table differs from it. */
static int count_if_equal(const Model *model) {
    int count = 0;
    for (int number = 0; number < KEY_COUNT; number++) {
        Value key = model->keys[number], value = model->values[number];
        if (table_get(model->vm, model->shaped, key) != value ||
            table_get(model->vm, model->dictionary, key) != value)
            return -1;
        count += value != VALUE_NIL;
    }
    return count;
}

/* The number of keys visited, or -1 if the two traversals differ. */
static int count_if_same_order(const Model *model) {
    Value pair[2], other[2];
    for (int64_t position = 0, count = 0;; count++) {
        int64_t next = table_iterate(model->vm, model->shaped, position, pair);
        if (table_iterate(model->vm, model->dictionary, position, other) != next)
            return -1;
        if (next == 0)
            return (int)count;
        if (pair[1] != other[1] || table_get(model->vm, model->dictionary, pair[0]) != pair[1] ||
            table_position_after(model->vm, model->shaped, other[0]) != next)
            return -1;
        position = next;
    }
}

/* Stores to a run of keys: forward or backward, dense or not, mostly adding or mostly clearing. */
static bool store_run(Model *model, bool strings_only) {
    static const int starts[] = {0, 0, 0, INTEGER_KEYS, INTEGER_KEYS + STRING_KEYS};
    int reach = 2 << draw(model, 11), start = starts[draw(model, COUNT_OF(starts))];
    int first = draw(model, 3) ? draw(model, reach) : (int)table_length(model->shaped);
    int stride = draw(model, 2) ? 1 : draw(model, 9) - 4, nil_share = draw(model, 5);
    int span = KEY_COUNT - start;
    if (strings_only) {
        start = INTEGER_KEYS;
        span = reach < STRING_KEYS ? reach : STRING_KEYS;
    }
    for (int i = 0, count = 1 + draw(model, reach); i < count; i++) {
        Value value = value_from_small(draw(model, INT32_MAX));
        store(model, start + abs(first + i * stride) % span,
              draw(model, 4) < nil_share ? VALUE_NIL : value);
        if (!border_is_valid(model))
            return false;
    }
    return true;
}

Test(table, agrees_with_a_model_whether_shaped_or_not) {
    Model *model = model_new();
    for (unsigned short seed = 0; seed < 120; seed++) {
        model_restart(model, seed);
        for (int run = 0; run < 30; run++) {
            cr_assert(store_run(model, run < seed % 6), "border, seed %d", seed);
            if (draw(model, 16) == 0)
                gc_collect(model->vm, draw(model, 2) ? COLLECT_FULL : COLLECT_AS_NEEDED);
            int count = count_if_equal(model);
            cr_assert(count >= 0 && count == count_if_same_order(model), "seed %d", seed);
        }
    }
    model_free(model);
}

Test(table, a_queue_takes_bounded_memory) {
    Vm *vm = vm_new();
    Table *queue = table_new(vm, 0, 0);
    for (int64_t tail = 1; tail <= 200000; tail++) {
        table_set_integer(vm, queue, tail, VALUE_TRUE);
        table_set_integer(vm, queue, tail - 10, VALUE_NIL);
    }
    cr_assert(table_is_dictionary(queue));
    cr_assert_leq(queue->array->capacity + queue->dictionary->capacity, 2048);
    cr_assert_eq(table_get_integer(vm, queue, 199991), VALUE_TRUE);
    vm_free(vm);
}

Test(table, dense_keys_reach_the_array_in_any_order) {
    Vm *vm = vm_new();
    Table *reversed = table_new(vm, 0, 0), *from_two = table_new(vm, 0, 0);
    for (int64_t key = 10000; key >= 2; key--) {
        table_set_integer(vm, reversed, key, VALUE_TRUE);
        table_set_integer(vm, from_two, 10002 - key, VALUE_TRUE);
    }
    cr_assert_geq(reversed->array->capacity, 10000);
    cr_assert_geq(from_two->array->capacity, 10000);
    cr_assert_not(table_is_dictionary(from_two));
    vm_free(vm);
}

Test(table, sparse_keys_do_not_inflate_the_array) {
    Vm *vm = vm_new();
    Table *table = table_new(vm, 0, 0);
    for (int64_t power = 32; power < (int64_t)1 << 40; power *= 2)
        for (int64_t key = power - 16; key <= power + 1; key++)
            table_set_integer(vm, table, key, VALUE_TRUE);
    cr_assert_leq(table->array->capacity, 2048);
    vm_free(vm);
}

Test(table, an_object_at_the_address_of_a_dead_key_goes_last) {
    Vm *vm = vm_new();
    Table *set = table_new(vm, 0, 0);
    keep(vm, value_from_object(set));
    for (int round = 0; round < 20; round++) {
        Value object = value_from_object(table_new(vm, 0, 0)), pair[2];
        table_set(vm, set, value_from_small(-round), VALUE_TRUE);
        table_set(vm, set, object, VALUE_TRUE);
        cr_assert_neq(table_iterate(vm, set, 0, pair), 0);
        cr_assert_eq(pair[0], value_from_small(-round));
        table_set(vm, set, pair[0], VALUE_NIL);
        table_set(vm, set, object, VALUE_NIL);
        gc_collect(vm, COLLECT_FULL);
    }
    vm_free(vm);
}
