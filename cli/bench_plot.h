/* The plots of `tvm bench`. Each is an OutputWriter of SVG, whose context is the plan. */
#ifndef TVM_CLI_BENCH_PLOT_H
#define TVM_CLI_BENCH_PLOT_H

#include <stdint.h>
#include <stdio.h>

void bench_plot_speeds(FILE *out, const void *context);
void bench_plot_sweep(FILE *out, const void *context);

/* What both share. Text is centred unless it says otherwise. */
void bench_plot_start(FILE *out, double width, double height, const char *title);
const char *bench_plot_colour(uint32_t series);

#endif
