/* A site's exact counts by outcome, summed over the audits of every state and copy, and the
 * outcomes' names. A branch's outcomes are BRANCH_FELL and BRANCH_JUMPED. */
#ifndef TVM_PROFILER_OUTCOMES_H
#define TVM_PROFILER_OUTCOMES_H

#include "profiler/profile.h"
#include "vm/runtime/audit.h"

typedef struct OutcomeCount {
    Observation outcome;
    uint64_t count;
} OutcomeCount;

/* Empty when zeroed. */
typedef struct Tally {
    uint64_t executions;
    VECTOR(OutcomeCount) counts;
} Tally;

void tally_add_site(Tally *tally, const Prototype *prototype, uint32_t pc);
void tally_free(Tally *tally);

uint64_t tally_count(const Tally *tally, Observation outcome);
Observation tally_commonest(const Tally *tally);

/* The share that a profile gives to an outcome of a site with types or callees. */
double outcome_predicted_share(const SiteProfile *site, Opcode opcode, Observation outcome);

/* The outcome with the largest such share; zero if the profile has none. */
Observation outcome_expected(const SiteProfile *site, Opcode opcode);

enum { OUTCOME_NAME_SIZE = 32 };

/* "integer", or "table/nil" where the operands differ. */
void outcome_name_types(Observation outcome, char name[OUTCOME_NAME_SIZE]);

/* Of a call's target that is no Lua function. */
const char *outcome_name_native(Observation target);

#endif
