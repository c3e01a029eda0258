/* Switching native stacks on x86-64 with the System V ABI: all that coroutines need ported.
 *
 * The switch is inline and declares every register clobbered, so the compiler saves just those that
 * are live. It jumps rather than calls and returns, which leaves the return predictor in step. */
#ifndef TVM_VM_RUNTIME_CONTEXT_X86_64_H
#define TVM_VM_RUNTIME_CONTEXT_X86_64_H

#include "vm/base.h"

#ifndef __x86_64__
#error "coroutines need a context switch for this processor"
#endif

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

/* A function may keep data this far below its stack pointer. */
enum { CONTEXT_RED_ZONE = 128 };

typedef struct Context {
    char *stack_pointer;
    void *frame_pointer;
    uintptr_t instruction;
#ifdef __SANITIZE_ADDRESS__
    const char *stack_low, *stack_high;
#endif
} Context;

/* Starts with context_entered, and never returns. */
typedef void ContextEntry(Vm *vm);

/* For the sanitizer: where the context's stack is. */
static inline void context_describe(Context *context, const char *low, const char *high) {
#ifdef __SANITIZE_ADDRESS__
    context->stack_low = low;
    context->stack_high = high;
#else
    (void)context, (void)low, (void)high;
#endif
}

/* For the sanitizer: the frames in this part of a stack are about to be copied or dropped. */
static inline void context_forget_frames(const char *low, const char *high) {
#ifdef __SANITIZE_ADDRESS__
    __asan_unpoison_memory_region(low, (size_t)(high - low));
#else
    (void)low, (void)high;
#endif
}

/* Has the first switch to `context` call `entry`, on a stack whose end is aligned to 16. It writes
 * nothing there. The word where the return address would be must be zero, to end backtraces. */
static inline void context_prepare(Context *context, ContextEntry *entry, char *low, char *high) {
    *context = (Context){.stack_pointer = high - sizeof(void *), .instruction = (uintptr_t)entry};
    context_describe(context, low, high);
}

static inline void context_entered(void) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(NULL, NULL, NULL);
#endif
}

/* Returns when something switches back to `from`. */
ALWAYS_INLINE void context_switch(Vm *vm, Context *from, const Context *to) {
#ifdef __SANITIZE_ADDRESS__
    void *fake_stack = NULL;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack_low,
                                   (size_t)(to->stack_high - to->stack_low));
#endif
    __asm__ volatile("leaq 1f(%%rip), %%rax\n\t"
                     "movq %%rsp, 0(%[from])\n\t"
                     "movq %%rbp, 8(%[from])\n\t"
                     "movq %%rax, 16(%[from])\n\t"
                     "movq 0(%[to]), %%rsp\n\t"
                     "movq 8(%[to]), %%rbp\n\t"
                     "jmpq *16(%[to])\n"
                     "1:"
                     : "+D"(vm), [from] "+S"(from), [to] "+d"(to)
                     :
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15",
                       "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
                       "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15", "memory",
                       "cc");
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, NULL, NULL);
#endif
}

#endif
