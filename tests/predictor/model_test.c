/* Model files: what they compute, and that no damaged one is used. */
#include "predictor/model.h"
#include "tests/support/run.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Gives "x" a weight of 0.5. Its one tree adds -1 below 2, and 1 from there on or for zero. */
static Model make_model(void) {
    ModelFeature feature = {feature_key("x"), 0.5F, "x"};
    ModelNode nodes[] = {{0, 3, 1, 2, 0.25F}, {MODEL_LEAF, 1, 0, 0, -1}, {MODEL_LEAF, 1, 0, 0, 1}};
    return model_assemble(&feature, 1, nodes, COUNT_OF(nodes));
}

static double log_odds_for(const Model *model, float x) {
    Feature items[] = {{"of a later release", feature_key("of a later release"), 7},
                       {"x", feature_key("x"), x}};
    Features features = {items, x == 0 ? 1 : 2, 0};
    double probability = model_predict(model, &features);
    Contribution contribution;
    double explained = model_explain(model, &features, &contribution) + contribution.log_odds;
    cr_expect_float_eq(explained, log(probability / (1 - probability)), 1e-9);
    return explained;
}

/* NULL, or why the bytes are refused. */
static const char *read_bytes(const void *bytes, size_t size, Model *model) {
    static char error[MODEL_ERROR_SIZE];
    FILE *file = fopen(scratch_path("model"), "w");
    fwrite(bytes, 1, size, file);
    fclose(file);
    return model_read(model, scratch_path("model"), error) ? NULL : error;
}

Test(model, of_the_first_format_still_opens) {
    /* Never update these bytes: they stand for the files that users have. */
    static const char bytes[124] =
        "tvmmodel"
        "\1\0\0\0\1\0\0\0\3\0\0\0\1\0\0\0\315\127\237\344\6\151\362\61"
        "\21\315\262\200\144\154\360\352\0\0\0\77"
        "x"
        "\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0"
        "\0\0\3\1\0\0\0\100\0\0\200\76"
        "\377\377\1\0\0\0\0\0\0\0\200\277"
        "\377\377\1\0\0\0\0\0\0\0\200\77";
    Model model;
    cr_assert_null(read_bytes(bytes, sizeof bytes, &model));
    cr_expect_eq(log_odds_for(&model, 1), -0.5);
    cr_expect_eq(log_odds_for(&model, 2), 2);
    cr_expect_eq(log_odds_for(&model, 0), 1);
    model_free(&model);
}

Test(model, that_is_built_in_passes_the_checks_of_a_file) {
    Model built_in = model_built_in();
    Model copy;
    cr_assert_null(read_bytes(built_in.header, model_file_size(built_in.header), &copy));
    cr_expect_gt(copy.header->tree_count, 0);
    model_free(&copy);
}

Test(model, is_refused_if_cut_short_or_changed_anywhere) {
    Model model = make_model();
    size_t size = model_file_size(model.header);
    char *bytes = (char *)model.header;
    Model read;
    for (size_t i = 0; i < size; i++) {
        cr_expect_not_null(read_bytes(bytes, i, &read), "%zu bytes", i);
        bytes[i] ^= 0x10;
        cr_expect_not_null(read_bytes(bytes, size, &read), "byte %zu", i);
        bytes[i] ^= 0x10;
    }
    cr_expect_str_eq(read_bytes(bytes, size - 1, &read), "it is cut short");
    bytes[offsetof(ModelHeader, format)] = 2;
    cr_expect_str_eq(read_bytes(bytes, size, &read),
                     "it has format 2, and this tvm reads those up to 1");
    model_free(&model);
}

Test(model, is_refused_if_a_walk_could_go_astray) {
    static const ModelNode leaf = {MODEL_LEAF, 1, 0, 0, 1};
    const ModelNode trees[][3] = {
        {{1, 3, 0, 2, 0}, leaf, leaf},
        {{0, 2, 0, 2, 0}, leaf, leaf},
        {leaf, leaf, {0, 1, 0, 2, 0}},
        {{0, 3, 0, 2, 0}, {MODEL_LEAF, 2, 0, 0, 1}, leaf},
        {{0, 3, 0, 2, 0}, leaf, {MODEL_LEAF, 1, 0, 0, NAN}},
    };
    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        Model model = model_assemble(&(ModelFeature){feature_key("x"), 0, "x"}, 1, trees[i], 3);
        Model read;
        cr_expect_str_eq(read_bytes(model.header, model_file_size(model.header), &read),
                         "it is damaged");
        model_free(&model);
    }
}
