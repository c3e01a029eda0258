/* The names by which a script knows the functions that are written in C. */
#ifndef TVM_PROFILER_CPU_NATIVE_NAMES_H
#define TVM_PROFILER_CPU_NATIVE_NAMES_H

#include "vm/base.h"

typedef struct NativeName {
    uintptr_t function;
    char *name;
} NativeName;

typedef VECTOR(NativeName) NativeNames;

/* From the builtins, the loaded modules, and the methods of the types in the registry. It
 * allocates nothing in the state's heap. */
NativeNames native_names_gather(const Vm *vm);
void native_names_free(NativeNames *names);

/* NULL if it has none. */
const char *native_names_find(const NativeNames *names, uintptr_t function);

#endif
