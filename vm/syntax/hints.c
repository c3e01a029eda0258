/* What the source tells beyond its meaning: the names of functions, and the fields that a new table
 * will get, so that it can be made with room for them. No result depends on any of it. */
#include "vm/syntax/parser.h"

#include <stdio.h>

/* A name in a report needs its last few parts and no more. */
enum { NAME_PART_LIMIT = 4, NAME_PART_BYTES = 64 };

static bool is_global(const Expression *expression) {
    return expression->kind == EXPRESSION_FIELD && expression_is_variable(expression->left) &&
           expression->left->variable->is_environment;
}

/* Of a variable or a field; otherwise NULL. */
static Symbol *last_name(const Expression *expression) {
    if (expression_is_variable(expression))
        return expression->variable->name;
    return expression->kind == EXPRESSION_FIELD ? expression->name : NULL;
}

void hint_function_name(Parser *parser, Function *function, const Expression *target,
                        char separator) {
    const Symbol *parts[NAME_PART_LIMIT];
    int count = 0;
    for (; count < NAME_PART_LIMIT && last_name(target); target = target->left) {
        parts[count++] = last_name(target);
        if (target->kind != EXPRESSION_FIELD || is_global(target))
            break;
    }
    char text[NAME_PART_LIMIT * (NAME_PART_BYTES + 1) + 1];
    size_t length = 0;
    while (count-- > 0)
        length += (size_t)snprintf(text + length, sizeof text - length, "%.*s%c", NAME_PART_BYTES,
                                   parts[count]->bytes, count == 1 ? separator : '.');
    if (length > 0)
        function->name = symbol_intern(&parser->lexer.symbols, text, length - 1);
}

void hint_call(const Parser *parser, const Expression *call) {
    if (call->arguments && last_name(call->left) == parser->setmetatable)
        call->arguments->gets_metatable = true;
}

void hint_declaration(Variable *variable, Expression *value) {
    if (value->kind == EXPRESSION_FUNCTION)
        value->function->name = variable->name;
    if (value->kind == EXPRESSION_CALL && value->arguments && value->arguments->gets_metatable)
        value = value->arguments;
    if (value->kind == EXPRESSION_TABLE)
        variable->constructor = value;
}

static void add_later_field(Parser *parser, Expression *table, const Symbol *name) {
    FieldName **link = &table->later_fields;
    for (int count = 1; *link; link = &(*link)->next, count++)
        if ((*link)->name == name || count == EXPECTED_FIELD_LIMIT)
            return;
    *link = PARSER_NEW(parser, FieldName);
    (*link)->name = name;
}

void hint_assignment(Parser *parser, const Expression *target, Expression *value) {
    if (value && value->kind == EXPRESSION_FUNCTION)
        hint_function_name(parser, value->function, target, '.');
    if (target->kind == EXPRESSION_FIELD && target->left->kind == EXPRESSION_LOCAL &&
        target->left->variable->constructor)
        add_later_field(parser, target->left->variable->constructor, target->name);
}
