/* What the parts of the parser share. It descends recursively and resolves names as it goes, so
 * that of several errors in a text it reports the one that lua5.4 does. */
#ifndef TVM_VM_SYNTAX_PARSER_H
#define TVM_VM_SYNTAX_PARSER_H

#include "vm/syntax/ast.h"
#include "vm/syntax/lexer.h"

/* Programs meet the same limits in lua5.4. */
enum {
    PARSER_NESTING_LIMIT = 200, /* also bounds the C stack of all that walks the tree */
    PARSER_VARIABLE_LIMIT = 200,
    PARSER_UPVALUE_LIMIT = 255,
    PARSER_LIST_LIMIT = 254,
};

/* What is restored when a block ends. */
typedef struct BlockScope {
    Variable *innermost;
    Label *labels;
    unsigned variable_count;
    uint32_t first_serial;
    struct BlockScope *outer;
} BlockScope;

/* A function that is being parsed. */
typedef struct FunctionScope {
    Function *function;
    struct FunctionScope *outer;
    BlockScope *block;
    Variable *innermost;
    Label *labels;           /* the latest visible one */
    Label *loop_exit;        /* where a break goes */
    Goto *gotos;             /* the latest that had to wait */
    unsigned variable_count; /* in scope, or declared and about to be */
} FunctionScope;

typedef struct Parser {
    Lexer lexer;
    Arena *arena;
    FunctionScope *scope;
    Symbol *environment, *setmetatable;
    unsigned nesting;
    uint32_t serial;
} Parser;

#define PARSER_NEW(parser, Type) ((Type *)arena_allocate((parser)->arena, sizeof(Type)))

static inline bool parser_at(const Parser *parser, TokenKind kind) {
    return parser->lexer.token.kind == kind;
}

static inline bool parser_accept(Parser *parser, TokenKind kind) {
    if (!parser_at(parser, kind))
        return false;
    lexer_advance(&parser->lexer);
    return true;
}

/* parser.c */

_Noreturn void parser_fail(Parser *parser, const char *message);
void parser_expect(Parser *parser, TokenKind kind);
void parser_expect_closing(Parser *parser, TokenKind closing, TokenKind opening, uint32_t line);
Symbol *parser_expect_name(Parser *parser);

/* The caller lowers `nesting` again. */
void parser_nest(Parser *parser);

Expression *parser_new_expression(Parser *parser, ExpressionKind kind, SourcePosition position);

/* From the parameter list to `end`. */
Expression *parse_function(Parser *parser, uint32_t line, bool is_method);

/* expression.c */

Expression *parse_expression(Parser *parser);
Expression *parse_expression_list(Parser *parser);

/* A name or parenthesized expression, with all the fields, indexes and calls after it. */
Expression *parse_chain(Parser *parser);
Expression *parse_name(Parser *parser);

/* At `.` or `:`, reads the name after it as a field of `object`. */
Expression *parse_field(Parser *parser, Expression *object);

/* lua5.4 does not load a variable or field until it has seen what the value is for, and gives the
 * load the line that it has reached by then. This marks that moment. */
void parser_settle(Parser *parser, Expression *expression);

/* statement.c: the statements up to the end of a block, in the current scope. */
Block parse_statements(Parser *parser);

/* scope.c */

void scope_open_function(Parser *parser, FunctionScope *scope, Function *function);
void scope_close_function(Parser *parser);
void scope_open_block(Parser *parser, BlockScope *block);
void scope_close_block(Parser *parser);

/* A declared variable is not visible until its list is activated. */
Variable *scope_declare(Parser *parser, Symbol *name);
void scope_activate(Parser *parser, Variable *list);

/* A variable, or the literal that it stands for; NULL for a global. */
Expression *scope_resolve(Parser *parser, const Symbol *name, SourcePosition position);

/* `name` is NULL for a break. */
Goto *scope_add_goto(Parser *parser, Symbol *name, uint32_t line);
Label *scope_add_label(Parser *parser, Symbol *name, uint32_t line, bool ends_block);

/* fold.c: each turns `left` into the result, if that is a literal and the operation cannot raise.
 */

bool fold_unary(Operation operation, Expression *left);
bool fold_binary(Operation operation, Expression *left, const Expression *right);

/* hints.c: what the source says beyond its meaning. */

void hint_call(const Parser *parser, const Expression *call);
void hint_declaration(Variable *variable, Expression *value);

/* `value` may be NULL. */
void hint_assignment(Parser *parser, const Expression *target, Expression *value);

/* Names the function in `function a.b:c`, where `separator` is the one before the last name. */
void hint_function_name(Parser *parser, Function *function, const Expression *target,
                        char separator);

#endif
