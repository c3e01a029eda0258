/* require and the package library. Every function here has the package table as its upvalue. */
#include "vm/api/native.h"
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/runtime/access.h"

#include <dlfcn.h>
#include <lua5.4/lua.h>
#include <stdlib.h>
#include <unistd.h>

/* Where `luarocks --local` installs, under the home folder. */
#define USER_ROCKS "/.luarocks"

static Value package_field(Vm *vm, const Value *arguments, const char *name) {
    return access_get_field(vm, native_self(arguments)->upvalues[0], string_from_text(vm, name));
}

static const char *replace_all(Vm *vm, const char *text, const char *old, const char *new) {
    Buffer result;
    buffer_start(&result, vm);
    for (const char *found; *old && (found = strstr(text, old)); text = found + strlen(old)) {
        buffer_add(&result, text, (size_t)(found - text));
        buffer_add_text(&result, new);
    }
    buffer_add_text(&result, text);
    return value_as_string(buffer_finish(&result))->bytes;
}

/* Sets `*result` to the first readable file, or else to the list of those that were tried. */
static bool search_path(Vm *vm, const char *name, const char *path, Value *result) {
    const char *candidates = replace_all(vm, path, "?", name);
    for (const char *at = candidates; *at;) {
        size_t length = strcspn(at, ";");
        const String *file = string_new(vm, at, length);
        if (access(file->bytes, R_OK) == 0) {
            *result = value_from_object(file);
            return true;
        }
        at += length + (at[length] == ';');
    }
    const char *tried = replace_all(vm, candidates, ";", "'\n\tno file '");
    *result = value_from_object(string_format(vm, "no file '%s'", tried));
    return false;
}

static Value package_searchpath(Vm *vm, Value *arguments, int count) {
    const char *name = argument_text(vm, arguments, count, 1);
    const char *path = argument_text(vm, arguments, count, 2);
    const char *separator = argument_text_or(vm, arguments, count, 3, ".");
    const char *replacement = argument_text_or(vm, arguments, count, 4, "/");
    Value result;
    return search_path(vm, replace_all(vm, name, separator, replacement), path, &result)
               ? result
               : vm_return_pair(vm, VALUE_NIL, result);
}

/* Searches for the module named by the first argument, along the path in `field`. */
static bool find_module(Vm *vm, const Value *arguments, const char *field, Value *result) {
    Value path = package_field(vm, arguments, field);
    if (!value_is(path, KIND_STRING))
        vm_error(vm, "'package.%s' must be a string", field);
    const char *name = replace_all(vm, value_as_string(arguments[0])->bytes, ".", "/");
    return search_path(vm, name, value_as_string(path)->bytes, result);
}

static Value search_preloaded(Vm *vm, Value *arguments, int count) {
    const char *name = argument_text(vm, arguments, count, 1);
    Value preloaded = value_from_object(library_registered_table(vm, REGISTRY_PRELOAD));
    Value loader = access_get(vm, preloaded, arguments[0]);
    if (loader == VALUE_NIL)
        return value_from_object(string_format(vm, "no field package.preload['%s']", name));
    return vm_return_pair(vm, loader, library_text(vm, ":preload:"));
}

static _Noreturn void fail_to_load(Vm *vm, const char *name, const char *file, Value error) {
    vm_error(vm, "error loading module '%s' from file '%s':\n\t%s", name, file,
             library_to_string(vm, error)->bytes);
}

static Value search_lua_file(Vm *vm, Value *arguments, int count) {
    const char *name = argument_text(vm, arguments, count, 1);
    Value *found = vm_push(vm, VALUE_NIL);
    if (!find_module(vm, arguments, "path", found))
        return *found;
    const char *file = value_as_string(*found)->bytes;
    Value loader = library_load_file(vm, file, NULL);
    if (loader == VALUE_NIL)
        fail_to_load(vm, name, file, vm->error);
    return vm_return_pair(vm, loader, *found);
}

/* C libraries. They are never unloaded, since any object may still point into one. */

typedef enum Linking { LINKED, LINK_NO_LIBRARY, LINK_NO_FUNCTION } Linking;

