/* `tvm profile`: show, merge, overlap and classify. Each of these gathers its figures once, as a
 * JSON object, so that --json and the tables always agree. */
#ifndef TVM_CLI_PROFILE_COMMAND_H
#define TVM_CLI_PROFILE_COMMAND_H

#include "cli/json.h"
#include "cli/profile_io.h"

int profile_main(int argc, char **argv);

typedef struct ProfileRequest {
    char *const *paths;
    uint32_t path_count;
    const char *output;
    uint32_t top; /* rows in each table */
    bool calls, locks;
} ProfileRequest;

/* NULL after saying why. */
typedef json_t *ProfileGatherer(const ProfileRequest *request);
typedef void ProfilePrinter(const json_t *report);

/* profile_show.c */
ProfileGatherer profile_show;
ProfilePrinter profile_print_show;

/* profile_compare.c */
ProfileGatherer profile_merge, profile_overlap, profile_classify;
ProfilePrinter profile_print_merge, profile_print_overlap, profile_print_classify;

/* For those two. */

/* A row of a table: an object with the function's `name` and `path`, and `line`. */
json_t *summary_row(const StoredFunction *function, uint32_t line);
void summary_set_count(json_t *object, const char *key, uint64_t count);
void summary_set_real(json_t *object, const char *key, double value);
double summary_number(const json_t *object, const char *key);

/* Text from a file, with '?' for each control character. */
void summary_print_text(const json_t *string);

/* "name (file:line)" */
void summary_print_row(const json_t *row);

#endif
