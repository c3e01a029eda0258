/* Parses statements. Each function here starts after the statement's keyword, if it has one. */
#include "vm/syntax/parser.h"

#include <string.h>

enum { NUMERIC_FOR_STATE = 3, GENERIC_FOR_STATE = 4 };

/* Adds what it parses to a list, and returns the list's new end. */
static Statement **parse_statement(Parser *parser, Statement **tail);

static bool at_block_end(const Parser *parser) {
    switch (parser->lexer.token.kind) {
    case TOKEN_END:
    case TOKEN_ELSE:
    case TOKEN_ELSEIF:
    case TOKEN_UNTIL:
    case TOKEN_EOF: return true;
    default: return false;
    }
}

Block parse_statements(Parser *parser) {
    Block block = {0};
    Statement **tail = &block.statements;
    for (bool returned = false; !returned && !at_block_end(parser);) {
        returned = parser_at(parser, TOKEN_RETURN);
        tail = parse_statement(parser, tail);
    }
    block.end = parser->lexer.previous;
    return block;
}

static Block parse_block(Parser *parser) {
    BlockScope scope;
    scope_open_block(parser, &scope);
    Block block = parse_statements(parser);
    scope_close_block(parser);
    return block;
}

static void expect_end(Parser *parser, TokenKind opening, const Statement *statement) {
    parser_expect_closing(parser, TOKEN_END, opening, statement->position.line);
}

static void parse_do(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_DO;
    statement->block = parse_block(parser);
    expect_end(parser, TOKEN_DO, statement);
}

static void parse_if(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_IF;
    Clause **tail = &statement->clauses;
    do {
        Clause *clause = PARSER_NEW(parser, Clause);
        clause->condition = parse_expression(parser);
        parser_expect(parser, TOKEN_THEN);
        clause->then = parser->lexer.previous;
        Expression *last = clause->condition;
        while (last->kind == EXPRESSION_AND || last->kind == EXPRESSION_OR)
            last = last->last;
        parser_settle(parser, last);
        clause->body = parse_block(parser);
        *tail = clause;
        tail = &clause->next;
    } while (parser_accept(parser, TOKEN_ELSEIF));
    if (parser_accept(parser, TOKEN_ELSE)) {
        *tail = PARSER_NEW(parser, Clause);
        (*tail)->body = parse_block(parser);
    }
    expect_end(parser, TOKEN_IF, statement);
}

static Loop *new_loop(Parser *parser, Statement *statement, StatementKind kind) {
    statement->kind = kind;
    statement->loop = PARSER_NEW(parser, Loop);
    statement->loop->exit.innermost = parser->scope->innermost;
    return statement->loop;
}

static void parse_loop_body(Parser *parser, Loop *loop, Block parse(Parser *)) {
    Label *outer_exit = parser->scope->loop_exit;
    parser->scope->loop_exit = &loop->exit;
    loop->body = parse(parser);
    parser->scope->loop_exit = outer_exit;
}

static void parse_while(Parser *parser, Statement *statement) {
    Loop *loop = new_loop(parser, statement, STATEMENT_WHILE);
    loop->values = parse_expression(parser);
    parser_expect(parser, TOKEN_DO);
    parse_loop_body(parser, loop, parse_block);
    expect_end(parser, TOKEN_WHILE, statement);
}

/* The condition sees the variables of the body. */
static void parse_repeat(Parser *parser, Statement *statement) {
    Loop *loop = new_loop(parser, statement, STATEMENT_REPEAT);
    BlockScope scope;
    scope_open_block(parser, &scope);
    parse_loop_body(parser, loop, parse_statements);
    parser_expect_closing(parser, TOKEN_UNTIL, TOKEN_REPEAT, statement->position.line);
    loop->values = parse_expression(parser);
    scope_close_block(parser);
}

/* Returns the last of the hidden variables. */
static Variable *declare_loop_variables(Parser *parser, Loop *loop, int hidden, Symbol *first) {
    Symbol *name = symbol_from_text(&parser->lexer.symbols, "(for state)");
    loop->state = scope_declare(parser, name);
    Variable *last = loop->state;
    for (int i = 1; i < hidden; i++) {
        last->next = scope_declare(parser, name);
        last = last->next;
    }
    loop->variables = scope_declare(parser, first);
    return last;
}

