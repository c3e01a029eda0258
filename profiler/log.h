/* The prediction log: for each site that ran, what the compiler was told and what happened.
 * docs/log.md defines its columns. Columns that follow from others are not kept in memory. */
#ifndef TVM_PROFILER_LOG_H
#define TVM_PROFILER_LOG_H

#include "vm/base.h"

#include <stdio.h>

/* In Log.run, this comes last, before the hash of the script's input. */
#define LOG_INPUT_KEY "input="

/* The first three are branches. */
typedef enum RowKind { ROW_IF, ROW_LOOP, ROW_LOGIC, ROW_TYPE, ROW_CALL, ROW_KIND_COUNT } RowKind;

extern const char *const row_kind_names[ROW_KIND_COUNT];

typedef struct Outcomes {
    uint64_t executions;
    uint64_t held;   /* how often the row's outcome happened */
    uint64_t missed; /* types and calls: how often the expected one did not */
} Outcomes;

typedef struct LogRow {
    const char *file, *function, *site;
    uint32_t line, column;
    RowKind kind;
    bool compiled;
    /* Of types and calls, the commonest one, so that it is the same in every mode. */
    const char *outcome;
    const char *expected; /* types and calls: the likeliest by the profile; empty if it had none */
    double predicted;
    double model;      /* negative unless a model predicted the branch */
    const char *guard; /* empty unless one corrected the model */
    Outcomes whole;
    Outcomes later; /* since `predicted` was fixed: none unless it was compiled */
} LogRow;

/* Empty when zeroed. */
typedef struct Log {
    VECTOR(LogRow) rows;
    const char *mode, *run;
    Arena texts;
} Log;

/* A copy that lives as long as the log. */
char *log_keep_text(Log *log, const char *text, size_t length);
void log_free(Log *log);

void log_sort_by_impact(Log *log);
void log_sort_by_site(Log *log);

enum { LOG_SITE_SIZE = 32 };

void log_name_site(uint64_t identity, uint32_t pc, char name[LOG_SITE_SIZE]);

/* In a log sorted by site. NULL if it has none. */
const LogRow *log_find_site(const Log *log, const char *site);

/* As CSV, with the rows in their present order. */
void log_write(const Log *log, FILE *out);

enum { LOG_ERROR_SIZE = 256 };

/* Reads what log_write wrote, or what a spreadsheet made of that, into an empty log, sorted by
 * site. On failure `error` holds the cause, without the path. Free the log either way. */
bool log_read(Log *log, const char *path, char error[LOG_ERROR_SIZE]);

/* Whether a spreadsheet would take `text` for a formula. An apostrophe is written before such text.
 */
bool log_looks_like_formula(const char *text);

static inline double outcomes_share(Outcomes outcomes) {
    return (double)outcomes.held / (double)outcomes.executions;
}

/* How many executions the prediction is off by. */
double outcomes_impact(Outcomes outcomes, double predicted);

/* Executions of a branch against the likelier predicted side; half of all if neither is likelier.
 */
double outcomes_misses(Outcomes outcomes, double predicted);

static inline bool row_is_branch(const LogRow *row) {
    return row->kind < ROW_TYPE;
}

/* Of the row's `whole` or `later`: the misses of its prediction, and of the perfect one. */
double row_misses(const LogRow *row, Outcomes outcomes);
double row_perfect_misses(const LogRow *row, Outcomes outcomes);

/* Their difference, over the whole run. */
double row_excess_misses(const LogRow *row);

#endif
