/* Single linkage over a stream of runs. A few clusters are open, each represented by its first run.
 * When there are too many, and at the end, the closest two are linked. The links form a spanning
 * tree, and cutting its long ones leaves the groups. */
#include "profiler/classifier.h"

#include <math.h>
#include <stdlib.h>

/* Up to this many runs, the linkage is exact. All their edges take about as much memory as the
 * parsed text of one profile. */
enum { OPEN_LIMIT = 32 };

/* A distance is the share of branch executions that went elsewhere, beyond what sampling explains.
 * Inputs of one kind usually stay below the first figure. Up to the second, a link is cut only if
 * the distances show a gap: if it is this many times as long as the next shorter one. */
static const double ALWAYS_SIMILAR = 0.03;
static const double NEVER_SIMILAR = 0.12;
static const double GAP_FACTOR = 3;
/* So runs whose entropies differ by a bit are never similar. */
static const double DISTANCE_PER_BIT = 0.125;
/* Without the overlap, entropy has to make do with a tenth of a bit. */
static const double DISTANCE_PER_BIT_ALONE = 0.3;

typedef struct Cluster {
    uint32_t run;
    Distribution edges;
    double entropy, noise;
} Cluster;

typedef struct TreeLink {
    uint32_t earlier, later;
    double length;
} TreeLink;

struct Classifier {
    Criterion criterion;
    uint32_t run_count, open_count;
    Cluster open[OPEN_LIMIT + 1]; /* by rising run */
    double distances[OPEN_LIMIT + 1][OPEN_LIMIT + 1];
    VECTOR(TreeLink) links;
};

Classifier *classifier_new(Criterion criterion) {
    Classifier *classifier = memory_zeroed(1, sizeof *classifier);
    classifier->criterion = criterion;
    return classifier;
}

static double distance(Criterion criterion, const Cluster *a, const Cluster *b) {
    double bits = fabs(a->entropy - b->entropy);
    if (criterion == BY_ENTROPY_ALONE)
        return bits * DISTANCE_PER_BIT_ALONE;
    double by_overlap = 1 - distribution_overlap(&a->edges, &b->edges);
    return fmax(0, fmax(by_overlap, bits * DISTANCE_PER_BIT) - hypot(a->noise, b->noise));
}

static void close_cluster(Classifier *classifier, uint32_t closed) {
    distribution_free(&classifier->open[closed].edges);
    classifier->open_count--;
    for (uint32_t i = 0; i < classifier->open_count; i++) {
        classifier->open[i] = classifier->open[i + (i >= closed)];
        for (uint32_t j = 0; j < classifier->open_count; j++)
            classifier->distances[i][j] =
                classifier->distances[i + (i >= closed)][j + (j >= closed)];
    }
}

static void link_closest(Classifier *classifier) {
    __auto_type distances = classifier->distances;
    uint32_t earlier = 0;
    uint32_t later = 1;
    for (uint32_t j = 1; j < classifier->open_count; j++) {
        for (uint32_t i = 0; i < j; i++) {
            if (distances[i][j] < distances[earlier][later]) {
                earlier = i;
                later = j;
            }
        }
    }
    VECTOR_PUSH(classifier->links,
                (TreeLink){classifier->open[earlier].run, classifier->open[later].run,
                           distances[earlier][later]});
    for (uint32_t i = 0; i < classifier->open_count; i++)
        distances[i][earlier] = distances[earlier][i] =
            fmin(distances[earlier][i], distances[later][i]);
    close_cluster(classifier, later);
}

double classifier_add(Classifier *classifier, const ProfileFile *run) {
    uint32_t last = classifier->open_count++;
    Cluster *cluster = &classifier->open[last];
    *cluster = (Cluster){.run = classifier->run_count++, .edges = distribution_of_file(run)};
    double entropy = cluster->entropy = distribution_entropy(&cluster->edges);
    cluster->noise = distribution_noise(&cluster->edges, run->ratio);
    for (uint32_t i = 0; i < last; i++)
        classifier->distances[i][last] = classifier->distances[last][i] =
            distance(classifier->criterion, &classifier->open[i], cluster);
    if (classifier->open_count > OPEN_LIMIT)
        link_closest(classifier);
    return entropy;
}

static int compare_lengths(const void *left, const void *right) {
    double a = ((const TreeLink *)left)->length;
    double b = ((const TreeLink *)right)->length;
    return (a > b) - (a < b);
}

static bool is_cut(const TreeLink *sorted, uint32_t i) {
    double length = sorted[i].length;
    return length > NEVER_SIMILAR ||
           (length > ALWAYS_SIMILAR && i > 0 && length > GAP_FACTOR * sorted[i - 1].length);
}

Groups classifier_finish(Classifier *classifier) {
    while (classifier->open_count > 1)
        link_closest(classifier);
    if (classifier->open_count > 0)
        close_cluster(classifier, 0);

    /* Each run but the first is the later end of one link. */
    uint32_t *joins = memory_zeroed(classifier->run_count, sizeof *joins);
    for (uint32_t run = 0; run < classifier->run_count; run++)
        joins[run] = run;
    TreeLink *links = classifier->links.items;
    if (links)
        qsort(links, classifier->links.count, sizeof *links, compare_lengths);
    for (uint32_t i = 0; links && i < classifier->links.count && !is_cut(links, i); i++)
        joins[links[i].later] = links[i].earlier;

    Groups groups = {.of_run = joins};
    for (uint32_t run = 0; run < classifier->run_count; run++)
        groups.of_run[run] = joins[run] == run ? groups.count++ : groups.of_run[joins[run]];
    free(links);
    free(classifier);
    return groups;
}
