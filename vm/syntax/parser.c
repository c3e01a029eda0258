/* The parser's entry, its handling of single tokens, and function bodies. */
#include "vm/syntax/parser.h"

/* Keeps lines, columns and the lengths of strings within 31 bits. */
enum { SOURCE_BYTE_LIMIT = INT32_MAX - 1 };

void parser_fail(Parser *parser, const char *message) {
    lexer_fail_near(&parser->lexer, memory_copy_text(message));
}

void parser_expect(Parser *parser, TokenKind kind) {
    char name[TOKEN_NAME_SIZE];
    if (!parser_accept(parser, kind))
        lexer_fail_near(&parser->lexer, source_message("%s expected", token_kind_name(kind, name)));
}

void parser_expect_closing(Parser *parser, TokenKind closing, TokenKind opening, uint32_t line) {
    if (!parser_at(parser, closing) && line != parser->lexer.line) {
        char closing_name[TOKEN_NAME_SIZE];
        char opening_name[TOKEN_NAME_SIZE];
        lexer_fail_near(&parser->lexer,
                        source_message("%s expected (to close %s at line %u)",
                                       token_kind_name(closing, closing_name),
                                       token_kind_name(opening, opening_name), line));
    }
    parser_expect(parser, closing);
}

Symbol *parser_expect_name(Parser *parser) {
    Symbol *name = parser->lexer.token.symbol;
    parser_expect(parser, TOKEN_NAME);
    return name;
}

void parser_nest(Parser *parser) {
    if (++parser->nesting > PARSER_NESTING_LIMIT)
        parser_fail(parser, "C stack overflow (too many nested levels)");
}

Expression *parser_new_expression(Parser *parser, ExpressionKind kind, SourcePosition position) {
    Expression *expression = PARSER_NEW(parser, Expression);
    expression->kind = kind;
    expression->position = position;
    return expression;
}

static void parse_parameters(Parser *parser, Function *function, bool is_method) {
    Variable **tail = &function->parameters;
    parser_expect(parser, '(');
    if (is_method) {
        *tail = scope_declare(parser, symbol_from_text(&parser->lexer.symbols, "self"));
        tail = &(*tail)->next;
    }
    if (!parser_at(parser, ')')) {
        do {
            function->is_vararg = parser_accept(parser, TOKEN_ELLIPSIS);
            if (function->is_vararg)
                break;
            if (!parser_at(parser, TOKEN_NAME))
                parser_fail(parser, "<name> or '...' expected");
            *tail = scope_declare(parser, parser_expect_name(parser));
            tail = &(*tail)->next;
        } while (parser_accept(parser, ','));
    }
    scope_activate(parser, function->parameters);
    parser_expect(parser, ')');
}

Expression *parse_function(Parser *parser, uint32_t line, bool is_method) {
    Function *function = PARSER_NEW(parser, Function);
    function->name = symbol_from_text(&parser->lexer.symbols, "anonymous");
    function->first_line = line;
    FunctionScope scope;
    BlockScope block;
    scope_open_function(parser, &scope, function);
    scope_open_block(parser, &block);
    parse_parameters(parser, function, is_method);
    function->body = parse_statements(parser);
    parser_expect_closing(parser, TOKEN_END, TOKEN_FUNCTION, line);
    function->end = parser->lexer.previous;
    function->last_line = function->end.line;
    scope_close_block(parser);
    scope_close_function(parser);

    Expression *expression = parser_new_expression(parser, EXPRESSION_FUNCTION, function->end);
    expression->function = function;
    return expression;
}

/* A chunk is a vararg function whose one upvalue is _ENV. */
static Function *parse_chunk(Parser *parser) {
    SymbolTable *symbols = &parser->lexer.symbols;
    parser->setmetatable = symbol_from_text(symbols, "setmetatable");
    parser->environment = symbol_from_text(symbols, "_ENV");
    Variable *environment = PARSER_NEW(parser, Variable);
    *environment = (Variable){.name = parser->environment, .is_environment = true};
    parser->environment->variable = environment;

    Function *function = PARSER_NEW(parser, Function);
    *function = (Function){.name = symbol_from_text(symbols, "main chunk"),
                           .captures = PARSER_NEW(parser, Capture),
                           .capture_count = 1,
                           .is_vararg = true};
    function->captures->variable = environment;

    FunctionScope scope;
    BlockScope block;
    scope_open_function(parser, &scope, function);
    scope_open_block(parser, &block);
    lexer_advance(&parser->lexer);
    function->body = parse_statements(parser);
    function->end = function->body.end;
    parser_expect(parser, TOKEN_EOF);
    scope_close_block(parser);
    scope_close_function(parser);
    return function;
}

/* Apart from syntax_parse, so that no variable that changes lives in the frame of the setjmp. */
static Function *parse_or_fail(Parser *parser) {
    if (setjmp(parser->lexer.failure))
        return NULL;
    if (parser->lexer.end - parser->lexer.cursor > SOURCE_BYTE_LIMIT)
        lexer_fail(&parser->lexer, source_message("chunk is too large (limit is 2 GiB)"));
    return parse_chunk(parser);
}

bool syntax_parse(Allowance allowance, const char *text, size_t length, const char *chunk_name,
                  SyntaxTree *tree, char **error) {
    *tree = (SyntaxTree){0};
    Parser parser = {.arena = &tree->arena};
    lexer_open(&parser.lexer, &tree->arena, text, length, chunk_name);
    parser.lexer.allowance = allowance;
    tree->main = parse_or_fail(&parser);
    tree->text_bytes = parser.lexer.symbols.text_bytes;
    lexer_close(&parser.lexer);
    if (tree->main)
        return true;
    *error = parser.lexer.error;
    arena_release(&tree->arena);
    return false;
}
