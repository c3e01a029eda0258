#include "cli/dump_tree.h"

#include "vm/syntax/ast.h"

#include <inttypes.h>
#include <stdlib.h>

/* Beyond this, a line gives its depth as a number, so that a long chain stays linear in size. */
enum { INDENT_LIMIT = 40, SHOWN_BYTES = 60 };

static const char *const expression_names[] = {
    [EXPRESSION_NIL] = "nil",
    [EXPRESSION_FALSE] = "false",
    [EXPRESSION_TRUE] = "true",
    [EXPRESSION_INTEGER] = "integer",
    [EXPRESSION_FLOAT] = "float",
    [EXPRESSION_STRING] = "string",
    [EXPRESSION_LOCAL] = "local",
    [EXPRESSION_UPVALUE] = "upvalue",
    [EXPRESSION_FIELD] = "field",
    [EXPRESSION_INDEX] = "index",
    [EXPRESSION_METHOD] = "method",
    [EXPRESSION_CALL] = "call",
    [EXPRESSION_BINARY] = "binary",
    [EXPRESSION_CONCAT] = "concat",
    [EXPRESSION_UNARY] = "unary",
    [EXPRESSION_AND] = "and",
    [EXPRESSION_OR] = "or",
    [EXPRESSION_VARARG] = "...",
    [EXPRESSION_FUNCTION] = "closure",
    [EXPRESSION_TABLE] = "table",
    [EXPRESSION_NAMED_ITEM] = "named item",
    [EXPRESSION_KEYED_ITEM] = "keyed item",
};

static const char *const statement_names[] = {
    [STATEMENT_CALL] = "call statement",
    [STATEMENT_ASSIGN] = "assign",
    [STATEMENT_LOCAL] = "declare",
    [STATEMENT_LOCAL_FUNCTION] = "declare function",
    [STATEMENT_RETURN] = "return",
    [STATEMENT_DO] = "do",
    [STATEMENT_IF] = "if",
    [STATEMENT_WHILE] = "while",
    [STATEMENT_REPEAT] = "repeat",
    [STATEMENT_NUMERIC_FOR] = "numeric for",
    [STATEMENT_GENERIC_FOR] = "generic for",
    [STATEMENT_GOTO] = "goto",
    [STATEMENT_LABEL] = "label",
};

static const char *const operation_names[] = {
#define X(name) #name,
    OPERATIONS(X)
#undef X
};

static void print_function(FILE *out, const Function *function, size_t depth);
static void print_list(FILE *out, const Expression *list, size_t depth);

static void start_line(FILE *out, size_t depth, const char *name) {
    fprintf(out, "%*s", 2 * (int)(depth < INDENT_LIMIT ? depth : INDENT_LIMIT), "");
    if (depth > INDENT_LIMIT)
        fprintf(out, "[%zu] ", depth);
    fputs(name, out);
}

static void print_symbol(FILE *out, const Symbol *symbol) {
    fputs(" '", out);
    for (uint32_t i = 0; i < symbol->length && i < SHOWN_BYTES; i++) {
        unsigned char byte = (unsigned char)symbol->bytes[i];
        fprintf(out, byte < ' ' || byte > '~' || byte == '\\' ? "\\%03d" : "%c", byte);
    }
    fputs(symbol->length > SHOWN_BYTES ? "'..." : "'", out);
}

static void print_variables(FILE *out, const Variable *list, size_t depth) {
    for (const Variable *variable = list; variable; variable = variable->next) {
        start_line(out, depth, "variable");
        print_symbol(out, variable->name);
        fprintf(out, "%s%s%s%s\n", variable->is_constant ? " const" : "",
                variable->is_closed ? " close" : "", variable->is_captured ? " captured" : "",
                variable->is_assigned ? " assigned" : "");
    }
}

static void print_own_line(FILE *out, const Expression *node, size_t depth) {
    start_line(out, depth, expression_names[node->kind]);
    switch (node->kind) {
    case EXPRESSION_INTEGER: fprintf(out, " %" PRId64, node->integer); break;
    case EXPRESSION_FLOAT: fprintf(out, " %.17g", node->number); break;
    case EXPRESSION_STRING: print_symbol(out, node->string); break;
    case EXPRESSION_LOCAL:
    case EXPRESSION_UPVALUE: print_symbol(out, node->variable->name); break;
    case EXPRESSION_FIELD:
    case EXPRESSION_METHOD:
    case EXPRESSION_NAMED_ITEM: print_symbol(out, node->name); break;
    case EXPRESSION_BINARY:
    case EXPRESSION_UNARY: fprintf(out, " %s", operation_names[node->operation]); break;
    default: break;
    }
    fputs(node->is_parenthesized ? " in parentheses\n" : "\n", out);
}

