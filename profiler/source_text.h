/* The lines of a chunk's source, for listings. */
#ifndef TVM_PROFILER_SOURCE_TEXT_H
#define TVM_PROFILER_SOURCE_TEXT_H

#include "vm/base.h"

/* Empty when zeroed. */
typedef struct SourceText {
    char *bytes;
    VECTOR(const char *) lines; /* without their ends */
} SourceText;

/* `source` is a chunk's name as given to load. Empty unless that names a regular file that can be
 * read, or is the text itself. */
SourceText source_text_read(const char *source);
void source_text_free(SourceText *text);

/* Lines count from 1. One that does not exist is empty. */
static inline const char *source_text_line(const SourceText *text, uint32_t number) {
    return number - 1 < text->lines.count ? text->lines.items[number - 1] : "";
}

#endif
