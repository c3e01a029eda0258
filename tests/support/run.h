/* Runs the built tvm, whose path is in the environment variable TVM, as a user would.
 *
 * Criterion gives each test a process of its own. So each test has one scratch folder, which is
 * tvm's working directory and where relative names below lead. It and all returned text are freed
 * when the test ends. Any failure of the plumbing fails the test. */
#ifndef TVM_TESTS_SUPPORT_RUN_H
#define TVM_TESTS_SUPPORT_RUN_H

#include <stdbool.h>

typedef struct RunRequest {
    const char *const *arguments; /* without the program's name; ends with NULL */
    const char *const
        *environment;            /* "NAME=value" to add; ends with NULL. LUA_INIT starts unset. */
    const char *input;           /* stdin; empty if NULL */
    const char *interrupt_after; /* sends SIGINT once stdout holds this text */
    unsigned address_space_megabytes; /* as by `ulimit -v`; 0 for no limit */
} RunRequest;

typedef struct RunResult {
    int status; /* the exit status, or 128 plus the signal that ended it */
    const char *out, *err;
} RunResult;

#define RUN_LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* RUN_TVM("-e", "print(1)") */
#define RUN_TVM(...) run_tvm((RunRequest){.arguments = RUN_LIST(__VA_ARGS__)})

RunResult run_tvm(RunRequest request);

const char *scratch_path(const char *name);
void scratch_write(const char *name, const char *text);

/* NULL if there is no such file. */
const char *scratch_read(const char *name);

/* How many entries of the scratch folder match a shell pattern. */
int scratch_count(const char *pattern);

/* A number from a JSON object in a file, such as that of --stats. */
double scratch_json_number(const char *name, const char *key);

bool text_contains(const char *text, const char *part);

#endif
