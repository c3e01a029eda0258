/* Splits the text into tokens. Numerals and strings are read by literal.c. */
#include "vm/syntax/lexer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SMALL_TREE_BYTES = 8192 };

#define X(name, text) [TOKEN_##name - TOKEN_AND] = (text),
static const char *const token_texts[] = {KEYWORD_TOKENS(X) OTHER_TOKENS(X)};
#undef X

void lexer_open(Lexer *lexer, Arena *arena, const char *text, size_t length,
                const char *chunk_name) {
    *lexer = (Lexer){.cursor = text,
                     .end = text + length,
                     .line_start = text,
                     .line = 1,
                     .token.position = {1, 1},
                     .symbols.arena = arena,
                     .chunk_name = chunk_name};
    for (TokenKind kind = TOKEN_AND; kind <= TOKEN_WHILE; kind++)
        symbol_from_text(&lexer->symbols, token_texts[kind - TOKEN_AND])->keyword = (uint16_t)kind;
}

void lexer_close(Lexer *lexer) {
    symbol_table_release(&lexer->symbols);
    free(lexer->buffer.items);
}

const char *token_kind_name(TokenKind kind, char name[TOKEN_NAME_SIZE]) {
    if (kind > TOKEN_LAST_CHARACTER)
        snprintf(name, TOKEN_NAME_SIZE, kind < TOKEN_EOF ? "'%s'" : "%s",
                 token_texts[kind - TOKEN_AND]);
    else
        snprintf(name, TOKEN_NAME_SIZE, kind >= ' ' && kind <= '~' ? "'%c'" : "'<\\%d>'",
                 (uint8_t)kind);
    return name;
}

void lexer_fail(Lexer *lexer, char *message) {
    char name[SOURCE_SHORT_NAME_SIZE];
    source_short_name(lexer->chunk_name, name);
    lexer->error = source_message("%s:%u: %s", name, lexer->line, message);
    free(message);
    longjmp(lexer->failure, 1);
}

/* A string is shown by its value, between its own delimiters, and only up to a zero byte. */
static char *near_string(const char *message, const Token *token) {
    int width = 1;
    if (*token->start == '[')
        width = (int)strspn(token->start + 1, "=") + 2;
    bool is_whole = strlen(token->symbol->bytes) == token->symbol->length;
    return source_message("%s near '%.*s%s%.*s'", message, width, token->start,
                          token->symbol->bytes, is_whole ? width : 0, token->end - width);
}

void lexer_fail_near(Lexer *lexer, char *message) {
    const Token *token = &lexer->token;
    char name[TOKEN_NAME_SIZE];
    char *whole = NULL;
    switch (token->kind) {
    case '\0': lexer_fail(lexer, message);
    case TOKEN_STRING: whole = near_string(message, token); break;
    case TOKEN_NAME:
    case TOKEN_NUMBER:
        whole = source_message("%s near '%.*s'", message, (int)(token->end - token->start),
                               token->start);
        break;
    default: whole = source_message("%s near %s", message, token_kind_name(token->kind, name));
    }
    free(message);
    lexer_fail(lexer, whole);
}

void lexer_skip_newline(Lexer *lexer) {
    int next = lexer_peek(lexer, 1);
    lexer->cursor += character_is_newline(next) && next != *lexer->cursor ? 2 : 1;
    lexer->line++;
    lexer->line_start = lexer->cursor;
}

void lexer_skip_space(Lexer *lexer) {
    for (;;) {
        int character = lexer_peek(lexer, 0);
        if (character == ' ' || character == '\t' || character == '\v' || character == '\f')
            lexer->cursor++;
        else if (character_is_newline(character))
            lexer_skip_newline(lexer);
        else
            return;
    }
}

static void skip_comment(Lexer *lexer) {
    lexer->cursor += 2;
    if (lexer_peek(lexer, 0) == '[') {
        size_t level = literal_bracket_level(lexer);
        if (lexer_peek(lexer, level + 1) == '[') {
            literal_skip_long_comment(lexer, level);
            return;
        }
    }
    while (lexer->cursor < lexer->end && !character_is_newline(*lexer->cursor))
        lexer->cursor++;
}

