/* Code for `and`, `or` and `not`. Where only the truth of an operand matters it becomes a jump and
 * never a value, and every jump goes straight to where its outcome is needed: no value is tested
 * twice. */
#include "vm/bytecode/generator/generator.h"

static bool is_logic(const Expression *expression) {
    return expression->kind == EXPRESSION_AND || expression->kind == EXPRESSION_OR;
}

/* The truth of an operand that ends the evaluation of `and` or `or`. */
static bool deciding_truth(const Expression *logic) {
    return logic->kind == EXPRESSION_OR;
}

static unsigned logic_flags(bool when) {
    return FLAG_LOGIC | (when ? FLAG_HOLDS_ON_JUMP : 0);
}

/* Jumps if any operand before the last decides. */
static void branch_on_leading(Generator *generator, const Expression *logic, Target target) {
    bool when = deciding_truth(logic);
    for (const Expression *operand = logic->items; operand->next; operand = operand->next)
        generate_branch(generator, operand,
                        (Branch){.when = when, .target = target, .flags = logic_flags(when)});
}

void generate_branch(Generator *generator, const Expression *condition, Branch branch) {
    if (condition->kind == EXPRESSION_UNARY && condition->operation == OPERATION_NOT) {
        branch.when = !branch.when;
        generate_branch(generator, condition->left, branch);
    } else if (is_logic(condition)) {
        Target after = target_new(generator);
        branch_on_leading(generator, condition,
                          deciding_truth(condition) == branch.when ? branch.target : after);
        generate_branch(generator, condition->last, branch);
        target_place(generator, after);
    } else if (expression_is_literal(condition)) {
        if (expression_is_truthy(condition) == branch.when)
            emit_jump(generator, OP_JUMP, branch.target, 0, condition->position);
    } else {
        bool is_at_then =
            branch.then.line > condition->position.line && !expression_is_comparison(condition);
        generate_operand(generator, condition);
        emit_jump(generator, branch.when ? OP_JUMP_IF_TRUE : OP_JUMP_IF_FALSE, branch.target,
                  branch.flags, is_at_then ? branch.then : condition->position);
    }
}

/* If the value has the truth `when`, jumps with it on the stack. Otherwise goes on without it. */
static void keep_if(Generator *generator, const Expression *value, bool when, Target target) {
    if (is_logic(value) && deciding_truth(value) == when) {
        for (const Expression *operand = value->items; operand; operand = operand->next)
            keep_if(generator, operand, when, target);
    } else if (is_logic(value)) {
        /* As for `c` in `c and x or y`, which can never be the result. */
        Target after = target_new(generator);
        branch_on_leading(generator, value, after);
        keep_if(generator, value->last, when, target);
        target_place(generator, after);
    } else if (!expression_is_literal(value)) {
        generate_operand(generator, value);
        emit_jump(generator, when ? OP_OR : OP_AND, target, logic_flags(when), value->position);
    } else if (expression_is_truthy(value) == when) {
        generate_value(generator, value);
        emit_jump(generator, OP_JUMP, target, 0, value->position);
        generator->depth--;
    }
}

void generate_logic(Generator *generator, const Expression *logic) {
    Target end = target_new(generator);
    for (const Expression *operand = logic->items; operand->next; operand = operand->next)
        keep_if(generator, operand, deciding_truth(logic), end);
    generate_value(generator, logic->last);
    target_place(generator, end);
}
