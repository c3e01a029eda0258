/* Code for expressions: each leaves its value on top of the stack. */
#include "vm/bytecode/generator/generator.h"
#include "vm/object/string.h"

static const Opcode opcode_of_operation[] = {
#define X(name) [OPERATION_##name] = OP_##name,
    OPERATIONS(X)
#undef X
};

bool generator_is_global(const Expression *expression) {
    return expression->kind == EXPRESSION_FIELD && expression->left->kind == EXPRESSION_UPVALUE &&
           expression->left->variable->is_environment;
}

bool generator_is_volatile(const Expression *expression) {
    return expression_is_variable(expression) && expression->variable->is_assigned &&
           (expression->kind == EXPRESSION_UPVALUE || expression->variable->is_captured);
}

/* lua5.4 does not copy a local that is a first operand, nor an upvalue that is indexed: it reads
 * them after the second operand. Programs can tell when that operand makes a call that assigns
 * them. */
static bool is_read_late(const Expression *left, const Expression *right, bool is_index) {
    return right->has_call && generator_is_volatile(left) &&
           (left->kind == EXPRESSION_LOCAL || (is_index && !left->is_parenthesized));
}

static void generate_late_operands(Generator *generator, const Expression *left,
                                   const Expression *right) {
    unsigned placeholder = generator->depth;
    emit_instruction(generator, OP_NIL, 1, 0, POSITION_OF_NEXT);
    generate_value(generator, right);
    generate_operand(generator, left);
    emit_instruction(generator, OP_SET_LOCAL, placeholder, 0, POSITION_OF_NEXT);
}

void generate_operands(Generator *generator, const Expression *left, const Expression *right) {
    if (is_read_late(left, right, false)) {
        generate_late_operands(generator, left, right);
    } else {
        generate_operand(generator, left);
        generate_operand(generator, right);
    }
}

unsigned generate_all(Generator *generator, const Expression *list) {
    for (const Expression *value = list; value; value = value->next) {
        if (!value->next && expression_is_multiple(value)) {
            generate_results(generator, value, RESULTS_OPEN);
            return FLAG_OPEN;
        }
        generate_value(generator, value);
    }
    return 0;
}

void generate_adjusted(Generator *generator, const Expression *list, unsigned count,
                       SourcePosition position) {
    unsigned end = generator->depth + count;
    for (const Expression *value = list; value; value = value->next) {
        if (!value->next && expression_is_multiple(value))
            generate_results(generator, value, end > generator->depth ? end - generator->depth : 0);
        else
            generate_value(generator, value);
    }
    if (generator->depth < end)
        emit_instruction(generator, OP_NIL, end - generator->depth, 0, position);
    emit_pop_to(generator, end);
}

/* object -> method link object */
static void apply_method(Generator *generator, const Expression *method) {
    uint32_t key = constant_of_string(generator, method->name);
    if (method->name->length <= STRING_SHORT_LIMIT) {
        emit_instruction(generator, OP_GET_METHOD, 0, key, method->position);
        return;
    }
    unsigned object = generator->depth - 1;
    emit_instruction(generator, OP_LINK, 0, 0, method->position);
    emit_instruction(generator, OP_GET_LOCAL, object, 0, method->position);
    emit_instruction(generator, OP_GET_LOCAL, object, 0, method->position);
    emit_instruction(generator, OP_CONSTANT, 0, key, method->position);
    emit_instruction(generator, OP_GET_INDEX, 0, 0, method->position);
    emit_instruction(generator, OP_SET_LOCAL, object, 0, method->position);
}

static void apply_call(Generator *generator, const Expression *call, uint32_t results) {
    bool has_self = call->left->kind == EXPRESSION_METHOD;
    if (!has_self)
        emit_instruction(generator, OP_LINK, 0, 0, POSITION_OF_NEXT);
    unsigned first_argument = generator->depth - has_self;
    unsigned flags = generate_all(generator, call->arguments);
    emit_instruction(generator, OP_CALL, generator->depth - first_argument, results, call->position)
        ->flags = (uint8_t)flags;
}

static Opcode binary_opcode(const Expression *binary) {
    return binary->kind == EXPRESSION_INDEX ? OP_GET_INDEX : opcode_of_operation[binary->operation];
}

/* A link of a chain is an expression that starts by pushing its `left`. */
static bool is_link(const Expression *expression) {
    switch (expression->kind) {
    case EXPRESSION_FIELD: return !generator_is_global(expression);
    case EXPRESSION_METHOD:
    case EXPRESSION_CALL: return true;
    case EXPRESSION_INDEX:
    case EXPRESSION_BINARY:
        return !is_read_late(expression->left, expression->right,
                             expression->kind == EXPRESSION_INDEX);
    default: return false;
    }
}