static TokenKind read_word(Lexer *lexer, Token *token) {
    const char *end = lexer->cursor + 1;
    while (end < lexer->end && (character_is_letter(*end) || character_is_digit(*end)))
        end++;
    token->symbol = symbol_intern(&lexer->symbols, lexer->cursor, (size_t)(end - lexer->cursor));
    lexer->cursor = end;
    return token->symbol->keyword ? token->symbol->keyword : TOKEN_NAME;
}

static TokenKind read_bracket(Lexer *lexer, Token *token) {
    size_t level = literal_bracket_level(lexer);
    if (lexer_peek(lexer, level + 1) == '[') {
        token->symbol = literal_read_long_string(lexer, level);
        return TOKEN_STRING;
    }
    if (level > 0)
        lexer_fail(lexer, source_message("invalid long string delimiter near '%.*s'",
                                         (int)level + 1, lexer->cursor));
    lexer->cursor++;
    return '[';
}

/* The token that two characters make, or 0. */
static TokenKind pair_kind(int first, int second) {
    if (second == '=') {
        switch (first) {
        case '=': return TOKEN_EQUAL;
        case '~': return TOKEN_NOT_EQUAL;
        case '<': return TOKEN_LESS_EQUAL;
        case '>': return TOKEN_GREATER_EQUAL;
        default: return 0;
        }
    }
    switch (first == second ? first : 0) {
    case '/': return TOKEN_FLOOR_DIVIDE;
    case '.': return TOKEN_CONCAT;
    case '<': return TOKEN_SHIFT_LEFT;
    case '>': return TOKEN_SHIFT_RIGHT;
    case ':': return TOKEN_DOUBLE_COLON;
    default: return 0;
    }
}

static TokenKind read_token(Lexer *lexer, Token *token) {
    int first = lexer_peek(lexer, 0);
    int second = lexer_peek(lexer, 1);
    if (character_is_letter(first))
        return read_word(lexer, token);
    if (character_is_digit(first) || (first == '.' && character_is_digit(second))) {
        token->number = literal_read_number(lexer);
        return TOKEN_NUMBER;
    }
    if (first == '"' || first == '\'') {
        token->symbol = literal_read_string(lexer);
        return TOKEN_STRING;
    }
    if (first == '[')
        return read_bracket(lexer, token);
    if (first == END_OF_TEXT)
        return TOKEN_EOF;
    TokenKind pair = pair_kind(first, second);
    if (pair == TOKEN_CONCAT && lexer_peek(lexer, 2) == '.') {
        lexer->cursor += 3;
        return TOKEN_ELLIPSIS;
    }
    lexer->cursor += pair ? 2 : 1;
    return pair ? pair : first;
}

static void scan(Lexer *lexer, Token *token) {
    lexer_skip_space(lexer);
    while (lexer_peek(lexer, 0) == '-' && lexer_peek(lexer, 1) == '-') {
        skip_comment(lexer);
        lexer_skip_space(lexer);
    }
    token->start = lexer->cursor;
    token->position.column = (uint32_t)(lexer->cursor - lexer->line_start) + 1;
    token->kind = read_token(lexer, token);
    token->end = lexer->cursor;
    token->position.line = lexer->line;
}

/* The code that is made of the tree, while that still stands, is about as large again. */
static __attribute__((noinline)) void ask_for_more(Lexer *lexer) {
    size_t bytes = lexer->symbols.arena->bytes;
    lexer->covered_bytes = bytes + bytes / 8 + SMALL_TREE_BYTES;
    const Allowance *allowance = &lexer->allowance;
    if (allowance->covers && !allowance->covers(allowance->vm, 2 * lexer->covered_bytes))
        longjmp(lexer->failure, 1);
}

void lexer_advance(Lexer *lexer) {
    if (UNLIKELY(lexer->symbols.arena->bytes > lexer->covered_bytes))
        ask_for_more(lexer);
    lexer->previous = lexer->token.position;
    if (lexer->has_ahead)
        lexer->token = lexer->ahead;
    else
        scan(lexer, &lexer->token);
    lexer->has_ahead = false;
}

TokenKind lexer_look_ahead(Lexer *lexer) {
    if (!lexer->has_ahead)
        scan(lexer, &lexer->ahead);
    lexer->has_ahead = true;
    return lexer->ahead.kind;
}
