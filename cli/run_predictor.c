/* Loads the model, and attaches it and the overrides to each chunk as that is loaded. */
#include "cli/run_predictor.h"

#include "cli/message.h"
#include "vm/bytecode/chunk.h"

#include <inttypes.h>

bool run_predictor_choose(Judge *judge, bool by_heuristics, const char *model_path) {
    *judge = (Judge){.by_heuristics = by_heuristics};
    char error[MODEL_ERROR_SIZE];
    if (model_path && !model_read(&judge->model, model_path, error)) {
        message_error("cannot use the model %s: %s", model_path, error);
        return false;
    }
    if (!model_path)
        judge->model = model_built_in();
    return true;
}

void run_predictor_name(const Judge *judge, char name[JUDGE_NAME_SIZE]) {
    if (judge->by_heuristics || judge->model.header == model_built_in().header)
        snprintf(name, JUDGE_NAME_SIZE, "%s", judge->by_heuristics ? "heuristics" : "built-in");
    else
        snprintf(name, JUDGE_NAME_SIZE, "%016" PRIx64, judge->model.header->checksum);
}

bool run_predictor_open(RunPredictor *predictor, const Options *options) {
    predictor->options = options;
    if (options->overrides.count > 0)
        predictor->was_applied = memory_zeroed(options->overrides.count, sizeof(bool));
    bool is_ready =
        (options->mode != MODE_STATIC && !options->model_path) ||
        run_predictor_choose(&predictor->judge, options->by_heuristics, options->model_path);
    predictor->judge.branches_only = options->branches_only;
    return is_ready;
}

static void force(Prototype *prototype, uint32_t pc, double probability) {
    if (!prototype->forced) {
        prototype->forced = chunk_allocate(prototype->chunk, prototype->site_count, sizeof(double));
        for (uint32_t site = 0; site < prototype->site_count; site++)
            prototype->forced[site] = -1;
    }
    prototype->forced[prototype->site_of[pc]] = site_orient(prototype->code[pc], probability);
}

static bool apply(const Override *override, const Chunk *chunk) {
    bool was_applied = false;
    for (uint32_t i = 0; i < chunk->prototypes.count; i++) {
        Prototype *prototype = chunk->prototypes.items[i];
        for (uint32_t pc = 0; pc < prototype->length; pc++) {
            if (!branch_is_at(prototype, pc) ||
                !site_pattern_matches(&override->site, prototype, pc))
                continue;
            force(prototype, pc, override->probability);
            was_applied = true;
        }
    }
    return was_applied;
}

void run_predictor_add_chunk(RunPredictor *predictor, Prototype *main) {
    const Options *options = predictor->options;
    main->chunk->judge = &predictor->judge;
    for (uint32_t i = 0; i < options->overrides.count; i++)
        predictor->was_applied[i] |= apply(&options->overrides.items[i], main->chunk);
}

void run_predictor_close(const RunPredictor *predictor) {
    const Options *options = predictor->options;
    for (uint32_t i = 0; i < options->overrides.count; i++)
        if (!predictor->was_applied[i])
            message_error("--override=%s fits no branch of the code that was loaded",
                          options->overrides.items[i].text);
}
