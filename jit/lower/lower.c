/* Lowering of nodes, blocks and the function's entry. */
#include "jit/lower/lowering.h"

#include <stdlib.h>

/* The interpreter stops entering compiled code this far before compiled code turns back, so that
 * the two never hand a call to and fro. */
enum { NATIVE_STACK_MARGIN = 16 * 1024 };

static LowType type_of(const Node *node) {
    if (node->representation == REP_FLOAT)
        return LOW_FLOAT;
    return node->representation == REP_BOOL ? LOW_BOOL : LOW_WORD;
}

static Variable variable_of(Lowering *lowering, const Node *node) {
    if (!lowering->variables[node->id])
        lowering->variables[node->id] =
            node_is_constant(node)
                ? low_constant(lowering, type_of(node), (uint64_t)node->immediate)
                : low_variable(lowering, type_of(node));
    return lowering->variables[node->id];
}

static bool is_negation(const Node *node) {
    return node->kind == NODE_MACHINE && node->operation == LOW_NOT;
}

/* A test of a kind may take several branches, so it is made where it is used, straight to the
 * targets. */
static bool is_lowered_at_use(const Node *node) {
    return node->kind == NODE_IS_KIND || is_negation(node);
}

static void lower_condition(Lowering *lowering, const Node *node, float probability, Label if_true,
                            Label if_false) {
    if (is_negation(node)) {
        lower_condition(lowering, node->inputs[0], probability < 0 ? probability : 1 - probability,
                        if_false, if_true);
    } else if (node->kind != NODE_IS_KIND) {
        low_branch(lowering, lower_operand(lowering, node), probability, if_true, if_false);
    } else if (node->inputs[0]->representation == REP_WORD) {
        Variable fits = lower_fits_small(lowering, lower_operand(lowering, node->inputs[0]));
        if (node->tested != KINDS(KIND_SMALL_INTEGER))
            fits = low_compute(lowering, LOW_BOOL, LOW_NOT, fits, LOW_NO_VARIABLE);
        low_branch(lowering, fits, probability, if_true, if_false);
    } else {
        lower_kind_test(lowering, lower_operand(lowering, node->inputs[0]), node->possible,
                        node->tested, probability, if_true, if_false);
    }
}

static Variable lower_test_as_value(Lowering *lowering, const Node *node) {
    if (is_negation(node))
        return low_compute(lowering, LOW_BOOL, LOW_NOT, lower_operand(lowering, node->inputs[0]),
                           LOW_NO_VARIABLE);
    Variable result = low_variable(lowering, LOW_BOOL);
    Label holds = low_new_label(lowering);
    Label done = low_new_label(lowering);
    low_assign(lowering, result, LOW_MOVE, low_constant(lowering, LOW_BOOL, false),
               LOW_NO_VARIABLE);
    lower_condition(lowering, node, UNKNOWN, holds, done);
    low_label(lowering, holds);
    low_assign(lowering, result, LOW_MOVE, low_constant(lowering, LOW_BOOL, true), LOW_NO_VARIABLE);
    low_jump(lowering, done);
    low_label(lowering, done);
    return result;
}

Variable lower_operand(Lowering *lowering, const Node *node) {
    switch (node->kind) {
    case NODE_LINK: return low_link(lowering, (LinkIndex)node->immediate);
    case NODE_SITE: return low_link(lowering, lower_site(lowering, node->state));
    case NODE_PARAMETER:
        return node->immediate == PARAMETER_BASE ? lowering->base : (Variable)node->immediate;
    default:
        return is_lowered_at_use(node) ? lower_test_as_value(lowering, node)
                                       : variable_of(lowering, node);
    }
}

static Variable lower_address(Lowering *lowering, const Node *node, bool is_indexed) {
    Variable address = lower_operand(lowering, node->inputs[0]);
    if (!is_indexed)
        return address;
    Variable index = lower_operand(lowering, node->inputs[1]);
    return low_compute(
        lowering, LOW_WORD, LOW_ADD, address,
        low_with(lowering, LOW_SHIFT_LEFT, index, (uint64_t)__builtin_ctz(sizeof(Value))));
}

