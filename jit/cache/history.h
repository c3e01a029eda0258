/* A script's history: the profiles of its runs, summed by behaviour, as one entry of the cache.
 *
 * Runs on like inputs add up to a better profile, and an unusual run does not spoil it. A mode has
 * a history of its own. Every failure is silent, and leaves none. */
#ifndef TVM_JIT_CACHE_HISTORY_H
#define TVM_JIT_CACHE_HISTORY_H

#include "profiler/profile_file.h"

typedef struct HistoryPlace {
    const char *folder;
    uint64_t key; /* zero for none */
} HistoryPlace;

/* `folder` may be NULL. `settings` is JitOptions.cache_settings. */
HistoryPlace history_place(const char *folder, const char *script, uint64_t settings);

/* The sum of the group with the most runs, for the caller to free. It has no layouts. */
ProfileFile history_recall(HistoryPlace place);

/* Adds a run to the group that it is like, or starts one. */
void history_add(HistoryPlace place, const ProfileFile *run);

#endif
