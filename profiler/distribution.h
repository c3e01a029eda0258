/* How a run's branch executions are spread over the edges of its code, an edge being one side of
 * one branch. Entropy and overlap are both defined on the edges' shares. */
#ifndef TVM_PROFILER_DISTRIBUTION_H
#define TVM_PROFILER_DISTRIBUTION_H

#include "profiler/profile_file.h"

typedef struct Edge {
    uint64_t identity; /* of its function */
    uint64_t place;    /* twice the branch's pc, plus one if its condition held */
    double count;      /* above zero */
} Edge;

/* Empty when zeroed. Release it with distribution_free. */
typedef struct Distribution {
    VECTOR(Edge) edges; /* by identity and place, each once */
    double total;
} Distribution;

Distribution distribution_of_file(const ProfileFile *file);
Distribution distribution_of_function(const StoredFunction *function);

/* With all branches that ran often weighing the same. */
Distribution distribution_of_choices(const ProfileFile *file);

/* From the counters of a state's functions, as they stand. */
Distribution distribution_of_counters(Vm *vm);

/* `a` plus `factor` times `b`, without the edges that this leaves at zero or below. */
Distribution distribution_combine(const Distribution *a, const Distribution *b, double factor);

void distribution_free(Distribution *distribution);

/* Zero for an edge that it lacks. */
double distribution_count(const Distribution *distribution, const Edge *edge);

/* -sum p log2 p, in bits. */
double distribution_entropy(const Distribution *distribution);

/* The sum over the edges of the smaller share. It is 1 if both are empty. */
double distribution_overlap(const Distribution *a, const Distribution *b);

typedef struct HotOverlap {
    const StoredFunction *function;
    double share, overlap; /* its part of the first profile; the overlap within it */
} HotOverlap;

typedef struct Likeness {
    double overlap, lowest_hot_overlap;
    double entropies[2];
    VECTOR(HotOverlap)
    hot; /* the first profile's hot functions, by falling share; free the items */
} Likeness;

Likeness likeness_of_files(const ProfileFile *first, const ProfileFile *second);

/* The overlap with the truth that sampling at `ratio` is expected to have cost, at most. */
double distribution_noise(const Distribution *distribution, uint32_t ratio);

#endif
