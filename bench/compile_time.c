/* What the worker costs, on made-up units of several sizes and shapes: see docs/worker.md.
 *
 * Times are CPU time of all the worker's processes, `as` and `ld` included. */
#include "jit/worker.h"
#include "tests/jit/sample_unit.h"

#include <dlfcn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* The least of several rounds, since other load on the machine only ever adds. */
enum { ROUNDS = 5, JOBS_PER_ROUND = 8, MOST_FUNCTIONS = 9 };

typedef struct Case {
    const char *description;
    uint32_t function_count, step_count;
    ExitStyle style;
} Case;

static const Case CASES[] = {
    {"empty loop", 1, 0, EXIT_CHAINED},
    {"9 guards", 1, 3, EXIT_CHAINED},
    {"9 guards, 9 functions in a job", MOST_FUNCTIONS, 3, EXIT_CHAINED},
    {"84 guards, chained exits", 1, 27, EXIT_CHAINED},
    {"84 guards, one exit per step", 1, 27, EXIT_PER_STEP},
    {"84 guards, merged exits", 1, 27, EXIT_MERGED},
    {"84 guards, separate exits", 1, 27, EXIT_SEPARATE},
    {"417 guards, chained exits", 1, 135, EXIT_CHAINED},
    {"417 guards, merged exits", 1, 135, EXIT_MERGED},
};

static double children_milliseconds(void) {
    struct rusage usage;
    getrusage(RUSAGE_CHILDREN, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1e3 +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-3;
}

/* From a new worker's start to its end, per job. */
static double time_jobs(const char *path, const LowFunction *functions, size_t count, int job_count,
                        size_t *peak_bytes) {
    double start = children_milliseconds();
    Worker *worker = worker_new(path);
    for (int i = 0; i < job_count; i++) {
        WorkerResult result;
        worker_submit(worker, functions, count, false);
        if (worker_collect(worker, true, &result) != WORKER_DONE) {
            fprintf(stderr, "compile-time: %s\n", worker_failure(worker));
            exit(EXIT_FAILURE);
        }
        dlclose(result.library);
        if (result.peak_bytes > *peak_bytes)
            *peak_bytes = result.peak_bytes;
    }
    worker_free(worker);
    while (wait(NULL) > 0)
        continue;
    return (children_milliseconds() - start) / job_count;
}

static void measure(const char *path, const Case *measured) {
    LowFunction functions[MOST_FUNCTIONS];
    uint32_t count = measured->function_count, statement_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        functions[i] = sample_unit("", measured->step_count, measured->style);
        snprintf(functions[i].name, sizeof functions[i].name, "unit%u", i);
        statement_count += functions[i].statements.count;
    }
    double least[] = {1e9, 1e9};
    size_t peak_bytes = 0;
    for (int round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < COUNT_OF(least); i++) {
            double time = time_jobs(path, functions, count, i ? JOBS_PER_ROUND : 1, &peak_bytes);
            least[i] = time < least[i] ? time : least[i];
        }
    }
    printf("%-32s %10u %9.1f %9.1f %7zu\n", measured->description, statement_count, least[0],
           least[1], peak_bytes >> 20);
    for (uint32_t i = 0; i < count; i++)
        build_release(&functions[i]);
}

int main(int count, char **arguments) {
    if (count < 2 || count > 3) {
        fputs("usage: compile-time PATH-OF-TVM-JIT [PART-OF-A-CASE'S-NAME]\n", stderr);
        return 2;
    }
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* so that all the worker's processes count as our children */
    printf("%-32s %10s %9s %9s %7s\n", "", "statements", "first ms", "of 8, ms", "peak MB");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (count == 2 || strstr(CASES[i].description, arguments[2]))
            measure(arguments[1], &CASES[i]);
    return 0;
}
