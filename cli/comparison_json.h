/* A comparison of logs as JSON, for `tvm compare --json` and for the page. docs/log.md has the
 * keys. */
#ifndef TVM_CLI_COMPARISON_JSON_H
#define TVM_CLI_COMPARISON_JSON_H

#include "profiler/comparison.h"

#include <jansson.h>

/* `names` are those of the logs. The first `site_count` shared sites go under `sites_key`. */
json_t *comparison_to_json(const Comparison *comparison, const char *const *names,
                           const char *sites_key, uint32_t site_count);

#endif
