/* What a model learns from and is tested on: the branches that ran in some programs, each with its
 * features and its exact counts. The features come from compiling the programs' sources again. */
#ifndef TVM_PREDICTOR_TRAIN_DATASET_H
#define TVM_PREDICTOR_TRAIN_DATASET_H

#include "predictor/features.h"
#include "profiler/profile_file.h"

typedef struct Entry {
    uint32_t name; /* its index in Dataset.names */
    float value;
} Entry;

/* One branch in one program. */
typedef struct Example {
    Branch branch; /* its terms are gone */
    double yes, no;
    uint32_t program;
    uint64_t function;                 /* Prototype.hash, which a copy in another package shares */
    uint32_t first_group;              /* that of the first program in which the function ran */
    uint32_t first_entry, entry_count; /* each name once */
} Example;

typedef struct Program {
    char *name;
    uint32_t group;
    uint32_t stale_functions; /* whose source is gone or has changed */
} Program;

/* Empty when zeroed. */
typedef struct Dataset {
    VECTOR(Program) programs;
    VECTOR(Example) examples; /* by rising program */
    VECTOR(Entry) entries;
    Features names;                      /* one of each, whatever its value */
    VECTOR(const char *) exclusions;     /* shell patterns for the paths of sources to leave out */
    void *name_index, *sources, *owners; /* tsearch trees */
} Dataset;

/* Programs of one group, such as a package, are never split between training and testing. Add
 * them by rising group. */
void dataset_add_program(Dataset *dataset, const ProfileFile *profile, const char *name,
                         uint32_t group);

/* Replaces the contents of `features` by the example's. */
void dataset_features(const Dataset *dataset, const Example *example, Features *features);

void dataset_free(Dataset *dataset);

#endif
