#include "vm/object/userdata.h"

#include "vm/gc/collector.h"
#include "vm/object/class.h"
#include "vm/object/watch.h"

Userdata *userdata_new(Vm *vm, size_t size) {
    Userdata *userdata = gc_allocate(vm, KIND_USERDATA, sizeof *userdata + size);
    userdata->metatable = NULL;
    userdata->size = size;
    userdata->user_value = VALUE_NIL;
    return userdata;
}

void userdata_give_values(Vm *vm, Userdata *userdata, int count) {
    if (count == 1) {
        userdata->header.flags |= USERDATA_HAS_VALUE;
    } else if (count > 1) {
        Table *values = table_new(vm, (size_t)count + 1, 0);
        table_set_integer(vm, values, 1, value_from_small(count));
        userdata->user_value = value_from_object(values);
        userdata->header.flags |= USERDATA_HAS_VALUES;
    }
}

Value userdata_get_value(const Vm *vm, Value userdata, int64_t number) {
    unsigned flags = value_is(userdata, KIND_USERDATA) ? value_as_object(userdata)->flags : 0;
    if (flags & USERDATA_HAS_VALUE)
        return number == 1 ? value_as_userdata(userdata)->user_value : VALUE_UNKNOWN;
    if (!(flags & USERDATA_HAS_VALUES))
        return VALUE_UNKNOWN;
    const Table *values = value_as_table(value_as_userdata(userdata)->user_value);
    return number >= 1 && number <= value_as_small(table_get_integer(vm, values, 1))
               ? table_get_integer(vm, values, number + 1)
               : VALUE_UNKNOWN;
}

bool userdata_set_value(Vm *vm, Value userdata, int64_t number, Value value) {
    if (userdata_get_value(vm, userdata, number) == VALUE_UNKNOWN)
        return false;
    Userdata *holder = value_as_userdata(userdata);
    if (holder->header.flags & USERDATA_HAS_VALUES) {
        table_set_integer(vm, value_as_table(holder->user_value), number + 1, value);
    } else {
        holder->user_value = value;
        gc_barrier(vm, &holder->header, value);
    }
    return true;
}

static void userdata_set_metatable(Vm *vm, Userdata *userdata, Table *metatable) {
    userdata->metatable = metatable;
    gc_barrier(vm, &userdata->header, value_from_object(metatable));
    if (metatable && metatable_get(vm, metatable, META_GC) != VALUE_NIL)
        gc_register_finalizer(vm, &userdata->header);
}

void value_set_metatable(Vm *vm, Value value, Table *metatable) {
    Kind kind = value_kind(value);
    if (kind == KIND_TABLE) {
        table_set_metatable(vm, value_as_table(value), metatable);
    } else if (kind == KIND_USERDATA && !value_is_light(value)) {
        userdata_set_metatable(vm, value_as_userdata(value), metatable);
    } else {
        if (kind == KIND_STRING && !metatable)
            vm->has_lost_string_metatable = true;
        for (Kind other = KIND_NIL; other <= KIND_COROUTINE; other++)
            if (vm->kind_names[other] == vm->kind_names[kind])
                vm->kind_metatables[other] = metatable;
        watch_broken(vm, WATCH_BY_CODE);
    }
}
