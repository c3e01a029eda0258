/* C functions of the API as values, for the standard library. Each is a Native whose first upvalue
 * is the function's address, and whose others are those that C sees. */
#ifndef TVM_VM_API_NATIVE_H
#define TVM_VM_API_NATIVE_H

#include "vm/vm.h"

struct lua_State;
typedef int ForeignFunction(struct lua_State *state);

NativeFunction api_enter;

/* NULL for any other value. */
ALWAYS_INLINE Native *value_to_foreign(Value value) {
    return value_is(value, KIND_NATIVE) && value_as_native(value)->function == api_enter
               ? value_as_native(value)
               : NULL;
}

ALWAYS_INLINE ForeignFunction *foreign_address(const Native *native) {
    return (ForeignFunction *)value_as_small(native->upvalues[0]);
}

/* The C code that sets a native apart from others. */
static inline const void *native_code(const Native *native) {
    return native->function == api_enter ? (void *)foreign_address(native)
                                         : (void *)native->function;
}

/* Without upvalues. One address always gives the same value. */
Value api_function(Vm *vm, ForeignFunction *function);

/* The `closef` that C finds in the io library's own files. */
ForeignFunction api_close_file;

/* Whether a debug hook's function stands for a lua_Hook. */
bool api_is_hook(Value function);

#endif