static void lower_call(Lowering *lowering, LowOperation operation, Variable target,
                       const Node *call) {
    const Node *callee = call->inputs[0];
    if (callee && callee->kind == NODE_LINK)
        low_count_boundary(
            lowering, (Helper)lowering->graph->manifest.entries.items[callee->immediate].operand,
            call->callee_name);
    Variable operands[LOW_ARGUMENT_LIMIT + 1];
    for (uint32_t i = 0; i < call->input_count; i++)
        operands[i] = call->inputs[i] ? lower_operand(lowering, call->inputs[i]) : LOW_NO_VARIABLE;
    for (uint32_t i = 1; i < call->input_count; i++)
        low_assign(lowering, LOW_NO_VARIABLE, LOW_ARGUMENT, operands[i], LOW_NO_VARIABLE);
    low_assign(lowering, target, operation, call->inputs[0] ? operands[0] : LOW_NO_VARIABLE,
               LOW_NO_VARIABLE);
}

/* As gc_allocate does. */
static void lower_allocate(Lowering *lowering, Variable object, const Node *node) {
    size_t granules = ((size_t)node->immediate + HEAP_GRANULE - 1) / HEAP_GRANULE;
    size_t run = offsetof(Vm, heap.runs) + granules * sizeof(FreeRun);
    Label refill = low_new_label(lowering);
    Label done = low_new_label(lowering);
    low_assign(lowering, object, LOW_MOVE,
               low_load(lowering, PARAMETER_VM, run + offsetof(FreeRun, cursor), sizeof(char *)),
               LOW_NO_VARIABLE);
    Variable limit =
        low_load(lowering, PARAMETER_VM, run + offsetof(FreeRun, limit), sizeof(char *));
    low_branch_unless(lowering, low_compute(lowering, LOW_BOOL, LOW_NOT_EQUAL, object, limit), true,
                      ALWAYS, refill);
    low_store(lowering, PARAMETER_VM, (ptrdiff_t)(run + offsetof(FreeRun, cursor)), sizeof(char *),
              low_with(lowering, LOW_ADD, object, granules * HEAP_GRANULE));
    low_jump(lowering, done);
    low_label(lowering, refill);
    low_call_helper(lowering, LOW_CALL, object, HELPER_ALLOCATE,
                    VARIABLES(PARAMETER_VM, low_word(lowering, (uint64_t)node->immediate)));
    low_jump(lowering, done);
    low_label(lowering, done);
}

/* As gc_barrier does. */
static void lower_barrier(Lowering *lowering, const Node *node) {
    Variable holder = lower_operand(lowering, node->inputs[0]);
    Variable value = lower_operand(lowering, node->inputs[1]);
    Label done = low_new_label(lowering);
    Variable barrier = low_load(lowering, holder, offsetof(Object, barrier), sizeof(uint8_t));
    low_branch_unless(lowering, low_with(lowering, LOW_NOT_EQUAL, barrier, 0), true, 0.05F, done);
    if (node->possible & ~KINDS_OBJECT) {
        Label is_object = low_new_label(lowering);
        lower_kind_test(lowering, value, node->possible, node->possible & KINDS_OBJECT, 0.1F,
                        is_object, done);
        low_label(lowering, is_object);
    }
    low_call_helper(lowering, LOW_CALL, LOW_NO_VARIABLE, HELPER_BARRIER,
                    VARIABLES(PARAMETER_VM, holder, value));
    low_jump(lowering, done);
    low_label(lowering, done);
}

static void lower_guard(Lowering *lowering, const Node *guard) {
    Label exit = lower_exit(lowering, guard->exit);
    if (lowering->vm->guards_to_failure && !guard->exit->cause.must_be_real) {
        size_t offset = offsetof(Vm, guards_to_failure);
        Variable left = low_with(lowering, LOW_SUBTRACT,
                                 low_load(lowering, PARAMETER_VM, offset, sizeof(int64_t)), 1);
        low_store(lowering, PARAMETER_VM, (ptrdiff_t)offset, sizeof(int64_t), left);
        low_branch_unless(lowering, low_with(lowering, LOW_NOT_EQUAL, left, 0), true, ALWAYS, exit);
    }
    Label passed = low_new_label(lowering);
    lower_condition(lowering, guard->inputs[0], ALWAYS, passed, exit);
    low_label(lowering, passed);
}