static Loop *parse_numeric_header(Parser *parser, Statement *statement, Symbol *name) {
    Loop *loop = new_loop(parser, statement, STATEMENT_NUMERIC_FOR);
    declare_loop_variables(parser, loop, NUMERIC_FOR_STATE, name);
    loop->exit.innermost = loop->variables;
    parser_expect(parser, '=');
    loop->values = parse_expression(parser);
    parser_expect(parser, ',');
    Expression *limit = parse_expression(parser);
    loop->values->next = limit;
    if (parser_accept(parser, ',')) {
        limit->next = parse_expression(parser);
    } else {
        limit->next = parser_new_expression(parser, EXPRESSION_INTEGER, parser->lexer.previous);
        limit->next->integer = 1;
    }
    return loop;
}

static Loop *parse_generic_header(Parser *parser, Statement *statement, Symbol *name) {
    Loop *loop = new_loop(parser, statement, STATEMENT_GENERIC_FOR);
    loop->exit.innermost = declare_loop_variables(parser, loop, GENERIC_FOR_STATE, name);
    loop->exit.innermost->is_closed = true;
    for (Variable *last = loop->variables; parser_accept(parser, ','); last = last->next)
        last->next = scope_declare(parser, parser_expect_name(parser));
    parser_expect(parser, TOKEN_IN);
    /* The calls of the iterator belong to the line that names it. */
    statement->position.line = parser->lexer.line;
    loop->values = parse_expression_list(parser);
    return loop;
}

static void parse_for(Parser *parser, Statement *statement) {
    uint32_t line = statement->position.line;
    BlockScope scope;
    scope_open_block(parser, &scope);
    Symbol *name = parser_expect_name(parser);
    Loop *loop = NULL;
    if (parser_at(parser, '='))
        loop = parse_numeric_header(parser, statement, name);
    else if (parser_at(parser, ',') || parser_at(parser, TOKEN_IN))
        loop = parse_generic_header(parser, statement, name);
    else
        parser_fail(parser, "'=' or 'in' expected");
    parser_expect(parser, TOKEN_DO);
    loop->entry = parser->lexer.previous;
    scope_activate(parser, loop->state);
    scope_activate(parser, loop->variables);
    parse_loop_body(parser, loop, parse_block);
    parser_expect_closing(parser, TOKEN_END, TOKEN_FOR, line);
    scope_close_block(parser);
}

static void check_target(Parser *parser, const Expression *target) {
    if (target->kind > EXPRESSION_INDEX || target->is_parenthesized)
        parser_fail(parser, "syntax error");
    if (target->kind == EXPRESSION_FIELD || target->kind == EXPRESSION_INDEX)
        return;
    if (target->variable->is_constant)
        lexer_fail(&parser->lexer, source_message("attempt to assign to const variable '%s'",
                                                  target->variable->name->bytes));
    target->variable->is_assigned = true;
}

static void parse_function_statement(Parser *parser, Statement *statement) {
    Expression *target = parse_name(parser);
    while (parser_at(parser, '.'))
        target = parse_field(parser, target);
    bool is_method = parser_at(parser, ':');
    if (is_method)
        target = parse_field(parser, target);
    statement->kind = STATEMENT_ASSIGN;
    statement->targets = target;
    statement->values = parse_function(parser, statement->position.line, is_method);
    statement->end = statement->position;
    check_target(parser, target);
    hint_assignment(parser, target, NULL);
    hint_function_name(parser, statement->values->function, target, is_method ? ':' : '.');
}

static void parse_assignment_or_call(Parser *parser, Statement *statement) {
    Expression *first = parse_chain(parser);
    if (!parser_at(parser, '=') && !parser_at(parser, ',')) {
        if (first->kind != EXPRESSION_CALL || first->is_parenthesized)
            parser_fail(parser, "syntax error");
        statement->kind = STATEMENT_CALL;
        statement->values = first;
        return;
    }
    unsigned nesting = parser->nesting;
    check_target(parser, first);
    for (Expression *last = first; parser_accept(parser, ','); last = last->next) {
        last->next = parse_chain(parser);
        parser_nest(parser); /* which is how lua5.4 limits the number of targets */
        check_target(parser, last->next);
    }
    parser_expect(parser, '=');
    statement->kind = STATEMENT_ASSIGN;
    statement->targets = first;
    statement->values = parse_expression_list(parser);
    parser->nesting = nesting;

    Expression *value = statement->values;
    for (const Expression *target = first; target; target = target->next) {
        hint_assignment(parser, target, value);
        value = value ? value->next : NULL;
    }
}

static void parse_local_function(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_LOCAL_FUNCTION;
    statement->variables = scope_declare(parser, parser_expect_name(parser));
    scope_activate(parser, statement->variables);
    statement->values = parse_function(parser, parser->lexer.line, false);
    hint_declaration(statement->variables, statement->values);
}

