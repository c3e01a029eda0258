/* From bytecode and profiles to a graph. */
#ifndef TVM_JIT_BUILD_BUILD_H
#define TVM_JIT_BUILD_BUILD_H

#include "jit/ir/ir.h"
#include "profiler/profile.h"

/* What earlier code learned at one instruction, by failing there. */
typedef struct SiteHistory {
    uint8_t failures;
    uint8_t failed_breadth; /* a profile with no more cases than this has been tried */
    bool keeps_guards_in_place;
    bool keeps_loop_boxed;
} SiteHistory;

typedef VECTOR(Profile *) ProfileList;

typedef struct BuildRequest {
    Vm *vm;
    Routine *routine;
    uint32_t header; /* of the loop to compile, or WHOLE_FUNCTION */
    ProfileSource *profile;
    double *profile_seconds; /* gets the time that it takes added */
    SiteHistory (*history)(const Routine *routine, uint32_t pc);
    /* By site, what a function has met when called from that instruction; or NULL. */
    const Feedback *(*split_counts)(const Routine *routine, const Prototype *caller, uint32_t pc);
    bool inlines;
    bool keeps_unseen_code; /* rather than leave it to the interpreter */
    bool takes_notes;       /* for the account */
    unsigned trace, report; /* as in JitOptions */
} BuildRequest;

/* False if the graph would be too large. Adds the profiles of the functions in it to `profiles`,
 * that of the root first. */
bool build_graph(const BuildRequest *request, Graph *graph, ProfileList *profiles);

/* The end of the instructions that belong to the loop at `header`. */
uint32_t loop_end(const Prototype *prototype, uint32_t header);

#endif
