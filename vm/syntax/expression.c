/* Parses expressions, by precedence climbing. */
#include "vm/object/string.h"
#include "vm/syntax/parser.h"

typedef enum Precedence {
    PRECEDENCE_NONE,
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_COMPARISON,
    PRECEDENCE_BOR,
    PRECEDENCE_BXOR,
    PRECEDENCE_BAND,
    PRECEDENCE_SHIFT,
    PRECEDENCE_CONCAT,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_UNARY,
    PRECEDENCE_POWER,
} Precedence;

typedef struct Infix {
    Precedence precedence;
    ExpressionKind kind;
    Operation operation;
} Infix;

static const Infix infixes[TOKEN_KIND_COUNT] = {
    [TOKEN_OR] = {.precedence = PRECEDENCE_OR, .kind = EXPRESSION_OR},
    [TOKEN_AND] = {.precedence = PRECEDENCE_AND, .kind = EXPRESSION_AND},
    [TOKEN_EQUAL] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_EQUAL},
    [TOKEN_NOT_EQUAL] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_NOT_EQUAL},
    ['<'] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_LESS},
    [TOKEN_LESS_EQUAL] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_LESS_EQUAL},
    ['>'] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_GREATER},
    [TOKEN_GREATER_EQUAL] = {PRECEDENCE_COMPARISON, EXPRESSION_BINARY, OPERATION_GREATER_EQUAL},
    ['|'] = {PRECEDENCE_BOR, EXPRESSION_BINARY, OPERATION_BOR},
    ['~'] = {PRECEDENCE_BXOR, EXPRESSION_BINARY, OPERATION_BXOR},
    ['&'] = {PRECEDENCE_BAND, EXPRESSION_BINARY, OPERATION_BAND},
    [TOKEN_SHIFT_LEFT] = {PRECEDENCE_SHIFT, EXPRESSION_BINARY, OPERATION_SHL},
    [TOKEN_SHIFT_RIGHT] = {PRECEDENCE_SHIFT, EXPRESSION_BINARY, OPERATION_SHR},
    [TOKEN_CONCAT] = {.precedence = PRECEDENCE_CONCAT, .kind = EXPRESSION_CONCAT},
    ['+'] = {PRECEDENCE_SUM, EXPRESSION_BINARY, OPERATION_ADD},
    ['-'] = {PRECEDENCE_SUM, EXPRESSION_BINARY, OPERATION_SUB},
    ['*'] = {PRECEDENCE_PRODUCT, EXPRESSION_BINARY, OPERATION_MUL},
    ['/'] = {PRECEDENCE_PRODUCT, EXPRESSION_BINARY, OPERATION_DIV},
    [TOKEN_FLOOR_DIVIDE] = {PRECEDENCE_PRODUCT, EXPRESSION_BINARY, OPERATION_IDIV},
    ['%'] = {PRECEDENCE_PRODUCT, EXPRESSION_BINARY, OPERATION_MOD},
    ['^'] = {PRECEDENCE_POWER, EXPRESSION_BINARY, OPERATION_POW},
};

static Expression *parse_above(Parser *parser, Precedence floor);

void parser_settle(Parser *parser, Expression *expression) {
    if (expression->kind <= EXPRESSION_INDEX && !expression->is_parenthesized &&
        expression->position.line != parser->lexer.previous.line)
        expression->position = parser->lexer.previous;
}

/* `right` may be NULL. */
static Expression *new_node(Parser *parser, ExpressionKind kind, SourcePosition position,
                            Expression *left, Expression *right) {
    Expression *node = parser_new_expression(parser, kind, position);
    node->left = left;
    node->right = right;
    node->has_call = left->has_call || (right && right->has_call);
    return node;
}

static Expression *new_named_node(Parser *parser, ExpressionKind kind, SourcePosition position,
                                  Expression *left, Symbol *name) {
    Expression *node = new_node(parser, kind, position, left, NULL);
    node->name = name;
    return node;
}

static Expression *new_string(Parser *parser, Symbol *string, SourcePosition position) {
    Expression *expression = parser_new_expression(parser, EXPRESSION_STRING, position);
    expression->string = string;
    return expression;
}

/* Only interned strings can be the keys of a shape. */
static bool is_field_name(const Symbol *name) {
    return name->length <= STRING_SHORT_LIMIT;
}

/* The key has just been read. */
static Expression *new_field(Parser *parser, Expression *object, Symbol *name) {
    SourcePosition position = parser->lexer.previous;
    if (is_field_name(name))
        return new_named_node(parser, EXPRESSION_FIELD, position, object, name);
    return new_node(parser, EXPRESSION_INDEX, position, object, new_string(parser, name, position));
}

Expression *parse_name(Parser *parser) {
    Symbol *name = parser_expect_name(parser);
    SourcePosition position = parser->lexer.previous;
    Expression *variable = scope_resolve(parser, name, position);
    if (variable)
        return variable;
    return new_field(parser, scope_resolve(parser, parser->environment, position), name);
}

