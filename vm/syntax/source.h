/* Places in source text, and how messages name that text. */
#ifndef TVM_VM_SYNTAX_SOURCE_H
#define TVM_VM_SYNTAX_SOURCE_H

#include "vm/base.h"

/* Both count from 1, and the column counts bytes. */
typedef struct SourcePosition {
    uint32_t line, column;
} SourcePosition;

enum { SOURCE_SHORT_NAME_SIZE = 60 };

/* "=name" gives the name, "@path" the end of the path, and anything else [string "its start"]. */
void source_short_name(const char *chunk_name, char name[SOURCE_SHORT_NAME_SIZE]);

/* Formats a message, for the caller to free. */
char *source_message(const char *format, ...) PRINTF_LIKE(1);

#endif