static void apply_link(Generator *generator, const Expression *link, uint32_t results) {
    switch (link->kind) {
    case EXPRESSION_FIELD:
        emit_instruction(generator, OP_GET_FIELD, 0, constant_of_string(generator, link->name),
                         link->position);
        break;
    case EXPRESSION_METHOD: apply_method(generator, link); break;
    case EXPRESSION_CALL: apply_call(generator, link, results); break;
    default:
        generate_operand(generator, link->right);
        emit_instruction(generator, binary_opcode(link), 0, 0, link->position);
    }
}

/* A chain can be of any length, so its links wait in a vector and not on the C stack. */
static void generate_chain(Generator *generator, const Expression *last, uint32_t results) {
    uint32_t base = generator->chain.count;
    const Expression *first = last;
    for (; is_link(first->left); first = first->left)
        VECTOR_PUSH(generator->chain, first);
    if (first->kind == EXPRESSION_CALL)
        generate_value(generator, first->left);
    else
        generate_operand(generator, first->left);
    for (const Expression *link = first; generator->chain.count > base;
         link = generator->chain.items[--generator->chain.count])
        apply_link(generator, link, 1);
    apply_link(generator, last, results);
}

void generate_results(Generator *generator, const Expression *expression, uint32_t results) {
    if (expression->kind == EXPRESSION_VARARG)
        emit_instruction(generator, OP_VARARG, 0, results, expression->position);
    else
        generate_chain(generator, expression, results);
}

/* `..` groups to the right, as CONCAT does. */
static void generate_concat(Generator *generator, const Expression *concat) {
    unsigned first = generator->depth;
    for (; concat->right->kind == EXPRESSION_CONCAT; concat = concat->right)
        generate_value(generator, concat->left);
    generate_value(generator, concat->left);
    generate_value(generator, concat->right);
    emit_instruction(generator, OP_CONCAT, generator->depth - first, 0, concat->position);
}

static void generate_at(Generator *generator, const Expression *expression, SourcePosition at) {
    if (is_link(expression)) {
        generate_chain(generator, expression, 1);
        return;
    }
    switch (expression->kind) {
    case EXPRESSION_NIL: emit_instruction(generator, OP_NIL, 1, 0, at); break;
    case EXPRESSION_FALSE: emit_instruction(generator, OP_FALSE, 0, 0, at); break;
    case EXPRESSION_TRUE: emit_instruction(generator, OP_TRUE, 0, 0, at); break;
    case EXPRESSION_INTEGER:
    case EXPRESSION_FLOAT:
    case EXPRESSION_STRING:
        emit_instruction(generator, OP_CONSTANT, 0, constant_of_literal(generator, expression), at);
        break;
    case EXPRESSION_LOCAL:
        emit_instruction(generator, expression->variable->is_captured ? OP_GET_CELL : OP_GET_LOCAL,
                         expression->variable->slot, 0, at);
        break;
    case EXPRESSION_UPVALUE:
        emit_instruction(generator, OP_GET_UPVALUE, expression->upvalue, 0, at);
        break;
    case EXPRESSION_FIELD:
        emit_instruction(generator, OP_GET_GLOBAL, expression->left->upvalue,
                         constant_of_string(generator, expression->name), at);
        break;
    case EXPRESSION_INDEX:
    case EXPRESSION_BINARY:
        generate_late_operands(generator, expression->left, expression->right);
        emit_instruction(generator, binary_opcode(expression), 0, 0, at);
        break;
    case EXPRESSION_UNARY:
        generate_operand(generator, expression->left);
        emit_instruction(generator, opcode_of_operation[expression->operation], 0, 0, at);
        break;
    case EXPRESSION_CONCAT: generate_concat(generator, expression); break;
    case EXPRESSION_AND:
    case EXPRESSION_OR: generate_logic(generator, expression); break;
    case EXPRESSION_VARARG: generate_results(generator, expression, 1); break;
    case EXPRESSION_TABLE: generate_table(generator, expression); break;
    case EXPRESSION_FUNCTION:
        emit_instruction(generator, OP_CLOSURE, 0, generator->children.count, at);
        VECTOR_PUSH(generator->children, expression->function);
        break;
    default: __builtin_unreachable(); /* links, and the items of a table */
    }
}

void generate_value(Generator *generator, const Expression *expression) {
    generate_at(generator, expression, expression->position);
}

void generate_operand(Generator *generator, const Expression *expression) {
    bool is_direct = expression_is_literal(expression) || expression_is_variable(expression);
    generate_at(generator, expression, is_direct ? POSITION_OF_NEXT : expression->position);
}
