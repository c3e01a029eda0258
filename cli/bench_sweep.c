/* The rows of a sweep, and its table. */
#include "cli/bench_sweep.h"

#include "cli/json.h"
#include "cli/options.h"

#include <ctype.h>
#include <math.h>

/* As many as a plot has room for. */
enum { RATIO_COUNT_LIMIT = 12, THREAD_COUNT_LIMIT = 6, MOST_THREADS = 256 };

/* Runs the script on each of %ld threads, and ends before the main thread would run it too. */
#define THREADS_DRIVER                                                                             \
    "-e 'local thread, all = require \"tvm.thread\", {} for i = 1, %ld do all[i] = "               \
    "thread.spawn(function(words) arg = words assert(loadfile(arg[0]))(table.unpack(arg)) end, "   \
    "arg) end for _, one in ipairs(all) do one:join() end os.exit()'"

static const struct {
    const char *key, *heading, *format;
    double scale;
} columns[SWEEP_FIGURE_COUNT] = {
    [SWEEP_SECONDS] = {"seconds", "median", "%.3f s", 1},
    [SWEEP_OVERHEAD] = {"overhead", "overhead", "%+.1f%%", 100},
    [SWEEP_SLOWDOWN] = {"slowdown", "slowdown", "%+.1f%%", 100},
    [SWEEP_SAMPLES] = {"samples", "samples", "%.0f", 1},
    [SWEEP_OVERLAP] = {"overlap", "overlap", "%.2f%%", 100},
    [SWEEP_HOT_OVERLAP] = {"hot_overlap", "hot", "%.2f%%", 100},
    [SWEEP_COMPILED_OVERLAP] = {"compiled_overlap", "compiled", "%.2f%%", 100},
    [SWEEP_DEOPTS] = {"deopts", "deopts", "%.0f", 1},
};

/* Splits a list of numbers from 1 to `highest`, among which `word`, if any, stands for zero.
 * Returns how many there are, or zero after saying what is wrong. */
static uint32_t read_list(const char *option, const char *text, long highest, const char *word,
                          long *numbers, uint32_t limit) {
    const char *next = text;
    for (uint32_t count = 0; count < limit; next++) {
        char *end = NULL;
        long number = strtol(next, &end, 10);
        bool is_word = word && strncmp(next, word, strlen(word)) == 0;
        if (!is_word && (!isdigit((unsigned char)*next) || number < 1 || number > highest))
            break;
        numbers[count++] = number;
        next = is_word ? next + strlen(word) : end;
        if (*next == '\0')
            return count;
        if (*next != ',')
            break;
    }
    message_error("--%s takes up to %u numbers from 1 to %ld%s%s, with commas between, not '%s'",
                  option, limit, highest, word ? " or " : "", word ? word : "", text);
    return 0;
}

static bool add_row(BenchPlan *plan, long threads, const char *counting, const char *mode) {
    char options[sizeof THREADS_DRIVER + 128];
    int length = snprintf(options, sizeof options, "%s ", mode);
    if (threads > 1)
        snprintf(options + length, sizeof options - (size_t)length, THREADS_DRIVER, threads);
    if (!bench_add_variant(plan, options))
        return false;
    char name[128];
    snprintf(name, sizeof name, threads > 1 ? "%s on %ld threads" : "%s", mode, threads);
    BenchRow *row = &plan->rows.items[plan->rows.count - 1];
    row->name = bench_keep(plan, name);
    row->counting = bench_keep(plan, counting);
    row->threads = (uint32_t)threads;
    row->predicts = false;
    return true;
}

static bool add_series(BenchPlan *plan, long threads, const long *ratios, uint32_t count) {
    bool ok = add_row(plan, threads, "off", "--max-tier=0") &&
              add_row(plan, threads, "exact", "--max-tier=1 --profile=dynamic");
    for (uint32_t i = 0; ok && i < count; i++) {
        char ratio[24] = "auto";
        if (ratios[i])
            snprintf(ratio, sizeof ratio, "%ld", ratios[i]);
        char mode[64];
        snprintf(mode, sizeof mode, "--max-tier=1 --ratio=%s", ratio);
        ok = add_row(plan, threads, ratio, mode);
    }
    return ok;
}

