/* Every so many samples, the tuner looks at the window of events since it last did: see tuner.h. */
#include "profiler/tuner.h"

#include "profiler/distribution.h"
#include "vm/vm.h"

#include <math.h>

enum {
    /* The ratio at one event per edge. It leaves about 3% of error after a few seconds. */
    RATIO_FACTOR = 8,
    DENSEST_RATIO = 16,
    SPARSEST_RATIO = 1 << 16,
    SPARSEST_FOR_COMPILER = 256,
    /* In a large program, the default's exact events would outnumber the samples. */
    EXACT_EVENTS = 4,
    /* A window has this many samples, or this part of all so far. Growing windows keep the looks
     * cheap, and keep phases that recur from passing for shifts. */
    WINDOW_SAMPLES = 1024,
    WINDOW_PART = 32,
    /* An edge is novel if it has this many samples in the window, and this many times its share. */
    NOVEL_SAMPLES = 3,
    NOVEL_FACTOR = 4,
};

/* Behaviour has shifted when novel edges make this much of a window. */
static const double SHIFT_SHARE = 0.4;

typedef struct Tuner {
    Distribution counted; /* the counters at the last look */
    Distribution known;   /* the earlier profile and all windows */
    double events;        /* of the present behaviour */
    uint32_t sparsest, shifts;
    bool is_shifting;
} Tuner;

static double novel_share(const Distribution *window, const Distribution *known, double ratio) {
    double novel = 0;
    for (uint32_t i = 0; known->total > 0 && i < window->edges.count; i++) {
        const Edge *edge = &window->edges.items[i];
        double share = edge->count / window->total;
        if (edge->count >= NOVEL_SAMPLES * ratio &&
            share > NOVEL_FACTOR * distribution_count(known, edge) / known->total)
            novel += share;
    }
    return novel;
}

/* A power of two, so that it seldom changes. */
static void choose_ratio(Vm *vm, const Tuner *tuner) {
    double ideal = RATIO_FACTOR * sqrt(tuner->events / exp2(distribution_entropy(&tuner->known)));
    double ratio = exp2(round(log2(fmin(fmax(ideal, DENSEST_RATIO), tuner->sparsest))));
    if (ratio != (double)vm->decimation.ratio)
        vm_change_ratio(vm, (uint32_t)ratio);
    uint64_t window = vm->samples / WINDOW_PART;
    vm->decimation.next_review = vm->samples + (window > WINDOW_SAMPLES ? window : WINDOW_SAMPLES);
}

static void review(Vm *vm) {
    Tuner *tuner = vm->decimation.reviewer;
    Distribution counted = distribution_of_counters(vm);
    Distribution window = distribution_combine(&counted, &tuner->counted, -1);
    Distribution known = distribution_combine(&tuner->known, &window, 1);
    bool is_shifting =
        novel_share(&window, &tuner->known, (double)vm->decimation.ratio) >= SHIFT_SHARE;
    if (is_shifting && !tuner->is_shifting) {
        tuner->events = 0;
        tuner->shifts++;
    }
    tuner->is_shifting = is_shifting;
    tuner->events += window.total;
    distribution_free(&window);
    distribution_free(&tuner->counted);
    distribution_free(&tuner->known);
    tuner->counted = counted;
    tuner->known = known;
    choose_ratio(vm, tuner);
}

void tuner_attach(Vm *vm, const ProfileFile *earlier, bool feeds_compiler) {
    Tuner *tuner = memory_zeroed(1, sizeof *tuner);
    tuner->known = distribution_of_file(earlier);
    tuner->events = tuner->known.total;
    tuner->sparsest = feeds_compiler ? SPARSEST_FOR_COMPILER : SPARSEST_RATIO;
    if (!feeds_compiler)
        vm->decimation.exact_events = EXACT_EVENTS;
    vm->decimation.reviewer = tuner;
    vm->callbacks.review = review;
    choose_ratio(vm, tuner);
}

uint32_t tuner_shifts(const Vm *vm) {
    return ((const Tuner *)vm->decimation.reviewer)->shifts;
}

void tuner_detach(Vm *vm) {
    Tuner *tuner = vm->decimation.reviewer;
    if (!tuner)
        return;
    distribution_free(&tuner->counted);
    distribution_free(&tuner->known);
    free(tuner);
    vm->decimation.reviewer = NULL;
    vm->decimation.next_review = UINT64_MAX;
}