static bool has_left(const Expression *node) {
    return (node->kind >= EXPRESSION_FIELD && node->kind <= EXPRESSION_UNARY) ||
           node->kind >= EXPRESSION_NAMED_ITEM;
}

/* A chain along `left` may be of any length, so it is walked down and up again without recursion.
 */
static void print_expression(FILE *out, const Expression *expression, size_t depth) {
    VECTOR(const Expression *) chain = {0};
    for (const Expression *node = expression; node; node = has_left(node) ? node->left : NULL) {
        print_own_line(out, node, depth + chain.count);
        VECTOR_PUSH(chain, node);
    }
    for (size_t below = depth + chain.count; chain.count; below--) {
        const Expression *node = chain.items[--chain.count];
        switch (node->kind) {
        case EXPRESSION_INDEX:
        case EXPRESSION_BINARY:
        case EXPRESSION_CONCAT:
        case EXPRESSION_KEYED_ITEM: print_expression(out, node->right, below); break;
        case EXPRESSION_CALL: print_list(out, node->arguments, below); break;
        case EXPRESSION_AND:
        case EXPRESSION_OR:
        case EXPRESSION_TABLE: print_list(out, node->items, below); break;
        case EXPRESSION_FUNCTION: print_function(out, node->function, below); break;
        default: break;
        }
    }
    free(chain.items);
}

static void print_list(FILE *out, const Expression *list, size_t depth) {
    for (const Expression *expression = list; expression; expression = expression->next)
        print_expression(out, expression, depth);
}

static void print_statement(FILE *out, const Statement *statement, size_t depth);

static void print_block(FILE *out, const char *name, const Block *block, size_t depth) {
    start_line(out, depth, name);
    fputc('\n', out);
    for (const Statement *statement = block->statements; statement; statement = statement->next)
        print_statement(out, statement, depth + 1);
}

static void print_statement(FILE *out, const Statement *statement, size_t depth) {
    bool is_break = statement->kind == STATEMENT_GOTO && !statement->jump->name;
    start_line(out, depth++, is_break ? "break" : statement_names[statement->kind]);
    if (statement->kind >= STATEMENT_GOTO && !is_break)
        print_symbol(out, statement->kind == STATEMENT_GOTO ? statement->jump->name
                                                            : statement->label->name);
    fprintf(out, ", line %" PRIu32 "\n", statement->position.line);
    switch (statement->kind) {
    case STATEMENT_ASSIGN:
        print_list(out, statement->targets, depth);
        start_line(out, depth, "values\n");
        print_list(out, statement->values, depth + 1);
        break;
    case STATEMENT_LOCAL:
    case STATEMENT_LOCAL_FUNCTION:
        print_variables(out, statement->variables, depth);
        print_list(out, statement->values, depth);
        break;
    case STATEMENT_CALL:
    case STATEMENT_RETURN: print_list(out, statement->values, depth); break;
    case STATEMENT_DO: print_block(out, "body", &statement->block, depth); break;
    case STATEMENT_IF:
        for (const Clause *clause = statement->clauses; clause; clause = clause->next) {
            print_list(out, clause->condition, depth);
            print_block(out, clause->condition ? "then" : "else", &clause->body, depth);
        }
        break;
    case STATEMENT_WHILE ... STATEMENT_GENERIC_FOR:
        print_variables(out, statement->loop->variables, depth);
        print_list(out, statement->loop->values, depth);
        print_block(out, "body", &statement->loop->body, depth);
        break;
    default: break;
    }
}

static void print_function(FILE *out, const Function *function, size_t depth) {
    start_line(out, depth, "function");
    print_symbol(out, function->name);
    if (function->enclosing)
        fprintf(out, ", lines %" PRIu32 " to %" PRIu32, function->first_line, function->last_line);
    fputs(function->is_vararg ? ", vararg\n" : "\n", out);
    print_variables(out, function->parameters, depth + 1);
    print_block(out, "body", &function->body, depth + 1);
}

void dump_tree(FILE *out, const void *main) {
    print_function(out, main, 0);
}
