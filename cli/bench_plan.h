/* What the parts of `tvm bench` share. A plan is a grid: each program is run by each row's engine,
 * and the cell where they cross holds the measurements. */
#ifndef TVM_CLI_BENCH_PLAN_H
#define TVM_CLI_BENCH_PLAN_H

#include "cli/message.h"
#include "vm/base.h"

/* Part of a command line. The words belong to the plan's arena. */
typedef VECTOR(char *) BenchWords;

typedef struct BenchRow {
    const char *name;
    BenchWords engine;    /* the executable and its options */
    bool is_peer;         /* not tvm: it gives no statistics, and need not run every program */
    bool predicts;        /* it compiles, so it has a miss rate */
    bool is_warm;         /* it has a code cache, which untimed runs fill */
    const char *counting; /* in a sweep: "off", "exact" or the ratio */
    uint32_t threads;     /* in a sweep: how many run the program at once */
} BenchRow;

typedef enum BenchFigure {
    FIGURE_SECONDS,
    FIGURE_CPU_SECONDS, /* the worker's included */
    FIGURE_PEAK_BYTES,
    FIGURE_COMPILE_SECONDS,
    FIGURE_COMPILED,
    FIGURE_DEOPTS,
    FIGURE_WORKER_PEAK_BYTES,
    FIGURE_COUNT
} BenchFigure;

/* One run. A figure that the engine does not give is NaN. */
typedef struct BenchSample {
    double figures[FIGURE_COUNT];
} BenchSample;

typedef enum SweepFigure {
    /* These follow from the timed runs. */
    SWEEP_SECONDS,
    SWEEP_OVERHEAD, /* over tier 0 */
    SWEEP_SLOWDOWN, /* over the first series */
    /* These come from a run that saves its profile. */
    SWEEP_SAMPLES,
    SWEEP_OVERLAP,
    SWEEP_HOT_OVERLAP, /* the lowest within a hot function */
    /* These come from a logged run with the compiler on. */
    SWEEP_COMPILED_OVERLAP,
    SWEEP_DEOPTS,
    SWEEP_FIGURE_COUNT
} SweepFigure;

typedef enum BenchOutcome { BENCH_AGREES, BENCH_FAILED, BENCH_DIFFERS } BenchOutcome;

/* A cell that failed or differed has no samples. */
typedef struct BenchCell {
    BenchOutcome outcome;
    VECTOR(BenchSample) samples;
    double miss_rate;                 /* NaN if not measured */
    double sweep[SWEEP_FIGURE_COUNT]; /* likewise; only those of untimed runs */
} BenchCell;

typedef struct BenchProgram {
    const char *name;
    const char *directory; /* NULL for the current one */
    BenchWords command;    /* the script and its arguments */
    BenchCell *cells;      /* one for each row */
} BenchProgram;

typedef struct BenchPlan {
    VECTOR(BenchRow) rows; /* ratios are to the first */
    VECTOR(BenchProgram) programs;
    uint32_t runs;
    uint32_t timeout;       /* as in BenchLaunch */
    uint32_t series_length; /* zero unless it is a sweep: see bench_sweep.h */
    bool status_only, no_log;
    Arena arena;
} BenchPlan;

/* Reports an error, and is false. */
#define BENCH_FAIL(...) (message_error(__VA_ARGS__), false)

/* ---- bench_plan.c. Those that return false have said why. ---- */

/* A copy that lives as long as the plan. */
char *bench_keep(BenchPlan *plan, const char *text);
bool bench_add_peer(BenchPlan *plan, const char *command);
bool bench_add_variant(BenchPlan *plan, const char *options);
/* `names` is a list with commas, or NULL for every tier and mode. */
bool bench_add_standard_rows(BenchPlan *plan, const char *names);
bool bench_add_program(BenchPlan *plan, const char *name, const char *directory, char **command);
bool bench_add_suite(BenchPlan *plan, const char *path);
void bench_release_plan(BenchPlan *plan);

/* ---- bench_measure.c ---- */

/* Fills in the cells. Returns false if it could not go on; a cell's own failure is its outcome. */
bool bench_measure(BenchPlan *plan);

/* ---- bench_figures.c. Each is NaN where a cell has no such figure. ---- */

double bench_median(const BenchCell *cell, BenchFigure figure);
/* From the fastest run to the slowest, as a share of the median. */
double bench_spread(const BenchCell *cell);
/* The first row's median over this row's: above 1 is faster, or smaller. */
double bench_ratio(const BenchProgram *program, uint32_t row, BenchFigure figure);
/* Over the programs that have the figure: geometric for ratios, arithmetic for miss rates. */
double bench_mean_ratio(const BenchPlan *plan, uint32_t row, BenchFigure figure);
double bench_mean_miss_rate(const BenchPlan *plan, uint32_t row);

/* ---- bench_report.c, to stdout ---- */

void bench_print_rows(const BenchPlan *plan);
void bench_print_suite(const BenchPlan *plan);
void bench_print_json(const BenchPlan *plan);

#endif
