/* `tvm bench --ratios --threads`: what each way of counting costs, and what its profile is worth.
 *
 * A sweep is a plan whose rows come in one series for each number of threads: tier 0, exact
 * counting, then each ratio. */
#ifndef TVM_CLI_BENCH_SWEEP_H
#define TVM_CLI_BENCH_SWEEP_H

#include "cli/bench_plan.h"

enum { SWEEP_TIER0_ROW, SWEEP_EXACT_ROW, SWEEP_FIRST_RATIO_ROW };

/* Both are lists with commas. False after saying what is wrong. */
bool bench_add_sweep(BenchPlan *plan, const char *ratios, const char *threads);

/* Over the plan's programs: geometric means of times, sums of counts, arithmetic means of overlaps.
 * NaN if none has the figure. */
double bench_sweep_figure(const BenchPlan *plan, uint32_t row, SweepFigure figure);

void bench_print_sweep(const BenchPlan *plan);
void bench_print_sweep_json(const BenchPlan *plan);

#endif