bool bench_add_sweep(BenchPlan *plan, const char *ratios, const char *threads) {
    long ratio_list[RATIO_COUNT_LIMIT];
    long thread_list[THREAD_COUNT_LIMIT];
    uint32_t ratio_count =
        read_list("ratios", ratios, RATIO_LIMIT, "auto", ratio_list, RATIO_COUNT_LIMIT);
    uint32_t thread_count = ratio_count ? read_list("threads", threads, MOST_THREADS, NULL,
                                                    thread_list, THREAD_COUNT_LIMIT)
                                        : 0;
    plan->series_length = SWEEP_FIRST_RATIO_ROW + ratio_count;
    bool ok = thread_count > 0;
    for (uint32_t i = 0; ok && i < thread_count; i++)
        ok = add_series(plan, thread_list[i], ratio_list, ratio_count);
    return ok;
}

static bool is_time(SweepFigure figure) {
    return figure <= SWEEP_SLOWDOWN;
}

/* Times are compared as quotients here, and as differences from 1 outside. */
static double program_figure(const BenchPlan *plan, const BenchProgram *program, uint32_t row,
                             SweepFigure figure) {
    if (!is_time(figure))
        return program->cells[row].sweep[figure];
    double seconds = bench_median(&program->cells[row], FIGURE_SECONDS);
    if (figure == SWEEP_SECONDS)
        return seconds;
    uint32_t place = row % plan->series_length;
    uint32_t other = figure == SWEEP_OVERHEAD ? row - place : place;
    return other == row ? NAN : seconds / bench_median(&program->cells[other], FIGURE_SECONDS);
}

static double combine(const BenchPlan *plan, const BenchProgram *programs, uint32_t program_count,
                      uint32_t row, SweepFigure figure) {
    double sum = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < program_count; i++) {
        double value = program_figure(plan, &programs[i], row, figure);
        if (isfinite(value)) {
            sum += is_time(figure) ? log(value) : value;
            count++;
        }
    }
    if (count == 0)
        return NAN;
    if (is_time(figure))
        return exp(sum / count) - (figure != SWEEP_SECONDS);
    return figure == SWEEP_SAMPLES || figure == SWEEP_DEOPTS ? sum : sum / count;
}

double bench_sweep_figure(const BenchPlan *plan, uint32_t row, SweepFigure figure) {
    return combine(plan, plan->programs.items, plan->programs.count, row, figure);
}

void bench_print_sweep(const BenchPlan *plan) {
    enum { WIDTH = 10 };
    printf("threads %7s", "ratio");
    for (SweepFigure figure = 0; figure < SWEEP_FIGURE_COUNT; figure++)
        printf(" %*s", WIDTH, columns[figure].heading);
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        printf("\n%7u %7s", plan->rows.items[row].threads, plan->rows.items[row].counting);
        for (SweepFigure figure = 0; figure < SWEEP_FIGURE_COUNT; figure++) {
            char text[64] = "-";
            double value = bench_sweep_figure(plan, row, figure);
            if (isfinite(value))
                snprintf(text, sizeof text, columns[figure].format, value * columns[figure].scale);
            printf(" %*s", WIDTH, text);
        }
    }
    printf("\n\nMedians of %u interleaved run%s under --max-tier=1%s.\n"
           "overhead: time over tier 0. slowdown: time over the first number of threads.\n"
           "overlap: with the exact profile. hot: the lowest within a hot function.\n"
           "compiled, deopts: with the compiler on; the overlap is with what ran afterwards.\n",
           plan->runs, plan->runs == 1 ? "" : "s",
           plan->programs.count > 1 ? ", combined over the programs" : "");
}

static json_t *rows_to_json(const BenchPlan *plan, const BenchProgram *programs, uint32_t count) {
    json_t *rows = json_array();
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        json_t *json = json_pack("{si ss}", "threads", (int)plan->rows.items[row].threads, "ratio",
                                 plan->rows.items[row].counting);
        for (SweepFigure figure = 0; figure < SWEEP_FIGURE_COUNT; figure++) {
            double value = combine(plan, programs, count, row, figure);
            json_object_set_new(json, columns[figure].key,
                                isfinite(value) ? json_real(value) : json_null());
        }
        json_array_append_new(rows, json);
    }
    return rows;
}

void bench_print_sweep_json(const BenchPlan *plan) {
    json_t *programs = json_array();
    for (uint32_t i = 0; i < plan->programs.count; i++) {
        const BenchProgram *program = &plan->programs.items[i];
        json_array_append_new(programs, json_pack("{so so}", "name", json_from_name(program->name),
                                                  "rows", rows_to_json(plan, program, 1)));
    }
    json_t *report = json_pack("{si so so}", "runs", (int)plan->runs, "rows",
                               rows_to_json(plan, plan->programs.items, plan->programs.count),
                               "programs", programs);
    json_print(stdout, report);
    json_decref(report);
}
