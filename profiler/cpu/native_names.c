/* A search of the registry's tables: see native_names.h. */
#include "profiler/cpu/native_names.h"

#include "vm/api/native.h"
#include "vm/library/modules.h"

#include <stdlib.h>

const char *native_names_find(const NativeNames *names, uintptr_t function) {
    for (uint32_t i = 0; i < names->count; i++)
        if (names->items[i].function == function)
            return names->items[i].name;
    return NULL;
}

static void add_name(NativeNames *names, const Native *native, const char *owner,
                     const char *separator, const char *name) {
    if (native && !native_names_find(names, (uintptr_t)native_code(native)))
        VECTOR_PUSH(*names, (NativeName){(uintptr_t)native_code(native),
                                         source_message("%s%s%s", owner, separator, name)});
}

/* The next entry of that kind whose key is a string; NULL at the end. */
static void *next_named(const Vm *vm, Table *table, int64_t *position, Kind kind,
                        const char **name) {
    Value pair[2];
    while ((*position = table_iterate(vm, table, *position, pair)) != 0) {
        if (value_is(pair[0], KIND_STRING) && value_is(pair[1], kind)) {
            *name = value_as_string(pair[0])->bytes;
            return value_as_pointer(pair[1]);
        }
    }
    return NULL;
}

static void add_table(NativeNames *names, const Vm *vm, Table *table, const char *owner,
                      const char *separator) {
    const char *name = NULL;
    int64_t position = 0;
    for (const Native *native; (native = next_named(vm, table, &position, KIND_NATIVE, &name));)
        add_name(names, native, owner, separator, name);
}

/* `table` is the registry's entry `key`: the loaded modules, or perhaps a metatable. */
static void add_registered(NativeNames *names, const Vm *vm, Table *table, const char *key) {
    const char *name = NULL;
    int64_t position = 0;
    for (Table *inner; (inner = next_named(vm, table, &position, KIND_TABLE, &name));) {
        if (strcmp(key, REGISTRY_LOADED) == 0 && inner != vm->globals)
            add_table(names, vm, inner, name, ".");
        else if (strcmp(name, "__index") == 0)
            add_table(names, vm, inner, key, ":");
    }
}

NativeNames native_names_gather(const Vm *vm) {
    NativeNames names = {0};
#define X(builtin, text) add_name(&names, vm->builtins[BUILTIN_##builtin], "", "", text);
    BUILTINS(X)
#undef X
    const char *key = NULL;
    int64_t position = 0;
    for (Table *table; (table = next_named(vm, vm->registry, &position, KIND_TABLE, &key));)
        add_registered(&names, vm, table, key);
    /* Last, since a script may have made globals of any of those. */
    add_table(&names, vm, vm->globals, "", "");
    return names;
}

void native_names_free(NativeNames *names) {
    for (uint32_t i = 0; i < names->count; i++)
        free(names->items[i].name);
    free(names->items);
}