static void lower_node(Lowering *lowering, const Node *node) {
    if (node->kind == NODE_PHI || is_lowered_at_use(node))
        return;
    lowering->position = node->position;
    Variable target =
        node->representation == REP_NONE ? LOW_NO_VARIABLE : variable_of(lowering, node);
    switch (node->kind) {
    case NODE_MACHINE: {
        Variable a = lower_operand(lowering, node->inputs[0]);
        low_assign(lowering, target, node->operation, a,
                   node->input_count > 1 ? lower_operand(lowering, node->inputs[1])
                                         : LOW_NO_VARIABLE);
        break;
    }
    case NODE_BOX:
        lower_box(lowering, target, node->inputs[0],
                  node->input_count > 1 ? node->inputs[1] : NULL);
        break;
    case NODE_UNBOX: lower_unbox(lowering, target, node); break;
    case NODE_LOAD:
        low_add(lowering,
                (LowStatement){node->is_volatile ? LOW_LOAD_VOLATILE : LOW_LOAD, node->width,
                               target, lower_address(lowering, node, node->input_count == 2),
                               LOW_NO_VARIABLE, .offset = (int32_t)node->immediate});
        break;
    case NODE_STORE: {
        Variable value = lower_operand(lowering, node->inputs[node->input_count - 1]);
        low_store(lowering, lower_address(lowering, node, node->input_count == 3), node->immediate,
                  node->width, value);
        break;
    }
    case NODE_FIND_ENTRY: lower_find_entry(lowering, target, node); break;
    case NODE_FIND_FIELD: lower_find_field(lowering, target, node); break;
    case NODE_ALLOCATE: lower_allocate(lowering, target, node); break;
    case NODE_BARRIER: lower_barrier(lowering, node); break;
    case NODE_CALL: lower_call(lowering, LOW_CALL, target, node); break;
    case NODE_GUARD: lower_guard(lowering, node); break;
    case NODE_TALLY: low_count(lowering, (LinkIndex)node->immediate); break;
    default: break;
    }
}

static bool has_phis(const Block *block) {
    return block->first && block->first->kind == NODE_PHI;
}

/* A block that does nothing but jump on is left out. */
static bool is_passage(const Block *block) {
    return block->dominator && !block->first && block->ending == END_JUMP &&
           !has_phis(block->successors[0]) && block->successors[0]->id > block->id;
}

static Label label_of(Lowering *lowering, const Block *block) {
    while (is_passage(block))
        block = block->successors[0];
    if (!lowering->labels[block->id])
        lowering->labels[block->id] = low_new_label(lowering);
    return lowering->labels[block->id];
}

/* The phis change all at once: every input is read before any is written. */
static void lower_phi_moves(Lowering *lowering, const Node *phi, uint32_t index) {
    if (!phi || phi->kind != NODE_PHI)
        return;
    const Node *input = phi->inputs[index];
    Variable value = lower_operand(lowering, input);
    if (input->kind == NODE_PHI && input->block == phi->block)
        value = low_compute(lowering, type_of(phi), LOW_MOVE, value, LOW_NO_VARIABLE);
    lower_phi_moves(lowering, phi->next, index);
    low_assign(lowering, variable_of(lowering, phi), LOW_MOVE, value, LOW_NO_VARIABLE);
}

static void lower_block(Lowering *lowering, const Block *block) {
    low_label(lowering, label_of(lowering, block));
    for (const Node *node = block->first; node; node = node->next)
        lower_node(lowering, node);
    if (block->ending_position)
        lowering->position = block->ending_position;
    switch (block->ending) {
    case END_JUMP:
        lower_phi_moves(lowering, block->successors[0]->first, block->phi_index);
        low_jump(lowering, label_of(lowering, block->successors[0]));
        break;
    case END_BRANCH: {
        Label if_true = label_of(lowering, block->successors[0]);
        lower_condition(lowering, block->value, (float)block->probability, if_true,
                        label_of(lowering, block->successors[1]));
        break;
    }
    case END_TAIL_CALL: lower_call(lowering, LOW_TAIL_CALL, LOW_NO_VARIABLE, block->value); break;
    case END_EXIT: low_jump(lowering, lower_exit(lowering, block->exit)); break;
    default:
        low_assign(lowering, LOW_NO_VARIABLE, LOW_RETURN,
                   block->value ? lower_operand(lowering, block->value)
                                : low_word(lowering, VALUE_NIL),
                   LOW_NO_VARIABLE);
    }
}

