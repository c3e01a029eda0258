/* Code for assignments.
 *
 * The tables and keys of all targets are evaluated first, then the values, and then the stores are
 * made from right to left. As in lua5.4, a table or key that is just a local is not read until its
 * store, nor is an upvalue whose field is assigned: a call among the values may have changed it. */
#include "vm/bytecode/generator/generator.h"

enum { NO_TEMPORARY = -1 };

/* Where the table and key of a target wait. */
typedef struct Temporaries {
    int table, key;
} Temporaries;

static SourcePosition store_position(const Statement *statement, const Expression *target) {
    return (SourcePosition){statement->end.line, target->position.column};
}

/* Pops a value into the target. Its table and key are below the value, unless it is direct. */
static void emit_store(Generator *generator, const Expression *target, bool is_direct,
                       SourcePosition position) {
    switch (target->kind) {
    case EXPRESSION_LOCAL:
        emit_instruction(generator, target->variable->is_captured ? OP_SET_CELL : OP_SET_LOCAL,
                         target->variable->slot, 0, position);
        break;
    case EXPRESSION_UPVALUE:
        emit_instruction(generator, OP_SET_UPVALUE, target->upvalue, 0, position);
        break;
    case EXPRESSION_FIELD:
        emit_instruction(generator, is_direct ? OP_SET_GLOBAL : OP_SET_FIELD,
                         is_direct ? target->left->upvalue : 0,
                         constant_of_string(generator, target->name), position);
        break;
    default: emit_instruction(generator, OP_SET_INDEX, 0, 0, position);
    }
}

/* Whether its store names the place, and takes only a value. */
static bool is_direct(const Expression *target) {
    return expression_is_variable(target) || generator_is_global(target);
}

/* Whether a lone target's table and key can simply be pushed before its value. */
static bool can_push_in_order(const Expression *target, const Expression *value) {
    if (is_direct(target))
        return true;
    bool has_key = target->kind == EXPRESSION_INDEX;
    if (has_key && value->has_call && generator_is_volatile(target->right))
        return false;
    bool has_later_call = value->has_call || (has_key && target->right->has_call);
    return !has_later_call || !generator_is_volatile(target->left);
}

static void assign_in_order(Generator *generator, const Statement *statement) {
    const Expression *target = statement->targets;
    if (!is_direct(target))
        generate_operand(generator, target->left);
    if (target->kind == EXPRESSION_INDEX)
        generate_operand(generator, target->right);
    generate_operand(generator, statement->values);
    emit_store(generator, target, is_direct(target), store_position(statement, target));
}

static bool is_assigned_by_later_target(const Expression *target, const Variable *variable) {
    for (const Expression *later = target->next; later; later = later->next)
        if (expression_is_variable(later) && later->variable == variable)
            return true;
    return false;
}

static bool is_bare_upvalue(const Expression *expression) {
    return expression->kind == EXPRESSION_UPVALUE && !expression->is_parenthesized;
}

/* Evaluates the table or key of a target into a slot, unless it can wait for the store. */
static int prepare_part(Generator *generator, const Expression *target, const Expression *part) {
    bool is_late = part->kind == EXPRESSION_LOCAL ||
                   (target->kind == EXPRESSION_FIELD && is_bare_upvalue(part));
    if (expression_is_literal(part) ||
        (is_late && !is_assigned_by_later_target(target, part->variable)))
        return NO_TEMPORARY;
    generate_value(generator, part);
    return (int)generator->depth - 1;
}

static Temporaries prepare_target(Generator *generator, const Expression *target) {
    Temporaries temporaries = {NO_TEMPORARY, NO_TEMPORARY};
    if (expression_is_variable(target))
        return temporaries;
    bool has_key = target->kind == EXPRESSION_INDEX;
    bool is_key_first = has_key && is_bare_upvalue(target->left);
    if (is_key_first)
        temporaries.key = prepare_part(generator, target, target->right);
    temporaries.table = prepare_part(generator, target, target->left);
    if (has_key && !is_key_first)
        temporaries.key = prepare_part(generator, target, target->right);
    return temporaries;
}

static void push_part(Generator *generator, const Expression *part, int temporary) {
    if (temporary == NO_TEMPORARY)
        generate_operand(generator, part);
    else
        emit_instruction(generator, OP_GET_LOCAL, (unsigned)temporary, 0, POSITION_OF_NEXT);
}

/* Assigns `target`, which is number `index`, and those after it. Returns the slot of its value. */
static unsigned assign_from(Generator *generator, const Statement *statement,
                            const Expression *target, unsigned index) {
    Temporaries temporaries = prepare_target(generator, target);
    unsigned value = 0;
    if (target->next) {
        value = assign_from(generator, statement, target->next, index + 1) - 1;
    } else {
        generate_adjusted(generator, statement->values, index + 1, statement->end);
        value = generator->depth - 1;
    }

    bool takes_only_value = is_direct(target) && temporaries.table == NO_TEMPORARY;
    if (!takes_only_value)
        push_part(generator, target->left, temporaries.table);
    if (target->kind == EXPRESSION_INDEX)
        push_part(generator, target->right, temporaries.key);
    if (value != generator->depth - 1)
        emit_instruction(generator, OP_GET_LOCAL, value, 0, POSITION_OF_NEXT);
    emit_store(generator, target, takes_only_value, store_position(statement, target));
    return value;
}

void generate_assignment(Generator *generator, const Statement *statement) {
    if (!statement->targets->next && !statement->values->next &&
        can_push_in_order(statement->targets, statement->values)) {
        assign_in_order(generator, statement);
        return;
    }
    unsigned depth = generator->depth;
    assign_from(generator, statement, statement->targets, 0);
    emit_pop_to(generator, depth);
}
