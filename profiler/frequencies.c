/* Block frequencies from branch probabilities, after Wu and Larus.
 *
 * Loops are solved from the inside out. Take the header's frequency as 1 and let it flow through
 * the body; if a share c of it comes back, the header runs 1 / (1 - c) times for each entry. Each
 * block keeps its frequency relative to the header around it, so the whole is a tree of factors,
 * and no body is visited again for the loops outside it. What flows back along an irreducible cycle
 * is lost. */
#include "profiler/flow.h"
#include "profiler/profile.h"

#include <math.h>

/* What a loop that was never seen to end is taken to run. */
static const double ITERATION_LIMIT = 1e9;
/* Keeps nests of such loops finite, also when the compiler multiplies two frequencies. */
static const double FREQUENCY_LIMIT = 1e100;

typedef struct Estimate {
    double factor;     /* executions for each one of `anchor` */
    uint32_t anchor;   /* a header around the block; NO_BLOCK until its own loop is being solved */
    double iterations; /* of a header, for each entry; otherwise 1 */
    uint32_t first_member, next_member; /* the blocks directly in a loop, lowest first */
} Estimate;

typedef struct Propagation {
    const Profile *profile;
    const FlowGraph *graph;
    Estimate *estimates; /* by block, and one more for the function, which is the outermost loop */
} Propagation;

static double multiply(double a, double b) {
    return fmin(a * b, FREQUENCY_LIMIT);
}

/* Relative to the loop being solved. Shortens the chain of anchors as it goes. */
static double frequency_of(Estimate *estimates, uint32_t block) {
    double frequency = 1;
    while (estimates[block].anchor != NO_BLOCK) {
        Estimate *estimate = &estimates[block];
        const Estimate *above = &estimates[estimate->anchor];
        if (above->anchor != NO_BLOCK) {
            estimate->factor = multiply(estimate->factor, above->factor);
            estimate->anchor = above->anchor;
        }
        frequency = multiply(frequency, estimate->factor);
        block = estimate->anchor;
    }
    return frequency;
}

static double edge_frequency(const Propagation *propagation, uint32_t from, uint32_t to) {
    const FlowBlock *source = &propagation->graph->blocks[from];
    double frequency = frequency_of(propagation->estimates, from);
    uint32_t fell = source->successors[BRANCH_FELL];
    uint32_t jumped = source->successors[BRANCH_JUMPED];
    if (fell == NO_BLOCK || jumped == NO_BLOCK || fell == jumped)
        return frequency;
    double jump = profile_site(propagation->profile, source->end_pc - 1)->jump_probability;
    return frequency * (to == jumped ? jump : 1 - jump);
}

static void flow_through_members(const Propagation *propagation, uint32_t header) {
    Estimate *estimates = propagation->estimates;
    for (uint32_t member = estimates[header].first_member; member != NO_BLOCK;
         member = estimates[member].next_member) {
        const FlowBlock *block = &propagation->graph->blocks[member];
        double entries = member == 0 ? 1 : 0;
        for (uint32_t i = 0; i < block->predecessor_count; i++)
            if (block->predecessors[i] < member)
                entries += edge_frequency(propagation, block->predecessors[i], member);
        estimates[member].factor = multiply(entries, estimates[member].iterations);
        estimates[member].anchor = header;
    }
}

static void solve_loop(const Propagation *propagation, uint32_t header) {
    flow_through_members(propagation, header);
    const FlowBlock *block = &propagation->graph->blocks[header];
    double returning = 0;
    for (uint32_t i = 0; i < block->predecessor_count; i++)
        if (flow_dominates(propagation->graph, header, block->predecessors[i]))
            returning += edge_frequency(propagation, block->predecessors[i], header);
    propagation->estimates[header].iterations = 1 / fmax(1 - returning, 1 / ITERATION_LIMIT);
}

void profile_propagate_frequencies(Profile *profile) {
    FlowGraph graph = flow_build(profile->prototype);
    uint32_t function = graph.count;
    Estimate *estimates = arena_allocate(&graph.arena, ((size_t)function + 1) * sizeof *estimates);
    for (uint32_t index = 0; index <= function; index++)
        estimates[index] =
            (Estimate){.anchor = NO_BLOCK, .iterations = 1, .first_member = NO_BLOCK};
    for (uint32_t index = graph.count; index-- > 0;) {
        uint32_t enclosing = graph.blocks[index].enclosing;
        Estimate *loop = &estimates[enclosing == NO_BLOCK ? function : enclosing];
        estimates[index].next_member = loop->first_member;
        loop->first_member = index;
    }

    Propagation propagation = {profile, &graph, estimates};
    for (uint32_t index = graph.count; index-- > 0;)
        if (graph.blocks[index].is_loop_header)
            solve_loop(&propagation, index);
    flow_through_members(&propagation, function);

    for (uint32_t index = 0; index < graph.count; index++) {
        double frequency = frequency_of(estimates, index);
        for (uint32_t pc = graph.blocks[index].first_pc; pc < graph.blocks[index].end_pc; pc++)
            profile->frequencies[pc] = frequency;
    }
    flow_free(&graph);
}
