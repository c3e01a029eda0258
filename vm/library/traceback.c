/* Tracebacks, worded as lua5.4 words them. */
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/runtime/inspect.h"

#include <inttypes.h>

/* Of a deep stack, only this many of the innermost and outermost levels are shown. */
enum { INNER_LEVELS = 10, OUTER_LEVELS = 11 };

static void add_function(Buffer *out, const Activation *activation) {
    const String *global = library_function_name(out->vm, activation->function);
    const char *name = NULL;
    const char *how_named = global ? NULL : activation_name(out->vm, activation, &name);
    const Prototype *prototype = activation->prototype;
    if (global)
        buffer_add_format(out, "function '%s'", global->bytes);
    else if (how_named)
        buffer_add_format(out, "%s '%s'", how_named, name);
    else if (!prototype)
        buffer_add_text(out, "?");
    else if (prototype->first_line == 0)
        buffer_add_text(out, "main chunk");
    else
        buffer_add_format(out, "function <%s:%u>", prototype->short_source, prototype->first_line);
}

static void add_level(Buffer *out, const Activation *activation) {
    const Prototype *prototype = activation->prototype;
    buffer_add_format(out, "\n\t%s:", prototype ? prototype->short_source : "[C]");
    int line = activation_line(activation);
    if (line > 0)
        buffer_add_format(out, "%d:", line);
    buffer_add_text(out, " in ");
    add_function(out, activation);
    if (activation->is_tail_call)
        buffer_add_text(out, "\n\t(...tail calls...)");
}

static void add_levels(Buffer *out, Activation activation) {
    int64_t levels = 1;
    for (Activation caller = activation; activation_next(&caller);)
        levels++;
    /* A note in place of a single level would save nothing. */
    int64_t hidden = levels - INNER_LEVELS - OUTER_LEVELS;
    for (int64_t level = 0; level < levels; level++, activation_next(&activation)) {
        if (hidden <= 1 || level < INNER_LEVELS || level >= INNER_LEVELS + hidden)
            add_level(out, &activation);
        else if (level == INNER_LEVELS) /* lua5.4 counts one less than it hides */
            buffer_add_format(out, "\n\t...\t(skipping %" PRId64 " levels)", hidden - 1);
    }
}

String *library_traceback(Vm *vm, Coroutine *coroutine, const String *message, int64_t level) {
    Buffer out;
    buffer_start(&out, vm);
    if (message) {
        buffer_add_text(&out, message->bytes); /* as in lua5.4, up to a zero */
        buffer_add_byte(&out, '\n');
    }
    buffer_add_text(&out, "stack traceback:");
    Activation activation;
    if (level >= 0 && activation_at(coroutine_execution(vm, coroutine), level, &activation))
        add_levels(&out, activation);
    return value_as_string(buffer_finish(&out));
}
