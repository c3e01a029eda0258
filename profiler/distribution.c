/* Edge distributions are sorted lists, so that two of them are compared in one pass. */
#include "profiler/distribution.h"

#include "vm/object/function.h"

#include <math.h>
#include <stdlib.h>

/* A function is hot if it makes this share of the first profile's branch executions. */
static const double HOT_SHARE = 0.01;

/* In one run. A branch that ran less tells little of which way it goes. */
enum { FULL_WEIGHT_EXECUTIONS = 256 };

static int compare_edges(const void *left, const void *right) {
    const Edge *a = left;
    const Edge *b = right;
    if (a->identity != b->identity)
        return a->identity < b->identity ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

static void add_edge(Distribution *distribution, Edge edge) {
    if (edge.count <= 0)
        return;
    VECTOR_PUSH(distribution->edges, edge);
    distribution->total += edge.count;
}

static void add_branch(Distribution *distribution, uint64_t identity, uint32_t pc,
                       const uint64_t sides[2]) {
    for (uint64_t held = 0; held < 2; held++)
        add_edge(distribution, (Edge){identity, 2 * (uint64_t)pc + held, (double)sides[held]});
}

static void add_function(Distribution *distribution, const StoredFunction *function) {
    for (uint32_t i = 0; i < function->sites.count; i++) {
        const StoredSite *site = &function->sites.items[i];
        add_branch(distribution, function->identity, site->pc, site->sides);
    }
}

static void sort_and_sum(Distribution *distribution) {
    Edge *edges = distribution->edges.items;
    if (!edges)
        return;
    qsort(edges, distribution->edges.count, sizeof *edges, compare_edges);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < distribution->edges.count; i++) {
        if (kept > 0 && compare_edges(&edges[kept - 1], &edges[i]) == 0)
            edges[kept - 1].count += edges[i].count;
        else
            edges[kept++] = edges[i];
    }
    distribution->edges.count = kept;
}

Distribution distribution_of_function(const StoredFunction *function) {
    Distribution distribution = {0};
    add_function(&distribution, function);
    return distribution;
}

Distribution distribution_of_file(const ProfileFile *file) {
    Distribution distribution = {0};
    for (uint32_t i = 0; i < file->functions.count; i++)
        add_function(&distribution, file->functions.items[i]);
    sort_and_sum(&distribution);
    return distribution;
}

Distribution distribution_of_choices(const ProfileFile *file) {
    Distribution distribution = distribution_of_file(file);
    Edge *edges = distribution.edges.items;
    distribution.total = 0;
    for (uint32_t i = 0, end = 0; i < distribution.edges.count; i = end) {
        double executions = 0;
        for (; end < distribution.edges.count && edges[end].identity == edges[i].identity &&
               edges[end].place / 2 == edges[i].place / 2;
             end++)
            executions += edges[end].count;
        double weight = fmin(executions / (double)(FULL_WEIGHT_EXECUTIONS * file->runs), 1);
        for (uint32_t j = i; j < end; j++)
            edges[j].count *= weight / executions;
        distribution.total += weight;
    }
    return distribution;
}

static void add_counters(Distribution *distribution, const Prototype *prototype) {
    const Feedback *feedback = COUNTERS_IF_ANY(prototype->feedback);
    for (uint32_t pc = 0; feedback && pc < prototype->length; pc++) {
        if (opcode_info[prototype->code[pc].opcode].site != SITE_BRANCH)
            continue;
        uint64_t sides[2];
        for (int held = 0; held < 2; held++)
            sides[held] = counter_read(&feedback[prototype->site_of[pc]]
                                            .ways[branch_way(prototype->code[pc], held)]
                                            .count);
        add_branch(distribution, prototype->identity, pc, sides);
    }
}

Distribution distribution_of_counters(Vm *vm) {
    Distribution distribution = {0};
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    for (uint32_t i = 0; i < count; i++)
        add_counters(&distribution, routines[i]->prototype);
    sort_and_sum(&distribution);
    return distribution;
}

