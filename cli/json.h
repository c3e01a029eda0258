/* How tvm prints JSON. */
#ifndef TVM_CLI_JSON_H
#define TVM_CLI_JSON_H

#include <jansson.h>

/* Indented, with a final newline. An OutputWriter, whose context is a json_t. */
void json_print(FILE *out, const void *json);

/* JSON must be UTF-8 and file names need not be: in one that is not, '?' stands for each byte
 * beyond ASCII. */
json_t *json_from_name(const char *name);

#endif
