/* Userdata: bytes that belong to C code, with a metatable. */
#ifndef TVM_VM_OBJECT_USERDATA_H
#define TVM_VM_OBJECT_USERDATA_H

#include "vm/object/value.h"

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

/* Sets the metatable of any value: its own for a table or userdata, else that of its type. */
void value_set_metatable(Vm *vm, Value value, Table *metatable);

#endif
