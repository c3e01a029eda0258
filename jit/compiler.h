/* The compiler's state: what is hot, what is being compiled, and what is installed. */
#ifndef TVM_JIT_COMPILER_H
#define TVM_JIT_COMPILER_H

#include "jit/build/build.h"
#include "jit/jit.h"
#include "jit/runtime/binding.h"
#include "jit/store.h"

/* Something that can be compiled: a function, or one of its loops. */
typedef struct Target {
    Routine *routine;
    uint32_t header;   /* or WHOLE_FUNCTION */
    uint32_t end;      /* of its instructions */
    uint64_t events;   /* calls or iterations since it was warm, up to the last countdown's end */
    int32_t countdown; /* what that countdown started from; zero until it is warm */
    uint64_t heat;     /* roughly, the instructions lately interpreted on its account */
    double work;       /* predicted instructions for each event; zero until needed */
    uint32_t compilations;
    Binding *binding;
    bool is_queued, is_compiling;
    bool is_barred; /* too large, or not chosen by --compile-only */

    /* For the account. */
    double queued_at, waited; /* in seconds; the first is zero unless it is waiting */
    const struct Row *blamed; /* what has last gone wrong with its code */

    /* For finding units in the store. */
    uint32_t visits;     /* since it last had code */
    uint32_t generation; /* the highest among the units that it has had */
    uint32_t tried[STORE_VERSION_LIMIT], tried_count; /* their serial numbers, as a ring */
    bool has_taken_heat;                              /* from the cache */
} Target;

static inline uint32_t target_first_pc(const Target *target) {
    return target->header == WHOLE_FUNCTION ? 0 : target->header;
}

/* Routine.compiler_state */
typedef struct RoutineState {
    SiteHistory *history; /* by pc */
    uint32_t visits;      /* of the function and its loops */
    struct {
        uint8_t windows, failures;
        uint32_t extra_cases;   /* that its sites had when the last window opened */
        uint32_t refuted_cases; /* Splits.case_count at the last failure */
    } split;
    Target function;
    Target loops[]; /* like the routine's Loops */
} RoutineState;

/* A unit that the worker has. */
typedef struct Pending {
    Target *target; /* NULL if its routine has died */
    Unit *unit;
    ProfileList profiles; /* none if another thread built it */
} Pending;

typedef struct Compiler {
    Vm *vm;
    JitOptions options;
    JitStatistics statistics;
    Store *store;
    bool has_failed;
    bool is_ahead;      /* see jit_compile_ahead */
    double ahead_since; /* when it first ran such code; zero if it has none */
    uint64_t total_heat;
    uint64_t inherited_heat; /* the part of it that earlier runs left */
    uint32_t split_windows;  /* that visits have opened */
    VECTOR(Target *) queue;
    VECTOR(Pending) job;
    VECTOR(Binding *) bindings; /* retired ones too */
} Compiler;

/* policy.c: when to profile and what to compile. */

int32_t policy_on_hot(Vm *vm, Routine *routine, uint32_t header);
void policy_note_failure(Vm *vm, Binding *binding, uint32_t exit_number);
Target *policy_target(Routine *routine, uint32_t header);
SiteHistory policy_history(const Routine *routine, uint32_t pc);
SiteHistory *policy_history_place(Routine *routine, uint32_t pc);

/* work.c */

/* The heat by which a queued target is ranked. */
double work_weigh_heat(Compiler *compiler, Target *target);

/* pipeline.c: from a target to installed code. */

/* Builds the target's unit and adds it to the job; returns its size. That is zero if it is too
 * large, or if the store has one that will do. */
uint32_t pipeline_add(Compiler *compiler, Target *target);
void pipeline_submit(Compiler *compiler);
/* Installs the job's code if it is ready; returns whether the worker is free. */
bool pipeline_collect(Compiler *compiler, bool wait);
bool pipeline_job_is_done(const Compiler *compiler);
void pipeline_drop_job(Compiler *compiler);
/* Calls JitOptions.mapped, if there is one. */
void pipeline_map(const Compiler *compiler, const Binding *binding);
/* Calls JitOptions.compiled. `target` is NULL for a function that was inlined. */
void pipeline_announce(const Compiler *compiler, const Target *target, const Profile *profile);

/* reuse.c: units that another state or run has made. Each bool says whether one was installed. */

bool reuse_on_visit(Compiler *compiler, Target *target);
/* If one is still being compiled, it is retained for `unfinished`, unless that is NULL. */
bool reuse_stored(Compiler *compiler, Target *target, Unit **unfinished);
void reuse_note_tried(Target *target, const Unit *unit);

/* lessons.c: what a unit's maker knew. `answers` are those of the new unit's manifest. */

void lessons_note_history(Unit *unit, const uint64_t *answers);
void lessons_note_profiles(Unit *unit, const uint64_t *answers, const ProfileList *profiles);
void lessons_learn(Vm *vm, const Binding *binding);

/* cache/runs.c: from one run to the next. */

/* What earlier runs left for the target, the first time; later zero. */
uint64_t runs_take_heat(Compiler *compiler, Target *target);
void runs_leave_heat(Compiler *compiler);
/* Retires the code from `tvm compile` once the run has lasted long enough to make better. */
void runs_review_ahead_code(Compiler *compiler);
bool runs_can_compile(const Compiler *compiler);

/* jit.c: installed code. */

void compiler_install(Compiler *compiler, Target *target, Binding *binding);
void compiler_retire(Binding *binding);

/* splitting.c: counts for each caller. The routine must have its RoutineState. */

void splitting_on_visit(Compiler *compiler, Routine *routine);
/* Of a guard on one caller's counts. False if the site itself has to take the blame. */
bool splitting_note_failure(const Compiler *compiler, Routine *routine);
const Feedback *splitting_counts(const Routine *routine, const Prototype *caller, uint32_t pc);

/* choice.c: whether --compile-only allows the function. */

bool choice_includes(const char *choice, const Prototype *prototype);

/* report.c: dumps. */

/* Where a dump goes; NULL if it cannot be written, which has then been said. Close it with
 * report_close. */
FILE *report_open(const Compiler *compiler, const char *name, const char *extension);
void report_close(FILE *out);

/* A graph's dumps wait here, since its unit gets a name only after lowering. Empty when zeroed. */
typedef struct Stages {
    FILE *ir, *cfg;
    char *ir_text, *cfg_text;
    size_t ir_length, cfg_length;
} Stages;

/* `pass` is what has just been done to the graph. */
void report_stage(const Compiler *compiler, Stages *stages, const Graph *graph, const char *pass,
                  bool is_last);
void report_stages(const Compiler *compiler, Stages *stages, const char *name);

#endif
