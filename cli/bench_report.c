/* Prints what `tvm bench` measured: a table for one program, a table for a suite, or JSON. */
#include "cli/bench_plan.h"

#include "cli/json.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { COLUMN_WIDTH = 9 };

typedef struct Unit {
    double scale;
    int decimals;
    const char *suffix;
} Unit;

static const Unit SECONDS = {1, 3, " s"}, PERCENT = {100, 1, "%"}, TIMES = {1, 2, "x"},
                  WHOLE = {1, 0, ""}, MEGABYTES = {1.0 / (1024 * 1024), 1, " MB"};

static const char *const OUTCOME_NAMES[] = {
    [BENCH_AGREES] = "ok", [BENCH_FAILED] = "failed", [BENCH_DIFFERS] = "differs"};

static int widen(int width, const char *text) {
    int length = (int)strlen(text);
    return length > width ? length : width;
}

static void print_text(int width, const char *text) {
    printf(" %*s", width, text);
}

static void print_figure(int width, double value, Unit unit) {
    char text[64] = "-";
    if (isfinite(value))
        snprintf(text, sizeof text, "%.*f%s", unit.decimals, value * unit.scale, unit.suffix);
    print_text(width, text);
}

/* A peer that cannot run a program has a dash. Any other fault is named. */
static void print_time(int width, const BenchRow *row, const BenchCell *cell) {
    if (cell->outcome == BENCH_AGREES || (cell->outcome == BENCH_FAILED && row->is_peer))
        print_figure(width, bench_median(cell, FIGURE_SECONDS), SECONDS);
    else
        print_text(width, OUTCOME_NAMES[cell->outcome]);
}

static void print_method(const BenchPlan *plan) {
    printf("\nMedians of %u interleaved run%s. A ratio says how many times as fast as %s.\n",
           plan->runs, plan->runs == 1 ? "" : "s", plan->rows.items[0].name);
}

void bench_print_rows(const BenchPlan *plan) {
    static const char *const headings[] = {"median", "spread", "ratio",  "CPU",      "compile",
                                           "deopts", "peak",   "worker", "miss rate"};
    const BenchProgram *program = &plan->programs.items[0];
    int name_width = 0;
    for (uint32_t row = 0; row < plan->rows.count; row++)
        name_width = widen(name_width, plan->rows.items[row].name);

    printf("%*s", name_width, "");
    for (size_t i = 0; i < COUNT_OF(headings); i++)
        print_text(COLUMN_WIDTH, headings[i]);
    putchar('\n');
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        const BenchCell *cell = &program->cells[row];
        printf("%-*s", name_width, plan->rows.items[row].name);
        print_time(COLUMN_WIDTH, &plan->rows.items[row], cell);
        print_figure(COLUMN_WIDTH, bench_spread(cell), PERCENT);
        print_figure(COLUMN_WIDTH, bench_ratio(program, row, FIGURE_SECONDS), TIMES);
        print_figure(COLUMN_WIDTH, bench_median(cell, FIGURE_CPU_SECONDS), SECONDS);
        print_figure(COLUMN_WIDTH, bench_median(cell, FIGURE_COMPILE_SECONDS), SECONDS);
        print_figure(COLUMN_WIDTH, bench_median(cell, FIGURE_DEOPTS), WHOLE);
        print_figure(COLUMN_WIDTH, bench_median(cell, FIGURE_PEAK_BYTES), MEGABYTES);
        print_figure(COLUMN_WIDTH, bench_median(cell, FIGURE_WORKER_PEAK_BYTES), MEGABYTES);
        print_figure(COLUMN_WIDTH, cell->miss_rate, PERCENT);
        putchar('\n');
    }
    print_method(plan);
}

static int suite_column_width(const BenchPlan *plan, uint32_t row) {
    return widen(COLUMN_WIDTH, plan->rows.items[row].name);
}

static void print_means(const BenchPlan *plan, int name_width) {
    printf("\n%-*s", name_width, "ratio");
    for (uint32_t row = 0; row < plan->rows.count; row++)
        print_figure(suite_column_width(plan, row), bench_mean_ratio(plan, row, FIGURE_SECONDS),
                     TIMES);
    printf("\n%-*s", name_width, "CPU ratio");
    for (uint32_t row = 0; row < plan->rows.count; row++)
        print_figure(suite_column_width(plan, row), bench_mean_ratio(plan, row, FIGURE_CPU_SECONDS),
                     TIMES);
    printf("\n%-*s", name_width, "memory used");
    for (uint32_t row = 0; row < plan->rows.count; row++)
        print_figure(suite_column_width(plan, row),
                     1 / bench_mean_ratio(plan, row, FIGURE_PEAK_BYTES), TIMES);
    if (!plan->no_log) {
        printf("\n%-*s", name_width, "miss rate");
        for (uint32_t row = 0; row < plan->rows.count; row++)
            print_figure(suite_column_width(plan, row), bench_mean_miss_rate(plan, row), PERCENT);
    }
    putchar('\n');
}

