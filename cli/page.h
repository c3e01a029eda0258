/* Self-contained HTML pages. Each is the files of cli/pages/, which the build embeds, and one JSON
 * value. Its script makes elements from that value, and sets their text, never their markup. */
#ifndef TVM_CLI_PAGE_H
#define TVM_CLI_PAGE_H

#include "vm/base.h"

#include <jansson.h>

typedef enum Page { PAGE_LOG, PAGE_CPU } Page;

/* Whether the path ends in .html. */
bool page_is_named(const char *path);

/* Takes over `data`. False after saying why it failed. */
bool page_write(const char *path, Page page, json_t *data);

#endif
