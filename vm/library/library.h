/* The standard library, as a host sees it. */
#ifndef TVM_VM_LIBRARY_LIBRARY_H
#define TVM_VM_LIBRARY_LIBRARY_H

#include "vm/vm.h"

/* Fills the globals and vm->builtins. With `ignore_environment`, LUA_PATH and its kin are not read.
 */
void library_open(Vm *vm, bool ignore_environment);

/* Each returns the chunk's function, or nil with the message in vm->error. `mode` is load's. A NULL
 * path means stdin. */
Value library_load_text(Vm *vm, const char *text, size_t length, const char *chunk_name,
                        const char *mode);
Value library_load_file(Vm *vm, const char *path, const char *mode);

/* What compiled code calls directly: string.sub, and math.random, whose range is not empty. */
Value library_substring(Vm *vm, const String *string, int64_t first, int64_t last);
double library_random_float(const Native *random);
int64_t library_random_integer(const Native *random, int64_t low, int64_t high);

/* As debug.traceback writes it, from `level` of `coroutine`. `message` may be NULL. */
String *library_traceback(Vm *vm, Coroutine *coroutine, const String *message, int64_t level);

#endif