static void parse_attribute(Parser *parser, Variable *variable) {
    const char *attribute = parser_expect_name(parser)->bytes;
    parser_expect(parser, '>');
    variable->is_constant = true;
    variable->is_closed = strcmp(attribute, "close") == 0;
    if (!variable->is_closed && strcmp(attribute, "const") != 0)
        lexer_fail(&parser->lexer, source_message("unknown attribute '%s'", attribute));
}

static void parse_local(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_LOCAL;
    Variable **tail = &statement->variables;
    int closed = 0;
    do {
        *tail = scope_declare(parser, parser_expect_name(parser));
        if (parser_accept(parser, '<'))
            parse_attribute(parser, *tail);
        if ((*tail)->is_closed && ++closed > 1)
            lexer_fail(&parser->lexer,
                       source_message("multiple to-be-closed variables in local list"));
        tail = &(*tail)->next;
    } while (parser_accept(parser, ','));
    if (parser_accept(parser, '='))
        statement->values = parse_expression_list(parser);

    Variable *variable = statement->variables;
    for (Expression *value = statement->values; variable && value; value = value->next) {
        hint_declaration(variable, value);
        /* Only the last variable of a list folds away, as debug.getlocal shows in lua5.4. */
        if (variable->is_constant && !variable->is_closed && expression_is_literal(value) &&
            !variable->next && !value->next)
            variable->literal = value;
        variable = variable->next;
    }
    scope_activate(parser, statement->variables);
}

static void parse_return(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_RETURN;
    if (!at_block_end(parser) && !parser_at(parser, ';'))
        statement->values = parse_expression_list(parser);
    statement->end = parser->lexer.previous;
    parser_accept(parser, ';');
}

static void parse_goto(Parser *parser, Statement *statement) {
    uint32_t line = parser->lexer.line;
    statement->kind = STATEMENT_GOTO;
    statement->jump = scope_add_goto(parser, parser_expect_name(parser), line);
}

static void parse_break(Parser *parser, Statement *statement) {
    statement->kind = STATEMENT_GOTO;
    statement->jump = scope_add_goto(parser, NULL, statement->position.line);
}

/* Whether a label ends its block shows only after the labels and semicolons that follow it, so this
 * takes them too. */
static void parse_label(Parser *parser, Statement *statement) {
    Symbol *name = parser_expect_name(parser);
    parser_expect(parser, TOKEN_DOUBLE_COLON);
    Statement **tail = &statement->next;
    while (parser_at(parser, ';') || parser_at(parser, TOKEN_DOUBLE_COLON))
        tail = parse_statement(parser, tail);
    bool ends_block = at_block_end(parser) && !parser_at(parser, TOKEN_UNTIL);
    statement->kind = STATEMENT_LABEL;
    statement->label = scope_add_label(parser, name, statement->position.line, ends_block);
}

static void parse_declaration(Parser *parser, Statement *statement) {
    if (parser_accept(parser, TOKEN_FUNCTION))
        parse_local_function(parser, statement);
    else
        parse_local(parser, statement);
}

typedef void StatementParser(Parser *parser, Statement *statement);

static StatementParser *parser_for_keyword(TokenKind keyword) {
    switch (keyword) {
    case TOKEN_DO: return parse_do;
    case TOKEN_IF: return parse_if;
    case TOKEN_WHILE: return parse_while;
    case TOKEN_REPEAT: return parse_repeat;
    case TOKEN_FOR: return parse_for;
    case TOKEN_FUNCTION: return parse_function_statement;
    case TOKEN_LOCAL: return parse_declaration;
    case TOKEN_RETURN: return parse_return;
    case TOKEN_GOTO: return parse_goto;
    case TOKEN_BREAK: return parse_break;
    case TOKEN_DOUBLE_COLON: return parse_label;
    default: return NULL;
    }
}

static Statement **parse_statement(Parser *parser, Statement **tail) {
    if (parser_accept(parser, ';'))
        return tail;
    parser_nest(parser);
    Statement *statement = PARSER_NEW(parser, Statement);
    statement->position = parser->lexer.token.position;
    StatementParser *parse = parser_for_keyword(parser->lexer.token.kind);
    if (parse) {
        lexer_advance(&parser->lexer);
        parse(parser, statement);
    } else {
        parse_assignment_or_call(parser, statement);
    }
    if (statement->end.line == 0)
        statement->end = parser->lexer.previous;
    parser->nesting--;

    *tail = statement;
    while (*tail)
        tail = &(*tail)->next;
    return tail;
}
