/* The totals are gathered once, as a JSON object, so that the file and the table always agree. */
#include "cli/statistics.h"

#include "cli/json.h"
#include "cli/output.h"
#include "jit/jit.h"
#include "vm/gc/collector.h"

#include <math.h>

static void set_count(json_t *totals, const char *key, uint64_t count) {
    json_object_set_new(totals, key, json_integer((json_int_t)count));
}

static void set_seconds(json_t *totals, const char *key, double seconds) {
    json_object_set_new(totals, key, json_real(seconds));
}

static json_t *gather_totals(const Vm *vm) {
    JitStatistics jit = jit_statistics(vm);
    GcStatistics gc = gc_statistics(vm);
    json_t *totals = json_object();
    set_count(totals, "compiled", jit.compiled);
    set_count(totals, "reused", jit.reused);
    set_count(totals, "inlined", jit.inlined);
    set_count(totals, "cache_hits", jit.cache_hits);
    set_count(totals, "deopts", jit.deopts);
    set_count(totals, "invalidations", jit.invalidations);
    set_count(totals, "samples", 0); /* known only at the end */
    set_seconds(totals, "ir_seconds", jit.ir_seconds);
    set_seconds(totals, "profile_seconds", jit.profile_seconds);
    set_seconds(totals, "gcc_seconds", jit.gcc_seconds);
    set_count(totals, "worker_peak_bytes", jit.worker_peak_bytes);
    set_count(totals, "minor_collections", gc.minor_collections);
    set_count(totals, "full_collections", gc.full_collections);
    set_seconds(totals, "gc_seconds", gc.seconds);
    return totals;
}

void statistics_add(json_t **totals, const Vm *vm) {
    json_t *own = gather_totals(vm);
    const char *key = NULL;
    json_t *earlier = NULL;
    json_object_foreach(*totals, key, earlier) {
        json_t *value = json_object_get(own, key);
        json_int_t count = json_integer_value(value);
        json_int_t more = json_integer_value(earlier);
        if (json_is_real(value))
            json_real_set(value, json_real_value(value) + json_real_value(earlier));
        else if (!strstr(key, "peak"))
            json_integer_set(value, count + more);
        else if (more > count)
            json_integer_set(value, more);
    }
    json_decref(*totals);
    *totals = own;
}

static void set_summaries(json_t *totals, const char *key, const Account *account, Sheet sheet) {
    json_t *group = json_object();
    Summaries summaries = account_summarize(account, sheet);
    for (uint32_t i = 0; i < summaries.count; i++) {
        const Summary *summary = &summaries.items[i];
        json_object_set_new(group, summary->subject,
                            json_pack("{sI sf sf sf sf so}", "count", (json_int_t)summary->count,
                                      "total", summary->total, "min", summary->minimum, "mean",
                                      summary->total / (double)summary->count, "max",
                                      summary->maximum, "worst", json_from_name(summary->worst)));
    }
    free(summaries.items);
    json_object_set_new(totals, key, group);
}

static void print_summaries(const char *title, json_t *group) {
    static const char *const columns[] = {"count", "total", "min", "mean", "max"};
    fprintf(stderr, "\n%-24s", title);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        fprintf(stderr, " %9s", columns[i]);
    fputs("  worst\n", stderr);
    const char *key = NULL;
    json_t *summary = NULL;
    json_object_foreach(group, key, summary) {
        fprintf(stderr, "  %-22s", key);
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            double number = json_number_value(json_object_get(summary, columns[i]));
            fprintf(stderr, " %9.*f", number == floor(number) ? 0 : 2, number);
        }
        fprintf(stderr, "  %s\n", json_string_value(json_object_get(summary, "worst")));
    }
}

static void print_table(json_t *totals) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(totals, key, value) {
        if (json_is_number(value))
            fprintf(stderr, "%-18s %14.*f\n", key, json_is_real(value) ? 3 : 0,
                    json_number_value(value));
        else if (json_object_size(value))
            print_summaries(key, value);
    }
}

bool statistics_write(json_t *totals, const Account *account, uint64_t samples, const char *path) {
    set_count(totals, "samples", samples);
    set_summaries(totals, "measures", account, SHEET_MEASURES);
    set_summaries(totals, "bailouts", account, SHEET_BAILOUTS);
    set_summaries(totals, "nodes", account, SHEET_NODES);
    bool written = true;
    if (path)
        written = output_write(path, json_print, totals);
    else
        print_table(totals);
    return written;
}
