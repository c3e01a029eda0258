/* Chooses what to learn from, and counts the misses on the rest through the code that runs use. */
#include "predictor/train/evaluation.h"

#include "predictor/guards.h"
#include "predictor/heuristics.h"
#include "profiler/log.h"

#include <stdlib.h>

enum { FOLDS = 5 };

static void add_example(Standing *standing, const Example *example, const Features *features,
                        const Model *model) {
    const Branch *branch = &example->branch;
    Model built_in = model_built_in();
    double executions = example->yes + example->no;
    double jump[CONTENDER_COUNT] = {
        [CONTENDER_PERFECT] = branch_orient(branch, example->yes / executions),
        [CONTENDER_HEURISTICS] = heuristics_predict(branch).jump_probability,
        [CONTENDER_BUILT_IN] = branch_orient(branch, model_predict(&built_in, features)),
        [CONTENDER_MODEL] = branch_orient(branch, model_predict(model, features)),
    };
    jump[CONTENDER_BUILT_IN] = guards_apply(branch, jump[CONTENDER_BUILT_IN]).jump_probability;
    jump[CONTENDER_GUARDED] = guards_apply(branch, jump[CONTENDER_MODEL]).jump_probability;
    Outcomes outcomes = {.executions = (uint64_t)executions, .held = (uint64_t)example->yes};
    standing->sites++;
    standing->executions += executions;
    for (int i = 0; i < CONTENDER_COUNT; i++)
        standing->misses[i] += outcomes_misses(outcomes, branch_orient(branch, jump[i]));
}

static void score(const Dataset *dataset, const bool *tested, const Model *model,
                  Standing *standings) {
    Features features = {0};
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        const Example *example = &dataset->examples.items[i];
        if (!tested[i])
            continue;
        dataset_features(dataset, example, &features);
        add_example(&standings[example->program], example, &features, model);
    }
    free(features.items);
}

static bool is_for_training(const Dataset *dataset, uint32_t example, uint32_t training_groups) {
    return dataset->programs.items[dataset->examples.items[example].program].group <
           training_groups;
}

const char *evaluation_train(const Trainer *trainer, uint32_t training_groups, Model *model,
                             Standing *standings) {
    const Dataset *dataset = trainer->dataset;
    bool *learnt = memory_zeroed(dataset->examples.count, sizeof *learnt);
    bool *tested = memory_zeroed(dataset->examples.count, sizeof *tested);
    for (uint32_t i = 0; i < dataset->examples.count; i++) {
        learnt[i] = is_for_training(dataset, i, training_groups);
        tested[i] = dataset->examples.items[i].first_group >= training_groups;
    }
    const char *error = trainer_fit(trainer, learnt, model);
    if (!error)
        score(dataset, tested, model, standings);
    free(learnt);
    free(tested);
    return error;
}

/* Runs of one program on several inputs have their functions in common, and so are one group. */
static bool has_one_group(const Dataset *dataset, uint32_t training_groups) {
    const Example *examples = dataset->examples.items;
    for (uint32_t i = 1; i < dataset->examples.count; i++)
        if (is_for_training(dataset, i, training_groups) &&
            examples[i].first_group != examples[0].first_group)
            return false;
    return true;
}

const char *evaluation_cross_validate(const Trainer *trainer, uint32_t training_groups,
                                      Standing *standings) {
    const Dataset *dataset = trainer->dataset;
    bool by_function = has_one_group(dataset, training_groups);
    bool *learnt = memory_zeroed(dataset->examples.count, sizeof *learnt);
    bool *tested = memory_zeroed(dataset->examples.count, sizeof *tested);
    const char *error = NULL;
    for (uint32_t fold = 0; !error && fold < FOLDS; fold++) {
        bool learns = false;
        bool tests = false;
        for (uint32_t i = 0; i < dataset->examples.count; i++) {
            const Example *example = &dataset->examples.items[i];
            bool is_left_out =
                (by_function ? example->function : example->first_group) % FOLDS == fold;
            learnt[i] = is_for_training(dataset, i, training_groups) && !is_left_out;
            tested[i] = is_for_training(dataset, i, training_groups) && is_left_out;
            learns |= learnt[i];
            tests |= tested[i];
        }
        Model model = {0};
        error = learns && tests ? trainer_fit(trainer, learnt, &model) : NULL;
        if (model.header)
            score(dataset, tested, &model, standings);
        model_free(&model);
    }
    free(learnt);
    free(tested);
    return error;
}
