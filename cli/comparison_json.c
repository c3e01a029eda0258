/* Scores and sites as JSON: see comparison_json.h. */
#include "cli/comparison_json.h"

#include "cli/json.h"

static json_t *rate_to_json(double count, uint64_t executions) {
    return executions > 0 ? json_real(count / (double)executions) : json_null();
}

static json_t *choices_to_json(const ChoiceScore *score) {
    uint64_t total = score->executions;
    return json_pack("{sI sI so so so}", "sites", (json_int_t)score->sites, "executions",
                     (json_int_t)total, "right", rate_to_json((double)score->right, total),
                     "perfect", rate_to_json((double)score->perfect, total), "unpredicted",
                     rate_to_json((double)score->unpredicted, total));
}

static json_t *score_to_json(const Score *score) {
    uint64_t total = score->executions;
    json_t *json =
        json_pack("{sI sI}", "sites", (json_int_t)score->sites, "executions", (json_int_t)total);
    json_object_set_new(json, "miss_rate", rate_to_json(score->misses, total));
    json_object_set_new(json, "perfect_miss_rate", rate_to_json(score->perfect_misses, total));
    json_object_set_new(json, "weighted_error", rate_to_json(score->error, total));
    json_object_set_new(json, "overlap", rate_to_json(score->overlap, total));
    json_object_set_new(json, "types", choices_to_json(&score->types));
    json_object_set_new(json, "calls", choices_to_json(&score->calls));
    return json;
}

static json_t *guards_to_json(const Log *log) {
    json_t *json = json_array();
    GuardScores guards = score_guards(log);
    for (uint32_t i = 0; i < guards.count; i++) {
        const GuardScore *guard = &guards.items[i];
        json_array_append_new(json,
                              json_pack("{so sI sI sf sf}", "name", json_from_name(guard->name),
                                        "sites", (json_int_t)guard->sites, "executions",
                                        (json_int_t)guard->executions, "misses_saved",
                                        guard->misses_saved, "error_saved", guard->error_saved));
    }
    free(guards.items);
    return json;
}

static json_t *log_to_json(const Log *log, const LogStanding *standing, const char *path) {
    json_t *json = json_object();
    json_object_set_new(json, "file", json_from_name(path));
    json_object_set_new(json, "mode", json_from_name(log->mode));
    json_object_set_new(json, "run", json_from_name(log->run));
    json_object_set_new(json, "sites", json_integer(log->rows.count));
    json_object_set_new(json, "actual_overlap", json_real(standing->actual_overlap));
    json_object_set_new(json, "compiled", score_to_json(&standing->compiled));
    json_object_set_new(json, "uncompiled", score_to_json(&standing->uncompiled));
    json_object_set_new(json, "guards", guards_to_json(log));
    return json;
}

static void append(json_t *object, const char *key, json_t *item) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), item);
}

static json_t *site_to_json(const LogRow **rows, size_t log_count) {
    json_t *json = json_object();
    json_object_set_new(json, "site", json_from_name(rows[0]->site));
    json_object_set_new(json, "file", json_from_name(rows[0]->file));
    json_object_set_new(json, "line", json_integer(rows[0]->line));
    json_object_set_new(json, "column", json_integer(rows[0]->column));
    json_object_set_new(json, "function", json_from_name(rows[0]->function));
    json_object_set_new(json, "kind", json_string(row_kind_names[rows[0]->kind]));
    for (size_t i = 0; i < log_count; i++) {
        const LogRow *row = rows[i];
        append(json, "outcome", json_from_name(row->outcome));
        append(json, "expected", json_from_name(row->expected));
        append(json, "executions", json_integer((json_int_t)row->whole.executions));
        append(json, "model", row->model < 0 ? json_null() : json_real(row->model));
        append(json, "guard", json_from_name(row->guard));
        append(json, "predicted", json_real(row->predicted));
        append(json, "actual", rate_to_json((double)row->whole.held, row->whole.executions));
        append(json, "excess_misses", json_real(row_excess_misses(row)));
        append(json, "compiled", json_boolean(row->compiled));
    }
    return json;
}

json_t *comparison_to_json(const Comparison *comparison, const char *const *names,
                           const char *sites_key, uint32_t site_count) {
    json_t *logs = json_array();
    bool differed = false;
    for (size_t i = 0; i < comparison->log_count; i++) {
        const LogStanding *standing = &comparison->standings[i];
        differed |= standing_inputs_differ(standing);
        json_array_append_new(logs, log_to_json(&comparison->logs[i], standing, names[i]));
    }
    json_t *sites = json_array();
    for (uint32_t rank = 0; rank < site_count; rank++)
        json_array_append_new(
            sites, site_to_json(comparison->sites.items[rank].rows, comparison->log_count));
    return json_pack("{sb sI so so}", "inputs_differ", differed, "shared_sites",
                     (json_int_t)comparison->sites.count, "logs", logs, sites_key, sites);
}