/* Checks for missing arguments, polls and both stacks' limits, and sets up a vararg frame. */
static void lower_function_entry(Lowering *lowering) {
    const Graph *graph = lowering->graph;
    const Prototype *prototype = graph->prototype;
    Label unusual = low_new_label(lowering);
    if (prototype->parameter_count)
        low_branch_unless(lowering,
                          low_with(lowering, LOW_LESS, PARAMETER_COUNT, prototype->parameter_count),
                          false, ALWAYS, unusual);

    Variable end = low_with(lowering, LOW_ADD, PARAMETER_BASE, graph->frame_size * sizeof(Value));
    if (prototype->is_vararg)
        end = low_compute(lowering, LOW_WORD, LOW_ADD, end,
                          low_with(lowering, LOW_MULTIPLY,
                                   low_with(lowering, LOW_ADD, PARAMETER_COUNT, FRAME_HEADER),
                                   sizeof(Value)));
    Variable limit = low_load(lowering, PARAMETER_VM, offsetof(Vm, call_limit), sizeof(Value *));
    low_branch_unless(lowering, low_compute(lowering, LOW_BOOL, LOW_BELOW_EQUAL, end, limit), true,
                      ALWAYS, unusual);
    if (graph->makes_calls) {
        Variable here =
            low_compute(lowering, LOW_WORD, LOW_STACK_ADDRESS, LOW_NO_VARIABLE, LOW_NO_VARIABLE);
        limit = low_load(lowering, PARAMETER_VM, offsetof(Vm, execution.native_soft_limit),
                         sizeof(uintptr_t));
        low_branch_unless(lowering,
                          low_compute(lowering, LOW_BOOL, LOW_BELOW, limit,
                                      low_with(lowering, LOW_ADD, here, NATIVE_STACK_MARGIN)),
                          true, ALWAYS, unusual);
    }
    if (prototype->is_vararg) {
        lowering->base = low_variable(lowering, LOW_WORD);
        low_call_helper(lowering, LOW_CALL, lowering->base, HELPER_ENTER_VARARG,
                        VARIABLES(PARAMETER_BASE, PARAMETER_COUNT,
                                  low_word(lowering, prototype->parameter_count)));
    }
    low_jump(lowering, label_of(lowering, graph->first));
    low_label(lowering, unusual);
    low_call_helper(lowering, LOW_TAIL_CALL, LOW_NO_VARIABLE, HELPER_ENTER,
                    VARIABLES(PARAMETER_VM, PARAMETER_BASE, PARAMETER_COUNT, PARAMETER_LINKS));
}

Unit *lower_graph(Vm *vm, Graph *graph) {
    Unit *unit = memory_zeroed(1, sizeof *unit);
    *unit = (Unit){.header = graph->header,
                   .frame_size = graph->frame_size,
                   .inlined_count = graph->inlined_count};
    Lowering lowering = {.vm = vm,
                         .graph = graph,
                         .unit = unit,
                         .variables = memory_zeroed(graph->node_count, sizeof(Variable)),
                         .labels = memory_zeroed(graph->block_count, sizeof(Label)),
                         .base = PARAMETER_BASE};
    for (int i = 0; i < LOW_PARAMETER_COUNT; i++)
        low_variable(&lowering, LOW_WORD);
    low_label(&lowering, low_new_label(&lowering));
    if (graph->header == WHOLE_FUNCTION)
        lower_function_entry(&lowering);
    else
        low_jump(&lowering, label_of(&lowering, graph->first));
    for (const Block *block = graph->first; block; block = block->next)
        if (!is_passage(block))
            lower_block(&lowering, block);
    lowering.position = 0;
    lower_exit_code(&lowering);

    free(lowering.variables);
    free(lowering.labels);
    free(lowering.exit_steps.items);
    free(lowering.exit_stubs.items);
    unit->manifest.entries = graph->manifest.entries;
    graph->manifest.entries.items = NULL;
    unit->positions = graph->positions;
    graph->positions.items = NULL;
    unit->notes = graph->notes;
    graph->notes = NULL;
    return unit;
}
