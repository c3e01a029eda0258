/* Which functions --compile-only means. */
#include "jit/compiler.h"

#include <stdlib.h>

/* Whether `text` is `ending`, or ends with it after one of the separators. */
static bool ends_with(const char *text, const char *ending, size_t length, const char *separators) {
    size_t all = strlen(text);
    return all >= length && memcmp(text + all - length, ending, length) == 0 &&
           (all == length || strchr(separators, text[all - length - 1]));
}

static bool spans(const Prototype *prototype, unsigned long line) {
    return !prototype->first_line ||
           (prototype->first_line <= line && line <= prototype->last_line);
}

/* A line belongs to the innermost function around it. */
static bool owns(const Prototype *prototype, unsigned long line) {
    for (uint32_t i = 0; i < prototype->child_count; i++)
        if (spans(prototype->children[i], line))
            return false;
    return spans(prototype, line);
}

bool choice_includes(const char *choice, const Prototype *prototype) {
    const char *colon = strrchr(choice, ':');
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return ends_with(prototype->name, choice, strlen(choice), ".:");
    return ends_with(prototype->source, choice, (size_t)(colon - choice), "/@=") &&
           owns(prototype, strtoul(colon + 1, NULL, 10));
}
