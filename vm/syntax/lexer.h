/* Source text to tokens, and the syntax errors that quote them. The text need not end with a zero.
 * An error leaves its message in the lexer and jumps to `failure`. */
#ifndef TVM_VM_SYNTAX_LEXER_H
#define TVM_VM_SYNTAX_LEXER_H

#include "vm/runtime/number.h"
#include "vm/syntax/source.h"
#include "vm/syntax/symbol.h"

#include <setjmp.h>

// clang-format off
#define KEYWORD_TOKENS(X)                                                                          \
    X(AND, "and") X(BREAK, "break") X(DO, "do") X(ELSE, "else") X(ELSEIF, "elseif") X(END, "end")  \
    X(FALSE, "false") X(FOR, "for") X(FUNCTION, "function") X(GOTO, "goto") X(IF, "if")            \
    X(IN, "in") X(LOCAL, "local") X(NIL, "nil") X(NOT, "not") X(OR, "or") X(REPEAT, "repeat")      \
    X(RETURN, "return") X(THEN, "then") X(TRUE, "true") X(UNTIL, "until") X(WHILE, "while")

#define OTHER_TOKENS(X)                                                                            \
    X(FLOOR_DIVIDE, "//") X(CONCAT, "..") X(ELLIPSIS, "...") X(EQUAL, "==") X(NOT_EQUAL, "~=")     \
    X(LESS_EQUAL, "<=") X(GREATER_EQUAL, ">=") X(SHIFT_LEFT, "<<") X(SHIFT_RIGHT, ">>")            \
    X(DOUBLE_COLON, "::") X(EOF, "<eof>") X(NAME, "<name>") X(NUMBER, "<number>")                  \
    X(STRING, "<string>")

/* A token of one character is that character. */
typedef int TokenKind;
enum {
    TOKEN_LAST_CHARACTER = UINT8_MAX,
#define X(name, text) TOKEN_##name,
    KEYWORD_TOKENS(X) OTHER_TOKENS(X)
#undef X
    TOKEN_KIND_COUNT
};
// clang-format on

typedef struct Token {
    TokenKind kind;
    SourcePosition position; /* the line on which it ends, and the column at which it starts */
    const char *start, *end;
    union {
        Symbol *symbol; /* of a name or string */
        Number number;
    };
} Token;

typedef struct Lexer {
    const char *cursor, *end, *line_start;
    uint32_t line; /* of the cursor */
    Token token;
    Token ahead;
    bool has_ahead;
    SourcePosition previous; /* of the token last consumed */
    SymbolTable symbols;
    VECTOR(char) buffer; /* the text of a literal, where it differs from the source */
    Allowance allowance;
    size_t covered_bytes; /* the size that the arena may reach before it is asked again */
    const char *chunk_name;
    char *error;
    jmp_buf failure;
} Lexer;

/* There is no token until the first lexer_advance. Symbols go into `arena`. */
void lexer_open(Lexer *lexer, Arena *arena, const char *text, size_t length,
                const char *chunk_name);
void lexer_close(Lexer *lexer);

void lexer_advance(Lexer *lexer);

/* The kind of the token after the current one. */
TokenKind lexer_look_ahead(Lexer *lexer);

enum { TOKEN_NAME_SIZE = 16 };

/* As messages show a kind of token: 'end', or <name>. Returns `name`. */
const char *token_kind_name(TokenKind kind, char name[TOKEN_NAME_SIZE]);

/* Each raises a syntax error, and frees `message`. The second adds "near" and the current token. */
_Noreturn void lexer_fail(Lexer *lexer, char *message);
_Noreturn void lexer_fail_near(Lexer *lexer, char *message);

/* The rest is shared by lexer.c and literal.c. */

enum { END_OF_TEXT = -1 };

static inline int lexer_peek(const Lexer *lexer, size_t offset) {
    return offset < (size_t)(lexer->end - lexer->cursor) ? (uint8_t)lexer->cursor[offset]
                                                         : END_OF_TEXT;
}

/* Unlike <ctype.h>, these do not depend on the locale. */
static inline bool character_is_digit(int character) {
    return character >= '0' && character <= '9';
}

static inline bool character_is_letter(int character) {
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           character == '_';
}

static inline bool character_is_newline(int character) {
    return character == '\n' || character == '\r';
}

/* Passes any of the four ways to end a line. */
void lexer_skip_newline(Lexer *lexer);
void lexer_skip_space(Lexer *lexer);

/* At a bracket: how many `=` follow it. */
size_t literal_bracket_level(const Lexer *lexer);

/* Each starts at the literal's first character, and ends after its last. */
Number literal_read_number(Lexer *lexer);
Symbol *literal_read_string(Lexer *lexer);
Symbol *literal_read_long_string(Lexer *lexer, size_t level);
void literal_skip_long_comment(Lexer *lexer, size_t level);

#endif
