/* Thin conveniences over Jansson: see json.h. */
#include "cli/json.h"

#include "vm/base.h"

#include <ctype.h>

/* Enough for any count or time, without the noise in a double's last digits. */
enum { REAL_DIGITS = 12 };

void json_print(FILE *out, const void *json) {
    json_dumpf(json, out, JSON_INDENT(2) | JSON_REAL_PRECISION(REAL_DIGITS));
    fputc('\n', out);
}

json_t *json_from_name(const char *name) {
    json_t *string = json_string(name);
    if (string)
        return string;
    char *plain = memory_copy_text(name);
    for (char *byte = plain; *byte; byte++)
        if (!isascii((unsigned char)*byte))
            *byte = '?';
    string = json_string(plain);
    free(plain);
    return string;
}
