/* Runs one child process at a time for `tvm bench`, and measures what it used.
 *
 * tvm exits without waiting for its worker, so the worker's CPU time is not in tvm's. This process
 * therefore adopts its orphaned descendants, and counts them too. */
#ifndef TVM_CLI_BENCH_PROCESS_H
#define TVM_CLI_BENCH_PROCESS_H

#include "vm/base.h"

#include <signal.h>

typedef struct BenchLauncher {
    sigset_t awaited, original_mask;
    int interruption; /* the signal that asked for an end, or zero */
} BenchLauncher;

typedef struct BenchLaunch {
    char **arguments;      /* ends with NULL; the first is looked up in PATH */
    const char *directory; /* NULL for the current one */
    const char *output_path, *errors_path;
    uint32_t timeout; /* seconds after which it is killed; zero for never */
} BenchLaunch;

typedef struct BenchUsage {
    int status; /* as from wait() */
    double seconds, cpu_seconds, peak_bytes;
} BenchUsage;

/* Until the launcher is closed, Ctrl-C only ends the child, so that the caller can clean up. */
void bench_launcher_open(BenchLauncher *launcher);
/* Does not return if there was an interruption. */
void bench_launcher_close(BenchLauncher *launcher);

/* Returns zero, EINTR after an interruption, or the reason why the child could not start. */
int bench_launch(BenchLauncher *launcher, const BenchLaunch *launch, BenchUsage *usage);

#endif
