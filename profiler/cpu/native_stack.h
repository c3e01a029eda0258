/* What the native stack of an interrupted thread says about the Lua code that it is running.
 *
 * C frames are unwound, by their unwind tables, up to the first frame of compiled code. No tier
 * says where it keeps its Lua frame, so each native frame yields its registers as clues. */
#ifndef TVM_PROFILER_CPU_NATIVE_STACK_H
#define TVM_PROFILER_CPU_NATIVE_STACK_H

#include "profiler/code_map.h"

#include <ucontext.h>

enum {
    /* More than the runtime nests, but for the parser and the pattern matcher. */
    NATIVE_FRAME_LIMIT = 32,
    CLUE_LIMIT = 48,
};

/* Words among which a Lua frame's base or step may be. */
typedef struct Clues {
    unsigned count;
    uintptr_t words[CLUE_LIMIT];
} Clues;

typedef struct NativeStack {
    Clues *c_frames; /* the caller's room for NATIVE_FRAME_LIMIT; innermost first */
    unsigned c_frame_count;
    bool is_collecting, is_compiling;

    /* The compiled frame beyond those, if `map` is not NULL. */
    const CodeMap *map;
    uintptr_t address;
    bool is_innermost;
    Clues compiled;
    const uintptr_t *stack_pointer;
} NativeStack;

static inline uintptr_t native_address(const ucontext_t *interrupted) {
    return (uintptr_t)interrupted->uc_mcontext.gregs[REG_RIP];
}

/* The registers of a function's second and third arguments. Through most of a handler they hold its
 * base and its step. */
static inline uintptr_t native_argument(const ucontext_t *interrupted, int number) {
    return (uintptr_t)interrupted->uc_mcontext.gregs[number == 2 ? REG_RSI : REG_RDX];
}

/* For a signal handler. It can fault if the stack is being switched. */
void native_stack_read(NativeStack *stack, const Vm *vm, const CodeIndex *maps,
                       const ucontext_t *interrupted);

#endif
