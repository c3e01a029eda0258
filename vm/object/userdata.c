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
    } else if (kind == KIND_USERDATA) {
        userdata_set_metatable(vm, value_as_userdata(value), metatable);
    } else {
        for (Kind other = KIND_NIL; other <= KIND_COROUTINE; other++)
            if (vm->kind_names[other] == vm->kind_names[kind])
                vm->kind_metatables[other] = metatable;
        watch_broken(vm, WATCH_BY_CODE);
    }
}
