/* What names mean: variables, upvalues, labels and gotos.
 *
 * A symbol points to its innermost variable and label, and each of those to the one it hides, so no
 * lookup searches a scope. Declarations and gotos get rising serial numbers, which tell whether a
 * goto stands in a given block, and whether it would skip a declaration. */
#include "vm/syntax/parser.h"

static _Noreturn void fail_limit(Parser *parser, const Function *function, const char *what,
                                 int limit) {
    if (!function->enclosing)
        lexer_fail_near(&parser->lexer,
                        source_message("too many %s (limit is %d) in main function", what, limit));
    lexer_fail_near(&parser->lexer,
                    source_message("too many %s (limit is %d) in function at line %u", what, limit,
                                   function->first_line));
}

void scope_open_function(Parser *parser, FunctionScope *scope, Function *function) {
    *scope = (FunctionScope){.function = function, .outer = parser->scope};
    function->enclosing = scope->outer ? scope->outer->function : NULL;
    parser->scope = scope;
}

void scope_close_function(Parser *parser) {
    const Goto *first_lost = NULL;
    for (const Goto *jump = parser->scope->gotos; jump; jump = jump->earlier)
        if (!jump->label)
            first_lost = jump;
    if (first_lost && first_lost->name)
        lexer_fail(&parser->lexer, source_message("no visible label '%s' for <goto> at line %u",
                                                  first_lost->name->bytes, first_lost->line));
    if (first_lost)
        lexer_fail(&parser->lexer,
                   source_message("break outside loop at line %u", first_lost->line));
    parser->scope = parser->scope->outer;
}

void scope_open_block(Parser *parser, BlockScope *block) {
    FunctionScope *scope = parser->scope;
    *block = (BlockScope){.innermost = scope->innermost,
                          .labels = scope->labels,
                          .variable_count = scope->variable_count,
                          .first_serial = parser->serial,
                          .outer = scope->block};
    scope->block = block;
}

void scope_close_block(Parser *parser) {
    FunctionScope *scope = parser->scope;
    const BlockScope *block = scope->block;
    for (; scope->innermost != block->innermost; scope->innermost = scope->innermost->outer)
        scope->innermost->name->variable = scope->innermost->shadowed;
    for (; scope->labels != block->labels; scope->labels = scope->labels->outer)
        scope->labels->name->label = scope->labels->shadowed;
    scope->variable_count = block->variable_count;
    scope->block = block->outer;
}

Variable *scope_declare(Parser *parser, Symbol *name) {
    FunctionScope *scope = parser->scope;
    if (++scope->variable_count > PARSER_VARIABLE_LIMIT)
        fail_limit(parser, scope->function, "local variables", PARSER_VARIABLE_LIMIT);
    Variable *variable = PARSER_NEW(parser, Variable);
    variable->name = name;
    variable->function = scope->function;
    variable->serial = parser->serial++;
    variable->is_environment = name == parser->environment;
    return variable;
}

void scope_activate(Parser *parser, Variable *list) {
    for (Variable *variable = list; variable; variable = variable->next) {
        variable->shadowed = variable->name->variable;
        variable->name->variable = variable;
        variable->outer = parser->scope->innermost;
        parser->scope->innermost = variable;
    }
}

/* Makes the variable an upvalue of this function, and of each between it and the variable's own. */
static uint32_t capture(Parser *parser, const FunctionScope *scope, Variable *variable) {
    Function *function = scope->function;
    Capture **link = &function->captures;
    for (uint32_t index = 0; *link; link = &(*link)->next, index++)
        if ((*link)->variable == variable)
            return index;

    Capture *added = PARSER_NEW(parser, Capture);
    added->variable = variable;
    if (variable->function != function->enclosing)
        added->outer_upvalue = capture(parser, scope->outer, variable);
    if (function->capture_count == PARSER_UPVALUE_LIMIT)
        fail_limit(parser, function, "upvalues", PARSER_UPVALUE_LIMIT);
    variable->is_captured = true;
    *link = added;
    return function->capture_count++;
}

Expression *scope_resolve(Parser *parser, const Symbol *name, SourcePosition position) {
    Variable *variable = name->variable;
    if (!variable)
        return NULL;
    Expression *expression = parser_new_expression(parser, EXPRESSION_LOCAL, position);
    if (variable->literal) {
        *expression = *variable->literal;
        expression->position = position;
        expression->is_parenthesized = false;
    } else if (variable->function != parser->scope->function) {
        expression->kind = EXPRESSION_UPVALUE;
        expression->upvalue = capture(parser, parser->scope, variable);
    }
    expression->variable = variable;
    return expression;
}

static Label *visible_label(const Parser *parser, const Symbol *name) {
    return name->label && name->label->function == parser->scope->function ? name->label : NULL;
}

Goto *scope_add_goto(Parser *parser, Symbol *name, uint32_t line) {
    Goto *jump = PARSER_NEW(parser, Goto);
    *jump = (Goto){.label = name ? visible_label(parser, name) : parser->scope->loop_exit,
                   .name = name,
                   .line = line,
                   .serial = parser->serial++};
    if (jump->label)
        return jump;
    jump->earlier = parser->scope->gotos;
    parser->scope->gotos = jump;
    if (name) {
        jump->earlier_waiter = name->waiting;
        name->waiting = jump;
    }
    return jump;
}

/* A label is visible to the earlier gotos of its own block, and of the blocks inside that. */
static void bind_waiting_gotos(Parser *parser, Label *label) {
    Symbol *name = label->name;
    const Goto *first = NULL;
    while (name->waiting && name->waiting->serial >= parser->scope->block->first_serial) {
        first = name->waiting;
        name->waiting->label = label;
        name->waiting = first->earlier_waiter;
    }
    if (!first)
        return;
    const Variable *skipped = NULL;
    for (const Variable *variable = label->innermost; variable && variable->serial > first->serial;
         variable = variable->outer)
        skipped = variable;
    if (skipped)
        lexer_fail(&parser->lexer,
                   source_message("<goto %s> at line %u jumps into the scope of local '%s'",
                                  name->bytes, first->line, skipped->name->bytes));
}

Label *scope_add_label(Parser *parser, Symbol *name, uint32_t line, bool ends_block) {
    FunctionScope *scope = parser->scope;
    const Label *twin = visible_label(parser, name);
    if (twin)
        lexer_fail(&parser->lexer, source_message("label '%s' already defined on line %u",
                                                  name->bytes, twin->line));
    Label *label = PARSER_NEW(parser, Label);
    /* The scope of a variable ends before the labels that close its block. */
    *label = (Label){.name = name,
                     .outer = scope->labels,
                     .shadowed = name->label,
                     .function = scope->function,
                     .innermost = ends_block ? scope->block->innermost : scope->innermost,
                     .line = line};
    scope->labels = label;
    name->label = label;
    bind_waiting_gotos(parser, label);
    return label;
}
