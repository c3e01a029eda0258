/* Follows a run so that its log can be made at the end. It keeps every chunk alive, and with it the
 * counters, and notes what the compiler was first told about each site. */
#ifndef TVM_PROFILER_RECORDER_H
#define TVM_PROFILER_RECORDER_H

#include "profiler/log.h"
#include "profiler/profile.h"

typedef struct Recorder Recorder;

Recorder *recorder_new(void);
void recorder_free(Recorder *recorder);

void recorder_add_chunk(Recorder *recorder, Prototype *main);

/* Instructions `first_pc` up to `end_pc` now run as native code that was made from `profile`. */
void recorder_note_compiled(Recorder *recorder, const Profile *profile, uint32_t first_pc,
                            uint32_t end_pc);

/* Adds a row for each site that ran, by falling impact. `source` says what the compiler would be
 * told now about those that it never saw. Copies of a function that was loaded again are summed. */
void recorder_fill_log(const Recorder *recorder, ProfileSource *source, Log *log);

/* Every function loaded so far, each after its parent. */
Prototype *const *recorder_functions(const Recorder *recorder, uint32_t *count);

/* Of all the counters of tier 1. */
uint64_t recorder_sum_counters(const Recorder *recorder);

#endif
