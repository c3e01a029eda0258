/* Userdata: bytes that belong to C code, with a metatable. */
#ifndef TVM_VM_OBJECT_USERDATA_H
#define TVM_VM_OBJECT_USERDATA_H

#include "vm/object/value.h"

/* Bits of header.flags. */
enum {
    USERDATA_IS_LIGHT = 2,   /* its bytes begin with the pointer that it stands for */
    USERDATA_HAS_VALUE = 4,  /* scripts may reach `user_value` */
    USERDATA_HAS_VALUES = 8, /* `user_value` is a table: the number of user values, then each */
};

typedef struct Userdata {
    Object header;
    Table *metatable;
    size_t size;
    Value user_value;
    char bytes[]; /* aligned to 16 */
} Userdata;

ALWAYS_INLINE Userdata *value_as_userdata(Value value) {
    return value_as_pointer(value);
}

/* The bytes are not initialized. */
Userdata *userdata_new(Vm *vm, size_t size);

/* Gives a new userdata that many user values, all nil. */
void userdata_give_values(Vm *vm, Userdata *userdata, int count);

/* User values count from 1. For a value that has no such one: VALUE_UNKNOWN, and false. */
Value userdata_get_value(const Vm *vm, Value userdata, int64_t number);
bool userdata_set_value(Vm *vm, Value userdata, int64_t number, Value value);

/* One pointer always gives the same value: see gc/light.c. */
Value value_from_light(Vm *vm, const void *pointer);

ALWAYS_INLINE bool value_is_light(Value value) {
    return value_is(value, KIND_USERDATA) && value_as_object(value)->flags & USERDATA_IS_LIGHT;
}

/* An object's address, as C code and "%p" know it. */
ALWAYS_INLINE void *value_address(Value value) {
    if (value_as_object(value)->kind != KIND_USERDATA)
        return value_as_pointer(value);
    char *bytes = value_as_userdata(value)->bytes;
    return value_is_light(value) ? *(void **)bytes : bytes;
}

/* Sets the metatable of any value: its own for a table or full userdata, else its type's. */
void value_set_metatable(Vm *vm, Value value, Table *metatable);

#endif
