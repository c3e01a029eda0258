/* Opens the standard library, and holds what its modules have in common. */
#include "vm/library/modules.h"
#include "vm/runtime/inspect.h"
#include "vm/thread/module.h"

#include <errno.h>
#include <sys/wait.h>

/* Where Lua's C API keeps these in the registry. */
enum { REGISTRY_MAIN_COROUTINE = 1, REGISTRY_GLOBALS = 2 };

Value library_text(Vm *vm, const char *text) {
    return value_from_object(string_from_text(vm, text));
}

Value library_get(Vm *vm, Table *table, const char *name) {
    return table_get_field(vm, table, string_from_text(vm, name));
}

void library_set(Vm *vm, Table *table, const char *name, Value value) {
    table_set_field(vm, table, string_from_text(vm, name), value);
}

Value library_native(Vm *vm, NativeFunction *function, Value upvalue) {
    Native *native = native_new(vm, function, upvalue != VALUE_NIL);
    if (upvalue != VALUE_NIL)
        native->upvalues[0] = upvalue;
    return value_from_object(native);
}

void library_add(Vm *vm, Table *table, const LibraryFunction *functions, Value shared) {
    for (; functions->name; functions++)
        library_set(vm, table, functions->name, library_native(vm, functions->function, shared));
}

Table *library_new(Vm *vm, const LibraryFunction *functions, Value shared) {
    Table *table = table_new_dictionary(vm);
    library_add(vm, table, functions, shared);
    return table;
}

Table *library_registered_table(Vm *vm, const char *name) {
    Value table = library_get(vm, vm->registry, name);
    if (!value_is(table, KIND_TABLE)) {
        table = value_from_object(table_new_dictionary(vm));
        library_set(vm, vm->registry, name, table);
    }
    return value_as_table(table);
}

static String *key_of(const Vm *vm, Table *table, Value wanted) {
    Value pair[2];
    for (int64_t position = 0; (position = table_iterate(vm, table, position, pair));)
        if (pair[1] == wanted && value_is(pair[0], KIND_STRING))
            return value_as_string(pair[0]);
    return NULL;
}

String *library_function_name(Vm *vm, Value function) {
    Table *loaded = library_registered_table(vm, REGISTRY_LOADED);
    Value pair[2];
    for (int64_t position = 0; (position = table_iterate(vm, loaded, position, pair));) {
        if (!value_is(pair[0], KIND_STRING))
            continue;
        String *module = value_as_string(pair[0]);
        if (pair[1] == function)
            return module;
        String *field =
            value_is(pair[1], KIND_TABLE) ? key_of(vm, value_as_table(pair[1]), function) : NULL;
        if (!field)
            continue;
        return strcmp(module->bytes, "_G") == 0
                   ? field
                   : string_format(vm, "%s.%s", module->bytes, field->bytes);
    }
    return NULL;
}

void library_raise(Vm *vm, Value error, int64_t level) {
    if (value_is(error, KIND_STRING) && level > 0)
        error = operator_concat_plain(
            vm, (Value[]){value_from_object(vm_where(vm, level, true)), error}, 2);
    vm_raise(vm, error);
}

Value library_system_result(Vm *vm, bool succeeded, const char *path) {
    if (succeeded)
        return VALUE_TRUE;
    int number = errno;
    String *message = path ? string_format(vm, "%s: %s", path, strerror(number))
                           : string_from_text(vm, strerror(number));
    return vm_return(vm, (Value[]){VALUE_NIL, value_from_object(message), value_from_small(number)},
                     3);
}

Value library_command_result(Vm *vm, int status) {
    if (status == -1)
        return library_system_result(vm, false, NULL);
    bool killed = WIFSIGNALED(status);
    Value results[] = {
        status == 0 ? VALUE_TRUE : VALUE_NIL,
        library_text(vm, killed ? "signal" : "exit"),
        value_from_small(killed ? WTERMSIG(status) : WEXITSTATUS(status)),
    };
    return vm_return(vm, results, COUNT_OF(results));
}

static void publish(Vm *vm, const char *name, Table *module) {
    library_set(vm, vm->globals, name, value_from_object(module));
    library_set(vm, library_registered_table(vm, REGISTRY_LOADED), name, value_from_object(module));
}

/* A builtin that no table holds was entered by its module. */
static void enter_builtin(Vm *vm, Builtin builtin, const char *path) {
    if (!vm->builtins[builtin]) {
        Table *module = vm->globals;
        const char *dot = strchr(path, '.');
        if (dot) {
            const String *name = string_new(vm, path, (size_t)(dot - path));
            module = value_as_table(table_get_field(vm, module, name));
        }
        vm->builtins[builtin] = value_as_native(library_get(vm, module, dot ? dot + 1 : path));
    }
    vm->builtins[builtin]->builtin = (uint16_t)builtin;
}

void library_open(Vm *vm, bool ignore_environment) {
    table_set_integer(vm, vm->registry, REGISTRY_MAIN_COROUTINE,
                      value_from_object(vm->main_coroutine));
    table_set_integer(vm, vm->registry, REGISTRY_GLOBALS, value_from_object(vm->globals));

    publish(vm, "_G", base_open(vm));
    publish(vm, "package", package_open(vm, ignore_environment));
    publish(vm, "coroutine", coroutine_library_open(vm));
    publish(vm, "table", table_library_open(vm));
    publish(vm, "io", io_open(vm));
    publish(vm, "os", os_open(vm));
    publish(vm, "string", string_library_open(vm));
    publish(vm, "math", math_open(vm));
    publish(vm, "utf8", utf8_open(vm));
    publish(vm, "debug", debug_open(vm));
    library_set(vm, library_registered_table(vm, REGISTRY_PRELOAD), "tvm.thread",
                library_native(vm, thread_module_load, VALUE_NIL));

#define X(name, path) enter_builtin(vm, BUILTIN_##name, path);
    BUILTINS(X)
#undef X
}
