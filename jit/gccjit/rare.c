/* Rare calls: see rare.h. The stub is for x86-64; elsewhere no block counts as rare. */
#include "jit/gccjit/rare.h"

#include <stdio.h>
#include <stdlib.h>

/* The stub's few nanoseconds, this seldom, are less than one spilled value costs on the usual path.
 */
static const float RARE_PROBABILITY = 0.011F;

#ifdef __x86_64__
enum { HAS_STUB = true };
#else
enum { HAS_STUB = false };
#endif

enum { TEMPLATE_BYTES = 256 };

/* Above the return address lie six slots for arguments, and then the callee, whose slot gets the
 * result. GCC did not align the stack, as it knows of no call. The unwind table is for a debugger
 * that stops in the callee. */
static const char STUB[] = "\t.text\n"
                           "\t.globl " LOW_STUB_START ", " LOW_STUB_END "\n" LOW_STUB_START ":\n"
                           "\t.cfi_startproc\n"
                           "\t.irp r, rbp, rax, rdi, rsi, rdx, rcx, r8, r9, r10, r11\n"
                           "\tpushq %\\r\n"
                           "\t.endr\n"
                           "\tleaq 88(%rsp), %rbp\n"
                           "\t.cfi_def_cfa %rbp, 56\n"
                           "\t.cfi_offset %rip, -64\n"
                           "\t.cfi_offset %rbp, -72\n"
                           "\tandq $-16, %rsp\n"
                           "\tsubq $256, %rsp\n"
                           "\t.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                           "\tmovaps %xmm\\n, 16*\\n(%rsp)\n"
                           "\t.endr\n"
                           "\tmovq (%rbp), %rdi\n"
                           "\tmovq 8(%rbp), %rsi\n"
                           "\tmovq 16(%rbp), %rdx\n"
                           "\tmovq 24(%rbp), %rcx\n"
                           "\tmovq 32(%rbp), %r8\n"
                           "\tmovq 40(%rbp), %r9\n"
                           "\tcall *48(%rbp)\n"
                           "\tmovq %rax, 48(%rbp)\n"
                           "\t.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
                           "\tmovaps 16*\\n(%rsp), %xmm\\n\n"
                           "\t.endr\n"
                           "\tleaq -88(%rbp), %rsp\n"
                           "\t.irp r, r11, r10, r9, r8, rcx, rdx, rsi, rdi, rax, rbp\n"
                           "\tpopq %\\r\n"
                           "\t.endr\n"
                           "\tret $48\n"
                           "\t.cfi_endproc\n" LOW_STUB_END ":\n"
                           /* Or perf would give the next function that name. */
                           "\tint3\n";

_Static_assert(LOW_ARGUMENT_LIMIT == 6, "the stub has a slot for each argument");

void rare_add_stub(gcc_jit_context *context) {
    gcc_jit_context_add_top_level_asm(context, NULL, STUB);
}

void rare_call(gcc_jit_block *block, gcc_jit_location *at, gcc_jit_lvalue *result,
               gcc_jit_rvalue *callee, int count, gcc_jit_rvalue *const *arguments) {
    char template[TEMPLATE_BYTES];
    int first = result ? 1 : 0;
    int length = snprintf(template, sizeof template, "pushq %%%d; subq $%d, %%%%rsp; ", first,
                          8 * (LOW_ARGUMENT_LIMIT - count));
    for (int i = count; i > 0; i--)
        length += snprintf(template + length, sizeof template - length, "pushq %%%d; ", first + i);
    snprintf(template + length, sizeof template - length, "call " LOW_STUB_START "; %s",
             result ? "popq %0" : "addq $8, %%rsp");

    gcc_jit_extended_asm *call = gcc_jit_block_add_extended_asm(block, at, template);
    gcc_jit_extended_asm_set_volatile_flag(call, true);
    gcc_jit_extended_asm_add_clobber(call, "memory");
    if (result)
        gcc_jit_extended_asm_add_output_operand(call, NULL, "=r", result);
    /* Only the first push may read memory: after it, GCC's idea of the stack pointer is wrong. */
    gcc_jit_extended_asm_add_input_operand(call, NULL, "rm", callee);
    for (int i = 0; i < count; i++)
        gcc_jit_extended_asm_add_input_operand(call, NULL, "re", arguments[i]);
}

/* Where a block's last statement goes, unless it is unlikely to. Returns how many places. */
static int likely_successors(const LowStatement *end, uint32_t successors[2]) {
    int count = 0;
    if (end->operation == LOW_JUMP)
        successors[count++] = end->a;
    if (end->operation == LOW_BRANCH) {
        if (end->probability < 0 || end->probability > RARE_PROBABILITY)
            successors[count++] = end->b;
        if (1 - end->probability > RARE_PROBABILITY)
            successors[count++] = end->target;
    }
    return count;
}

typedef struct Block {
    const LowStatement *end;
    uint32_t likely_entries; /* from blocks not known to be rare */
} Block;

/* A block is rare if every way into it is unlikely or comes from a rare block. A loop is a likely
 * way into itself, so it never is, however it was reached. */
bool *rare_blocks(const LowFunction *function) {
    bool *is_rare = memory_zeroed(function->block_count, sizeof *is_rare);
    if (!HAS_STUB)
        return is_rare;
    Block *blocks = memory_zeroed(function->block_count, sizeof *blocks);
    uint32_t successors[2];
    Block *current = &blocks[function->statements.items[0].a];
    current->likely_entries = 1;
    for (uint32_t i = 0; i < function->statements.count; i++) {
        const LowStatement *statement = &function->statements.items[i];
        if (statement->operation == LOW_LABEL)
            current = &blocks[statement->a];
        current->end = statement;
        for (int j = likely_successors(statement, successors); j > 0; j--)
            blocks[successors[j - 1]].likely_entries++;
    }

    VECTOR(uint32_t) found = {0};
    for (uint32_t number = 0; number < function->block_count; number++)
        if (blocks[number].likely_entries == 0)
            VECTOR_PUSH(found, number);
    while (found.count) {
        uint32_t number = found.items[--found.count];
        is_rare[number] = true;
        const LowStatement *end = blocks[number].end;
        for (int j = end ? likely_successors(end, successors) : 0; j > 0; j--)
            if (--blocks[successors[j - 1]].likely_entries == 0)
                VECTOR_PUSH(found, successors[j - 1]);
    }
    free(found.items);
    free(blocks);
    return is_rare;
}
