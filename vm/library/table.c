/* The table library, but for sort (sort.c).
 *
 * Items are moved with memmove where list_span allows it. Such a move never touches the item at the
 * border or the one after it: those go through list_set, which keeps the border right. Moving items
 * within one table needs no barrier. */
#include "vm/gc/collector.h"
#include "vm/library/buffer.h"
#include "vm/library/list.h"
#include "vm/library/modules.h"

#include <inttypes.h>

/* Copies `count` items, in the order that leaves an overlapping range intact. */
static void copy_items(Vm *vm, Value from, int64_t first, Value to, int64_t target, int64_t count,
                       bool downward) {
    for (int64_t done = 0; done < count; done++) {
        int64_t offset = downward ? count - 1 - done : done;
        list_set(vm, to, target + offset, list_get(vm, from, first + offset));
    }
}

/* Whether the items from `first` to `last` can be rearranged in place, `last` being the border. */
static Value *tail_span(Value list, int64_t first, int64_t last) {
    Value *items = list_span(list, first, last);
    return items && table_length(value_as_table(list)) == last ? items : NULL;
}

/* Frees `position` by moving the items up to `length` one place up. */
static void open_gap(Vm *vm, Value list, int64_t position, int64_t length) {
    if (position > length)
        return;
    copy_items(vm, list, length, list, length + 1, 1, true);
    Value *items = tail_span(list, position, length + 1);
    if (items)
        memmove(items + 1, items, (size_t)(length - position) * sizeof *items);
    else
        copy_items(vm, list, position, list, position + 1, length - position, true);
}

static Value table_insert(Vm *vm, Value *arguments, int count) {
    Value list = argument_list(vm, arguments, count, 1, LIST_ALL);
    int64_t length = list_length(vm, list);
    int64_t position = length + 1;
    if (count == 3) {
        position = argument_integer(vm, arguments, count, 2);
        argument_check(vm, (uint64_t)position - 1 < (uint64_t)length + 1, 2,
                       "position out of bounds");
        if (length < INT64_MAX)
            open_gap(vm, list, position, length);
    } else if (count != 2) {
        vm_error(vm, "wrong number of arguments to 'insert'");
    }
    list_set(vm, list, position, arguments[count - 1]);
    return vm_return_nothing(vm);
}

static Value table_remove(Vm *vm, Value *arguments, int count) {
    Value list = argument_list(vm, arguments, count, 1, LIST_ALL);
    int64_t length = list_length(vm, list);
    int64_t position = argument_integer_or(vm, arguments, count, 2, length);
    /* lua5.4 blames the list for this. */
    argument_check(vm, position == length || (uint64_t)position - 1 <= (uint64_t)length, 1,
                   "position out of bounds");
    const Value *removed = vm_push(vm, list_get(vm, list, position));
    if (position < length) {
        Value *items = tail_span(list, position, length);
        if (items)
            memmove(items, items + 1, (size_t)(length - position) * sizeof *items);
        else
            copy_items(vm, list, position + 1, list, position, length - position, false);
        position = length;
    }
    list_set(vm, list, position, VALUE_NIL);
    return *removed;
}

/* Moves a range that ends up below the target's border, or declines. */
static bool move_in_place(Vm *vm, Value from, int64_t first, Value to, int64_t target,
                          int64_t count) {
    const Value *source = list_span(from, first, first + count - 1);
    Value *destination = source ? list_span(to, target, target + count - 1) : NULL;
    if (!destination)
        return false;
    int64_t border = table_length(value_as_table(to));
    int64_t last = target + count - 1;
    if (last > border || (last == border && source[count - 1] == VALUE_NIL))
        return false;
    memmove(destination, source, (size_t)count * sizeof *source);
    if (from != to)
        for (int64_t i = 0; i < count; i++)
            gc_barrier(vm, value_as_object(to), destination[i]);
    return true;
}

