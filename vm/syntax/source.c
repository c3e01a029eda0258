/* How messages name a chunk. The cuts are where lua5.4 makes them, since programs match on them. */
#include "vm/syntax/source.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    NAME_LIMIT = SOURCE_SHORT_NAME_SIZE - 1,
    PATH_TAIL = NAME_LIMIT - (sizeof "..." - 1),
    QUOTED_LIMIT = NAME_LIMIT - (sizeof "[string \"...\"]" - 1),
};

void source_short_name(const char *chunk_name, char name[SOURCE_SHORT_NAME_SIZE]) {
    if (chunk_name[0] == '@' && strlen(chunk_name + 1) > NAME_LIMIT) {
        const char *tail = chunk_name + strlen(chunk_name) - PATH_TAIL;
        snprintf(name, SOURCE_SHORT_NAME_SIZE, "...%.*s", PATH_TAIL, tail);
    } else if (chunk_name[0] == '@' || chunk_name[0] == '=') {
        snprintf(name, SOURCE_SHORT_NAME_SIZE, "%.*s", NAME_LIMIT, chunk_name + 1);
    } else {
        int shown = 0;
        while (shown < QUOTED_LIMIT && chunk_name[shown] && chunk_name[shown] != '\n')
            shown++;
        bool is_cut = shown == QUOTED_LIMIT || chunk_name[shown];
        snprintf(name, SOURCE_SHORT_NAME_SIZE, "[string \"%.*s%s\"]", shown, chunk_name,
                 is_cut ? "..." : "");
    }
}

char *source_message(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *message = NULL;
    int length = vasprintf(&message, format, arguments);
    va_end(arguments);
    return length < 0 ? memory_copy_text("not enough memory") : message;
}
