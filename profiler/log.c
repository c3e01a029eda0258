/* The log in memory, and its CSV form. log_reader.c reads that back. */
#include "profiler/log.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const char *const row_kind_names[ROW_KIND_COUNT] = {
    [ROW_IF] = "if",     [ROW_LOOP] = "loop", [ROW_LOGIC] = "logic",
    [ROW_TYPE] = "type", [ROW_CALL] = "call",
};

/* With this many digits, `executions * actual` rounds to the exact count up to 10^12 executions. */
#define FIGURE "%.13g"

double outcomes_impact(Outcomes outcomes, double predicted) {
    return fabs(predicted * (double)outcomes.executions - (double)outcomes.held);
}

double outcomes_misses(Outcomes outcomes, double predicted) {
    if (predicted == 0.5)
        return (double)outcomes.executions / 2;
    return (double)(predicted > 0.5 ? outcomes.executions - outcomes.held : outcomes.held);
}

double row_misses(const LogRow *row, Outcomes outcomes) {
    return row_is_branch(row) ? outcomes_misses(outcomes, row->predicted) : (double)outcomes.missed;
}

double row_perfect_misses(const LogRow *row, Outcomes outcomes) {
    uint64_t by_other_guess = row_is_branch(row) ? outcomes.held : outcomes.missed;
    return fmin((double)by_other_guess, (double)(outcomes.executions - outcomes.held));
}

double row_excess_misses(const LogRow *row) {
    return row_misses(row, row->whole) - row_perfect_misses(row, row->whole);
}

char *log_keep_text(Log *log, const char *text, size_t length) {
    return memcpy(arena_allocate(&log->texts, length + 1), text, length);
}

void log_free(Log *log) {
    free(log->rows.items);
    arena_release(&log->texts);
}

static int compare_sites(const void *a, const void *b) {
    return strcmp(((const LogRow *)a)->site, ((const LogRow *)b)->site);
}

/* As it is printed, so that rounding errors do not decide the order of rows. */
static double rounded_impact(const LogRow *row) {
    return round(outcomes_impact(row->whole, row->predicted) * 100) / 100;
}

static int compare_impacts(const void *a, const void *b) {
    const LogRow *first = a;
    const LogRow *second = b;
    if (rounded_impact(first) != rounded_impact(second))
        return rounded_impact(first) > rounded_impact(second) ? -1 : 1;
    if (first->whole.executions != second->whole.executions)
        return first->whole.executions > second->whole.executions ? -1 : 1;
    return compare_sites(a, b);
}

void log_sort_by_impact(Log *log) {
    if (log->rows.count > 0)
        qsort(log->rows.items, log->rows.count, sizeof(LogRow), compare_impacts);
}

void log_sort_by_site(Log *log) {
    if (log->rows.count > 0)
        qsort(log->rows.items, log->rows.count, sizeof(LogRow), compare_sites);
}

/* The letter keeps a spreadsheet from reading the name as a number or a time. */
void log_name_site(uint64_t identity, uint32_t pc, char name[LOG_SITE_SIZE]) {
    snprintf(name, LOG_SITE_SIZE, "s%016" PRIx64 ":%" PRIu32, identity, pc);
}

const LogRow *log_find_site(const Log *log, const char *site) {
    if (log->rows.count == 0)
        return NULL;
    return bsearch(&(LogRow){.site = site}, log->rows.items, log->rows.count, sizeof(LogRow),
                   compare_sites);
}

bool log_looks_like_formula(const char *text) {
    text += strspn(text, " \t\r\n");
    return text[0] && strchr("=+-@", text[0]);
}

/* For names, which a script chooses. */
static void write_name(const char *name, FILE *out) {
    size_t length = strlen(name);
    char *marked = memory_zeroed(length + 2, 1);
    marked[0] = '\'';
    memcpy(marked + 1, name, length + 1);
    const char *text = log_looks_like_formula(name) ? marked : name;
    if (strpbrk(text, ",;|\"\t\r\n"))
        csv_fwrite(out, text, strlen(text));
    else
        fputs(text, out);
    free(marked);
}

static void write_row(const Log *log, const LogRow *row, FILE *out) {
    write_name(row->file, out);
    fprintf(out, ",%" PRIu32 ",%" PRIu32 ",", row->line, row->column);
    write_name(row->function, out);
    fprintf(out, ",%s,%s,", row->site, row_kind_names[row->kind]);
    write_name(row->outcome, out);
    fprintf(out, ",%" PRIu64 ",", row->whole.executions);
    if (row->model >= 0)
        fprintf(out, FIGURE, row->model);
    fputc(',', out);
    write_name(row->guard, out);
    fprintf(out, "," FIGURE "," FIGURE "," FIGURE "," FIGURE ",%d,%" PRIu64 ",", row->predicted,
            outcomes_share(row->whole), rounded_impact(row), row_excess_misses(row), row->compiled,
            row->later.executions);
    if (row->later.executions > 0)
        fprintf(out, FIGURE, outcomes_share(row->later));
    fprintf(out, ",%s,", log->mode);
    write_name(log->run, out);
    fputc(',', out);
    write_name(row->expected, out);
    if (row_is_branch(row))
        fputs(",,\r\n", out);
    else
        fprintf(out, ",%" PRIu64 ",%" PRIu64 "\r\n", row->whole.missed, row->later.missed);
}

void log_write(const Log *log, FILE *out) {
    fputs("file,line,column,function,site,kind,outcome,executions,model,guard,predicted,actual,"
          "impact,excess_misses,compiled,later_executions,later_actual,mode,run,"
          "expected,unexpected,later_unexpected\r\n",
          out);
    for (uint32_t i = 0; i < log->rows.count; i++)
        write_row(log, &log->rows.items[i], out);
}
