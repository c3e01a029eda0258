/* Weighs the examples, picks the features worth learning, and has XGBoost grow the trees.
 *
 * The settings were chosen by cross-validation among the corpus's training packages. Most of what a
 * branch does cannot be told from its code, so all of them lean against learning by heart. */
#include "predictor/train/trainer.h"

#include "predictor/train/trees.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* An example weighs its executions to this power. At 1, a handful of branches would be all that is
 * learnt of each program. */
static const double EXECUTIONS_POWER = 0.5;
/* A program's examples together weigh their number to this power, however long it ran. */
static const double SITES_POWER = 0.5;

enum {
    ROUNDS = 200,
    /* A feature must occur in one group in this many. A rarer one tells which program a branch is
     * in, and nothing about others. */
    GROUPS_PER_OCCURRENCE = 10,
    UNUSED = -1,
};

static const char *const settings[][2] = {
    {"objective", "reg:logistic"},
    {"tree_method", "hist"},
    {"max_bin", "8"},
    {"max_depth", "6"}, /* ModelNode.size has room for 7 */
    {"eta", "0.05"},
    {"min_child_weight", "2"},
    {"lambda", "5"},
    {"subsample", "0.8"},
    {"colsample_bynode", "0.04"},
    {"nthread", "1"},
    {"verbosity", "0"},
};

/* In XGBoost's compressed sparse rows. */
typedef struct Matrix {
    Features columns;
    VECTOR(size_t) row_starts;
    VECTOR(unsigned) indices;
    VECTOR(float) values, labels, weights, priors;
} Matrix;

static const Entry *entries_of(const Dataset *dataset, const Example *example) {
    return &dataset->entries.items[example->first_entry];
}

/* Returns each name's column, or UNUSED. A group's programs are next to each other. */
static int *choose_columns(const Dataset *dataset, const bool *chosen, Matrix *matrix) {
    struct {
        uint32_t groups, last_group;
    } *seen = memory_zeroed(dataset->names.count + 1, sizeof *seen);
    uint32_t groups = 0;
    uint32_t last_group = UINT32_MAX;
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        const Example *example = &dataset->examples.items[i];
        if (!chosen[i])
            continue;
        groups += dataset->programs.items[example->program].group != last_group;
        last_group = dataset->programs.items[example->program].group;
        for (uint32_t k = 0; k < example->entry_count; k++) {
            uint32_t name = entries_of(dataset, example)[k].name;
            seen[name].groups += seen[name].last_group != groups;
            seen[name].last_group = groups;
        }
    }
    int *columns = memory_zeroed(dataset->names.count + 1, sizeof *columns);
    for (uint32_t name = 0; name < dataset->names.count; name++) {
        bool is_used = seen[name].groups * GROUPS_PER_OCCURRENCE >= groups;
        columns[name] = is_used ? (int)matrix->columns.count : UNUSED;
        if (is_used)
            VECTOR_PUSH(matrix->columns, dataset->names.items[name]);
    }
    free(seen);
    return columns;
}

static double own_weight(const Example *example) {
    return pow(example->yes + example->no, EXECUTIONS_POWER);
}

/* The weights average 1, which is what the settings assume. */
static void weigh(const Dataset *dataset, const bool *chosen, Matrix *matrix) {
    struct {
        double sites, weight;
    } *programs = memory_zeroed(dataset->programs.count, sizeof *programs);
    const Example *examples = dataset->examples.items;
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        programs[examples[i].program].sites += chosen[i];
        programs[examples[i].program].weight += chosen[i] ? own_weight(&examples[i]) : 0;
    }
    double sites = 0;
    double total = 0;
    for (uint32_t i = 0; i < dataset->programs.count; i++) {
        sites += programs[i].sites;
        total += pow(programs[i].sites, SITES_POWER);
    }
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        if (!chosen[i])
            continue;
        double of_program = own_weight(&examples[i]) / programs[examples[i].program].weight;
        double of_all = pow(programs[examples[i].program].sites, SITES_POWER) / total;
        VECTOR_PUSH(matrix->weights, (float)(of_program * of_all * sites));
    }
    free(programs);
}

