/* Checking a model file, and walking its trees. */
#include "predictor/model.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

_Static_assert(sizeof(ModelHeader) == 32 && sizeof(ModelFeature) == 56 && sizeof(ModelNode) == 12 &&
                   __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "the structures are the file's layout");

__asm__(".pushsection .rodata\n"
        ".balign 8\n"
        "model_file: .incbin \"predictor/branches.model\"\n"
        ".popsection");
extern const ModelHeader model_file[] __attribute__((visibility("hidden")));

static Model view(const ModelHeader *header) {
    const ModelFeature *features = (const ModelFeature *)(header + 1);
    return (Model){header, features, (const ModelNode *)(features + header->feature_count)};
}

Model model_built_in(void) {
    return view(model_file);
}

size_t model_file_size(const ModelHeader *header) {
    return sizeof *header + header->feature_count * sizeof(ModelFeature) +
           header->node_count * sizeof(ModelNode);
}

static uint64_t checksum_of(const ModelHeader *header) {
    return XXH3_64bits(header + 1, model_file_size(header) - sizeof *header);
}

static bool features_are_sound(const Model *model) {
    for (uint32_t i = 0; i < model->header->feature_count; i++) {
        const ModelFeature *feature = &model->features[i];
        size_t length = 0;
        while (length < FEATURE_NAME_SIZE - 1 && feature->name[length] >= ' ' &&
               feature->name[length] <= '~')
            length++;
        if (feature->name[length] || !isfinite(feature->weight) ||
            feature->key != feature_key(feature->name) ||
            (i > 0 && feature->key <= feature[-1].key))
            return false;
    }
    return true;
}

static uint32_t count_trees(const ModelNode *nodes, uint32_t node_count) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < node_count; i += nodes[i].size)
        count++;
    return count;
}

/* If every node's size is one more than its children's, no walk can leave the nodes. */
static bool nodes_are_sound(const Model *model) {
    uint32_t count = model->header->node_count;
    for (uint32_t i = count; i-- > 0;) {
        const ModelNode *node = &model->nodes[i];
        if (!isfinite(node->value) || node->size == 0 || node->size > count - i)
            return false;
        if (node->feature == MODEL_LEAF) {
            if (node->size != 1)
                return false;
        } else if (node->feature >= model->header->feature_count || node->size < 3 ||
                   node[1].size + 1 >= node->size ||
                   1 + node[1].size + node[1 + node[1].size].size != node->size) {
            return false;
        }
    }
    return count_trees(model->nodes, count) == model->header->tree_count;
}

static bool check(const ModelHeader *header, size_t size, char error[MODEL_ERROR_SIZE]) {
    const char *fault = NULL;
    if (size < sizeof header->magic ||
        memcmp(header->magic, MODEL_MAGIC, sizeof header->magic) != 0) {
        fault = size == 0 ? "it is empty" : "it is not a model; tvm train makes one";
    } else if (size >= sizeof *header && header->format > MODEL_FORMAT) {
        snprintf(error, MODEL_ERROR_SIZE, "it has format %u, and this tvm reads those up to %d",
                 header->format, MODEL_FORMAT);
        return false;
    } else if (size > MODEL_BYTE_LIMIT) {
        fault = "it is larger than 500 KB, which no model is";
    } else if (size < sizeof *header || size < model_file_size(header)) {
        fault = "it is cut short";
    } else {
        Model model = view(header);
        if (header->format == 0 || size > model_file_size(header) ||
            header->checksum != checksum_of(header) || !features_are_sound(&model) ||
            !nodes_are_sound(&model))
            fault = "it is damaged";
    }
    if (fault)
        snprintf(error, MODEL_ERROR_SIZE, "%s", fault);
    return !fault;
}

bool model_read(Model *model, const char *path, char error[MODEL_ERROR_SIZE]) {
    ModelHeader *header = memory_zeroed(MODEL_BYTE_LIMIT + 1, 1);
    FILE *file = fopen(path, "rbe");
    size_t size = file ? fread(header, 1, MODEL_BYTE_LIMIT + 1, file) : 0;
    bool is_read = file && !ferror(file);
    if (!is_read)
        snprintf(error, MODEL_ERROR_SIZE, "%s", strerror(errno));
    if (file)
        fclose(file);
    if (!is_read || !check(header, size, error)) {
        free(header);
        return false;
    }
    *model = view(header);
    return true;
}

Model model_assemble(const ModelFeature *features, uint32_t feature_count, const ModelNode *nodes,
                     uint32_t node_count) {
    ModelHeader start = {
        .format = MODEL_FORMAT, .feature_count = feature_count, .node_count = node_count};
    memcpy(start.magic, MODEL_MAGIC, sizeof start.magic);
    start.tree_count = count_trees(nodes, node_count);
    ModelHeader *header = memory_zeroed(model_file_size(&start), 1);
    *header = start;
    Model model = view(header);
    if (feature_count > 0)
        memcpy((void *)model.features, features, feature_count * sizeof *features);
    if (node_count > 0)
        memcpy((void *)model.nodes, nodes, node_count * sizeof *nodes);
    header->checksum = checksum_of(header);
    return model;
}

void model_free(Model *model) {
    free((void *)model->header);
    *model = (Model){0};
}

/* The value of each of the model's features, for the caller to free. */
static float *gather(const Model *model, const Features *features) {
    uint32_t count = model->header->feature_count;
    float *values = memory_zeroed(count + 1, sizeof *values);
    for (uint32_t i = 0; count > 0 && i < features->count; i++) {
        /* A binary search without branches, since no predictor could learn these. */
        const ModelFeature *found = model->features;
        for (uint32_t range = count; range > 1; range -= range / 2)
            found += found[range / 2].key <= features->items[i].key ? range / 2 : 0;
        if (found->key == features->items[i].key)
            values[found - model->features] = features->items[i].value;
    }
    return values;
}

static const ModelNode *child_of(const ModelNode *node, const float *values) {
    float value = values[node->feature];
    bool goes_second = value == 0 ? node->zero_side : value >= node->threshold;
    return node + 1 + (goes_second ? node[1].size : 0);
}

double model_predict(const Model *model, const Features *features) {
    float *values = gather(model, features);
    const ModelNode *end = model->nodes + model->header->node_count;
    double log_odds = 0;
    for (uint32_t i = 0; i < model->header->feature_count; i++)
        log_odds += (double)model->features[i].weight * values[i];
    for (const ModelNode *root = model->nodes; root < end; root += root->size) {
        const ModelNode *node = root;
        while (node->feature != MODEL_LEAF)
            node = child_of(node, values);
        log_odds += node->value;
    }
    free(values);
    return 1 / (1 + exp(-log_odds));
}

double model_explain(const Model *model, const Features *features, Contribution *contributions) {
    float *values = gather(model, features);
    const ModelNode *end = model->nodes + model->header->node_count;
    double start = 0;
    for (uint32_t i = 0; i < model->header->feature_count; i++)
        contributions[i] = (Contribution){values[i], (double)model->features[i].weight * values[i]};
    for (const ModelNode *root = model->nodes; root < end; root += root->size) {
        start += root->value;
        for (const ModelNode *node = root; node->feature != MODEL_LEAF;) {
            const ModelNode *child = child_of(node, values);
            contributions[node->feature].log_odds += (double)child->value - node->value;
            node = child;
        }
    }
    free(values);
    return start;
}
