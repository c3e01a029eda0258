/* Every decision here rests on the table's contents and capacity alone, since the border and the
 * order of a traversal follow from them. Whatever can fail for memory comes before the first change
 * that would leave the border wrong. */
#include "vm/object/array.h"

#include "vm/object/dictionary.h"
#include "vm/object/fields.h"
#include "vm/runtime/error.h"

enum {
    FIRST_CAPACITY = 4,
    /* Up to here an array is no larger than the smallest dictionary. */
    SMALL_KEY_LIMIT = ARRAY_REACH,
    /* A key at most this far beyond the array joins it, if half as many last items are in use. */
    NEARBY_DISTANCE = ARRAY_REACH,
    /* An array of this size does not grow while less than one item in SPARSE_RATIO is in use. That
     * bounds the memory of a queue, yet leaves a short-lived one in the array. */
    SPARSE_CAPACITY = 1024,
    SPARSE_RATIO = 8,
    /* An array this many times the size of a full dictionary is too long to count for its sake. */
    COUNTING_RATIO = 16,
    CAPACITY_LIMIT_BITS = 31,
};

#define CAPACITY_LIMIT ((size_t)1 << CAPACITY_LIMIT_BITS)

/* Has the first `kept` of `items`, and nil in the rest. */
ALWAYS_INLINE Array *array_with_items(Vm *vm, size_t capacity, const Value *items, size_t kept) {
    if (UNLIKELY(capacity > CAPACITY_LIMIT))
        vm_raise_memory_error(vm);
    Array *array = gc_allocate(vm, KIND_ARRAY, sizeof(Array) + capacity * sizeof(Value));
    array->length = 0;
    array->capacity = (uint32_t)capacity;
    if (kept == 0 && capacity == FIRST_CAPACITY) {
        memset(array->items, 0, FIRST_CAPACITY * sizeof(Value));
        return array;
    }
    if (kept > 0)
        memcpy(array->items, items, kept * sizeof(Value));
    memset(array->items + kept, 0, (capacity - kept) * sizeof(Value));
    return array;
}

Array *array_new(Vm *vm, size_t capacity) {
    return array_with_items(vm, capacity, NULL, 0);
}

static bool has_integer_keys(const Table *table) {
    return table_is_dictionary(table) && table->dictionary->integer_keys > 0;
}

static void take_entry(Array *array, Entry *entry) {
    if (entry && entry->value != VALUE_NIL && array_holds(array, key_as_index(entry->key))) {
        array->items[key_as_index(entry->key) - 1] = entry->value;
        entry->value = VALUE_NIL;
    }
}

/* Moves the keys from `first` to the capacity out of the dictionary, by the shorter of two ways. */
static void take_keys(const Vm *vm, Array *array, Dictionary *dictionary, int64_t first) {
    if (array->capacity - first < dictionary->count / 2) {
        for (int64_t key = first; key <= array->capacity; key++)
            take_entry(array, dictionary_find(dictionary, key_of_integer(vm, key)));
    } else {
        for (uint32_t index = 0; index < dictionary->count; index++)
            take_entry(array, &dictionary->entries[index]);
    }
}

static void grow_to(Vm *vm, Table *table, size_t capacity) {
    const Array *old = table->array;
    Array *array = array_with_items(vm, capacity, old->items, old->capacity);
    array->length = old->length;
    if (UNLIKELY(has_integer_keys(table)))
        take_keys(vm, array, table->dictionary, (int64_t)old->capacity + 1);
    table->array = array;
    table_storage_replaced(vm, table);
}

static void double_until_held(Vm *vm, Table *table, size_t key) {
    size_t capacity = table->array->capacity > 0 ? table->array->capacity : FIRST_CAPACITY;
    while (capacity < key)
        capacity *= 2;
    if (capacity > table->array->capacity)
        grow_to(vm, table, capacity);
}

/* The last key of the unbroken run that follows `key`, which the array is made to hold. */
static size_t extend_over_run(Vm *vm, Table *table, size_t key) {
    while (table_get_integer(vm, table, (int64_t)key + 1) != VALUE_NIL)
        key++;
    if (key > table->array->capacity)
        double_until_held(vm, table, key);
    return key;
}

void table_restore_border(Table *table) {
    Array *array = table->array;
    while (array->length > 0 && array->items[array->length - 1] == VALUE_NIL)
        array->length--;
}

static size_t count_used(const Value *items, size_t count) {
    size_t used = 0;
    for (size_t index = 0; index < count; index++)
        used += items[index] != VALUE_NIL;
    return used;
}

/* In lua5.4 a short list with a few holes, such as 1, 2, nil, 4, has the length of its array part
 * when that ends in an item. Programs that unpack such lists rely on it. */
