/* Reading lines with or without libedit: see line_reader.h. */
#include "cli/line_reader.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

LineReader line_reader_open(void) {
    LineReader reader = {0};
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return reader;
    void *library = dlopen("libedit.so.2", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return reader;
    reader.remember = dlsym(library, "add_history");
    reader.edit = reader.remember ? dlsym(library, "readline") : NULL;
    reader.user_locale = newlocale(LC_CTYPE_MASK, "", NULL);
    return reader;
}

void line_reader_close(LineReader *reader) {
    if (reader->user_locale)
        freelocale(reader->user_locale);
}

/* libedit needs the user's character set, and the script must go on seeing its own. */
static char *edit_line(const LineReader *reader, const char *prompt) {
    locale_t previous = uselocale(reader->user_locale);
    char *line = reader->edit(prompt);
    if (line && line[0])
        reader->remember(line);
    uselocale(previous);
    return line;
}

char *line_reader_next(const LineReader *reader, const char *prompt) {
    if (!reader->edit)
        fputs(prompt, stdout);
    fflush(stdout);
    if (reader->edit)
        return edit_line(reader, prompt);
    char *line = NULL;
    size_t capacity = 0;
    if (getline(&line, &capacity, stdin) < 0) {
        free(line);
        return NULL;
    }
    line[strcspn(line, "\n")] = '\0';
    return line;
}
