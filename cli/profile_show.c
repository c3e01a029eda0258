/* `tvm profile show`. */
#include "cli/profile_command.h"
#include "profiler/case_text.h"
#include "profiler/distribution.h"
#include "profiler/staleness.h"
#include "profiler/vocabulary.h"

/* Of a site's cases, on its line of the table. The JSON has all. */
enum { CASES_SHOWN = 3 };

/* What may become a row of a table. */
typedef struct Candidate {
    uint64_t weight;
    uint32_t order;
    const StoredFunction *function;
    const StoredSite *site;
    uint64_t target;
} Candidate;

typedef VECTOR(Candidate) Candidates;

static int compare_weights(const void *left, const void *right) {
    const Candidate *a = left;
    const Candidate *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return (a->order > b->order) - (a->order < b->order);
}

typedef json_t *RowMaker(const ProfileFile *file, const Candidate *entry);

/* The heaviest entries as rows. Frees the entries. */
static json_t *make_table(const ProfileFile *file, Candidates entries, uint32_t top,
                          RowMaker *make) {
    for (uint32_t i = 0; i < entries.count; i++)
        entries.items[i].order = i;
    if (entries.items)
        qsort(entries.items, entries.count, sizeof *entries.items, compare_weights);
    json_t *rows = json_array();
    for (uint32_t i = 0; i < entries.count && i < top; i++)
        json_array_append_new(rows, make(file, &entries.items[i]));
    free(entries.items);
    return rows;
}

static json_t *function_row(const ProfileFile *file, const Candidate *entry) {
    (void)file;
    json_t *row = summary_row(entry->function, entry->function->line);
    Distribution edges = distribution_of_function(entry->function);
    summary_set_count(row, "events", entry->weight);
    summary_set_real(row, "entropy", distribution_entropy(&edges));
    distribution_free(&edges);
    return row;
}

static json_t *take_text(char *text) {
    json_t *string = json_string(text);
    free(text);
    return string;
}

static void add_case(json_t *cases, json_t *text, uint64_t count) {
    json_array_append_new(cases, json_pack("{so sI}", "case", text, "count", (json_int_t)count));
}

static json_t *site_row(const ProfileFile *file, const Candidate *entry) {
    const StoredSite *site = entry->site;
    json_t *row = summary_row(entry->function, site->position.line);
    summary_set_count(row, "column", site->position.column);
    json_object_set_new(row, "kind", json_string(vocabulary_word(&site_words, site->kind)));
    summary_set_count(row, "events", entry->weight);
    json_t *cases = json_array();
    if (site->kind == SITE_BRANCH) {
        add_case(cases, json_string("true"), site->sides[true]);
        add_case(cases, json_string("false"), site->sides[false]);
    }
    for (uint32_t i = 0; i < site->cases.count; i++)
        add_case(cases, take_text(case_text(file, site->kind, site->cases.items[i].key)),
                 site->cases.items[i].count);
    if (site->others.count)
        add_case(cases, json_string("others"), site->others.count);
    json_object_set_new(row, "cases", cases);
    return row;
}

static json_t *call_row(const ProfileFile *file, const Candidate *entry) {
    const StoredFunction *callee =
        entry->target >= TARGET_FIRST_ROUTINE ? profile_file_find(file, entry->target) : NULL;
    json_t *target =
        callee ? summary_row(callee, callee->line)
               : json_pack("{so}", "name",
                           entry->target ? take_text(case_text(file, SITE_CALL, entry->target))
                                         : json_string("others"));
    return json_pack("{so so sI}", "caller", summary_row(entry->function, entry->function->line),
                     "target", target, "calls", (json_int_t)entry->weight);
}

static json_t *lock_row(const ProfileFile *file, const Candidate *entry) {
    (void)file;
    json_t *row = summary_row(entry->function, entry->site->position.line);
    summary_set_count(row, "column", entry->site->position.column);
    summary_set_count(row, "waits", entry->site->lock.waits);
    summary_set_real(row, "seconds", (double)entry->site->lock.nanoseconds * 1e-9);
    return row;
}

static int compare_targets(const void *left, const void *right) {
    uint64_t a = ((const Candidate *)left)->target;
    uint64_t b = ((const Candidate *)right)->target;
    return (a > b) - (a < b);
}

/* One entry for each of the function's targets, whichever sites call it. */
static void add_calls(Candidates *calls, const StoredFunction *caller) {
    uint32_t first = calls->count;
    for (uint32_t i = 0; i < caller->sites.count; i++) {
        const StoredSite *site = &caller->sites.items[i];
        if (site->kind != SITE_CALL)
            continue;
        for (uint32_t j = 0; j < site->cases.count; j++)
            VECTOR_PUSH(*calls, (Candidate){site->cases.items[j].count, .function = caller,
                                            .target = observed_target(site->cases.items[j].key)});
        if (site->others.count)
            VECTOR_PUSH(*calls, (Candidate){site->others.count, .function = caller});
    }
    if (calls->count == first)
        return;
    qsort(calls->items + first, calls->count - first, sizeof(Candidate), compare_targets);
    Candidate *last = &calls->items[first];
    for (uint32_t i = first + 1; i < calls->count; i++) {
        if (calls->items[i].target == last->target)
            last->weight = count_add(last->weight, calls->items[i].weight);
        else
            *++last = calls->items[i];
    }
    calls->count = (uint32_t)(last + 1 - calls->items);
}