static bool completes_small_array(const Array *array, size_t key) {
    return key == array->capacity && key <= SMALL_KEY_LIMIT && array->items[key - 1] == VALUE_NIL &&
           count_used(array->items, key) >= key / 2;
}

void array_set_at_border(Vm *vm, Table *table, size_t key, Value value) {
    const Array *array = table->array;
    if (key == (size_t)array->length + 1 || completes_small_array(array, key)) {
        size_t border = extend_over_run(vm, table, key);
        table->array->length = (uint32_t)border;
    }
    table->array->items[key - 1] = value;
    gc_barrier(vm, &table->header, value);
}

void table_set_list(Vm *vm, Table *table, size_t first, const Value *items, size_t count) {
    if (count == 0)
        return;
    size_t last = first + count - 1, capacity = table->array->capacity;
    if (last > capacity)
        grow_to(vm, table, last > 2 * capacity ? last + last % 2 : 2 * capacity);

    size_t filled = count;
    while (filled > 0 && items[filled - 1] == VALUE_NIL)
        filled--;
    size_t border = table->array->length;
    if (filled > 0 && border <= last)
        border = filled == count ? extend_over_run(vm, table, last) : first + filled - 1;
    memcpy(&table->array->items[first - 1], items, count * sizeof(Value));
    table->array->length = (uint32_t)border;
    table_restore_border(table);
    table_storage_replaced(vm, table);
}

static bool is_sparse(const Array *array) {
    size_t enough = array->capacity / SPARSE_RATIO;
    return array->capacity >= SPARSE_CAPACITY && count_used(array->items, enough) < enough &&
           count_used(array->items, array->capacity) < enough;
}

/* Keeps only the run of items from key 1, and puts the others in the dictionary. */
static void evacuate(Vm *vm, Table *table) {
    const Array *old = table->array;
    size_t kept = 0;
    while (old->items[kept] != VALUE_NIL)
        kept++;
    if (!table_is_dictionary(table))
        table_make_dictionary(vm, table);
    dictionary_reserve(vm, table, count_used(old->items, old->capacity) - kept);

    Array *array = vm->empty_array;
    if (kept > 0) {
        array = array_with_items(vm, array_initial_capacity(kept), old->items, kept);
        array->length = (uint32_t)kept;
    }
    for (size_t index = kept; index < old->capacity; index++) {
        if (old->items[index] == VALUE_NIL)
            continue;
        Key key = key_of_integer(vm, (int64_t)index + 1);
        Entry *entry = dictionary_find(table->dictionary, key);
        if (entry)
            dictionary_overwrite(vm, table, entry, old->items[index]);
        else
            dictionary_append(table->dictionary, key, old->items[index]);
    }
    table->array = array;
    table_storage_replaced(vm, table);
}

static bool is_near_filled_end(const Array *array, size_t key) {
    return array->capacity >= NEARBY_DISTANCE && key - array->capacity <= NEARBY_DISTANCE &&
           count_used(&array->items[array->capacity - NEARBY_DISTANCE], NEARBY_DISTANCE) >=
               NEARBY_DISTANCE / 2;
}

bool array_grow_for(Vm *vm, Table *table, int64_t key) {
    const Array *array = table->array;
    if (key > SMALL_KEY_LIMIT && key != (int64_t)array->length + 1 &&
        !is_near_filled_end(array, (size_t)key))
        return false;
    if (UNLIKELY(is_sparse(array))) {
        evacuate(vm, table);
        return false;
    }
    double_until_held(vm, table, (size_t)key);
    return true;
}

/* Bin b counts the keys in (2^(b-1), 2^b]. */
static void count_key(size_t bins[CAPACITY_LIMIT_BITS + 1], int64_t key) {
    if (key > 0 && (size_t)key <= CAPACITY_LIMIT)
        bins[63 - __builtin_clzll(2 * (uint64_t)key - 1)]++;
}

void array_absorb_dense_keys(Vm *vm, Table *table, int64_t pending) {
    const Dictionary *dictionary = table->dictionary;
    const Array *array = table->array;
    if (array->capacity / COUNTING_RATIO > dictionary->count)
        return;
    size_t bins[CAPACITY_LIMIT_BITS + 1] = {0};
    count_key(bins, pending);
    for (uint32_t index = dictionary->first_live; index < dictionary->count; index++)
        if (dictionary->entries[index].value != VALUE_NIL)
            count_key(bins, key_as_index(dictionary->entries[index].key));

    size_t used = count_used(array->items, array->capacity), best = 0;
    for (unsigned bin = 0; bin <= CAPACITY_LIMIT_BITS; bin++) {
        used += bins[bin];
        if (bins[bin] > 0 && used > ((size_t)1 << bin) / 2)
            best = (size_t)1 << bin;
    }
    if (best > array->capacity)
        grow_to(vm, table, best);
}
