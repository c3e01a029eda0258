/* Flattens the trees, then numbers the features that they use in the order of their keys. */
#include "predictor/train/trees.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

typedef struct Conversion {
    const Feature *columns;
    uint32_t column_count;
    uint16_t *feature_of; /* by column: one more than its index in `features`, or zero */
    VECTOR(ModelFeature) features;
    VECTOR(ModelNode) nodes;
} Conversion;

static uint16_t feature_of(Conversion *conversion, uint32_t column) {
    if (!conversion->feature_of[column]) {
        ModelFeature feature = {.key = conversion->columns[column].key};
        memcpy(feature.name, conversion->columns[column].name, sizeof feature.name);
        VECTOR_PUSH(conversion->features, feature);
        conversion->feature_of[column] = (uint16_t)conversion->features.count;
    }
    return conversion->feature_of[column] - 1;
}

static double number_in(const json_t *json, const char *key) {
    return json_number_value(json_object_get(json, key));
}

/* XGBoost's "yes" is the side below the threshold, and its missing values are our zeros. */
static bool add_subtree(Conversion *conversion, const json_t *json) {
    uint32_t index = conversion->nodes.count;
    VECTOR_PUSH(conversion->nodes, (ModelNode){MODEL_LEAF, 1, .value = number_in(json, "leaf")});
    if (json_object_get(json, "leaf"))
        return true;
    const char *split = json_string_value(json_object_get(json, "split"));
    unsigned long column = split && split[0] == 'f' ? strtoul(split + 1, NULL, 10) : UINT32_MAX;
    const json_t *children = json_object_get(json, "children");
    const json_t *below = json_array_get(children, 0);
    const json_t *above = json_array_get(children, 1);
    if (column >= conversion->column_count || !above ||
        number_in(below, "nodeid") != number_in(json, "yes") || !add_subtree(conversion, below))
        return false;
    uint32_t second = conversion->nodes.count;
    if (!add_subtree(conversion, above) || conversion->nodes.count - index > UINT8_MAX)
        return false;
    ModelNode *nodes = conversion->nodes.items;
    double covers[] = {number_in(below, "cover"), number_in(above, "cover")};
    double share = covers[1] > 0 ? covers[1] / (covers[0] + covers[1]) : 0;
    nodes[index] = (ModelNode){
        .feature = feature_of(conversion, (uint32_t)column),
        .size = (uint8_t)(conversion->nodes.count - index),
        .zero_side = number_in(json, "missing") != number_in(json, "yes"),
        .threshold = (float)number_in(json, "split_condition"),
        .value = (float)(nodes[index + 1].value * (1 - share) + nodes[second].value * share),
    };
    return true;
}

static int compare_keys(const void *a, const void *b) {
    uint64_t first = ((const ModelFeature *)a)->key;
    uint64_t second = ((const ModelFeature *)b)->key;
    return (first > second) - (first < second);
}

static Model finish(const Conversion *conversion, uint32_t feature_count, uint32_t node_count) {
    ModelFeature *sorted = memory_zeroed(feature_count, sizeof *sorted);
    for (uint32_t i = 0; i < feature_count; i++)
        sorted[i] = conversion->features.items[i];
    qsort(sorted, feature_count, sizeof *sorted, compare_keys);
    for (uint32_t i = 0; i < node_count; i++) {
        ModelNode *node = &conversion->nodes.items[i];
        if (node->feature == MODEL_LEAF)
            continue;
        const ModelFeature *found = bsearch(&conversion->features.items[node->feature], sorted,
                                            feature_count, sizeof *sorted, compare_keys);
        node->feature = (uint16_t)(found - sorted);
    }
    Model model = model_assemble(sorted, feature_count, conversion->nodes.items, node_count);
    free(sorted);
    return model;
}

bool trees_to_model(const char *const *dumps, size_t count, const Feature *columns,
                    uint32_t column_count, Model *model) {
    Conversion conversion = {.columns = columns,
                             .column_count = column_count,
                             .feature_of = memory_zeroed(column_count + 1, sizeof(uint16_t))};
    VECTOR_PUSH(conversion.features, (ModelFeature){feature_key(FEATURE_PRIOR), 1, FEATURE_PRIOR});
    for (uint32_t column = 0; column < column_count; column++)
        conversion.feature_of[column] = columns[column].key == conversion.features.items[0].key;
    ModelHeader fitting = {.feature_count = 1};
    bool is_understood = true;
    for (size_t i = 0; is_understood && i < count; i++) {
        json_t *tree = json_loads(dumps[i], JSON_DECODE_INT_AS_REAL, NULL);
        is_understood = add_subtree(&conversion, tree);
        json_decref(tree);
        ModelHeader larger = {.feature_count = conversion.features.count,
                              .node_count = conversion.nodes.count};
        if (model_file_size(&larger) > MODEL_BYTE_LIMIT)
            break;
        fitting = larger;
    }
    if (is_understood)
        *model = finish(&conversion, fitting.feature_count, fitting.node_count);
    free(conversion.feature_of);
    free(conversion.features.items);
    free(conversion.nodes.items);
    return is_understood;
}
