/* From the call tree's addresses and instructions to names and lines. */
#include "profiler/cpu/cpu_profile.h"

#include "profiler/cpu/native_names.h"
#include "vm/runtime/inspect.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

const char *const activity_names[ACTIVITY_COUNT] = {
    [ACTIVITY_INTERPRETER] = "tier 0", [ACTIVITY_COUNTING] = "tier 1",
    [ACTIVITY_COMPILED] = "tier 2",    [ACTIVITY_RUNTIME] = "runtime",
    [ACTIVITY_LIBRARY] = "library",    [ACTIVITY_COLLECTOR] = "collector",
    [ACTIVITY_COMPILER] = "compiler",
};

typedef struct Maker {
    CpuProfile profile;
    const CallTree *tree;
    const Vm *vm;
    NativeNames natives;
    void *prototypes, *functions; /* tsearch trees */
    uint32_t *call_of;            /* by node */
} Maker;

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static int compare_labels(const void *a, const void *b) {
    return strcmp(((const CpuFunction *)a)->label, ((const CpuFunction *)b)->label);
}

/* NULL unless the frame is an instruction of a known function. */
static const Prototype *prototype_of(const Maker *maker, const CallNode *node) {
    const Prototype *prototype = (const Prototype *)node->frame.function;
    bool is_known = node != maker->tree->nodes && node->frame.kind == SAMPLED_LUA &&
                    tfind(prototype, &maker->prototypes, compare_addresses);
    return is_known && node->frame.pc < prototype->length ? prototype : NULL;
}

/* Takes over the label. */
static CpuFunction *function_labelled(Maker *maker, char *label, const Prototype *prototype) {
    CpuFunction **found = tfind(&(CpuFunction){.label = label}, &maker->functions, compare_labels);
    if (found) {
        free(label);
        return *found;
    }
    CpuFunction *function = memory_zeroed(1, sizeof *function);
    *function = (CpuFunction){.label = label, .prototype = prototype};
    tsearch(function, &maker->functions, compare_labels);
    VECTOR_PUSH(maker->profile.functions, function);
    return function;
}

/* A native that no module lists, such as an iterator, is named as its caller names it. */
static char *label_native(const Maker *maker, const CallNode *node) {
    const char *name = native_names_find(&maker->natives, node->frame.function);
    if (name)
        return memory_copy_text(name);
    const CallNode *parent = &maker->tree->nodes[node->parent];
    Activation caller = {.prototype = prototype_of(maker, parent), .pc = parent->frame.pc};
    if (caller.prototype && activation_callee_name(maker->vm, &caller, &name))
        return source_message("%s (native)", name);
    return memory_copy_text("(native)");
}

static CpuFunction *function_of(Maker *maker, const CallNode *node) {
    const Prototype *prototype = prototype_of(maker, node);
    char *label = NULL;
    if (prototype && prototype->first_line)
        label = source_message("%s (%s:%" PRIu32 ")", prototype->name, prototype->short_source,
                               prototype->first_line);
    else if (prototype)
        label = source_message("%s (%s)", prototype->name, prototype->short_source);
    else if (node->frame.kind == SAMPLED_NATIVE)
        label = label_native(maker, node);
    else
        label = memory_copy_text(
            node->frame.kind == SAMPLED_LABEL ? (const char *)node->frame.function : "(unknown)");
    return function_labelled(maker, label, prototype);
}

static uint32_t call_below(CpuProfile *profile, uint32_t parent, CpuFunction *function) {
    uint32_t first = profile->calls.items[parent].first_child;
    for (uint32_t child = first; child; child = profile->calls.items[child].next_sibling)
        if (profile->calls.items[child].function == function)
            return child;
    VECTOR_PUSH(profile->calls,
                (CpuCall){.function = function, .parent = parent, .next_sibling = first});
    return profile->calls.items[parent].first_child = profile->calls.count - 1;
}

static void add_samples(Maker *maker, uint32_t call, Activity activity, uint32_t samples) {
    CpuProfile *profile = &maker->profile;
    if (activity >= ACTIVITY_COLLECTOR)
        call = call_below(
            profile, call,
            function_labelled(maker, source_message("(%s)", activity_names[activity]), NULL));
    else if (call == 0)
        call = call_below(profile, call, function_labelled(maker, memory_copy_text("(tvm)"), NULL));
    CpuFunction *function = profile->calls.items[call].function;
    profile->calls.items[call].self += samples;
    function->self += samples;
    function->self_by_activity[activity] += samples;
    profile->samples += samples;
    profile->by_activity[activity] += samples;
}

