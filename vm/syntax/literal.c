/* Numerals, quoted strings and long brackets. Their text is gathered in the lexer's buffer, which
 * is also what an error inside one of them quotes. */
#include "vm/syntax/lexer.h"

#include <string.h>

enum { CODE_POINT_LIMIT = INT32_MAX, DECIMAL_ESCAPE_DIGITS = 3, NOT_HEXADECIMAL = -1 };

static void keep(Lexer *lexer, int character) {
    VECTOR_PUSH(lexer->buffer, (char)character);
}

static void keep_range(Lexer *lexer, const char *start, const char *end) {
    for (; start < end; start++)
        keep(lexer, *start);
}

static _Noreturn void fail_near_buffer(Lexer *lexer, const char *message) {
    keep(lexer, '\0');
    lexer_fail(lexer, source_message("%s near '%s'", message, lexer->buffer.items));
}

/* The buffer of a string starts with its opening delimiter. */
static Symbol *intern_buffer(Lexer *lexer) {
    return symbol_intern(&lexer->symbols, lexer->buffer.items + 1, lexer->buffer.count - 1);
}

static int lower_case(int character) {
    return character >= 'A' && character <= 'Z' ? character - 'A' + 'a' : character;
}

static int hexadecimal_value(int character) {
    if (character_is_digit(character))
        return character - '0';
    character = lower_case(character);
    return character >= 'a' && character <= 'f' ? character - 'a' + 10 : NOT_HEXADECIMAL;
}

/* Takes all that could belong to a numeral, so that `3x` is one bad numeral and not two tokens. */
Number literal_read_number(Lexer *lexer) {
    const char *start = lexer->cursor;
    lexer->cursor += *start == '.';
    bool is_hexadecimal = *lexer->cursor == '0' && lower_case(lexer_peek(lexer, 1)) == 'x';
    lexer->cursor += is_hexadecimal ? 2 : 1;
    for (;; lexer->cursor++) {
        int character = lexer_peek(lexer, 0);
        if (lower_case(character) == (is_hexadecimal ? 'p' : 'e'))
            lexer->cursor += lexer_peek(lexer, 1) == '+' || lexer_peek(lexer, 1) == '-';
        else if (character != '.' && hexadecimal_value(character) == NOT_HEXADECIMAL)
            break;
    }
    lexer->cursor += character_is_letter(lexer_peek(lexer, 0));

    lexer->buffer.count = 0;
    keep_range(lexer, start, lexer->cursor);
    keep(lexer, '\0');
    Number number;
    if (!number_parse(lexer->buffer.items, lexer->buffer.count - 1, &number))
        fail_near_buffer(lexer, "malformed number");
    return number;
}

/* Quotes the escape that starts at `escape`, up to and with the character at the cursor. */
static _Noreturn void fail_in_escape(Lexer *lexer, const char *escape, const char *message) {
    keep_range(lexer, escape, lexer->cursor + (lexer->cursor < lexer->end));
    fail_near_buffer(lexer, message);
}

static uint32_t read_hexadecimal_digit(Lexer *lexer, const char *escape) {
    int value = hexadecimal_value(lexer_peek(lexer, 0));
    if (value == NOT_HEXADECIMAL)
        fail_in_escape(lexer, escape, "hexadecimal digit expected");
    lexer->cursor++;
    return (uint32_t)value;
}

/* UTF-8 as first defined, with up to six bytes. */
static void keep_code_point(Lexer *lexer, uint32_t code) {
    if (code < 0x80) {
        keep(lexer, (int)code);
        return;
    }
    int trailing = 1;
    while (code >> (5 * trailing + 6))
        trailing++;
    keep(lexer, (int)(0xFF80U >> trailing | code >> 6 * trailing));
    while (trailing-- > 0)
        keep(lexer, (int)(0x80 | (code >> 6 * trailing & 0x3F)));
}