Expression *parse_field(Parser *parser, Expression *object) {
    lexer_advance(&parser->lexer);
    return new_field(parser, object, parser_expect_name(parser));
}

static Expression *parse_bracketed_key(Parser *parser) {
    lexer_advance(&parser->lexer);
    Expression *key = parse_expression(parser);
    parser_expect(parser, ']');
    return key;
}

static Expression *parse_named_item(Parser *parser, Symbol *name) {
    SourcePosition position = parser->lexer.previous;
    parser_expect(parser, '=');
    Expression *value = parse_expression(parser);
    if (value->kind == EXPRESSION_FUNCTION && is_field_name(name))
        value->function->name = name;
    if (is_field_name(name))
        return new_named_node(parser, EXPRESSION_NAMED_ITEM, parser->lexer.previous, value, name);
    return new_node(parser, EXPRESSION_KEYED_ITEM, parser->lexer.previous,
                    new_string(parser, name, position), value);
}

static Expression *parse_item(Parser *parser) {
    if (parser_at(parser, TOKEN_NAME) && lexer_look_ahead(&parser->lexer) == '=')
        return parse_named_item(parser, parser_expect_name(parser));
    if (!parser_at(parser, '['))
        return parse_expression(parser);
    Expression *key = parse_bracketed_key(parser);
    if (key->kind == EXPRESSION_STRING)
        return parse_named_item(parser, key->string);
    parser_expect(parser, '=');
    Expression *value = parse_expression(parser);
    return new_node(parser, EXPRESSION_KEYED_ITEM, parser->lexer.previous, key, value);
}

static Expression *parse_table(Parser *parser) {
    Expression *table =
        parser_new_expression(parser, EXPRESSION_TABLE, parser->lexer.token.position);
    uint32_t line = parser->lexer.line;
    lexer_advance(&parser->lexer);
    Expression *last = NULL;
    while (!parser_at(parser, '}')) {
        if (last)
            parser_settle(parser, last);
        Expression *item = parse_item(parser);
        table->has_call |= item->has_call;
        *(last ? &last->next : &table->items) = item;
        last = item;
        if (!parser_accept(parser, ',') && !parser_accept(parser, ';'))
            break;
    }
    parser_expect_closing(parser, '}', '{', line);
    if (last)
        parser_settle(parser, last);
    return table;
}

Expression *parse_expression_list(Parser *parser) {
    Expression *first = parse_expression(parser);
    Expression *last = first;
    for (int count = 1; parser_accept(parser, ','); count++) {
        if (count == PARSER_LIST_LIMIT)
            parser_fail(parser, "function or expression needs too many registers");
        parser_settle(parser, last);
        last->next = parse_expression(parser);
        last = last->next;
    }
    return first;
}

static Expression *parse_arguments(Parser *parser, uint32_t line) {
    if (parser_at(parser, '{'))
        return parse_table(parser);
    Symbol *string = parser->lexer.token.symbol;
    if (parser_accept(parser, TOKEN_STRING))
        return new_string(parser, string, parser->lexer.previous);
    if (!parser_accept(parser, '('))
        parser_fail(parser, "function arguments expected");
    Expression *arguments = parser_at(parser, ')') ? NULL : parse_expression_list(parser);
    parser_expect_closing(parser, ')', '(', line);
    for (Expression *argument = arguments; argument; argument = argument->next)
        if (!argument->next)
            parser_settle(parser, argument);
    return arguments;
}

/* Every call of a chain has the line on which the chain starts. */
static Expression *parse_call(Parser *parser, Expression *callee, uint32_t line) {
    SourcePosition position = {line, parser->lexer.token.position.column};
    Expression *call =
        new_node(parser, EXPRESSION_CALL, position, callee, parse_arguments(parser, line));
    call->has_call = true;
    hint_call(parser, call);
    return call;
}

static Expression *parse_method(Parser *parser, Expression *object) {
    lexer_advance(&parser->lexer);
    Symbol *name = parser_expect_name(parser);
    parser_settle(parser, object);
    return new_named_node(parser, EXPRESSION_METHOD, parser->lexer.previous, object, name);
}

static Expression *parse_index(Parser *parser, Expression *object) {
    Expression *key = parse_bracketed_key(parser);
    if (key->kind == EXPRESSION_STRING)
        return new_field(parser, object, key->string);
    return new_node(parser, EXPRESSION_INDEX, parser->lexer.previous, object, key);
}

static Expression *parse_chain_start(Parser *parser) {
    if (parser_at(parser, TOKEN_NAME))
        return parse_name(parser);
    uint32_t line = parser->lexer.line;
    if (!parser_accept(parser, '('))
        parser_fail(parser, "unexpected symbol");
    Expression *inner = parse_expression(parser);
    parser_expect_closing(parser, ')', '(', line);
    parser_settle(parser, inner);
    inner->is_parenthesized = true;
    return inner;
}

