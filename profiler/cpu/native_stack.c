/* Unwinds with libgcc, on x86-64: see native_stack.h. With this C library, libgcc finds unwind
 * tables without a lock. */
#include "profiler/cpu/native_stack.h"

#include "vm/gc/collector.h"

#include <string.h>
#include <unwind.h>

enum {
    /* What the stub of rare calls puts below its return address: words, and then floats. */
    STUB_SAVED_WORDS = 10,
    STUB_FRAME_WORDS = STUB_SAVED_WORDS + 2 + 32,
    CALL_OPCODE = 0xE8,
};

/* rbx, rbp and r12 to r15, as DWARF numbers them. */
static const int PRESERVED_REGISTERS[] = {3, 6, 12, 13, 14, 15};

typedef struct Unwinding {
    NativeStack *stack;
    const Vm *vm;
    const CodeIndex *maps;
    const ucontext_t *interrupted;
    bool has_passed_handler;
} Unwinding;

static void add_all_registers(Clues *clues, const ucontext_t *context) {
    for (int number = REG_R8; number < REG_RSP; number++)
        clues->words[clues->count++] = (uintptr_t)context->uc_mcontext.gregs[number];
}

static bool returns_from_stub(const CodeIndex *maps, uintptr_t address) {
    int32_t distance = 0;
    const uint8_t *call = (const uint8_t *)address - 1 - sizeof distance;
    if (!code_index_find(maps, (uintptr_t)call) || call[0] != CALL_OPCODE)
        return false;
    memcpy(&distance, call + 1, sizeof distance);
    return code_index_has_stub(maps, address + (uintptr_t)(intptr_t)distance);
}

/* The stub's frame is small, and its return address unmistakable. */
static void pass_stub(NativeStack *stack, const CodeIndex *maps) {
    const uintptr_t *words = stack->stack_pointer;
    for (int i = 0; i <= STUB_FRAME_WORDS; i++) {
        if (!returns_from_stub(maps, words[i]))
            continue;
        for (int saved = i > STUB_SAVED_WORDS ? i - STUB_SAVED_WORDS : 0; saved < i; saved++)
            stack->compiled.words[stack->compiled.count++] = words[saved];
        stack->address = words[i] - 1;
        stack->map = code_index_find(maps, stack->address);
        stack->stack_pointer = words + i + 1;
        return;
    }
}

/* False if the address is in C code. */
static bool reach_compiled(NativeStack *stack, const CodeIndex *maps, uintptr_t address,
                           const Clues *clues, uintptr_t stack_pointer) {
    stack->map = code_index_find(maps, address);
    if (!stack->map && !code_index_has_stub(maps, address))
        return false;
    stack->address = address;
    stack->compiled = *clues;
    stack->stack_pointer = (const uintptr_t *)stack_pointer;
    if (!stack->map)
        pass_stub(stack, maps);
    return true;
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *context) {
    Unwinding *unwinding = context;
    NativeStack *stack = unwinding->stack;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(frame, &was_interrupted);
    unwinding->has_passed_handler |= was_interrupted;
    if (!unwinding->has_passed_handler)
        return _URC_NO_REASON;

    Clues *clues = &stack->c_frames[stack->c_frame_count];
    clues->count = 0;
    if (was_interrupted)
        add_all_registers(clues, unwinding->interrupted);
    for (size_t i = 0; !was_interrupted && i < COUNT_OF(PRESERVED_REGISTERS); i++)
        clues->words[clues->count++] = _Unwind_GetGR(frame, PRESERVED_REGISTERS[i]);
    if (reach_compiled(stack, unwinding->maps, address - !was_interrupted, clues,
                       _Unwind_GetCFA(frame)))
        return _URC_END_OF_STACK;

    uintptr_t function = _Unwind_GetRegionStart(frame);
    stack->is_collecting |=
        function == (uintptr_t)gc_collect || function == (uintptr_t)heap_allocate_slow;
    stack->is_compiling |= function && function == (uintptr_t)unwinding->vm->callbacks.hot;
    return ++stack->c_frame_count < NATIVE_FRAME_LIMIT ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void native_stack_read(NativeStack *stack, const Vm *vm, const CodeIndex *maps,
                       const ucontext_t *interrupted) {
    const greg_t *registers = interrupted->uc_mcontext.gregs;
    uintptr_t address = native_address(interrupted);
    stack->is_innermost = code_index_find(maps, address) != NULL;
    Clues clues = {0};
    add_all_registers(&clues, interrupted);
    if (!reach_compiled(stack, maps, address, &clues, (uintptr_t)registers[REG_RSP]))
        _Unwind_Backtrace(visit, &(Unwinding){stack, vm, maps, interrupted, false});
}
