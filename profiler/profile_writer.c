/* Writes a stored profile as JSON: see docs/profile-format.md. */
#include "profiler/layouts.h"
#include "profiler/profile_file.h"
#include "profiler/vocabulary.h"

#include <inttypes.h>
#include <stdlib.h>

/* More than the members outside the two lists can take. */
enum { HEADER_BYTES = 1024 };

typedef struct Writer {
    const ProfileFile *file;
    json_t *layouts;   /* the array that cases refer to */
    json_t *positions; /* a table of layouts, with each one's position in that array */
    size_t bytes;
} Writer;

static void count_bytes(Writer *writer, const json_t *json) {
    writer->bytes += json_dumpb(json, NULL, 0, JSON_COMPACT) + strlen(",");
}

static void set_count(json_t *object, const char *name, uint64_t count) {
    json_object_set_new(object, name, json_integer((json_int_t)count));
}

static void set_words(json_t *object, const char *name, const Vocabulary *words, uint64_t bits) {
    if (!bits)
        return;
    json_t *list = json_array();
    for (unsigned i = 0; i < words->count; i++)
        if (bits >> i & 1)
            json_array_append_new(list, json_string(words->words[i]));
    json_object_set_new(object, name, list);
}

static json_t *identity_to_json(uint64_t identity) {
    return json_sprintf("%016" PRIx64, identity);
}

static json_t *layout_to_json(Writer *writer, Observation key) {
    json_t *description = layouts_find(writer->file->layouts, key);
    if (!description)
        return json_null();
    if (!layouts_find(writer->positions, key)) {
        layouts_add(writer->positions, key,
                    json_integer((json_int_t)json_array_size(writer->layouts)));
        json_array_append(writer->layouts, description);
        count_bytes(writer, description);
    }
    return json_incref(layouts_find(writer->positions, key));
}

static void set_receiver(Writer *writer, json_t *json, Observation key) {
    LayoutName shape = observed_shape(key);
    if (shape > KIND_COUNT || shape == UNNAMED_SHAPE)
        json_object_set_new(json, "shape", layout_to_json(writer, observe_receiver(shape, 0)));
    else
        json_object_set_new(json, "value", json_string(vocabulary_word(&kind_words, shape - 1)));
    if (observed_class(key))
        json_object_set_new(json, "class",
                            layout_to_json(writer, observe_receiver(0, observed_class(key))));
}

static void set_callee(const Writer *writer, json_t *json, Observation key) {
    uint64_t target = observed_target(key);
    if (target >= TARGET_FIRST_ROUTINE) {
        const StoredFunction *callee = profile_file_find(writer->file, target);
        json_object_set_new(json, "function", identity_to_json(callee ? callee->identity : target));
    } else {
        json_object_set_new(json, "builtin", json_string(vocabulary_word(&callee_words, target)));
        set_words(json, "left", &kind_words, observed_argument_kinds(key, 0));
        set_words(json, "right", &kind_words, observed_argument_kinds(key, 1));
    }
    set_count(json, "arguments", observed_arguments(key));
}

/* Receivers and callees that were or-ed together mean nothing, so only their count is written. */
static json_t *case_to_json(Writer *writer, SiteKind kind, StoredCase item, bool is_union) {
    json_t *json = json_object();
    if (kind == SITE_TYPES || kind == SITE_INDEX) {
        set_words(json, "left", &kind_words, observed_left(item.key));
        set_words(json, "right", &kind_words, observed_right(item.key));
        set_words(json, "facts", &fact_words, item.key >> INDEX_FACT_SHIFT);
    } else if (kind == SITE_RECEIVER && !is_union) {
        set_receiver(writer, json, item.key);
    } else if (!is_union) {
        set_callee(writer, json, item.key);
    }
    set_count(json, "count", item.count);
    return json;
}

static json_t *place_to_json(const StoredSite *site) {
    json_t *json = json_object();
    set_count(json, "offset", site->pc);
    set_count(json, "line", site->position.line);
    set_count(json, "column", site->position.column);
    return json;
}

static json_t *locks_to_json(const StoredSites *locks) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < locks->count; i++) {
        json_t *json = place_to_json(&locks->items[i]);
        set_count(json, "waits", locks->items[i].lock.waits);
        set_count(json, "nanoseconds", locks->items[i].lock.nanoseconds);
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *site_to_json(Writer *writer, const StoredSite *site) {
    json_t *json = place_to_json(site);
    json_object_set_new(json, "kind", json_string(vocabulary_word(&site_words, site->kind)));
    if (site->kind == SITE_BRANCH) {
        set_count(json, "true", site->sides[true]);
        set_count(json, "false", site->sides[false]);
        return json;
    }
    json_t *cases = json_array();
    for (uint32_t i = 0; i < site->cases.count; i++)
        json_array_append_new(cases, case_to_json(writer, site->kind, site->cases.items[i], false));
    json_object_set_new(json, "cases", cases);
    if (site->others.count)
        json_object_set_new(json, "others", case_to_json(writer, site->kind, site->others, true));
    return json;
}

/* A name or path that is not UTF-8 is left out. */
static json_t *function_to_json(Writer *writer, const StoredFunction *function) {
    json_t *json = json_object();
    json_object_set_new(json, "identity", identity_to_json(function->identity));
    json_object_set_new(json, "name", json_string(function->name));
    json_object_set_new(json, "path", json_string(function->path));
    set_count(json, "line", function->line);
    json_t *sites = json_array();
    for (uint32_t i = 0; i < function->sites.count; i++)
        json_array_append_new(sites, site_to_json(writer, &function->sites.items[i]));
    json_object_set_new(json, "sites", sites);
    if (function->locks.count)
        json_object_set_new(json, "locks", locks_to_json(&function->locks));
    return json;
}

static json_t *functions_to_json(Writer *writer) {
    json_t *functions = json_array();
    const StoredFunction **ranked = profile_file_rank(writer->file);
    for (uint32_t i = 0; i < writer->file->functions.count; i++) {
        size_t layout_count = json_array_size(writer->layouts);
        json_t *function = function_to_json(writer, ranked[i]);
        count_bytes(writer, function);
        if (writer->bytes > PROFILE_BYTE_LIMIT) {
            json_decref(function);
            while (json_array_size(writer->layouts) > layout_count)
                json_array_remove(writer->layouts, json_array_size(writer->layouts) - 1);
            break;
        }
        json_array_append_new(functions, function);
    }
    free(ranked);
    return functions;
}

void profile_file_write(const ProfileFile *file, FILE *out) {
    Writer writer = {file, json_array(), json_object(), HEADER_BYTES};
    json_t *functions = functions_to_json(&writer);
    bool is_whole = file->whole_run && json_array_size(functions) == file->functions.count;
    json_t *json = json_pack(
        "{ss si sI sI sb sI so so}", "type", PROFILE_TYPE, "format", PROFILE_FORMAT, "runs",
        (json_int_t)file->runs, "ratio", (json_int_t)file->ratio, "whole_run", is_whole, "samples",
        (json_int_t)file->samples, "layouts", writer.layouts, "functions", functions);
    json_dumpf(json, out, JSON_COMPACT);
    fputc('\n', out);
    json_decref(json);
    json_decref(writer.positions);
}
