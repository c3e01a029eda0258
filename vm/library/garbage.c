/* collectgarbage. The collector has one mode and tunes itself, so the modes and parameters that a
 * script sets are only remembered, to be handed back. */
#include "vm/gc/collector.h"
#include "vm/library/arguments.h"
#include "vm/library/modules.h"

/* The first three are also the upvalues that remember them. */
typedef enum Option {
    OPTION_SET_PAUSE,
    OPTION_SET_STEP_MULTIPLIER,
    OPTION_GENERATIONAL,
    OPTION_INCREMENTAL,
    OPTION_COLLECT,
    OPTION_STEP,
    OPTION_COUNT,
    OPTION_STOP,
    OPTION_RESTART,
    OPTION_IS_RUNNING,
} Option;

static const char *const option_names[] = {
    "setpause", "setstepmul", "generational", "incremental", "collect", "step",
    "count",    "stop",       "restart",      "isrunning",   NULL,
};

/* What lua5.4 starts with. */
enum { FIRST_PAUSE = 200, FIRST_STEP_MULTIPLIER = 100, KILOBYTE = 1024 };

static void collect(Vm *vm, CollectionKind kind) {
    gc_collect(vm, kind);
    gc_run_finalizers(vm);
}

/* A step is a whole collection, so it always ends a cycle. It is a full one if it was asked to do
 * as much work as that takes. */
static void step(Vm *vm, int64_t kilobytes) {
    bool full = kilobytes > (int64_t)(heap_bytes_in_use(vm) / KILOBYTE);
    collect(vm, full ? COLLECT_FULL : COLLECT_AS_NEEDED);
}

static Value exchange(Value *setting, int64_t number) {
    Value previous = *setting;
    *setting = value_from_small((int32_t)number);
    return previous;
}

static Value collect_garbage(Vm *vm, Value *arguments, int count) {
    Option option = (Option)argument_option(vm, arguments, count, 1, "collect", option_names);
    if (gc_is_finalizing(vm))
        return VALUE_NIL;
    Value *settings = native_self(arguments)->upvalues;
    switch (option) {
    case OPTION_SET_PAUSE:
    case OPTION_SET_STEP_MULTIPLIER:
        return exchange(&settings[option], argument_integer_or(vm, arguments, count, 2, 0));
    case OPTION_GENERATIONAL:
    case OPTION_INCREMENTAL: {
        Value previous = exchange(&settings[OPTION_GENERATIONAL], option);
        return library_text(vm, option_names[value_as_small(previous)]);
    }
    case OPTION_STEP: step(vm, argument_integer_or(vm, arguments, count, 2, 0)); return VALUE_TRUE;
    case OPTION_COUNT: return value_from_float((double)heap_bytes_in_use(vm) / KILOBYTE);
    case OPTION_IS_RUNNING: return value_from_boolean(gc_is_running(vm));
    case OPTION_COLLECT: collect(vm, COLLECT_FULL); break;
    case OPTION_STOP:
    case OPTION_RESTART: gc_set_running(vm, option == OPTION_RESTART); break;
    }
    return value_from_small(0);
}

void garbage_add(Vm *vm, Table *globals) {
    Native *native = native_new(vm, collect_garbage, OPTION_GENERATIONAL + 1);
    native->upvalues[OPTION_SET_PAUSE] = value_from_small(FIRST_PAUSE);
    native->upvalues[OPTION_SET_STEP_MULTIPLIER] = value_from_small(FIRST_STEP_MULTIPLIER);
    native->upvalues[OPTION_GENERATIONAL] = value_from_small(OPTION_GENERATIONAL);
    library_set(vm, globals, "collectgarbage", value_from_object(native));
}