/* Sets `*result` to the function, or else to the system's message. The symbol "*" only makes the
 * library's symbols available to others. */
static Linking link_function(Vm *vm, const char *file, const char *symbol, Value *result) {
    bool only_links = symbol[0] == '*';
    void *library = dlopen(file, RTLD_NOW | (only_links ? RTLD_GLOBAL : RTLD_LOCAL));
    void *function = library && !only_links ? dlsym(library, symbol) : NULL;
    if (function || (library && only_links)) {
        *result = function ? api_function(vm, (ForeignFunction *)function) : VALUE_TRUE;
        return LINKED;
    }
    const char *message = dlerror();
    *result = library_text(vm, message ? message : "the symbol is null");
    return library ? LINK_NO_FUNCTION : LINK_NO_LIBRARY;
}

/* The module "a.b-v2" is opened by luaopen_a_b; or, as before Lua 5.2, by luaopen_v2. */
static Linking link_opener(Vm *vm, const char *file, const char *module, Value *result) {
    const char *name = replace_all(vm, module, ".", "_");
    int length = (int)strcspn(name, "-");
    Linking linking =
        link_function(vm, file, string_format(vm, "luaopen_%.*s", length, name)->bytes, result);
    if (linking != LINK_NO_FUNCTION || !name[length])
        return linking;
    return link_function(vm, file, string_format(vm, "luaopen_%s", name + length + 1)->bytes,
                         result);
}

/* With `by_root`, it looks for the module "a.b" in the library "a". */
static Value search_library(Vm *vm, Value *arguments, int count, bool by_root) {
    const char *name = argument_text(vm, arguments, count, 1);
    vm_push(vm, arguments[0]);
    if (by_root && !strchr(name, '.'))
        return vm_return_nothing(vm);
    if (by_root)
        arguments[0] = value_from_bytes(vm, name, strcspn(name, "."));
    Value found, loader;
    if (!find_module(vm, arguments, "cpath", &found))
        return found;
    const char *file = value_as_string(found)->bytes;
    Linking linking = link_opener(vm, file, name, &loader);
    if (linking == LINKED)
        return vm_return_pair(vm, loader, found);
    if (linking == LINK_NO_FUNCTION && by_root)
        return value_from_object(string_format(vm, "no module '%s' in file '%s'", name, file));
    fail_to_load(vm, name, file, loader);
}

static Value search_c_file(Vm *vm, Value *arguments, int count) {
    return search_library(vm, arguments, count, false);
}

static Value search_c_root(Vm *vm, Value *arguments, int count) {
    return search_library(vm, arguments, count, true);
}

static Value package_loadlib(Vm *vm, Value *arguments, int count) {
    const char *file = argument_text(vm, arguments, count, 1);
    Value result;
    Linking linking = link_function(vm, file, argument_text(vm, arguments, count, 2), &result);
    if (linking == LINKED)
        return result;
    Value stage = library_text(vm, linking == LINK_NO_LIBRARY ? "open" : "init");
    return vm_return(vm, (Value[]){VALUE_NIL, result, stage}, 3);
}

/* Asks each searcher in turn. Returns two pushed slots: the loader, and the value for it. */
static Value *find_loader(Vm *vm, const Value *arguments) {
    Value searchers = *vm_push(vm, package_field(vm, arguments, "searchers"));
    if (!value_is(searchers, KIND_TABLE))
        vm_error(vm, "'package.searchers' must be a table");
    Buffer reasons;
    buffer_start_rooted(&reasons, vm);
    Value *answer = vm->execution.top;
    Value searcher;
    for (int64_t i = 1; (searcher = table_get_integer(vm, value_as_table(searchers), i)); i++) {
        for (int pushed = vm_call_pushing(vm, searcher, arguments, 1); pushed < 2; pushed++)
            vm_push(vm, VALUE_NIL);
        if (value_is_function(answer[0]))
            return answer;
        if (value_is(answer[0], KIND_STRING) || value_is_number(answer[0])) {
            buffer_add_text(&reasons, "\n\t");
            buffer_add_value(&reasons, answer[0]);
        }
        vm->execution.top = answer;
    }
    vm_error(vm, "module '%s' not found:%.*s", value_as_string(arguments[0])->bytes,
             (int)buffer_length(&reasons), reasons.start);
}