static void read_unicode_escape(Lexer *lexer, const char *escape) {
    if (lexer_peek(lexer, 0) != '{')
        fail_in_escape(lexer, escape, "missing '{'");
    lexer->cursor++;
    uint32_t code = read_hexadecimal_digit(lexer, escape);
    while (hexadecimal_value(lexer_peek(lexer, 0)) != NOT_HEXADECIMAL) {
        if (code > CODE_POINT_LIMIT / 16)
            fail_in_escape(lexer, escape, "UTF-8 value too large");
        code = code * 16 + read_hexadecimal_digit(lexer, escape);
    }
    if (lexer_peek(lexer, 0) != '}')
        fail_in_escape(lexer, escape, "missing '}'");
    lexer->cursor++;
    keep_code_point(lexer, code);
}

static void read_decimal_escape(Lexer *lexer, const char *escape) {
    int value = 0;
    for (int i = 0; i < DECIMAL_ESCAPE_DIGITS && character_is_digit(lexer_peek(lexer, 0)); i++)
        value = value * 10 + (*lexer->cursor++ - '0');
    if (value > UINT8_MAX)
        fail_in_escape(lexer, escape, "decimal escape too large");
    keep(lexer, value);
}

static void read_escape(Lexer *lexer) {
    static const char letters[] = "abfnrtv\\\"'";
    static const char meanings[] = "\a\b\f\n\r\t\v\\\"'";
    const char *escape = lexer->cursor++;
    int character = lexer_peek(lexer, 0);
    if (character == END_OF_TEXT)
        return;
    const char *letter = memchr(letters, character, sizeof letters - 1);
    if (letter) {
        lexer->cursor++;
        keep(lexer, meanings[letter - letters]);
    } else if (character_is_newline(character)) {
        lexer_skip_newline(lexer);
        keep(lexer, '\n');
    } else if (character_is_digit(character)) {
        read_decimal_escape(lexer, escape);
    } else if (character == 'x') {
        lexer->cursor++;
        uint32_t high = read_hexadecimal_digit(lexer, escape);
        keep(lexer, (int)(high * 16 + read_hexadecimal_digit(lexer, escape)));
    } else if (character == 'u') {
        lexer->cursor++;
        read_unicode_escape(lexer, escape);
    } else if (character == 'z') {
        lexer->cursor++;
        lexer_skip_space(lexer);
    } else {
        fail_in_escape(lexer, escape, "invalid escape sequence");
    }
}

Symbol *literal_read_string(Lexer *lexer) {
    char quote = *lexer->cursor++;
    lexer->buffer.count = 0;
    keep(lexer, quote);
    for (int character; (character = lexer_peek(lexer, 0)) != quote;) {
        if (character == END_OF_TEXT)
            lexer_fail(lexer, source_message("unfinished string near <eof>"));
        if (character_is_newline(character))
            fail_near_buffer(lexer, "unfinished string");
        if (character == '\\')
            read_escape(lexer);
        else
            keep(lexer, *lexer->cursor++);
    }
    lexer->cursor++;
    return intern_buffer(lexer);
}

size_t literal_bracket_level(const Lexer *lexer) {
    size_t level = 0;
    while (lexer_peek(lexer, level + 1) == '=')
        level++;
    return level;
}

static bool at_closing_bracket(const Lexer *lexer, size_t level) {
    return lexer_peek(lexer, 0) == ']' && literal_bracket_level(lexer) == level &&
           lexer_peek(lexer, level + 1) == ']';
}

static void read_long_bracket(Lexer *lexer, size_t level, const char *what) {
    uint32_t first_line = lexer->line;
    lexer->buffer.count = 0;
    keep(lexer, '[');
    lexer->cursor += level + 2;
    if (character_is_newline(lexer_peek(lexer, 0)))
        lexer_skip_newline(lexer);
    while (!at_closing_bracket(lexer, level)) {
        if (lexer->cursor == lexer->end)
            lexer_fail(lexer, source_message("unfinished long %s (starting at line %u) near <eof>",
                                             what, first_line));
        if (character_is_newline(*lexer->cursor)) {
            lexer_skip_newline(lexer);
            keep(lexer, '\n');
        } else {
            keep(lexer, *lexer->cursor++);
        }
    }
    lexer->cursor += level + 2;
}

Symbol *literal_read_long_string(Lexer *lexer, size_t level) {
    read_long_bracket(lexer, level, "string");
    return intern_buffer(lexer);
}

void literal_skip_long_comment(Lexer *lexer, size_t level) {
    read_long_bracket(lexer, level, "comment");
}
