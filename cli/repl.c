/* The REPL. A first line is tried as an expression, then as a statement; a statement that is only
 * unfinished takes further lines. Lines are read outside any task, so an error leaks nothing. */
#include "cli/repl.h"

#include "cli/line_reader.h"
#include "vm/library/library.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/runtime/operators.h"

#include <stdlib.h>

typedef struct Entered {
    char *text; /* NULL between statements */
    bool is_first_line, is_last_line;
    bool is_unfinished;
    char *prompt;
} Entered;

static bool find_prompt(Vm *vm, void *context) {
    Entered *entered = context;
    Value prompt = host_get_global(vm, entered->text ? "_PROMPT2" : "_PROMPT");
    if (prompt != VALUE_NIL)
        entered->prompt = memory_copy_text(value_to_string(vm, prompt)->bytes);
    return true;
}

static Value load_line(Vm *vm, const char *prefix, const char *text) {
    const String *source = string_format(vm, "%s%s", prefix, text);
    vm_push(vm, value_from_object(source));
    return library_load_text(vm, source->bytes, source->length, "=stdin", "t");
}

static bool ended_too_soon(Value error) {
    static const char ending[] = "<eof>";
    if (!value_is(error, KIND_STRING))
        return false;
    const String *message = value_as_string(error);
    return message->length >= strlen(ending) &&
           strcmp(message->bytes + message->length - strlen(ending), ending) == 0;
}

static void print_results(Vm *vm, void *context) {
    int count = *(const int *)context;
    vm_call(vm, host_get_global(vm, "print"), vm->execution.top - count, count);
}

static bool evaluate(Vm *vm, void *context) {
    Entered *entered = context;
    /* Lua 5.2's way of asking for a value still works in lua5.4. */
    bool asks_for_value = entered->text[0] == '=';
    Value chunk = VALUE_NIL;
    if (entered->is_first_line || asks_for_value)
        chunk = load_line(vm, "return ", entered->text + asks_for_value);
    if (chunk == VALUE_NIL && !asks_for_value)
        chunk = load_line(vm, "", entered->text);
    if (chunk == VALUE_NIL) {
        entered->is_unfinished = !entered->is_last_line && ended_too_soon(vm->error);
        return entered->is_unfinished;
    }
    int count = vm_call_pushing(vm, chunk, NULL, 0);
    if (count == 0 || vm_protect(vm, print_results, &count, VALUE_NIL) == STATUS_OK)
        return true;
    vm->error = value_from_object(string_format(
        vm, "error calling 'print' (%s)", value_to_string(vm, *vm_push(vm, vm->error))->bytes));
    return false;
}

static char *read_line(const Host *host, const LineReader *reader, Entered *entered) {
    entered->prompt = NULL;
    host_run(host, find_prompt, entered);
    const char *usual = entered->text ? ">> " : "> ";
    char *line = line_reader_next(reader, entered->prompt ? entered->prompt : usual);
    free(entered->prompt);
    return line;
}

static void append_line(Entered *entered, const char *line) {
    size_t length = entered->text ? strlen(entered->text) : 0;
    size_t added = strlen(line) + 1;
    entered->text = memory_resize(entered->text, length + 1 + added, 1);
    if (!entered->is_first_line)
        entered->text[length++] = '\n';
    memcpy(entered->text + length, line, added);
}

void repl_run(const Host *host) {
    Host unprefixed = *host;
    unprefixed.prefix = "";
    LineReader reader = line_reader_open();
    Entered entered = {0};
    while (!entered.is_last_line) {
        char *line = read_line(&unprefixed, &reader, &entered);
        entered.is_first_line = !entered.text;
        entered.is_last_line = !line;
        entered.is_unfinished = false;
        if (line)
            append_line(&entered, line);
        free(line);
        if (entered.text)
            host_run(&unprefixed, evaluate, &entered);
        if (!entered.is_unfinished) {
            free(entered.text);
            entered.text = NULL;
        }
    }
    putchar('\n');
    line_reader_close(&reader);
}