static Value base_require(Vm *vm, Value *arguments, int count) {
    Value name = value_from_object(argument_string(vm, arguments, count, 1));
    Value loaded = *vm_push(vm, value_from_object(library_registered_table(vm, REGISTRY_LOADED)));
    Value module = access_get(vm, loaded, name);
    if (value_is_truthy(module))
        return module;

    coroutine_forbid_yield(vm, 1);
    const Value *loader = find_loader(vm, arguments);
    module = vm_call(vm, loader[0], (Value[]){name, loader[1]}, 2);
    if (module != VALUE_NIL)
        access_set(vm, loaded, name, module);
    module = access_get(vm, loaded, name);
    if (module == VALUE_NIL) {
        module = VALUE_TRUE;
        access_set(vm, loaded, name, module);
    }
    coroutine_forbid_yield(vm, -1);
    return hook_return(vm, (Value[]){module, loader[1]}, 2);
}

/* The path from `versioned` or else `plain`, in which the first ";;" stands for the default. */
static Value path_from_environment(Vm *vm, const char *versioned, const char *plain,
                                   const char *standard) {
    const char *path = getenv(versioned);
    if (!path)
        path = getenv(plain);
    if (!path)
        return library_text(vm, standard);
    const char *gap = strstr(path, ";;");
    if (!gap)
        return library_text(vm, path);
    int before = gap == path ? 0 : (int)(gap - path) + 1;
    return value_from_object(
        string_format(vm, "%.*s%s%s", before, path, standard, gap[2] ? gap + 1 : ""));
}

/* The system's folders, and then the user's own rocks if there are any. */
static void set_paths(Vm *vm, Table *package, bool ignore_environment) {
    const char *path = LUA_PATH_DEFAULT, *c_path = LUA_CPATH_DEFAULT;
    const char *home = ignore_environment ? NULL : getenv("HOME");
    const char *rocks = home && home[0] == '/' && !strpbrk(home, ";?")
                            ? string_format(vm, "%s" USER_ROCKS, home)->bytes
                            : NULL;
    if (rocks && access(rocks, X_OK) == 0) {
        path = string_format(vm, "%s;%s/share/lua/5.4/?.lua;%s/share/lua/5.4/?/init.lua", path,
                             rocks, rocks)
                   ->bytes;
        c_path = string_format(vm, "%s;%s/lib/lua/5.4/?.so", c_path, rocks)->bytes;
    }
    library_set(vm, package, "path",
                ignore_environment ? library_text(vm, path)
                                   : path_from_environment(vm, "LUA_PATH_5_4", "LUA_PATH", path));
    library_set(vm, package, "cpath",
                ignore_environment
                    ? library_text(vm, c_path)
                    : path_from_environment(vm, "LUA_CPATH_5_4", "LUA_CPATH", c_path));
}

Table *package_open(Vm *vm, bool ignore_environment) {
    static const LibraryFunction functions[] = {
        {"loadlib", package_loadlib},
        {"searchpath", package_searchpath},
        {0},
    };
    static NativeFunction *const searches[] = {search_preloaded, search_lua_file, search_c_file,
                                               search_c_root};
    Table *package = library_new(vm, functions, VALUE_NIL);
    Value shared = value_from_object(package);
    Table *searchers = table_new(vm, COUNT_OF(searches), 0);
    for (size_t i = 0; i < COUNT_OF(searches); i++)
        table_set_integer(vm, searchers, (int64_t)i + 1, library_native(vm, searches[i], shared));
    library_set(vm, package, "searchers", value_from_object(searchers));

    set_paths(vm, package, ignore_environment);
    library_set(vm, package, "config", library_text(vm, "/\n;\n?\n!\n-\n"));
    library_set(vm, package, "loaded",
                value_from_object(library_registered_table(vm, REGISTRY_LOADED)));
    library_set(vm, package, "preload",
                value_from_object(library_registered_table(vm, REGISTRY_PRELOAD)));
    library_set(vm, vm->globals, "require", library_native(vm, base_require, shared));
    return package;
}
