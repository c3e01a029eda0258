/* What the debug library and the C API both say of functions. Upvalues count from 0 here. */
#ifndef TVM_VM_LIBRARY_DEBUG_H
#define TVM_VM_LIBRARY_DEBUG_H

#include "vm/vm.h"

/* NULL for anything but a Lua function. The next three take that NULL too. */
const Prototype *debug_prototype(Value function);

/* "Lua", "main" or "C". */
const char *debug_function_sort(const Prototype *prototype);
Value debug_active_lines(Vm *vm, const Prototype *prototype);

/* From 1; NULL if there is no such name. */
const char *debug_parameter_name(const Prototype *prototype, int number);

int64_t debug_upvalue_count(Value function);
const char *debug_upvalue_name(Value function, int64_t index);
Value debug_upvalue(Value function, int64_t index);

/* False for the library's own natives, which trust their upvalues. */
bool debug_set_upvalue(Vm *vm, Value function, int64_t index, Value value);

/* The same for all functions that share the variable. */
Value *debug_upvalue_place(Value function, int64_t index);

#endif
