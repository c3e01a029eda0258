/* table.sort, as a merge sort: stable, O(n log n) on any input, and close to the fewest comparisons
 * possible, which is what counts when each is a call into Lua.
 *
 * Where comparing can run Lua code, the items are sorted in a table of our own and then copied
 * back. So the comparator cannot pull the array away, an error leaves the list as it was, and no
 * answer, however inconsistent, can lead outside the array. At every comparison each item is
 * somewhere in that table, which keeps it alive. */
#include "vm/gc/collector.h"
#include "vm/library/list.h"
#include "vm/library/modules.h"

enum {
    /* Up to this length, insertion needs no more comparisons than merging, and no spare room. */
    INSERTION_LIMIT = 8,
    /* lua5.4 cannot notice a faulty comparator on fewer items, and programs get away with that. */
    CHECKED_LENGTH = 4,
};

typedef enum Order { ORDER_SMALL, ORDER_FLOAT, ORDER_STRING, ORDER_OPERATOR, ORDER_FUNCTION } Order;

/* Always inlined with a constant order, so that each order gets a sort of its own. */
typedef struct Comparison {
    Order order;
    Vm *vm;
    Value function;
} Comparison;

ALWAYS_INLINE bool precedes(Comparison comparison, Value a, Value b) {
    switch (comparison.order) {
    case ORDER_SMALL: return a < b;
    case ORDER_FLOAT: return value_as_float(a) < value_as_float(b);
    case ORDER_STRING: return string_compare(value_as_string(a), value_as_string(b)) < 0;
    case ORDER_OPERATOR: return operator_less(comparison.vm, a, b);
    case ORDER_FUNCTION: break;
    }
    return value_is_truthy(vm_call(comparison.vm, comparison.function, (Value[]){a, b}, 2));
}

ALWAYS_INLINE void insertion_sort(Comparison comparison, Value *items, size_t count) {
    for (size_t next = 1; next < count; next++) {
        size_t low = 0;
        for (size_t high = next; low < high;) {
            size_t middle = (low + high) / 2;
            bool before = precedes(comparison, items[next], items[middle]);
            high = before ? middle : high;
            low = before ? low : middle + 1;
        }
        /* Rotating by swaps keeps the compiler from calling memmove for a few items. */
        Value carried = items[next];
        for (size_t i = low; i <= next; i++) {
            Value displaced = items[i];
            items[i] = carried;
            carried = displaced;
        }
    }
}

/* Merges the sorted runs from `to` up to `right`, and from there up to `end`. The outcome of a
 * comparison is unpredictable, so it selects values and is never branched on. */
ALWAYS_INLINE void merge(Comparison comparison, Value *to, const Value *right, const Value *end,
                         Value *spare) {
    if (!precedes(comparison, right[0], right[-1]))
        return;
    const Value *left = memcpy(spare, to, (size_t)(right - to) * sizeof *to);
    const Value *left_end = left + (right - to);
    while (left < left_end && right < end) {
        Value a = *left;
        Value b = *right;
        size_t takes_right = precedes(comparison, b, a);
        *to++ = a ^ ((a ^ b) & (0 - takes_right));
        right += takes_right;
        left += 1 - takes_right;
    }
    memcpy(to, left, (size_t)(left_end - left) * sizeof *to);
}

/* The list is cut into a power of two of runs, equal to within one item. After the nth, as many
 * merges fall due as n has trailing zero bits: the order of a recursion, which suits the cache. */
ALWAYS_INLINE void merge_sort(Comparison comparison, Value *items, size_t count, Value *spare) {
    unsigned levels = 0;
    while (count > (size_t)INSERTION_LIMIT << levels)
        levels++;
    for (size_t run = 1; run <= (size_t)1 << levels; run++) {
        Value *start = items + (count * (run - 1) >> levels);
        Value *end = items + (count * run >> levels);
        insertion_sort(comparison, start, (size_t)(end - start));
        for (size_t width = 2; run % width == 0; width *= 2) {
            Value *middle = start;
            start = items + (count * (run - width) >> levels);
            merge(comparison, start, middle, end, spare);
        }
    }
}

static size_t spare_count(size_t count) {
    return count > INSERTION_LIMIT ? count / 2 : 0;
}

static Order order_of(Value item) {
    if (value_is_small(item))
        return ORDER_SMALL;
    if (value_is_float(item))
        return ORDER_FLOAT;
    return value_is(item, KIND_STRING) ? ORDER_STRING : ORDER_OPERATOR;
}

/* Sorts items that are all of one simple kind where they are, or declines. */
static bool sort_in_place(Vm *vm, Value *items, size_t count) {
    Order order = order_of(items[0]);
    if (order == ORDER_OPERATOR || (order == ORDER_STRING && vm->collates))
        return false;
    for (size_t i = 1; i < count; i++)
        if (order_of(items[i]) != order)
            return false;
    Value *spare = table_new(vm, spare_count(count), 0)->array->items;
    if (order == ORDER_SMALL)
        merge_sort((Comparison){.order = ORDER_SMALL}, items, count, spare);
    else if (order == ORDER_FLOAT)
        merge_sort((Comparison){.order = ORDER_FLOAT}, items, count, spare);
    else
        merge_sort((Comparison){.order = ORDER_STRING}, items, count, spare);
    return true;
}

ALWAYS_INLINE void sort_and_check(Comparison comparison, Value *items, size_t count) {
    merge_sort(comparison, items, count, items + count);
    if (count >= CHECKED_LENGTH && precedes(comparison, items[count - 1], items[0]) &&
        precedes(comparison, items[0], items[count - 1]))
        vm_error(comparison.vm, "invalid order function for sorting");
}

static void sort_a_copy(Vm *vm, Value list, size_t count, Value function) {
    Table *copy = table_new(vm, count + spare_count(count), 0);
    vm_push(vm, value_from_object(copy));
    Value *items = copy->array->items;
    for (size_t i = 0; i < count; i++) {
        items[i] = list_get(vm, list, (int64_t)i + 1);
        gc_barrier(vm, &copy->header, items[i]);
    }
    coroutine_forbid_yield(vm, 1);
    if (function == VALUE_NIL)
        sort_and_check((Comparison){ORDER_OPERATOR, vm, function}, items, count);
    else
        sort_and_check((Comparison){ORDER_FUNCTION, vm, function}, items, count);
    coroutine_forbid_yield(vm, -1);
    for (size_t i = 0; i < count; i++)
        list_set(vm, list, (int64_t)i + 1, items[i]);
}

static Value table_sort(Vm *vm, Value *arguments, int count) {
    Value list = argument_list(vm, arguments, count, 1, LIST_ALL);
    int64_t length = list_length(vm, list);
    if (length <= 1)
        return vm_return_nothing(vm);
    argument_check(vm, length < INT32_MAX, 1, "array too big");
    Value function = argument_is_nil(arguments, count, 2)
                         ? VALUE_NIL
                         : argument_function(vm, arguments, count, 2);
    Value *items = function == VALUE_NIL ? list_span(list, 1, length) : NULL;
    if (!items || !sort_in_place(vm, items, (size_t)length))
        sort_a_copy(vm, list, (size_t)length, function);
    return vm_return_nothing(vm);
}

void sort_add(Vm *vm, Table *table) {
    library_set(vm, table, "sort", library_native(vm, table_sort, VALUE_NIL));
}
