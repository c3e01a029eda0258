/* Writing low-level code. */
#include "jit/account/notes.h"
#include "jit/account/words.h"
#include "jit/jit.h"
#include "jit/lower/lowering.h"

static Variable add_variable(Lowering *lowering, LowVariable variable) {
    VECTOR_PUSH(lowering->unit->code.variables, variable);
    return lowering->unit->code.variables.count - 1;
}

Variable low_variable(Lowering *lowering, LowType type) {
    return add_variable(lowering, (LowVariable){.type = type});
}

Variable low_constant(Lowering *lowering, LowType type, uint64_t bits) {
    return add_variable(lowering, (LowVariable){.bits = bits, .type = type, .is_constant = true});
}

Variable low_word(Lowering *lowering, uint64_t bits) {
    return low_constant(lowering, LOW_WORD, bits);
}

Label low_new_label(Lowering *lowering) {
    return lowering->unit->code.block_count++;
}

void low_add(Lowering *lowering, LowStatement statement) {
    statement.position = lowering->position;
    VECTOR_PUSH(lowering->unit->code.statements, statement);
}

void low_assign(Lowering *lowering, Variable target, LowOperation operation, Variable a,
                Variable b) {
    low_add(lowering, (LowStatement){.operation = operation, .target = target, .a = a, .b = b});
}

Variable low_compute(Lowering *lowering, LowType type, LowOperation operation, Variable a,
                     Variable b) {
    Variable target = low_variable(lowering, type);
    low_assign(lowering, target, operation, a, b);
    return target;
}

Variable low_with(Lowering *lowering, LowOperation operation, Variable a, uint64_t bits) {
    return low_compute(lowering, operation >= LOW_EQUAL ? LOW_BOOL : LOW_WORD, operation, a,
                       low_word(lowering, bits));
}

Variable low_load(Lowering *lowering, Variable address, size_t offset, size_t width) {
    Variable target = low_variable(lowering, LOW_WORD);
    low_add(lowering, (LowStatement){LOW_LOAD, (uint16_t)width, target, address, LOW_NO_VARIABLE,
                                     .offset = (int32_t)offset});
    return target;
}

void low_store(Lowering *lowering, Variable address, ptrdiff_t offset, size_t width,
               Variable value) {
    low_add(lowering, (LowStatement){LOW_STORE, (uint16_t)width, LOW_NO_VARIABLE, address, value,
                                     .offset = (int32_t)offset});
}

void low_label(Lowering *lowering, Label label) {
    low_assign(lowering, LOW_NO_VARIABLE, LOW_LABEL, label, LOW_NO_VARIABLE);
}

void low_jump(Lowering *lowering, Label label) {
    low_assign(lowering, LOW_NO_VARIABLE, LOW_JUMP, label, LOW_NO_VARIABLE);
}

void low_branch(Lowering *lowering, Variable condition, float probability, Label if_true,
                Label if_false) {
    low_add(lowering, (LowStatement){.operation = LOW_BRANCH,
                                     .a = condition,
                                     .b = if_true,
                                     .target = if_false,
                                     .probability = probability});
}

void low_branch_unless(Lowering *lowering, Variable condition, bool expected, float probability,
                       Label otherwise) {
    Label next = low_new_label(lowering);
    if (expected)
        low_branch(lowering, condition, probability, next, otherwise);
    else
        low_branch(lowering, condition, probability < 0 ? probability : 1 - probability, otherwise,
                   next);
    low_label(lowering, next);
}

Variable low_link(Lowering *lowering, LinkIndex index) {
    return low_load(lowering, PARAMETER_LINKS, index * sizeof(uint64_t), sizeof(uint64_t));
}

void low_count(Lowering *lowering, LinkIndex index) {
    low_store(lowering, PARAMETER_LINKS, (ptrdiff_t)(index * sizeof(uint64_t)), sizeof(uint64_t),
              low_with(lowering, LOW_ADD, low_link(lowering, index), 1));
}

void low_count_boundary(Lowering *lowering, Helper helper, const char *callee_name) {
    Graph *graph = lowering->graph;
    if (!graph->notes || !(graph->notes->report & REPORT_BOUNDARIES) || helper == HELPER_EXIT)
        return;
    Position position = graph->positions.items[lowering->position];
    const Routine *routine = manifest_pointer(&graph->manifest, position.routine);
    Words place =
        words_for_line(routine->prototype, routine->prototype->positions[position.pc].line);
    RowKey key = {SHEET_BOUNDARIES, place.text,
                  .subject = callee_name ? callee_name : words_for_helper(helper)};
    low_count(lowering, notes_add_counter(graph->notes, &graph->manifest, key, 0));
}

void low_call_helper(Lowering *lowering, LowOperation operation, Variable target, Helper helper,
                     const Variable *arguments, size_t count) {
    low_count_boundary(lowering, helper, NULL);
    Variable address = low_link(lowering, manifest_ask(&lowering->graph->manifest, lowering->vm,
                                                       ASK_HELPER, NO_LINK, helper));
    for (size_t i = 0; i < count; i++)
        low_assign(lowering, LOW_NO_VARIABLE, LOW_ARGUMENT, arguments[i], LOW_NO_VARIABLE);
    low_assign(lowering, target, operation, address, LOW_NO_VARIABLE);
}
