/* Finds each profiled function in its source, and describes the branches that ran. */
#include "predictor/train/dataset.h"

#include "predictor/source_file.h"
#include "vm/bytecode/chunk.h"

#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct Source {
    char *path;
    Prototype *main;       /* NULL if the file is gone or wrong */
    Prototype **functions; /* by rising identity */
} Source;

typedef struct Owner {
    uint64_t function;
    uint32_t group;
} Owner;

typedef struct FeatureName {
    uint64_t key;
    uint32_t index;
} FeatureName;

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_sources(const void *a, const void *b) {
    return strcmp(((const Source *)a)->path, ((const Source *)b)->path);
}

static int compare_identities(const void *a, const void *b) {
    return compare_numbers((*(Prototype *const *)a)->identity, (*(Prototype *const *)b)->identity);
}

static int compare_owners(const void *a, const void *b) {
    return compare_numbers(((const Owner *)a)->function, ((const Owner *)b)->function);
}

static int compare_names(const void *a, const void *b) {
    return compare_numbers(((const FeatureName *)a)->key, ((const FeatureName *)b)->key);
}

static int compare_entries(const void *a, const void *b) {
    return compare_numbers(((const Entry *)a)->name, ((const Entry *)b)->name);
}

/* The item of the tree that equals `wanted`. If there is none, a copy of `wanted` is added. */
static void *intern(void **tree, const void *wanted, size_t size,
                    int (*compare)(const void *, const void *)) {
    void **found = tfind(wanted, tree, compare);
    if (found)
        return *found;
    void *copy = memcpy(memory_zeroed(1, size), wanted, size);
    tsearch(copy, tree, compare);
    return copy;
}

static const Source *load_source(Dataset *dataset, char *path) {
    Source *source =
        intern(&dataset->sources, &(Source){.path = path}, sizeof *source, compare_sources);
    if (source->path != path)
        return source;
    source->path = memory_copy_text(path);
    char *error = NULL;
    source->main = source_file_compile(path, &error);
    free(error);
    if (source->main) {
        const Chunk *chunk = source->main->chunk;
        size_t size = sizeof(Prototype *);
        source->functions = memory_zeroed(chunk->prototypes.count, size);
        memcpy(source->functions, chunk->prototypes.items, chunk->prototypes.count * size);
        qsort(source->functions, chunk->prototypes.count, size, compare_identities);
    }
    return source;
}

static Prototype *find_prototype(Dataset *dataset, const StoredFunction *function) {
    const Source *source = load_source(dataset, function->path);
    if (!source->main)
        return NULL;
    const Prototype *wanted = &(Prototype){.identity = function->identity};
    Prototype **found = bsearch(&wanted, source->functions, source->main->chunk->prototypes.count,
                                sizeof(Prototype *), compare_identities);
    return found ? *found : NULL;
}

static void add_entries(Dataset *dataset, Example *example, const Features *features) {
    example->first_entry = dataset->entries.count;
    for (uint32_t i = 0; i < features->count; i++) {
        FeatureName wanted = {features->items[i].key, dataset->names.count};
        FeatureName *name = intern(&dataset->name_index, &wanted, sizeof wanted, compare_names);
        if (name->index == dataset->names.count)
            VECTOR_PUSH(dataset->names, features->items[i]);
        VECTOR_PUSH(dataset->entries, (Entry){name->index, features->items[i].value});
    }
    Entry *entries = &dataset->entries.items[example->first_entry];
    qsort(entries, features->count, sizeof *entries, compare_entries);
    for (uint32_t i = 0; i < features->count; i++)
        if (i == 0 || entries[i].name != entries[example->entry_count - 1].name)
            entries[example->entry_count++] = entries[i];
    dataset->entries.count = example->first_entry + example->entry_count;
}

static void add_branches(Dataset *dataset, const Prototype *prototype, const Feedback *feedback,
                         uint32_t group) {
    const Owner *owner =
        intern(&dataset->owners, &(Owner){prototype->hash, group}, sizeof *owner, compare_owners);
    Terms terms = terms_build(prototype);
    Extractor extractor = extractor_open(&terms);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        uint32_t site = prototype->site_of[pc];
        if (!branch_is_at(prototype, pc) || profile_count_events(&feedback[site]) == 0)
            continue;
        const Branch *branch = extractor_branch(&extractor, pc);
        Example example = {.branch = *branch,
                           .yes = (double)feedback[site].ways[branch->yes_side].count,
                           .no = (double)feedback[site].ways[!branch->yes_side].count,
                           .program = dataset->programs.count,
                           .function = prototype->hash,
                           .first_group = owner->group};
        extractor_describe(&extractor, branch);
        add_entries(dataset, &example, &extractor.features);
        VECTOR_PUSH(dataset->examples, example);
    }
    extractor_close(&extractor);
    terms_free(&terms);
}

static bool is_excluded(const Dataset *dataset, const char *path) {
    for (uint32_t i = 0; i < dataset->exclusions.count; i++)
        if (fnmatch(dataset->exclusions.items[i], path, 0) == 0)
            return true;
    return false;
}

void dataset_add_program(Dataset *dataset, const ProfileFile *profile, const char *name,
                         uint32_t group) {
    Program program = {.name = memory_copy_text(name), .group = group};
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const StoredFunction *function = profile->functions.items[i];
        if (!function->path || is_excluded(dataset, function->path))
            continue;
        const Prototype *prototype = find_prototype(dataset, function);
        Feedback *feedback = prototype ? stored_function_feedback(function, prototype) : NULL;
        if (feedback)
            add_branches(dataset, prototype, feedback, group);
        program.stale_functions += !feedback;
        free(feedback);
    }
    VECTOR_PUSH(dataset->programs, program);
}

void dataset_features(const Dataset *dataset, const Example *example, Features *features) {
    features->count = 0;
    for (uint32_t i = 0; i < example->entry_count; i++) {
        Entry entry = dataset->entries.items[example->first_entry + i];
        VECTOR_PUSH(*features, dataset->names.items[entry.name]);
        features->items[i].value = entry.value;
    }
}

static void free_source(void *item) {
    Source *source = item;
    if (source->main)
        prototype_release(source->main);
    free(source->functions);
    free(source->path);
    free(source);
}

void dataset_free(Dataset *dataset) {
    for (uint32_t i = 0; i < dataset->programs.count; i++)
        free(dataset->programs.items[i].name);
    free(dataset->programs.items);
    free(dataset->examples.items);
    free(dataset->entries.items);
    free(dataset->names.items);
    free(dataset->exclusions.items);
    tdestroy(dataset->name_index, free);
    tdestroy(dataset->sources, free_source);
    tdestroy(dataset->owners, free);
}
