/* The Lua stack of a thread that a signal has stopped at any instruction at all.
 *
 * Nothing is added to any tier for the sampler's sake, and no tier keeps vm->execution up to date
 * as it runs. So the innermost frame is searched for among the registers. A candidate is believed
 * only if its links lead, frame by frame, to the very bottom of the stack. Following a false one
 * can fault; the walk then tries the next. */
#ifndef TVM_PROFILER_CPU_STACK_WALK_H
#define TVM_PROFILER_CPU_STACK_WALK_H

#include "profiler/code_map.h"

#include <ucontext.h>

/* What the processor was doing. */
typedef enum Activity {
    ACTIVITY_INTERPRETER,
    ACTIVITY_COUNTING,
    ACTIVITY_COMPILED,
    ACTIVITY_RUNTIME, /* an operation that compiled code leaves to C */
    ACTIVITY_LIBRARY,
    ACTIVITY_COLLECTOR,
    ACTIVITY_COMPILER,
    ACTIVITY_COUNT,
} Activity;

typedef enum SampledKind {
    SAMPLED_LUA,    /* `function` is a Prototype, which the reader must check that it knows */
    SAMPLED_NATIVE, /* a NativeFunction */
    SAMPLED_LABEL,  /* a static string */
} SampledKind;

typedef struct SampledFrame {
    uintptr_t function;
    uint32_t pc;
    SampledKind kind;
} SampledFrame;

#define SAMPLED_LABEL_FRAME(text) ((SampledFrame){(uintptr_t)(text), 0, SAMPLED_LABEL})

/* It bounds the time that a sample takes. */
enum { SAMPLED_DEPTH_LIMIT = 500 };

typedef struct SampledStack {
    Activity activity;
    unsigned depth;
    SampledFrame frames[SAMPLED_DEPTH_LIMIT + 2]; /* innermost first; with room for two labels */
} SampledStack;

void stack_walk(SampledStack *stack, const Vm *vm, const CodeIndex *maps,
                const ucontext_t *interrupted);

/* For the handler of SIGSEGV and SIGBUS, which must not block them. It returns only if the fault is
 * not the walk's. */
void stack_walk_recover(void);

#endif
