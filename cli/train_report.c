/* A row for each program, and their mean, in which every program counts the same. */
#include "cli/train_report.h"

#include "cli/json.h"

#include <inttypes.h>

static const char *const contender_names[CONTENDER_COUNT] = {"perfect", "heuristics", "built_in",
                                                             "model", "guarded"};

static bool is_in_trial(const Trial *trial, uint32_t program) {
    uint32_t group = trial->dataset->programs.items[program].group;
    return group >= trial->first_group && group < trial->end_group &&
           trial->standings[program].sites > 0;
}

/* As if each program had made one execution. */
static Standing sum_programs(const Trial *trial) {
    Standing sum = {0};
    for (uint32_t program = 0; program < trial->dataset->programs.count; program++) {
        const Standing *standing = &trial->standings[program];
        if (!is_in_trial(trial, program))
            continue;
        sum.sites += standing->sites;
        sum.executions++;
        for (int i = 0; i < CONTENDER_COUNT; i++)
            sum.misses[i] += standing->misses[i] / standing->executions;
    }
    return sum;
}

static void print_row(const char *name, const Standing *standing) {
    printf("%-20s %6" PRIu32, name, standing->sites);
    for (int i = 0; i < CONTENDER_COUNT; i++)
        printf(" %9.1f%%", standing->misses[i] / standing->executions * 100);
    putchar('\n');
}

void trial_print(const Trial *trial) {
    Standing mean = sum_programs(trial);
    if (mean.sites == 0) {
        printf("\n%s: no branch could be left out of training, so there are no miss rates.\n",
               trial->name);
        return;
    }
    printf("\nMiss rates on branches left out of training (%s)\n%-20s %6s", trial->name, "program",
           "sites");
    for (int i = 0; i < CONTENDER_COUNT; i++)
        printf(" %10s", contender_names[i]);
    putchar('\n');
    for (uint32_t program = 0; program < trial->dataset->programs.count; program++)
        if (is_in_trial(trial, program))
            print_row(trial->dataset->programs.items[program].name, &trial->standings[program]);
    print_row("mean", &mean);
    if (mean.misses[CONTENDER_HEURISTICS] > 0) {
        double change = mean.misses[CONTENDER_GUARDED] / mean.misses[CONTENDER_HEURISTICS] - 1;
        printf("With its guards, the model misses %.1f%% %s than the heuristics.\n",
               (change > 0 ? change : -change) * 100, change > 0 ? "more" : "less");
    }
}

static json_t *row_to_json(const char *name, const Standing *standing) {
    json_t *json =
        json_pack("{so sI}", "name", json_from_name(name), "sites", (json_int_t)standing->sites);
    for (int i = 0; i < CONTENDER_COUNT; i++)
        json_object_set_new(json, contender_names[i],
                            json_real(standing->misses[i] / standing->executions));
    return json;
}

json_t *trial_to_json(const Trial *trial) {
    json_t *programs = json_array();
    for (uint32_t program = 0; program < trial->dataset->programs.count; program++)
        if (is_in_trial(trial, program))
            json_array_append_new(programs,
                                  row_to_json(trial->dataset->programs.items[program].name,
                                              &trial->standings[program]));
    Standing mean = sum_programs(trial);
    return json_pack("{so so so}", "name", json_from_name(trial->name), "programs", programs,
                     "mean", mean.sites > 0 ? row_to_json("mean", &mean) : json_null());
}
