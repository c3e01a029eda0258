/* Sums over a log's rows: see score.h. */
#include "profiler/score.h"

#include <math.h>
#include <string.h>

static void add_choice(ChoiceScore *score, const LogRow *row, Outcomes outcomes) {
    score->sites++;
    score->executions += outcomes.executions;
    score->right += outcomes.executions - outcomes.missed;
    score->unpredicted += row->expected[0] ? 0 : outcomes.missed;
    score->perfect += outcomes.executions - (uint64_t)row_perfect_misses(row, outcomes);
}

void score_add(Score *score, const LogRow *row) {
    Outcomes outcomes = row->compiled ? row->later : row->whole;
    if (!row_is_branch(row)) {
        add_choice(row->kind == ROW_TYPE ? &score->types : &score->calls, row, outcomes);
        return;
    }
    double executions = (double)outcomes.executions;
    double held = (double)outcomes.held;
    double expected = row->predicted * executions;
    score->sites++;
    score->executions += outcomes.executions;
    score->misses += row_misses(row, outcomes);
    score->perfect_misses += row_perfect_misses(row, outcomes);
    score->error += outcomes_impact(outcomes, row->predicted);
    score->overlap += fmin(expected, held) + fmin(executions - expected, executions - held);
}

static GuardScore *find_guard(GuardScores *guards, const char *name) {
    for (uint32_t i = 0; i < guards->count; i++)
        if (strcmp(guards->items[i].name, name) == 0)
            return &guards->items[i];
    VECTOR_PUSH(*guards, (GuardScore){.name = name});
    return &guards->items[guards->count - 1];
}

GuardScores score_guards(const Log *log) {
    GuardScores guards = {0};
    for (uint32_t i = 0; i < log->rows.count; i++) {
        const LogRow *row = &log->rows.items[i];
        if (!row->guard[0] || row->model < 0)
            continue;
        GuardScore *guard = find_guard(&guards, row->guard);
        guard->sites++;
        guard->executions += row->whole.executions;
        guard->misses_saved +=
            outcomes_misses(row->whole, row->model) - outcomes_misses(row->whole, row->predicted);
        guard->error_saved +=
            outcomes_impact(row->whole, row->model) - outcomes_impact(row->whole, row->predicted);
    }
    return guards;
}
