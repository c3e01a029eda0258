/* Runs the plan of `tvm bench`.
 *
 * Each round runs every row once, starting one row later than the round before, so that a machine
 * whose speed drifts treats all rows alike. The first output of a program is the one that all
 * others must match. Outputs stay in files: a child's peak memory starts from its parent's. */
#include "cli/bench_process.h"
#include "cli/bench_sweep.h"
#include "cli/profile_io.h"
#include "profiler/distribution.h"
#include "profiler/score.h"

#include <errno.h>
#include <ftw.h>
#include <jansson.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PROGRESS_COLUMNS = 79, QUOTED_ERROR_BYTES = 400, WARMING_RUNS = 3 };

typedef enum Scratch { OUTPUT, EXPECTED, ERRORS, STATISTICS, LOG, PROFILE, SCRATCH_COUNT } Scratch;

typedef struct Session {
    const BenchPlan *plan;
    BenchLauncher launcher;
    char directory[PATH_MAX];
    char paths[SCRATCH_COUNT][PATH_MAX + 32];
    const BenchRow *expected_from; /* NULL until a run of the current program has succeeded */
    bool on_terminal;
} Session;

static bool open_scratch(Session *session) {
    static const char *const names[SCRATCH_COUNT] = {"output",          "expected", "errors",
                                                     "statistics.json", "log.csv",  "profile.json"};
    const char *parent = getenv("TMPDIR");
    if (!parent || parent[0] != '/')
        parent = P_tmpdir;
    snprintf(session->directory, sizeof session->directory, "%s/tvm-bench-XXXXXX", parent);
    if (!mkdtemp(session->directory))
        return BENCH_FAIL("cannot make a folder in %s: %s", parent, strerror(errno));
    for (Scratch file = 0; file < SCRATCH_COUNT; file++)
        snprintf(session->paths[file], sizeof session->paths[file], "%s/%s", session->directory,
                 names[file]);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void show_progress(const Session *session, const char *text) {
    if (session->on_terminal)
        fprintf(stderr, "\r\033[K%.*s", PROGRESS_COLUMNS, text);
}

/* The number of the first line on which two files differ, or zero. */
static size_t first_different_line(const char *left_path, const char *right_path) {
    FILE *left = fopen(left_path, "r"), *right = fopen(right_path, "r");
    size_t line = 1;
    for (int byte; left && right && (byte = getc_unlocked(left)) == getc_unlocked(right);) {
        if (byte == EOF) {
            line = 0;
            break;
        }
        line += byte == '\n';
    }
    if (left)
        fclose(left);
    if (right)
        fclose(right);
    return line;
}

static void explain_failure(const Session *session, const BenchProgram *program,
                            const BenchRow *row, int status) {
    char message[QUOTED_ERROR_BYTES] = "";
    FILE *errors = fopen(session->paths[ERRORS], "r");
    if (errors) {
        if (fgets(message, sizeof message, errors))
            message[strcspn(message, "\n")] = '\0';
        fclose(errors);
    }
    bool exited = WIFEXITED(status);
    message_error("%s under %s ended with %s %d%s%s", program->name, row->name,
                  exited ? "status" : "signal", exited ? WEXITSTATUS(status) : WTERMSIG(status),
                  *message ? ": " : "", message);
}

static BenchOutcome judge(Session *session, const BenchProgram *program, const BenchRow *row,
                          int status) {
    if (status != 0) {
        explain_failure(session, program, row, status);
        return BENCH_FAILED;
    }
    /* Threads mix their outputs. */
    if (session->plan->status_only || row->threads > 1)
        return BENCH_AGREES;
    if (!session->expected_from) {
        session->expected_from = row;
        rename(session->paths[OUTPUT], session->paths[EXPECTED]);
        return BENCH_AGREES;
    }
    size_t line = first_different_line(session->paths[EXPECTED], session->paths[OUTPUT]);
    if (line == 0)
        return BENCH_AGREES;
    message_error("the output of %s under %s differs on line %zu from its first run, under %s "
                  "(--status-only skips this check)",
                  program->name, row->name, line, session->expected_from->name);
    return BENCH_DIFFERS;
}

typedef struct ReportOption {
    char text[PATH_MAX + 64];
} ReportOption;

/* Removes what an earlier run left. */
static ReportOption ask_for(const Session *session, Scratch report) {
    static const char *const names[SCRATCH_COUNT] = {
        [STATISTICS] = "stats", [LOG] = "log", [PROFILE] = "save-profile"};
    ReportOption option;
    snprintf(option.text, sizeof option.text, "--%s=%s", names[report], session->paths[report]);
    unlink(session->paths[report]);
    return option;
}

/* Runs a cell's program once and sets its outcome. tvm is asked to write `report`, which is
 * STATISTICS, LOG or PROFILE. Returns false if the session cannot go on. */
static bool run_cell(Session *session, BenchProgram *program, uint32_t row_index, Scratch report,
                     BenchUsage *usage) {
    const BenchRow *row = &session->plan->rows.items[row_index];
    ReportOption option = ask_for(session, report);
    ReportOption statistics = ask_for(session, STATISTICS);
    char cache[sizeof session->directory + 64];
    snprintf(cache, sizeof cache, "--cache=%s/cache-%td", session->directory,
             program - session->plan->programs.items);

    BenchWords words = {0};
    for (uint32_t i = 0; i < row->engine.count; i++)
        VECTOR_PUSH(words, row->engine.items[i]);
    if (row->is_warm)
        VECTOR_PUSH(words, cache);
    if (row->counting && report == LOG) {
        VECTOR_PUSH(words, "--max-tier=2");
        VECTOR_PUSH(words, statistics.text);
    }
    if (!row->is_peer) {
        VECTOR_PUSH(words, option.text);
        VECTOR_PUSH(words, "--"); /* so that a script named like a subcommand is a script */
    }
    for (uint32_t i = 0; i < program->command.count; i++)
        VECTOR_PUSH(words, program->command.items[i]);
    VECTOR_PUSH(words, NULL);

    BenchLaunch launch = {words.items, program->directory, session->paths[OUTPUT],
                          session->paths[ERRORS], session->plan->timeout};
    int error = bench_launch(&session->launcher, &launch, usage);
    free(words.items);
    show_progress(session, "");
    if (error == EINTR)
        return false;
    if (error)
        return BENCH_FAIL("cannot run %s: %s", row->name, strerror(error));

    BenchCell *cell = &program->cells[row_index];
    cell->outcome = judge(session, program, row, usage->status);
    if (cell->outcome != BENCH_AGREES)
        cell->samples.count = 0;
    return true;
}

static double statistic(const json_t *statistics, const char *key) {
    const json_t *value = json_object_get(statistics, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static BenchSample make_sample(const Session *session, const BenchUsage *usage) {
    json_t *statistics = json_load_file(session->paths[STATISTICS], 0, NULL);
    BenchSample sample = {{
        [FIGURE_SECONDS] = usage->seconds,
        [FIGURE_CPU_SECONDS] = usage->cpu_seconds,
        [FIGURE_PEAK_BYTES] = usage->peak_bytes,
        [FIGURE_COMPILE_SECONDS] =
            statistic(statistics, "ir_seconds") + statistic(statistics, "gcc_seconds"),
        [FIGURE_COMPILED] = statistic(statistics, "compiled"),
        [FIGURE_DEOPTS] = statistic(statistics, "deopts"),
        [FIGURE_WORKER_PEAK_BYTES] = statistic(statistics, "worker_peak_bytes"),
    }};
    json_decref(statistics);
    return sample;
}

static void announce(const Session *session, const BenchProgram *program, uint32_t row,
                     const char *stage) {
    const BenchPlan *plan = session->plan;
    char text[PROGRESS_COLUMNS * 4];
    snprintf(text, sizeof text, "[%td/%u] %s, %s: %s", program - plan->programs.items + 1,
             plan->programs.count, program->name, stage, plan->rows.items[row].name);
    show_progress(session, text);
}

static bool warm_up(Session *session, BenchProgram *program, uint32_t row) {
    announce(session, program, row, "filling the cache");
    BenchUsage usage;
    for (int run = 0; run < WARMING_RUNS && program->cells[row].outcome == BENCH_AGREES; run++)
        if (!run_cell(session, program, row, STATISTICS, &usage))
            return false;
    return true;
}

static bool time_round(Session *session, BenchProgram *program, uint32_t round) {
    const BenchPlan *plan = session->plan;
    char stage[64];
    snprintf(stage, sizeof stage, "run %u of %u", round + 1, plan->runs);
    for (uint32_t turn = 0; turn < plan->rows.count; turn++) {
        uint32_t row = (round + turn) % plan->rows.count;
        BenchCell *cell = &program->cells[row];
        if (cell->outcome != BENCH_AGREES)
            continue;
        announce(session, program, row, stage);
        BenchUsage usage;
        if (!run_cell(session, program, row, STATISTICS, &usage))
            return false;
        if (cell->outcome == BENCH_AGREES)
            VECTOR_PUSH(cell->samples, make_sample(session, &usage));
    }
    return true;
}

/* The log's exact counters slow a run, so this one is not timed. */
static bool measure_log(Session *session, BenchProgram *program, uint32_t row) {
    announce(session, program, row, "logged run");
    BenchUsage usage;
    if (!run_cell(session, program, row, LOG, &usage))
        return false;
    if (program->cells[row].outcome != BENCH_AGREES)
        return true;

    Log log = {0};
    char error[LOG_ERROR_SIZE];
    if (log_read(&log, session->paths[LOG], error)) {
        Score score = {0};
        for (uint32_t i = 0; i < log.rows.count; i++)
            if (log.rows.items[i].compiled)
                score_add(&score, &log.rows.items[i]);
        BenchCell *cell = &program->cells[row];
        if (score.executions > 0) {
            cell->miss_rate = score.misses / (double)score.executions;
            cell->sweep[SWEEP_COMPILED_OVERLAP] = score.overlap / (double)score.executions;
        }
        cell->sweep[SWEEP_DEOPTS] = make_sample(session, &usage).figures[FIGURE_DEOPTS];
    } else {
        message_error("%s under %s left no usable log: %s", program->name,
                      session->plan->rows.items[row].name, error);
    }
    log_free(&log);
    return true;
}

/* Leaves `file` empty if the cell has failed. */
static bool measure_profile(Session *session, BenchProgram *program, uint32_t row,
                            ProfileFile *file) {
    announce(session, program, row, "saving a profile");
    BenchUsage usage;
    const BenchCell *cell = &program->cells[row];
    if (cell->outcome == BENCH_AGREES && !run_cell(session, program, row, PROFILE, &usage))
        return false;
    return cell->outcome != BENCH_AGREES || profile_io_read(file, session->paths[PROFILE]);
}

/* The untimed runs of a sweep's series that starts at row `first`. */
static bool measure_series(Session *session, BenchProgram *program, uint32_t first) {
    ProfileFile exact = {0};
    bool ok = true;
    for (uint32_t place = SWEEP_EXACT_ROW; ok && place < session->plan->series_length; place++) {
        ProfileFile sampled = {0};
        ProfileFile *file = place == SWEEP_EXACT_ROW ? &exact : &sampled;
        BenchCell *cell = &program->cells[first + place];
        ok = measure_profile(session, program, first + place, file);
        if (file->runs && exact.runs) {
            Likeness likeness = likeness_of_files(&exact, file);
            cell->sweep[SWEEP_SAMPLES] = (double)file->samples;
            cell->sweep[SWEEP_OVERLAP] = likeness.overlap;
            cell->sweep[SWEEP_HOT_OVERLAP] = likeness.lowest_hot_overlap;
            free(likeness.hot.items);
        }
        profile_file_free(&sampled);
        if (ok && !session->plan->no_log && cell->outcome == BENCH_AGREES)
            ok = measure_log(session, program, first + place);
    }
    profile_file_free(&exact);
    return ok;
}

static bool measure_program(Session *session, BenchProgram *program) {
    const BenchPlan *plan = session->plan;
    program->cells = memory_zeroed(plan->rows.count, sizeof *program->cells);
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        program->cells[row].miss_rate = NAN;
        for (SweepFigure figure = 0; figure < SWEEP_FIGURE_COUNT; figure++)
            program->cells[row].sweep[figure] = NAN;
    }
    session->expected_from = NULL;
    for (uint32_t row = 0; row < plan->rows.count; row++)
        if (plan->rows.items[row].is_warm && !warm_up(session, program, row))
            return false;
    for (uint32_t round = 0; round < plan->runs; round++)
        if (!time_round(session, program, round))
            return false;
    for (uint32_t row = 0; row < plan->rows.count && !plan->no_log; row++)
        if (plan->rows.items[row].predicts && program->cells[row].outcome == BENCH_AGREES &&
            !measure_log(session, program, row))
            return false;
    for (uint32_t row = 0; plan->series_length && row < plan->rows.count;
         row += plan->series_length)
        if (!measure_series(session, program, row))
            return false;
    return true;
}

bool bench_measure(BenchPlan *plan) {
    Session session = {.plan = plan, .on_terminal = isatty(STDERR_FILENO)};
    bench_launcher_open(&session.launcher);
    bool ok = open_scratch(&session);
    if (ok) {
        for (uint32_t i = 0; ok && i < plan->programs.count; i++)
            ok = measure_program(&session, &plan->programs.items[i]);
        nftw(session.directory, remove_entry, 1, FTW_DEPTH | FTW_PHYS);
    }
    bench_launcher_close(&session.launcher);
    return ok;
}
