/* The tables that follow a logged run: see docs/log.md. */
#include "profiler/summary.h"

#include <inttypes.h>
#include <stdlib.h>

/* As many sites as a reader takes in at a glance; the log has the rest. */
enum { WRONG_SHOWN = 10, RIGHT_SHOWN = 5 };

static void print_counts(const char *label, uint32_t sites, uint64_t executions, FILE *out) {
    fprintf(out, "%-16s %6" PRIu32 " %13" PRIu64, label, sites, executions);
}

static void print_heading(const char *title, const char *rest, FILE *out) {
    fprintf(out, "\n%-16s %6s %13s%s\n", title, "sites", "executions", rest);
}

static void print_rate(double count, uint64_t executions, int width, FILE *out) {
    if (executions == 0)
        fprintf(out, " %*s", width, "-");
    else
        fprintf(out, " %*.2f%%", width - 1, 100 * count / (double)executions);
}

static void print_branches(const LabelledScore *row, FILE *out) {
    const Score *score = &row->score;
    print_counts(row->label, score->sites, score->executions, out);
    print_rate(score->misses, score->executions, 10, out);
    print_rate(score->perfect_misses, score->executions, 8, out);
    print_rate(score->error, score->executions, 15, out);
    print_rate(score->overlap, score->executions, 8, out);
    fputc('\n', out);
}

static void print_choices(const char *label, const ChoiceScore *score, FILE *out) {
    uint64_t wrong = score->executions - score->right - score->unpredicted;
    print_counts(label, score->sites, score->executions, out);
    print_rate((double)score->right, score->executions, 10, out);
    print_rate((double)score->perfect, score->executions, 8, out);
    print_rate((double)score->unpredicted, score->executions, 15, out);
    print_rate((double)wrong, score->executions, 8, out);
    fputc('\n', out);
}

void summary_print_scores(const LabelledScore *scores, size_t count, FILE *out) {
    static const char choice_columns[] = "      right  perfect   no prediction    wrong";
    uint32_t branches = 0;
    uint32_t types = 0;
    uint32_t calls = 0;
    for (size_t i = 0; i < count; i++) {
        branches += scores[i].score.sites;
        types += scores[i].score.types.sites;
        calls += scores[i].score.calls.sites;
    }
    if (branches)
        print_heading("branches", "  miss rate  perfect  weighted error  overlap", out);
    for (size_t i = 0; branches && i < count; i++)
        print_branches(&scores[i], out);
    if (types)
        print_heading("operand types", choice_columns, out);
    for (size_t i = 0; types && i < count; i++)
        print_choices(scores[i].label, &scores[i].score.types, out);
    if (calls)
        print_heading("callees", choice_columns, out);
    for (size_t i = 0; calls && i < count; i++)
        print_choices(scores[i].label, &scores[i].score.calls, out);
}

static void print_guards(const Log *log, FILE *out) {
    GuardScores guards = score_guards(log);
    if (guards.count)
        print_heading("guards", "    misses saved     error saved", out);
    for (uint32_t i = 0; i < guards.count; i++) {
        const GuardScore *guard = &guards.items[i];
        print_counts(guard->name, guard->sites, guard->executions, out);
        fprintf(out, " %+15.0f %+15.0f\n", guard->misses_saved, guard->error_saved);
    }
    free(guards.items);
}

void summary_print_place(const LogRow *row, FILE *out) {
    fprintf(out, "%s:%" PRIu32 ":%" PRIu32 " in %s\n", row->file, row->line, row->column,
            row->function);
}

/* What ranks a row in one of the two lists; zero if it is not in that list. */
typedef double Rank(const LogRow *row);

static bool has_prediction(const LogRow *row) {
    return row_is_branch(row) ? row->predicted != 0.5 : row->expected[0] != '\0';
}

static double rank_as_wrong(const LogRow *row) {
    return has_prediction(row) ? row_excess_misses(row) : 0;
}

static double rank_as_right(const LogRow *row) {
    return has_prediction(row) && row_excess_misses(row) == 0 ? (double)row->whole.executions : 0;
}

static void print_ranked(const Log *log, Rank *rank, int limit, const char *title, FILE *out) {
    const LogRow *best[WRONG_SHOWN + 1];
    int count = 0;
    for (uint32_t i = 0; i < log->rows.count; i++) {
        const LogRow *row = &log->rows.items[i];
        if (rank(row) <= 0)
            continue;
        int position = count;
        for (; position > 0 && rank(best[position - 1]) < rank(row); position--)
            best[position] = best[position - 1];
        best[position] = row;
        count += count < limit;
    }
    if (count)
        fprintf(out, "\n%s\n%13s %13s %9s %6s  %-5s %-16s where\n", title, "excess misses",
                "executions", "predicted", "actual", "kind", "outcome");
    for (int i = 0; i < count; i++) {
        const LogRow *row = best[i];
        fprintf(out, "%13.0f %13" PRIu64 " %9.3f %6.3f  %-5s %-16s ", row_excess_misses(row),
                row->whole.executions, row->predicted, outcomes_share(row->whole),
                row_kind_names[row->kind], row->outcome);
        summary_print_place(row, out);
    }
}

void summary_print(const Log *log, FILE *out) {
    LabelledScore scores[] = {{.label = "once compiled"}, {.label = "never compiled"}};
    for (uint32_t i = 0; i < log->rows.count; i++)
        score_add(&scores[!log->rows.items[i].compiled].score, &log->rows.items[i]);
    summary_print_scores(scores, COUNT_OF(scores), out);
    print_guards(log, out);
    print_ranked(log, rank_as_wrong, WRONG_SHOWN, "Wrong predictions, by excess misses:", out);
    print_ranked(log, rank_as_right, RIGHT_SHOWN, "Right predictions, by executions:", out);
}
