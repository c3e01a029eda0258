/* Sites in users' terms: a branch's kind and outcome, and the ways to name one. */
#ifndef TVM_PROFILER_SITES_H
#define TVM_PROFILER_SITES_H

#include "profiler/log.h"
#include "vm/bytecode/prototype.h"

RowKind site_branch_kind(Instruction branch);

/* Turns the probability of a branch's jump into that of its outcome in logs, and back. */
static inline double site_orient(Instruction branch, double probability) {
    return branch.flags & FLAG_HOLDS_ON_JUMP ? probability : 1 - probability;
}

/* A site's name in a log, or [FILE:]LINE[:COLUMN], which may fit several. FILE is the end of a
 * path. */
typedef struct SitePattern {
    bool is_name;
    uint64_t identity;
    uint32_t pc;
    const char *file; /* points into the parsed text */
    size_t file_length;
    SourcePosition position; /* its column is zero for any */
} SitePattern;

bool site_pattern_parse(SitePattern *pattern, const char *text, size_t length);
bool site_pattern_matches(const SitePattern *pattern, const Prototype *prototype, uint32_t pc);

#endif
