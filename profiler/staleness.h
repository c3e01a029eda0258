/* Which functions of a stored profile still exist in their source files. */
#ifndef TVM_PROFILER_STALENESS_H
#define TVM_PROFILER_STALENESS_H

#include "profiler/profile_file.h"

typedef enum Freshness {
    FRESHNESS_UNKNOWN, /* no file of its source's name has been seen */
    FRESHNESS_CURRENT,
    FRESHNESS_STALE,
} Freshness;

/* The code that has been seen. Empty when zeroed; release it with staleness_free. */
typedef struct Staleness {
    struct json_t *file_names, *identities; /* objects that serve as sets */
} Staleness;

/* Takes note of a chunk. */
void staleness_see(Staleness *staleness, const Prototype *main);

/* The same for each source that `file` names and that is still there. No code is run. */
void staleness_see_sources(Staleness *staleness, const ProfileFile *file);

Freshness staleness_of(const Staleness *staleness, const StoredFunction *function);

uint32_t staleness_count(const Staleness *staleness, const ProfileFile *file, Freshness freshness);

void staleness_free(Staleness *staleness);

#endif
