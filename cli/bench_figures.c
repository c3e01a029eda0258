/* The statistics of `tvm bench`. A missing figure is NaN, which passes through the arithmetic. */
#include "cli/bench_plan.h"

#include <math.h>
#include <stdlib.h>

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

double bench_median(const BenchCell *cell, BenchFigure figure) {
    uint32_t count = cell->samples.count;
    if (count == 0)
        return NAN;
    double *values = memory_zeroed(count, sizeof *values);
    for (uint32_t i = 0; i < count; i++)
        values[i] = cell->samples.items[i].figures[figure];
    qsort(values, count, sizeof *values, compare_doubles);
    double median = (values[(count - 1) / 2] + values[count / 2]) / 2;
    free(values);
    return median;
}

double bench_spread(const BenchCell *cell) {
    if (cell->samples.count < 2)
        return NAN;
    double fastest = INFINITY, slowest = 0;
    for (uint32_t i = 0; i < cell->samples.count; i++) {
        fastest = fmin(fastest, cell->samples.items[i].figures[FIGURE_SECONDS]);
        slowest = fmax(slowest, cell->samples.items[i].figures[FIGURE_SECONDS]);
    }
    return (slowest - fastest) / bench_median(cell, FIGURE_SECONDS);
}

double bench_ratio(const BenchProgram *program, uint32_t row, BenchFigure figure) {
    return bench_median(&program->cells[0], figure) / bench_median(&program->cells[row], figure);
}

typedef struct Mean {
    double sum;
    uint32_t count;
} Mean;

static void mean_add(Mean *mean, double value) {
    if (isfinite(value)) {
        mean->sum += value;
        mean->count++;
    }
}

static double mean_value(Mean mean) {
    return mean.count ? mean.sum / mean.count : NAN;
}

double bench_mean_ratio(const BenchPlan *plan, uint32_t row, BenchFigure figure) {
    Mean logarithms = {0};
    for (uint32_t i = 0; i < plan->programs.count; i++)
        mean_add(&logarithms, log(bench_ratio(&plan->programs.items[i], row, figure)));
    return exp(mean_value(logarithms));
}

double bench_mean_miss_rate(const BenchPlan *plan, uint32_t row) {
    Mean rates = {0};
    for (uint32_t i = 0; i < plan->programs.count; i++)
        mean_add(&rates, plan->programs.items[i].cells[row].miss_rate);
    return mean_value(rates);
}