Expression *parse_chain(Parser *parser) {
    uint32_t line = parser->lexer.line;
    Expression *chain = parse_chain_start(parser);
    for (;;) {
        switch (parser->lexer.token.kind) {
        case '.': chain = parse_field(parser, chain); break;
        case '[': chain = parse_index(parser, chain); break;
        case ':': chain = parse_call(parser, parse_method(parser, chain), line); break;
        case '(':
        case '{':
        case TOKEN_STRING: chain = parse_call(parser, chain, line); break;
        default: return chain;
        }
    }
}

/* An expression that is just the current token. */
static Expression *parse_token(Parser *parser, ExpressionKind kind) {
    const Token *token = &parser->lexer.token;
    Expression *expression = parser_new_expression(parser, kind, token->position);
    if (kind == EXPRESSION_INTEGER)
        expression->integer = token->number.integer;
    else if (kind == EXPRESSION_FLOAT)
        expression->number = token->number.real;
    else if (kind == EXPRESSION_STRING)
        expression->string = token->symbol;
    lexer_advance(&parser->lexer);
    return expression;
}

static Expression *parse_unary(Parser *parser, Operation operation) {
    SourcePosition position = parser->lexer.token.position;
    lexer_advance(&parser->lexer);
    Expression *operand = parse_above(parser, PRECEDENCE_UNARY);
    if (fold_unary(operation, operand))
        return operand;
    Expression *unary = new_node(parser, EXPRESSION_UNARY, position, operand, NULL);
    unary->operation = operation;
    return unary;
}

static Expression *parse_operand(Parser *parser) {
    const Token *token = &parser->lexer.token;
    switch (token->kind) {
    case TOKEN_NOT: return parse_unary(parser, OPERATION_NOT);
    case '-': return parse_unary(parser, OPERATION_NEGATE);
    case '~': return parse_unary(parser, OPERATION_BNOT);
    case '#': return parse_unary(parser, OPERATION_LENGTH);
    case TOKEN_NIL: return parse_token(parser, EXPRESSION_NIL);
    case TOKEN_FALSE: return parse_token(parser, EXPRESSION_FALSE);
    case TOKEN_TRUE: return parse_token(parser, EXPRESSION_TRUE);
    case TOKEN_STRING: return parse_token(parser, EXPRESSION_STRING);
    case TOKEN_NUMBER:
        return parse_token(parser, token->number.is_float ? EXPRESSION_FLOAT : EXPRESSION_INTEGER);
    case TOKEN_ELLIPSIS:
        if (!parser->scope->function->is_vararg)
            parser_fail(parser, "cannot use '...' outside a vararg function");
        return parse_token(parser, EXPRESSION_VARARG);
    case '{': return parse_table(parser);
    case TOKEN_FUNCTION:
        lexer_advance(&parser->lexer);
        return parse_function(parser, parser->lexer.line, false);
    default: return parse_chain(parser);
    }
}

/* A run of `and`, or of `or`, is one node. */
static Expression *join_logic(Parser *parser, ExpressionKind kind, SourcePosition position,
                              Expression *left, Expression *right) {
    Expression *logic = left->kind == kind ? left : new_node(parser, kind, position, left, left);
    logic->last->next = right;
    logic->last = right;
    logic->has_call |= right->has_call;
    return logic;
}

static Expression *parse_infix(Parser *parser, Infix infix, Expression *left) {
    SourcePosition position = parser->lexer.token.position;
    lexer_advance(&parser->lexer);
    parser_settle(parser, left);
    bool groups_right =
        infix.precedence == PRECEDENCE_CONCAT || infix.precedence == PRECEDENCE_POWER;
    Expression *right = parse_above(parser, infix.precedence - groups_right);

    if (infix.kind == EXPRESSION_AND || infix.kind == EXPRESSION_OR)
        return join_logic(parser, infix.kind, position, left, right);
    if (infix.kind == EXPRESSION_BINARY && fold_binary(infix.operation, left, right))
        return left;
    if (infix.precedence == PRECEDENCE_COMPARISON && position.line != parser->lexer.previous.line)
        position = parser->lexer.previous;
    Expression *node = new_node(parser, infix.kind, position, left, right);
    node->operation = infix.operation;
    return node;
}

/* An expression whose operators all bind more tightly than `floor`. */
static Expression *parse_above(Parser *parser, Precedence floor) {
    parser_nest(parser);
    Expression *expression = parse_operand(parser);
    while (infixes[parser->lexer.token.kind].precedence > floor)
        expression = parse_infix(parser, infixes[parser->lexer.token.kind], expression);
    parser->nesting--;
    return expression;
}

Expression *parse_expression(Parser *parser) {
    return parse_above(parser, PRECEDENCE_NONE);
}