static Matrix make_matrix(const Dataset *dataset, const bool *chosen) {
    Matrix matrix = {0};
    int *columns = choose_columns(dataset, chosen, &matrix);
    uint64_t prior = feature_key(FEATURE_PRIOR);
    VECTOR_PUSH(matrix.row_starts, 0);
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        const Example *example = &dataset->examples.items[i];
        if (!chosen[i])
            continue;
        VECTOR_PUSH(matrix.priors, 0);
        for (uint32_t k = 0; k < example->entry_count; k++) {
            Entry entry = entries_of(dataset, example)[k];
            if (dataset->names.items[entry.name].key == prior)
                matrix.priors.items[matrix.labels.count] = entry.value;
            if (columns[entry.name] == UNUSED)
                continue;
            VECTOR_PUSH(matrix.indices, (unsigned)columns[entry.name]);
            VECTOR_PUSH(matrix.values, entry.value);
        }
        VECTOR_PUSH(matrix.row_starts, matrix.values.count);
        VECTOR_PUSH(matrix.labels, (float)(example->yes / (example->yes + example->no)));
    }
    weigh(dataset, chosen, &matrix);
    free(columns);
    return matrix;
}

static void free_matrix(Matrix *matrix) {
    free(matrix->columns.items);
    free(matrix->row_starts.items);
    free(matrix->indices.items);
    free(matrix->values.items);
    free(matrix->labels.items);
    free(matrix->weights.items);
    free(matrix->priors.items);
}

static bool hand_over(const Xgboost *xgboost, const Matrix *matrix, DMatrixHandle *data) {
    uint32_t rows = matrix->labels.count;
    return xgboost->XGDMatrixCreateFromCSREx(matrix->row_starts.items, matrix->indices.items,
                                             matrix->values.items, rows + 1, matrix->values.count,
                                             matrix->columns.count, data) == 0 &&
           xgboost->XGDMatrixSetFloatInfo(*data, "label", matrix->labels.items, rows) == 0 &&
           xgboost->XGDMatrixSetFloatInfo(*data, "weight", matrix->weights.items, rows) == 0 &&
           xgboost->XGDMatrixSetFloatInfo(*data, "base_margin", matrix->priors.items, rows) == 0;
}

static bool grow_trees(const Trainer *trainer, DMatrixHandle data, BoosterHandle booster) {
    const Xgboost *xgboost = &trainer->xgboost;
    char seed[16];
    snprintf(seed, sizeof seed, "%" PRIu32, trainer->seed);
    bool succeeded = xgboost->XGBoosterSetParam(booster, "seed", seed) == 0;
    for (size_t i = 0; succeeded && i < COUNT_OF(settings); i++)
        succeeded = xgboost->XGBoosterSetParam(booster, settings[i][0], settings[i][1]) == 0;
    for (int round = 0; succeeded && round < ROUNDS; round++)
        succeeded = xgboost->XGBoosterUpdateOneIter(booster, round, data) == 0;
    return succeeded;
}

const char *trainer_fit(const Trainer *trainer, const bool *chosen, Model *model) {
    const Xgboost *xgboost = &trainer->xgboost;
    Matrix matrix = make_matrix(trainer->dataset, chosen);
    DMatrixHandle data = NULL;
    BoosterHandle booster = NULL;
    bst_ulong count = 0;
    const char **dumps = NULL;
    const char *error = NULL;
    if (!hand_over(xgboost, &matrix, &data) || xgboost->XGBoosterCreate(&data, 1, &booster) != 0 ||
        !grow_trees(trainer, data, booster) ||
        xgboost->XGBoosterDumpModelEx(booster, "", 1, "json", &count, &dumps) != 0)
        error = xgboost->XGBGetLastError();
    else if (!trees_to_model(dumps, count, matrix.columns.items, matrix.columns.count, model))
        error = "this version describes its trees in a way that tvm does not know";
    if (booster)
        xgboost->XGBoosterFree(booster);
    if (data)
        xgboost->XGDMatrixFree(data);
    free_matrix(&matrix);
    return error;
}
