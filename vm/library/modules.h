/* What the parts of the standard library share: how each is opened, and how it lists its functions.
 */
#ifndef TVM_VM_LIBRARY_MODULES_H
#define TVM_VM_LIBRARY_MODULES_H

#include "vm/library/library.h"
#include "vm/runtime/call.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/operators.h"

/* For a native that looks at no argument. */
#define UNUSED __attribute__((unused))

/* Lists of these end with an entry that has no name. */
typedef struct LibraryFunction {
    const char *name;
    NativeFunction *function;
} LibraryFunction;

/* Unless `shared` is nil, it becomes the one upvalue of each function. */
void library_add(Vm *vm, Table *table, const LibraryFunction *functions, Value shared);

/* A new dictionary of those functions. */
Table *library_new(Vm *vm, const LibraryFunction *functions, Value shared);

/* A native with one upvalue, or none if that is nil. */
Value library_native(Vm *vm, NativeFunction *function, Value upvalue);

Value library_text(Vm *vm, const char *text);

/* Raw access by a name from a fixed set. */
Value library_get(Vm *vm, Table *table, const char *name);
void library_set(Vm *vm, Table *table, const char *name, Value value);

/* The dictionary of that name in the registry, made on first use. */
Table *library_registered_table(Vm *vm, const char *name);

#define REGISTRY_LOADED "_LOADED"
#define REGISTRY_PRELOAD "_PRELOAD"

/* "string.rep", or "print", if a loaded module holds `function`; else NULL. */
String *library_function_name(Vm *vm, Value function);

/* As error does: a string gets the position of the function at `level` in front. */
_Noreturn void library_raise(Vm *vm, Value error, int64_t level);

/* Calls Lua code, which may not yield across the native, and returns its first result. */
static inline Value library_call(Vm *vm, Value function, const Value *arguments, int count) {
    coroutine_forbid_yield(vm, 1);
    Value result = vm_call(vm, function, arguments, count);
    coroutine_forbid_yield(vm, -1);
    return result;
}

/* As tostring does. A __tostring metamethod may not yield. */
static inline String *library_to_string(Vm *vm, Value value) {
    coroutine_forbid_yield(vm, 1);
    String *text = value_to_string(vm, value);
    coroutine_forbid_yield(vm, -1);
    return text;
}

/* Returns true and the last `count` values pushed, from a native that has an argument. */
static inline Value library_return_success(Vm *vm, int count) {
    Value *results = vm->execution.top - count - 1;
    results[0] = VALUE_TRUE;
    return hook_return(vm, results, (size_t)count + 1);
}

/* Returns false and vm->error. */
static inline Value library_return_failure(Vm *vm) {
    return hook_return(vm, (Value[]){VALUE_FALSE, vm->error}, 2);
}

/* Returns the last `count` values pushed. */
static inline Value library_return_pushed(Vm *vm, int count) {
    return hook_return(vm, vm->execution.top - count, (size_t)count);
}

/* What a native returns after a system call that reports through errno: true; or nil, a message
 * that starts with `path` unless that is NULL, and the error's number. */
Value library_system_result(Vm *vm, bool succeeded, const char *path);

/* What a native returns for the wait status of a command. */
Value library_command_result(Vm *vm, int status);

struct Buffer;
void utf8_add(struct Buffer *out, uint32_t code);

/* Each of these makes a module. */
Table *base_open(Vm *vm);
Table *coroutine_library_open(Vm *vm);
Table *debug_open(Vm *vm);
Table *io_open(Vm *vm);
Table *math_open(Vm *vm);
Table *os_open(Vm *vm);
Table *package_open(Vm *vm, bool ignore_environment);
Table *string_library_open(Vm *vm);
Table *table_library_open(Vm *vm);
Table *utf8_open(Vm *vm);

/* Each of these adds its functions to the module that they belong to. */
void calendar_add(Vm *vm, Table *os);
void format_add(Vm *vm, Table *string);
void garbage_add(Vm *vm, Table *globals);
void load_add(Vm *vm, Table *globals);
void pack_add(Vm *vm, Table *string);
void random_add(Vm *vm, Table *math);
void search_add(Vm *vm, Table *string);
void sort_add(Vm *vm, Table *table);

#endif
