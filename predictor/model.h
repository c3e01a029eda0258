/* The learned model: a sum of regression trees and weighted features, which gives the log-odds of a
 * branch's "yes".
 *
 * A Model is a view of the bytes of a model file, which are used as they lie, so the built-in one
 * costs nothing until a branch is predicted. docs/predictor.md describes the file. It names the
 * features that its trees read, so it works in any release: one that the extractor does not make is
 * zero, and one that the model does not know is ignored. */
#ifndef TVM_PREDICTOR_MODEL_H
#define TVM_PREDICTOR_MODEL_H

#include "predictor/features.h"

enum {
    /* Rises with any change of the layout below. Every earlier one must stay readable. */
    MODEL_FORMAT = 1,
    MODEL_BYTE_LIMIT = 500 * 1000,
    MODEL_LEAF = UINT16_MAX,
    MODEL_ERROR_SIZE = 256,
};

#define MODEL_MAGIC "tvmmodel"

/* The file: a header, the features by rising key, then each tree's nodes in preorder. Numbers are
 * little-endian. */
typedef struct ModelHeader {
    char magic[sizeof MODEL_MAGIC - 1];
    uint32_t format;
    uint32_t feature_count, node_count, tree_count;
    uint64_t checksum; /* XXH3 of all that follows the header */
} ModelHeader;

typedef struct ModelFeature {
    uint64_t key;
    float weight; /* its value times this is added to the trees' sum */
    char name[FEATURE_NAME_SIZE];
} ModelFeature;

typedef struct ModelNode {
    uint16_t feature;  /* or MODEL_LEAF */
    uint8_t size;      /* of the subtree. The child for values below the threshold comes first. */
    uint8_t zero_side; /* 0 or 1: the child for a value of zero, whatever the threshold */
    float threshold;
    float value; /* of a leaf; otherwise the weighted mean of the leaves below */
} ModelNode;

typedef struct Model {
    const ModelHeader *header;
    const ModelFeature *features;
    const ModelNode *nodes;
} Model;

Model model_built_in(void);

/* These two give a model to release with model_free. On failure `error` holds the cause. */
bool model_read(Model *model, const char *path, char error[MODEL_ERROR_SIZE]);
Model model_assemble(const ModelFeature *features, uint32_t feature_count, const ModelNode *nodes,
                     uint32_t node_count);
void model_free(Model *model);

/* Of the file that starts with this header. */
size_t model_file_size(const ModelHeader *header);

/* The probability of "yes". */
double model_predict(const Model *model, const Features *features);

typedef struct Contribution {
    float value;     /* of the feature */
    double log_odds; /* how far its weight and the splits on it moved them */
} Contribution;

/* Fills `contributions`, by feature of the model. Returns the log-odds before any split; with
 * the contributions, they add up to those of model_predict. */
double model_explain(const Model *model, const Features *features, Contribution *contributions);

#endif