void bench_print_suite(const BenchPlan *plan) {
    int name_width = widen(0, "memory used");
    for (uint32_t i = 0; i < plan->programs.count; i++)
        name_width = widen(name_width, plan->programs.items[i].name);

    printf("%*s", name_width, "");
    for (uint32_t row = 0; row < plan->rows.count; row++)
        print_text(COLUMN_WIDTH, plan->rows.items[row].name);
    putchar('\n');
    for (uint32_t i = 0; i < plan->programs.count; i++) {
        const BenchProgram *program = &plan->programs.items[i];
        printf("%-*s", name_width, program->name);
        for (uint32_t row = 0; row < plan->rows.count; row++)
            print_time(suite_column_width(plan, row), &plan->rows.items[row], &program->cells[row]);
        putchar('\n');
    }
    print_means(plan, name_width);
    print_method(plan);
    puts("Ratios and memory are geometric means over the programs that both engines ran.");
}

static void set_figure(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, isfinite(value) ? json_real(value) : json_null());
}

static json_t *named_object(const char *name) {
    return json_pack("{s:o}", "name", json_from_name(name));
}

static json_t *cell_json(const BenchPlan *plan, const BenchProgram *program, uint32_t row) {
    static const char *const keys[FIGURE_COUNT] = {
        [FIGURE_SECONDS] = "seconds",
        [FIGURE_CPU_SECONDS] = "cpu_seconds",
        [FIGURE_PEAK_BYTES] = "peak_bytes",
        [FIGURE_COMPILE_SECONDS] = "compile_seconds",
        [FIGURE_COMPILED] = "compiled",
        [FIGURE_DEOPTS] = "deopts",
        [FIGURE_WORKER_PEAK_BYTES] = "worker_peak_bytes",
    };
    const BenchCell *cell = &program->cells[row];
    json_t *object = named_object(plan->rows.items[row].name);
    json_object_set_new(object, "outcome", json_string(OUTCOME_NAMES[cell->outcome]));
    for (BenchFigure figure = 0; figure < FIGURE_COUNT; figure++)
        set_figure(object, keys[figure], bench_median(cell, figure));
    set_figure(object, "spread", bench_spread(cell));
    set_figure(object, "ratio", bench_ratio(program, row, FIGURE_SECONDS));
    set_figure(object, "miss_rate", cell->miss_rate);
    json_t *times = json_array();
    for (uint32_t i = 0; i < cell->samples.count; i++)
        json_array_append_new(times, json_real(cell->samples.items[i].figures[FIGURE_SECONDS]));
    json_object_set_new(object, "times", times);
    return object;
}

static json_t *means_json(const BenchPlan *plan, uint32_t row) {
    json_t *object = named_object(plan->rows.items[row].name);
    set_figure(object, "ratio", bench_mean_ratio(plan, row, FIGURE_SECONDS));
    set_figure(object, "cpu_ratio", bench_mean_ratio(plan, row, FIGURE_CPU_SECONDS));
    set_figure(object, "memory_used", 1 / bench_mean_ratio(plan, row, FIGURE_PEAK_BYTES));
    set_figure(object, "miss_rate", bench_mean_miss_rate(plan, row));
    return object;
}

void bench_print_json(const BenchPlan *plan) {
    json_t *programs = json_array(), *means = json_array();
    for (uint32_t i = 0; i < plan->programs.count; i++) {
        const BenchProgram *program = &plan->programs.items[i];
        json_t *object = named_object(program->name), *rows = json_array();
        for (uint32_t row = 0; row < plan->rows.count; row++)
            json_array_append_new(rows, cell_json(plan, program, row));
        json_object_set_new(object, "rows", rows);
        json_array_append_new(programs, object);
    }
    for (uint32_t row = 0; row < plan->rows.count; row++)
        json_array_append_new(means, means_json(plan, row));
    json_t *report =
        json_pack("{s:i, s:o, s:o}", "runs", (int)plan->runs, "programs", programs, "means", means);
    json_print(stdout, report);
    json_decref(report);
}
