/* The os library, but for dates and times (calendar.c). */
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/thread/group.h"

#include <locale.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static Value os_clock(UNUSED Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    return value_from_float((double)clock() / CLOCKS_PER_SEC);
}

static Value os_execute(Vm *vm, Value *arguments, int count) {
    const char *command = argument_text_or(vm, arguments, count, 1, NULL);
    int status = system(command);
    return command ? library_command_result(vm, status) : value_from_boolean(status != 0);
}

static Value os_exit(Vm *vm, Value *arguments, int count) {
    Value code = argument_at(arguments, count, 1);
    int status = code == VALUE_FALSE ? EXIT_FAILURE : EXIT_SUCCESS;
    if (code > VALUE_TRUE)
        status = (int)argument_integer(vm, arguments, count, 1);
    if (argument_is_truthy(arguments, count, 2))
        vm_finalize(vm);
    group_stop(vm);
    if (vm->callbacks.exiting)
        vm->callbacks.exiting(vm);
    exit(status);
}

static Value text_or_nil(Vm *vm, const char *text) {
    return text ? library_text(vm, text) : VALUE_NIL;
}

static Value os_getenv(Vm *vm, Value *arguments, int count) {
    return text_or_nil(vm, getenv(argument_text(vm, arguments, count, 1)));
}

static Value os_remove(Vm *vm, Value *arguments, int count) {
    const char *path = argument_text(vm, arguments, count, 1);
    return library_system_result(vm, remove(path) == 0, path);
}

static Value os_rename(Vm *vm, Value *arguments, int count) {
    const char *from = argument_text(vm, arguments, count, 1);
    const char *to = argument_text(vm, arguments, count, 2);
    return library_system_result(vm, rename(from, to) == 0, NULL);
}

static void note_collation(Vm *vm) {
    vm->collates = strcmp(setlocale(LC_COLLATE, NULL), "C") != 0;
}

static Value os_setlocale(Vm *vm, Value *arguments, int count) {
    static const char *const names[] = {"all",     "collate", "ctype", "monetary",
                                        "numeric", "time",    NULL};
    static const int categories[] = {LC_ALL,      LC_COLLATE, LC_CTYPE,
                                     LC_MONETARY, LC_NUMERIC, LC_TIME};
    const char *locale = argument_text_or(vm, arguments, count, 1, NULL);
    int category = categories[argument_option(vm, arguments, count, 2, "all", names)];
    if (locale && group_has_threads(vm))
        vm_error(vm, "cannot change the locale while other threads run");
    Value name = text_or_nil(vm, setlocale(category, locale));
    note_collation(vm);
    return name;
}

static Value os_tmpname(Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    char path[] = "/tmp/lua_XXXXXX";
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        vm_error(vm, "unable to generate a unique filename");
    close(descriptor);
    return library_text(vm, path);
}

Table *os_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"clock", os_clock},         {"execute", os_execute}, {"exit", os_exit},
        {"getenv", os_getenv},       {"remove", os_remove},   {"rename", os_rename},
        {"setlocale", os_setlocale}, {"tmpname", os_tmpname}, {0},
    };
    Table *os = library_new(vm, functions, VALUE_NIL);
    calendar_add(vm, os);
    note_collation(vm);
    return os;
}
