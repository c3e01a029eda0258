/* The Lua code that a command line asks for, in the order that the manual gives. Each piece is a
 * task for host_run. */
#include "cli/script.h"

#include "cli/repl.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"

#include <stdlib.h>
#include <unistd.h>

static bool call_chunk(Vm *vm, Value chunk) {
    if (chunk == VALUE_NIL)
        return false;
    vm_call(vm, chunk, NULL, 0);
    return true;
}

static bool run_text(Vm *vm, const char *text, const char *chunk_name) {
    return call_chunk(vm, library_load_text(vm, text, strlen(text), chunk_name, "bt"));
}

static bool run_file(Vm *vm, const char *path) {
    return call_chunk(vm, library_load_file(vm, path, "bt"));
}

static bool run_stdin(Vm *vm, void *context) {
    (void)context;
    return run_file(vm, NULL);
}

static bool define_arg(Vm *vm, void *context) {
    const Options *options = context;
    int zero = options->script < options->argc ? options->script : 0;
    Table *arg = table_new(vm, (size_t)(options->argc - zero - 1), 0);
    for (int i = 0; i < options->argc; i++)
        table_set_integer(vm, arg, i - zero,
                          value_from_object(string_from_text(vm, options->argv[i])));
    host_set_global(vm, "arg", value_from_object(arg));
    return true;
}

static bool run_init_variable(Vm *vm, void *context) {
    (void)context;
    static const char *const chunk_names[] = {"=LUA_INIT_5_4", "=LUA_INIT"};
    for (size_t i = 0; i < COUNT_OF(chunk_names); i++) {
        const char *text = getenv(chunk_names[i] + 1);
        if (text)
            return text[0] == '@' ? run_file(vm, text + 1) : run_text(vm, text, chunk_names[i]);
    }
    return true;
}

/* `request` is "module" or "global=module". */
static void require_into_global(Vm *vm, const char *request) {
    size_t global_length = strcspn(request, "=");
    const char *name = request[global_length] ? request + global_length + 1 : request;
    Value argument = value_from_object(string_from_text(vm, name));
    Value module = vm_call(vm, host_get_global(vm, "require"), &argument, 1);
    host_set_global(vm, string_new(vm, request, global_length)->bytes, module);
}

static bool run_action(Vm *vm, void *context) {
    const Action *action = context;
    if (action->letter == 'e')
        return run_text(vm, action->text, "=(command line)");
    if (action->letter == 'l')
        require_into_global(vm, action->text);
    else
        vm->warnings_on = true;
    return true;
}

/* The arguments come from `arg`, which earlier code may have changed. */
static bool run_script(Vm *vm, void *context) {
    const Options *options = context;
    const char *path = options->script_is_stdin ? NULL : options->argv[options->script];
    Value chunk = library_load_file(vm, path, "bt");
    if (chunk == VALUE_NIL)
        return false;
    vm_push(vm, chunk);
    Value arg = host_get_global(vm, "arg");
    if (!value_is(arg, KIND_TABLE))
        vm_error(vm, "'arg' is not a table");
    int64_t count = table_length(value_as_table(arg));
    if (!vm_reserve(vm, (size_t)count))
        vm_error(vm, "too many arguments to script");
    const Value *arguments = vm->execution.top;
    for (int64_t i = 1; i <= count; i++)
        vm_push(vm, table_get_integer(vm, value_as_table(arg), i));
    vm_call(vm, chunk, arguments, (int)count);
    return true;
}

bool script_run(const Host *host, Options *options) {
    if (options->shows_version)
        options_print_version();
    if (!host_run(host, define_arg, options))
        return false;
    if (!options->ignores_environment && !host_run(host, run_init_variable, NULL))
        return false;

    bool has_script = options->script < options->argc;
    bool had_work = has_script || options->shows_version;
    for (uint32_t i = 0; i < options->actions.count; i++) {
        had_work |= options->actions.items[i].letter == 'e';
        if (!host_run(host, run_action, &options->actions.items[i]))
            return false;
    }
    if (has_script && !host_run(host, run_script, options))
        return false;

    if (!had_work) {
        if (!isatty(STDIN_FILENO))
            return host_run(host, run_stdin, NULL);
        options_print_version();
    }
    if (options->interactive || !had_work)
        repl_run(host);
    return true;
}
