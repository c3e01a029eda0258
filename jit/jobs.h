/* The one worker of a process, and the units that wait for it.
 *
 * No thread owns it. Whichever state asks next moves it along, so a unit gets finished even if the
 * thread that built it sleeps or has ended. */
#ifndef TVM_JIT_JOBS_H
#define TVM_JIT_JOBS_H

#include "jit/jit.h"
#include "jit/unit.h"
#include "jit/worker.h"

#include <pthread.h>

typedef struct Jobs {
    pthread_mutex_t lock;
    Worker *worker;
    UnitList waiting, running; /* each retained */
    bool has_failed;
} Jobs;

struct Compiler;

void jobs_open(Jobs *jobs, const JitOptions *options);
void jobs_close(Jobs *jobs);

/* The unit goes into the next job. */
void jobs_add(Jobs *jobs, Unit *unit);

/* Takes in the running job if it is done, or with `wait` once it is, and starts the next. The time
 * goes to the statistics of `compiler`. False if the worker has failed, which is said once. */
bool jobs_move_along(Jobs *jobs, struct Compiler *compiler, bool wait);

/* The native code of a unit that has its library, which is loaded if need be; or NULL. */
RoutineEntry *jobs_find_entry(Jobs *jobs, const Unit *unit);

#endif