static void add_line(Maker *maker, uint32_t index, uint64_t samples) {
    const CallNode *nodes = maker->tree->nodes;
    while (index && !prototype_of(maker, &nodes[index]))
        index = nodes[index].parent;
    if (index == 0)
        return;
    const Prototype *prototype = prototype_of(maker, &nodes[index]);
    VECTOR_PUSH(maker->profile.lines,
                (CpuLine){maker->profile.calls.items[maker->call_of[index]].function,
                          prototype->positions[nodes[index].frame.pc].line, samples});
}

static void add_node(Maker *maker, uint32_t index) {
    const CallNode *node = &maker->tree->nodes[index];
    /* The host runs the script from a native of its own, which would only add a level. */
    bool is_host = node->parent == 0 && node->frame.kind == SAMPLED_NATIVE;
    if (index > 0 && !is_host)
        maker->call_of[index] =
            call_below(&maker->profile, maker->call_of[node->parent], function_of(maker, node));
    uint64_t samples = 0;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++) {
        if (node->samples[activity])
            add_samples(maker, maker->call_of[index], activity, node->samples[activity]);
        samples += node->samples[activity];
    }
    if (samples)
        add_line(maker, index, samples);
}

/* A function that is in a stack several times has that stack's samples once. */
static void sum_totals(const CpuProfile *profile) {
    CpuCall *calls = profile->calls.items;
    for (uint32_t leaf = 1; leaf < profile->calls.count; leaf++) {
        uint64_t samples = calls[leaf].self;
        for (uint32_t i = leaf; samples && i; i = calls[i].parent) {
            calls[i].total += samples;
            if (calls[i].function->stamp != leaf)
                calls[i].function->total += samples;
            calls[i].function->stamp = leaf;
        }
    }
    calls[0].total = profile->samples;
}

static int falling(uint64_t first, uint64_t second) {
    return (first < second) - (first > second);
}

static int compare_functions(const void *a, const void *b) {
    const CpuFunction *first = *(CpuFunction *const *)a;
    const CpuFunction *second = *(CpuFunction *const *)b;
    if (first->self != second->self)
        return falling(first->self, second->self);
    return first->total != second->total ? falling(first->total, second->total)
                                         : compare_labels(first, second);
}

static int compare_places(const void *a, const void *b) {
    const CpuLine *first = a;
    const CpuLine *second = b;
    return first->function != second->function
               ? falling(second->function->number, first->function->number)
               : falling(second->line, first->line);
}

static int compare_lines(const void *a, const void *b) {
    int by_samples = falling(((const CpuLine *)a)->samples, ((const CpuLine *)b)->samples);
    return by_samples ? by_samples : compare_places(a, b);
}

static void sort(CpuProfile *profile) {
    if (profile->functions.count)
        qsort(profile->functions.items, profile->functions.count, sizeof(CpuFunction *),
              compare_functions);
    for (uint32_t i = 0; i < profile->functions.count; i++)
        profile->functions.items[i]->number = i;
    if (!profile->lines.count)
        return;
    CpuLine *lines = profile->lines.items;
    qsort(lines, profile->lines.count, sizeof *lines, compare_places);
    uint32_t last = 0;
    for (uint32_t i = 1; i < profile->lines.count; i++) {
        if (compare_places(&lines[last], &lines[i]) == 0)
            lines[last].samples += lines[i].samples;
        else
            lines[++last] = lines[i];
    }
    profile->lines.count = last + 1;
    qsort(lines, profile->lines.count, sizeof *lines, compare_lines);
}

static void keep(void *item) {
    (void)item;
}

CpuProfile cpu_profile_make(const CallTree *tree, Prototype *const *prototypes, uint32_t count,
                            const Vm *vm) {
    Maker maker = {.tree = tree,
                   .vm = vm,
                   .natives = native_names_gather(vm),
                   .call_of = memory_zeroed(tree->count, sizeof(uint32_t))};
    for (uint32_t i = 0; i < count; i++)
        tsearch(prototypes[i], &maker.prototypes, compare_addresses);
    VECTOR_PUSH(maker.profile.calls, (CpuCall){0});
    for (uint32_t i = 0; i < tree->count; i++)
        add_node(&maker, i);
    sum_totals(&maker.profile);
    sort(&maker.profile);
    tdestroy(maker.prototypes, keep);
    tdestroy(maker.functions, keep);
    native_names_free(&maker.natives);
    free(maker.call_of);
    return maker.profile;
}

void cpu_profile_free(CpuProfile *profile) {
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        free(profile->functions.items[i]->label);
        free(profile->functions.items[i]);
    }
    free(profile->functions.items);
    free(profile->lines.items);
    free(profile->calls.items);
}
