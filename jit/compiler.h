/* The compiler's state: what is hot, what is being compiled, and what is installed. */
#ifndef TVM_JIT_COMPILER_H
#define TVM_JIT_COMPILER_H

#include "jit/build/build.h"
#include "jit/jit.h"
#include "jit/runtime/binding.h"
#include "jit/worker.h"

/* Something that can be compiled: a function, or one of its loops. */
typedef struct Target {
    Routine *routine;
    uint32_t header;   /* or WHOLE_FUNCTION */
    uint32_t end;      /* of its instructions */
    uint64_t events;   /* calls or iterations since it was warm, up to the last countdown's end */
    int32_t countdown; /* what that countdown started from; zero until it is warm */
    uint64_t heat;     /* roughly, the instructions lately interpreted on its account */
    uint32_t compilations;
    Binding *binding;
    bool is_queued, is_compiling, is_too_large;
} Target;

/* Routine.compiler_state */
typedef struct RoutineState {
    SiteHistory *history; /* by pc */
    Target function;
    Target loops[]; /* like the routine's Loops */
} RoutineState;

/* A unit that the worker has. */
typedef struct Pending {
    Target *target; /* NULL if its routine has died */
    Unit *unit;
    ProfileList profiles;
} Pending;

typedef struct Compiler {
    Vm *vm;
    JitOptions options;
    JitStatistics statistics;
    Worker *worker;
    bool has_failed;
    uint32_t serial; /* of the last unit */
    uint64_t total_heat;
    VECTOR(Target *) queue;
    VECTOR(Pending) job;
    VECTOR(Binding *) bindings; /* retired ones too */
} Compiler;

/* policy.c: when to profile and what to compile. */

int32_t policy_on_hot(Vm *vm, Routine *routine, uint32_t header);
void policy_note_failure(Vm *vm, Binding *binding, uint32_t exit_number);
SiteHistory policy_history(const Routine *routine, uint32_t pc);

/* pipeline.c: from a target to installed code. */

/* Builds the target's unit and adds it to the job; returns its size. */
uint32_t pipeline_add(Compiler *compiler, Target *target);
void pipeline_submit(Compiler *compiler);
/* Installs the job's code if it is ready; returns whether the worker is free. */
bool pipeline_collect(Compiler *compiler, bool wait);
void pipeline_drop_job(Compiler *compiler);

/* jit.c: installed code. */

void compiler_install(Compiler *compiler, Target *target, Binding *binding);
/* With a `reason`, it counts as an invalidation. */
void compiler_retire(Compiler *compiler, Binding *binding, const char *reason);

/* report.c: traces and dumps. */

void report_target(const Target *target, FILE *out);
void report_failure(const Binding *binding, uint32_t exit_number);
/* Where a dump goes; NULL if it cannot be written, which has then been said. Close it with
 * report_close. */
FILE *report_open(const Compiler *compiler, const char *name, const char *extension);
void report_close(FILE *out);

#endif
