/* What --predictor, --model and --override do. With threads, the caller holds a lock. */
#ifndef TVM_CLI_RUN_PREDICTOR_H
#define TVM_CLI_RUN_PREDICTOR_H

#include "cli/options.h"
#include "predictor/judge.h"

typedef struct RunPredictor {
    const Options *options;
    Judge judge;
    bool *was_applied; /* by override */
} RunPredictor;

enum { JUDGE_NAME_SIZE = 24 };

/* The heuristics, the model at `model_path`, or else the built-in one. False after saying why the
 * file cannot be used. */
bool run_predictor_choose(Judge *judge, bool by_heuristics, const char *model_path);

/* "heuristics", "built-in", or the checksum of a user's model. */
void run_predictor_name(const Judge *judge, char name[JUDGE_NAME_SIZE]);

/* Before the script starts. False after saying why. */
bool run_predictor_open(RunPredictor *predictor, const Options *options);

/* Gives the chunk its judge, and its branches their forced probabilities. */
void run_predictor_add_chunk(RunPredictor *predictor, Prototype *main);

/* Warns of each override that fitted no branch. */
void run_predictor_close(const RunPredictor *predictor);

#endif
