/* What the tests of the worker share. */
#ifndef TVM_TESTS_JIT_WORKER_SUPPORT_H
#define TVM_TESTS_JIT_WORKER_SUPPORT_H

#include "jit/worker.h"
#include "tests/jit/low_builder.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <limits.h>
#include <string.h>

typedef uint64_t Compiled(uint64_t, uint64_t, uint64_t, uint64_t);

/* tvm-jit, beside $TVM. */
static inline Worker *real_worker(void) {
    const char *tvm = getenv("TVM");
    tvm = tvm ? tvm : "build/tvm";
    const char *slash = strrchr(tvm, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*stvm-jit", slash ? (int)(slash + 1 - tvm) : 0, tvm);
    return worker_new(path);
}

static inline WorkerStatus await(Worker *worker, WorkerResult *result) {
    WorkerStatus status = WORKER_BUSY;
    while (status == WORKER_BUSY)
        status = worker_collect(worker, true, result);
    return status;
}

/* Releases the functions. */
static inline void submit(Worker *worker, LowFunction *functions, size_t count, bool assembly) {
    worker_submit(worker, functions, count, assembly);
    for (size_t i = 0; i < count; i++)
        build_release(&functions[i]);
}

static inline WorkerResult expect_done(Worker *worker) {
    WorkerResult result = {0};
    cr_assert_eq(await(worker, &result), WORKER_DONE, "%s", worker_failure(worker));
    return result;
}

static inline Compiled *find_compiled(const WorkerResult *result, const char *name) {
    void *symbol = dlsym(result->library, name);
    cr_assert_not_null(symbol, "%s is not exported", name);
    return (Compiled *)symbol;
}

static inline void release_result(WorkerResult *result) {
    dlclose(result->library);
    free(result->assembly);
}

#endif
