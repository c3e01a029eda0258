/* Adds the source to a comparison. A log names its files, but they may have changed since, and a
 * log from elsewhere could name any file at all. So one is shown only if it compiles to the very
 * sites that the log has. */
#include "cli/log_page.h"

#include "cli/comparison_json.h"
#include "cli/json.h"
#include "cli/page.h"
#include "predictor/source_file.h"
#include "profiler/source_text.h"

#include <string.h>

/* How many of the function's sites, and its children's, the log has in that file and line. */
static uint32_t count_logged_sites(const Log *log, const char *file, const Prototype *prototype) {
    uint32_t count = 0;
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        if (prototype->site_of[pc] == NO_SITE)
            continue;
        char site[LOG_SITE_SIZE];
        log_name_site(prototype->identity, pc, site);
        const LogRow *row = log_find_site(log, site);
        count += row && row->line == prototype->positions[pc].line && strcmp(row->file, file) == 0;
    }
    for (uint32_t i = 0; i < prototype->child_count; i++)
        count += count_logged_sites(log, file, prototype->children[i]);
    return count;
}

/* Null unless the file has all of its `row_count` sites. */
static json_t *lines_to_json(const Log *log, const char *file, json_int_t row_count) {
    char *error = NULL;
    Prototype *main = source_file_compile(file, &error);
    free(error);
    if (!main)
        return json_null();
    json_t *lines = count_logged_sites(log, file, main) == row_count ? json_array() : json_null();
    SourceText text = json_is_array(lines) ? source_text_read(main->source) : (SourceText){0};
    for (uint32_t i = 0; i < text.lines.count; i++)
        json_array_append_new(lines, json_from_name(text.lines.items[i]));
    source_text_free(&text);
    prototype_release(main);
    return lines;
}

static json_t *files_to_json(const Comparison *comparison) {
    const Log *log = &comparison->logs[0];
    json_t *row_counts = json_object();
    for (uint32_t i = 0; i < log->rows.count; i++) {
        const char *file = log->rows.items[i].file;
        json_int_t count = json_integer_value(json_object_get(row_counts, file));
        json_object_set_new_nocheck(row_counts, file, json_integer(count + 1));
    }
    json_t *files = json_array();
    for (uint32_t i = 0; i < comparison->sites.count; i++) {
        const char *file = comparison->sites.items[i].rows[0]->file;
        json_int_t count = json_integer_value(json_object_get(row_counts, file));
        if (json_object_del(row_counts, file) == 0)
            json_array_append_new(files, json_pack("{so so}", "name", json_from_name(file), "lines",
                                                   lines_to_json(log, file, count)));
    }
    json_decref(row_counts);
    return files;
}

bool log_page_write(const char *path, const Comparison *comparison, const char *const *names) {
    json_t *data = comparison_to_json(comparison, names, "sites", comparison->sites.count);
    json_object_set_new(data, "files", files_to_json(comparison));
    return page_write(path, PAGE_LOG, data);
}