static void set_tables(json_t *report, const ProfileFile *file, const Staleness *staleness,
                       const ProfileRequest *request) {
    Candidates functions = {0}, stale = {0}, sites = {0}, calls = {0}, locks = {0};
    uint64_t events = 0;
    for (uint32_t i = 0; i < file->functions.count; i++) {
        const StoredFunction *function = file->functions.items[i];
        Candidate entry = {stored_function_events(function), .function = function};
        events = count_add(events, entry.weight);
        VECTOR_PUSH(functions, entry);
        if (staleness_of(staleness, function) == FRESHNESS_STALE)
            VECTOR_PUSH(stale, entry);
        for (const StoredSite *site = function->sites.items;
             site < function->sites.items + function->sites.count; site++)
            VECTOR_PUSH(sites, (Candidate){stored_site_events(site), .function = function, site});
        if (request->calls)
            add_calls(&calls, function);
        for (uint32_t j = 0; request->locks && j < function->locks.count; j++) {
            const StoredSite *site = &function->locks.items[j];
            VECTOR_PUSH(locks, (Candidate){site->lock.nanoseconds, .function = function, site});
        }
    }
    summary_set_count(report, "events", events);
    uint32_t top = request->top;
    json_object_set_new(report, "hot_functions", make_table(file, functions, top, function_row));
    json_object_set_new(report, "hot_sites", make_table(file, sites, top, site_row));
    json_object_set_new(report, "stale_functions", make_table(file, stale, top, function_row));
    if (request->calls)
        json_object_set_new(report, "calls", make_table(file, calls, top, call_row));
    if (request->locks)
        json_object_set_new(report, "locks", make_table(file, locks, top, lock_row));
}

json_t *profile_show(const ProfileRequest *request) {
    ProfileFile file = {0};
    if (!profile_io_read(&file, request->paths[0]))
        return NULL;
    Staleness staleness = {0};
    staleness_see_sources(&staleness, &file);
    Distribution edges = distribution_of_file(&file);
    json_t *report = json_pack("{sb}", "whole_run", file.whole_run);
    summary_set_count(report, "runs", file.runs);
    summary_set_count(report, "ratio", file.ratio);
    summary_set_count(report, "samples", file.samples);
    summary_set_real(report, "entropy", distribution_entropy(&edges));
    summary_set_count(report, "edges", edges.edges.count);
    summary_set_count(report, "functions", file.functions.count);
    summary_set_count(report, "stale", staleness_count(&staleness, &file, FRESHNESS_STALE));
    summary_set_count(report, "unchecked", staleness_count(&staleness, &file, FRESHNESS_UNKNOWN));
    set_tables(report, &file, &staleness, request);
    distribution_free(&edges);
    staleness_free(&staleness);
    profile_file_free(&file);
    return report;
}

static void print_function(const json_t *row, double total) {
    double events = summary_number(row, "events");
    printf("%14.0f %5.1f%% %7.2f  ", events, total > 0 ? events / total * 100 : 0,
           summary_number(row, "entropy"));
    summary_print_row(row);
}

static void print_site(const json_t *row, double total) {
    (void)total;
    double events = summary_number(row, "events");
    printf("%14.0f %-8s  ", events, json_string_value(json_object_get(row, "kind")));
    summary_print_row(row);
    const json_t *cases = json_object_get(row, "cases");
    for (size_t i = 0; i < json_array_size(cases) && i < CASES_SHOWN; i++) {
        const json_t *item = json_array_get(cases, i);
        printf("%s %.3g%% ", i ? ";" : ":", summary_number(item, "count") / events * 100);
        summary_print_text(json_object_get(item, "case"));
    }
    if (json_array_size(cases) > CASES_SHOWN)
        printf("; %zu more", json_array_size(cases) - CASES_SHOWN);
}

static void print_call(const json_t *row, double total) {
    (void)total;
    printf("%14.0f  ", summary_number(row, "calls"));
    summary_print_row(json_object_get(row, "caller"));
    fputs(" -> ", stdout);
    summary_print_row(json_object_get(row, "target"));
}

static void print_lock(const json_t *row, double total) {
    (void)total;
    printf("%14.0f %9.3f s  ", summary_number(row, "waits"), summary_number(row, "seconds"));
    summary_print_row(row);
}

void profile_print_show(const json_t *report) {
    static const struct {
        const char *key, *heading;
        void (*print)(const json_t *row, double total_events);
    } tables[] = {
        {"hot_functions", "        events  share entropy  hot function", print_function},
        {"hot_sites", "        events kind      hot site", print_site},
        {"stale_functions", "        events  share entropy  stale function", print_function},
        {"calls", "         calls  caller -> target", print_call},
        {"locks", "         waits        time  wait on a channel", print_lock},
    };
    printf("runs       %.0f, %s\n", summary_number(report, "runs"),
           json_is_true(json_object_get(report, "whole_run")) ? "counted from start to end"
                                                              : "counted in part");
    printf("samples    %.0f, at ratio %.0f, for %.0f events\n", summary_number(report, "samples"),
           summary_number(report, "ratio"), summary_number(report, "events"));
    printf("entropy    %.2f bits, over %.0f branch edges\n", summary_number(report, "entropy"),
           summary_number(report, "edges"));
    printf("functions  %.0f: %.0f stale, %.0f without a source file to check\n",
           summary_number(report, "functions"), summary_number(report, "stale"),
           summary_number(report, "unchecked"));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        const json_t *rows = json_object_get(report, tables[i].key);
        if (json_array_size(rows) > 0)
            printf("\n%s\n", tables[i].heading);
        for (size_t j = 0; j < json_array_size(rows); j++) {
            tables[i].print(json_array_get(rows, j), summary_number(report, "events"));
            putchar('\n');
        }
    }
    const json_t *locks = json_object_get(report, "locks");
    if (locks && json_array_size(locks) == 0)
        puts("\nNo thread had to wait on a channel.");
}
