/* tvm's end of the worker process, tvm-jit, which turns low-level code into a shared object.
 *
 * One job is in flight at a time. Nothing here blocks but worker_collect when asked to, and that
 * has a deadline. The worker ends by itself, leaving no file behind, as soon as tvm's end of the
 * connection closes, so tvm never waits for it. */
#ifndef TVM_JIT_WORKER_H
#define TVM_JIT_WORKER_H

#include "jit/low.h"

typedef struct Worker Worker;

typedef enum WorkerStatus {
    WORKER_BUSY,
    WORKER_DONE,
    WORKER_FAILED, /* missing, hung, dead or refusing the job: worker_failure says which. Final. */
} WorkerStatus;

typedef struct WorkerResult {
    void *library;  /* from dlopen, for the caller to dlclose */
    char *assembly; /* if asked for; the caller frees it */
    double seconds;
    size_t peak_bytes;
    char *gimple;       /* like the assembly */
    const char *object; /* the library's bytes, until the worker is next used */
    size_t object_bytes;
} WorkerResult;

/* Starts no process yet. */
Worker *worker_new(const char *path);
void worker_free(Worker *worker);

/* From now on, objects are left in that directory and loaded from there, where perf and a debugger
 * can find them. The text must outlive the worker. */
void worker_keep_objects(Worker *worker, const char *directory);

/* Starts the process if need be and queues a job. The functions are copied. A failure shows in the
 * next worker_collect. `wants` is a set of LowWant. */
void worker_submit(Worker *worker, const LowFunction *functions, size_t count, unsigned wants);

/* Moves the job along. On WORKER_DONE fills in `result`, and the worker is free again. */
WorkerStatus worker_collect(Worker *worker, bool wait, WorkerResult *result);

/* Loads the object of an earlier result. NULL after a failure, which is the worker's too. */
void *worker_load(Worker *worker, const char *object, size_t size);

/* A phrase for the user, such as "cannot start build/tvm-jit: No such file or directory". */
const char *worker_failure(const Worker *worker);

#endif