static Value table_move(Vm *vm, Value *arguments, int count) {
    int64_t first = argument_integer(vm, arguments, count, 2);
    int64_t last = argument_integer(vm, arguments, count, 3);
    int64_t target = argument_integer(vm, arguments, count, 4);
    Value from = argument_list(vm, arguments, count, 1, LIST_READ);
    Value to = argument_list(vm, arguments, count, argument_is_nil(arguments, count, 5) ? 1 : 5,
                             LIST_WRITE);
    if (last < first)
        return to;
    argument_check(vm, first > 0 || last < INT64_MAX + first, 3, "too many elements to move");
    int64_t moved = last - first + 1;
    argument_check(vm, target <= INT64_MAX - moved + 1, 4, "destination wrap around");
    if (!move_in_place(vm, from, first, to, target, moved))
        copy_items(vm, from, first, to, target, moved,
                   target > first && target <= last && operator_equal(vm, from, to));
    return to;
}

/* The length of the result if the items are all strings, else 0. */
static size_t joined_length(const Value *items, size_t count, size_t separator) {
    size_t length = (count - 1) * separator;
    for (size_t i = 0; i < count; i++) {
        if (!value_is(items[i], KIND_STRING))
            return 0;
        length += value_as_string(items[i])->length;
    }
    return length;
}

static Value table_concat(Vm *vm, Value *arguments, int count) {
    Value list = argument_list(vm, arguments, count, 1, LIST_READ | LIST_MEASURE);
    int64_t length = list_length(vm, list);
    const String *separator =
        argument_is_nil(arguments, count, 2) ? NULL : argument_string(vm, arguments, count, 2);
    size_t separator_length = separator ? separator->length : 0;
    int64_t first = argument_integer_or(vm, arguments, count, 3, 1);
    int64_t last = argument_integer_or(vm, arguments, count, 4, length);

    Buffer result;
    buffer_start_rooted(&result, vm);
    const Value *items = list_span(list, first, last);
    if (items)
        buffer_reserve(&result, joined_length(items, (size_t)(last - first + 1), separator_length));
    for (int64_t i = first; i <= last; i++) {
        Value item = items ? items[i - first] : list_get(vm, list, i);
        if (!buffer_add_value(&result, item))
            vm_error(vm, "invalid value (%s) at index %" PRId64 " in table for 'concat'",
                     kind_type_name(value_kind(item)), i);
        if (i == last)
            break;
        if (separator_length > 0)
            buffer_add_string(&result, separator);
    }
    return buffer_finish(&result);
}

static Value table_pack(Vm *vm, Value *arguments, int count) {
    Table *table = table_new(vm, (size_t)count, 1);
    table_set_list(vm, table, 1, arguments, (size_t)count);
    table_set_field(vm, table, vm->byte_strings['n'], value_from_small(count));
    return value_from_object(table);
}

static Value table_unpack(Vm *vm, Value *arguments, int count) {
    Value list = argument_at(arguments, count, 1);
    int64_t first = argument_integer_or(vm, arguments, count, 2, 1);
    int64_t last = argument_is_nil(arguments, count, 3) ? list_length(vm, list)
                                                        : argument_integer(vm, arguments, count, 3);
    if (first > last)
        return vm_return_nothing(vm);
    uint64_t more = (uint64_t)last - (uint64_t)first;
    if (more >= NATIVE_FREE_SLOTS && (more >= RESULT_LIMIT || !vm_reserve(vm, more + 1)))
        vm_error(vm, "too many results to unpack");
    const Value *items = list_span(list, first, last);
    if (!items) {
        items = vm->execution.top;
        for (uint64_t i = 0; i <= more; i++)
            vm_push(vm, list_get(vm, list, first + (int64_t)i));
    }
    return vm_return(vm, items, more + 1);
}

Table *table_library_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"concat", table_concat},
        {"insert", table_insert},
        {"move", table_move},
        {"pack", table_pack},
        {"remove", table_remove},
        {"unpack", table_unpack},
        {0},
    };
    Table *table = library_new(vm, functions, VALUE_NIL);
    sort_add(vm, table);
    return table;
}
