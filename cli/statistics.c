/* The totals are gathered once, as a JSON object, so that the file and the table always agree. */
#include "cli/statistics.h"

#include "cli/json.h"
#include "cli/output.h"
#include "jit/jit.h"
#include "vm/gc/collector.h"

static void set_count(json_t *totals, const char *key, uint64_t count) {
    json_object_set_new(totals, key, json_integer((json_int_t)count));
}

static void set_seconds(json_t *totals, const char *key, double seconds) {
    json_object_set_new(totals, key, json_real(seconds));
}

static json_t *gather_totals(const Vm *vm, uint64_t samples) {
    JitStatistics jit = jit_statistics(vm);
    GcStatistics gc = gc_statistics(vm);
    json_t *totals = json_object();
    set_count(totals, "compiled", jit.compiled);
    set_count(totals, "inlined", jit.inlined);
    set_count(totals, "cache_hits", 0); /* every unit is compiled afresh */
    set_count(totals, "deopts", jit.deopts);
    set_count(totals, "invalidations", jit.invalidations);
    set_count(totals, "samples", samples);
    set_seconds(totals, "ir_seconds", jit.ir_seconds);
    set_seconds(totals, "gcc_seconds", jit.gcc_seconds);
    set_count(totals, "worker_peak_bytes", jit.worker_peak_bytes);
    set_count(totals, "minor_collections", gc.minor_collections);
    set_count(totals, "full_collections", gc.full_collections);
    set_seconds(totals, "gc_seconds", gc.seconds);
    return totals;
}

static void print_table(json_t *totals) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(totals, key, value) {
        fprintf(stderr, "%-18s %14.*f\n", key, json_is_real(value) ? 3 : 0,
                json_number_value(value));
    }
}

bool statistics_write(const Vm *vm, uint64_t samples, const char *path) {
    json_t *totals = gather_totals(vm, samples);
    bool written = true;
    if (path)
        written = output_write(path, json_print, totals);
    else
        print_table(totals);
    json_decref(totals);
    return written;
}
