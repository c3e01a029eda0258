/* Reads the names of sites, and finds the sites that they fit. */
#include "profiler/sites.h"

#include <stdlib.h>
#include <string.h>

enum { IDENTITY_DIGITS = 16, NUMBER_DIGIT_LIMIT = 9 };

RowKind site_branch_kind(Instruction branch) {
    if (branch.flags & FLAG_LOGIC)
        return ROW_LOGIC;
    return branch.flags & FLAG_LOOP ? ROW_LOOP : ROW_IF;
}

/* Takes a number off the end of the text, with the colon before it unless it is all there is. */
static bool take_number(const char *text, size_t *length, uint32_t *number) {
    size_t start = *length;
    while (start > 0 && text[start - 1] >= '0' && text[start - 1] <= '9')
        start--;
    if (start == *length || *length - start > NUMBER_DIGIT_LIMIT || start == 1 ||
        (start > 0 && text[start - 1] != ':'))
        return false;
    *number = 0;
    for (size_t i = start; i < *length; i++)
        *number = *number * 10 + (uint32_t)(text[i] - '0');
    *length = start > 0 ? start - 1 : 0;
    return true;
}

bool site_pattern_parse(SitePattern *pattern, const char *text, size_t length) {
    uint32_t last = 0;
    uint32_t line = 0;
    if (!take_number(text, &length, &last))
        return false;
    if (length == 1 + IDENTITY_DIGITS && text[0] == 's' &&
        strspn(text + 1, "0123456789abcdef") == IDENTITY_DIGITS) {
        *pattern =
            (SitePattern){.is_name = true, .identity = strtoull(text + 1, NULL, 16), .pc = last};
        return true;
    }
    bool has_column = take_number(text, &length, &line);
    *pattern = (SitePattern){.file = text,
                             .file_length = length,
                             .position = {has_column ? line : last, has_column ? last : 0}};
    return last > 0 && pattern->position.line > 0;
}

static const char *skip_dot_slash(const char *path, size_t *length) {
    for (; *length > 2 && path[0] == '.' && path[1] == '/'; *length -= 2)
        path += 2;
    return path;
}

static bool file_matches(const SitePattern *pattern, const Prototype *prototype) {
    const char *path =
        prototype->source[0] == '@' ? prototype->source + 1 : prototype->short_source;
    size_t wanted = pattern->file_length;
    const char *file = skip_dot_slash(pattern->file, &wanted);
    size_t length = strlen(path);
    return wanted == 0 || (wanted <= length && memcmp(path + length - wanted, file, wanted) == 0 &&
                           (wanted == length || path[length - wanted - 1] == '/'));
}

bool site_pattern_matches(const SitePattern *pattern, const Prototype *prototype, uint32_t pc) {
    if (pattern->is_name)
        return pattern->identity == prototype->identity && pattern->pc == pc;
    SourcePosition position = prototype->positions[pc];
    return position.line == pattern->position.line &&
           (pattern->position.column == 0 || position.column == pattern->position.column) &&
           file_matches(pattern, prototype);
}
