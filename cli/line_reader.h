/* Lines from stdin. On a terminal they come through libedit, with editing and history, if it is
 * installed. It is loaded only then, since linking it would slow the start of every run. */
#ifndef TVM_CLI_LINE_READER_H
#define TVM_CLI_LINE_READER_H

#include <locale.h>

typedef struct LineReader {
    char *(*edit)(const char *prompt); /* NULL without libedit */
    int (*remember)(const char *line);
    locale_t user_locale;
} LineReader;

LineReader line_reader_open(void);
void line_reader_close(LineReader *reader);

/* A line without its end, for the caller to free; NULL when the input is over. */
char *line_reader_next(const LineReader *reader, const char *prompt);

#endif
