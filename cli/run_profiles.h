/* What a run does for --use-profile, --save-profile and --ratio. With threads, the caller holds a
 * lock. */
#ifndef TVM_CLI_RUN_PROFILES_H
#define TVM_CLI_RUN_PROFILES_H

#include "cli/options.h"
#include "jit/cache/history.h"
#include "profiler/recorder.h"
#include "profiler/staleness.h"

typedef struct RunProfiles {
    const Options *options;
    ProfileFile used, saved;
    Staleness staleness; /* of `used` */
    uint64_t functions_used;
    HistoryPlace history;
    ProfileFile recalled; /* from there, for --ratio=auto */
} RunProfiles;

/* Before the script starts. False after saying why a file cannot be read or written. */
bool run_profiles_open(RunProfiles *profiles, const Options *options);

/* Once the cache is chosen, and at the end: for the script's history in it. */
void run_profiles_recall(RunProfiles *profiles);
void run_profiles_remember(RunProfiles *profiles, const Vm *vm);

/* Sets up the sampling of the state of thread `number`. It needs no lock. */
void run_profiles_enter_state(const RunProfiles *profiles, Vm *vm, uint32_t number);

/* Gives the chunk's functions their saved counts. */
void run_profiles_add_chunk(RunProfiles *profiles, Prototype *main);

/* Before a thread's state is freed, and with it the shapes and classes that the counters name. */
void run_profiles_leave_state(RunProfiles *profiles, Vm *vm, const Recorder *recorder);

/* Adds to the `totals` of --stats, if any, and saves the profile. False after saying why that
 * failed. */
bool run_profiles_close(RunProfiles *profiles, const Vm *vm, const Recorder *recorder,
                        uint64_t samples, struct json_t *totals);

#endif
