/* Reads a source and splits it as the lexer counts lines. */
#include "profiler/source_text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A script chooses its chunks' names, and one may name a pipe that never ends. */
static char *read_regular_file(const char *path) {
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return NULL;
    char *bytes = NULL;
    size_t capacity = 0;
    if (getdelim(&bytes, &capacity, '\0', file) < 0) {
        free(bytes);
        bytes = NULL;
    }
    fclose(file);
    return bytes;
}

SourceText source_text_read(const char *source) {
    SourceText text = {0};
    if (source[0] != '=')
        text.bytes = source[0] == '@' ? read_regular_file(source + 1) : memory_copy_text(source);
    char *next = text.bytes;
    if (next && strncmp(next, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        next += strlen(BYTE_ORDER_MARK);
    while (next && *next) {
        VECTOR_PUSH(text.lines, next);
        char *end = next + strcspn(next, "\r\n");
        next = end + (*end != '\0');
        next += (*next == '\r' || *next == '\n') && *next != *end;
        *end = '\0';
    }
    return text;
}

void source_text_free(SourceText *text) {
    free(text->bytes);
    free(text->lines.items);
    *text = (SourceText){0};
}