Distribution distribution_combine(const Distribution *a, const Distribution *b, double factor) {
    Distribution result = {0};
    for (uint32_t i = 0, j = 0; i < a->edges.count || j < b->edges.count;) {
        int order = i == a->edges.count   ? 1
                    : j == b->edges.count ? -1
                                          : compare_edges(&a->edges.items[i], &b->edges.items[j]);
        Edge edge = order <= 0 ? a->edges.items[i] : b->edges.items[j];
        edge.count = order <= 0 ? a->edges.items[i++].count : 0;
        edge.count += order >= 0 ? factor * b->edges.items[j++].count : 0;
        add_edge(&result, edge);
    }
    return result;
}

double distribution_count(const Distribution *distribution, const Edge *edge) {
    const Edge *found = distribution->edges.items
                            ? bsearch(edge, distribution->edges.items, distribution->edges.count,
                                      sizeof *edge, compare_edges)
                            : NULL;
    return found ? found->count : 0;
}

void distribution_free(Distribution *distribution) {
    free(distribution->edges.items);
    *distribution = (Distribution){0};
}

double distribution_entropy(const Distribution *distribution) {
    double entropy = 0;
    for (uint32_t i = 0; i < distribution->edges.count; i++) {
        double share = distribution->edges.items[i].count / distribution->total;
        entropy -= share * log2(share);
    }
    return entropy;
}

double distribution_overlap(const Distribution *a, const Distribution *b) {
    double overlap = a->edges.count == 0 && b->edges.count == 0;
    for (uint32_t i = 0, j = 0; i < a->edges.count && j < b->edges.count;) {
        int order = compare_edges(&a->edges.items[i], &b->edges.items[j]);
        if (order == 0)
            overlap += fmin(a->edges.items[i].count / a->total, b->edges.items[j].count / b->total);
        i += order <= 0;
        j += order >= 0;
    }
    return fmin(overlap, 1);
}

static int compare_shares(const void *left, const void *right) {
    double a = ((const HotOverlap *)left)->share;
    double b = ((const HotOverlap *)right)->share;
    return (a < b) - (a > b);
}

static void add_if_hot(Likeness *likeness, const StoredFunction *function, double total,
                       const ProfileFile *other_file) {
    Distribution own = distribution_of_function(function);
    if (own.total > 0 && own.total >= HOT_SHARE * total) {
        const StoredFunction *twin = profile_file_find(other_file, function->identity);
        Distribution other = twin ? distribution_of_function(twin) : (Distribution){0};
        double overlap = distribution_overlap(&own, &other);
        VECTOR_PUSH(likeness->hot, (HotOverlap){function, own.total / total, overlap});
        likeness->lowest_hot_overlap = fmin(likeness->lowest_hot_overlap, overlap);
        distribution_free(&other);
    }
    distribution_free(&own);
}

Likeness likeness_of_files(const ProfileFile *first, const ProfileFile *second) {
    Distribution a = distribution_of_file(first);
    Distribution b = distribution_of_file(second);
    Likeness likeness = {.overlap = distribution_overlap(&a, &b),
                         .lowest_hot_overlap = 1,
                         .entropies = {distribution_entropy(&a), distribution_entropy(&b)}};
    for (uint32_t i = 0; i < first->functions.count; i++)
        add_if_hot(&likeness, first->functions.items[i], a.total, second);
    if (likeness.hot.items)
        qsort(likeness.hot.items, likeness.hot.count, sizeof(HotOverlap), compare_shares);
    distribution_free(&a);
    distribution_free(&b);
    return likeness;
}

/* A count's variance is at most count * (ratio - 1), a normal error's mean size is sqrt(2 / pi) of
 * its deviation, and each error costs half its size in overlap. */
double distribution_noise(const Distribution *distribution, uint32_t ratio) {
    double noise = 0;
    for (uint32_t i = 0; i < distribution->edges.count; i++) {
        double count = distribution->edges.items[i].count;
        if (count >= ratio) /* a smaller one holds no sample */
            noise += sqrt(count * (ratio - 1) * M_2_PI) / 2 / distribution->total;
    }
    return noise;
}
