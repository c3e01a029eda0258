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

static void print_table(json_t *totals) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(totals, key, value) {
        fprintf(stderr, "%-18s %14.*f\n", key, json_is_real(value) ? 3 : 0,
                json_number_value(value));
    }
}

bool statistics_write(json_t *totals, uint64_t samples, const char *path) {
    set_count(totals, "samples", samples);
    bool written = true;
    if (path)
        written = output_write(path, json_print, totals);
    else
        print_table(totals);
    return written;
}
