/* The tables of --report. */
#include "jit/account/account.h"
#include "jit/account/words.h"
#include "jit/jit.h"

#include <stdlib.h>

enum { SHOWN_ROWS = 30, SHOWN_TREES = 10 };

typedef double Weight(const Row *row);
typedef void RowPrinter(const Row *row, FILE *out);

static double first_column(const Row *row) {
    return row->values[0];
}

static double both_sides(const Row *row) {
    return row->values[0] + row->values[1];
}

/* Only a tree's root has a weight. */
static double tree_size(const Row *row) {
    return row->key.subject[0] ? 0 : row->values[SIZE_WITH_CALLEES];
}

static int compare_weights(const void *first, const void *second, void *weight) {
    const Row *a = *(Row *const *)first;
    const Row *b = *(Row *const *)second;
    double difference = (*(Weight **)weight)(b) - (*(Weight **)weight)(a);
    if (difference != 0)
        return difference > 0 ? 1 : -1;
    int order = strverscmp(a->key.place, b->key.place);
    return order ? order : strcmp(a->key.subject, b->key.subject);
}

static Rows heaviest_first(const Account *account, Sheet sheet, Weight *weight) {
    Rows rows = account_rows(account, sheet);
    if (rows.count)
        qsort_r(rows.items, rows.count, sizeof(Row *), compare_weights, &weight);
    return rows;
}

static void print_table(const Account *account, Sheet sheet, Weight *weight, const char *heading,
                        RowPrinter *print_row, FILE *out) {
    Rows rows = heaviest_first(account, sheet, weight);
    fprintf(out, "\n%s\n%s", heading, rows.count ? "" : "  (none)\n");
    for (uint32_t i = 0; i < rows.count && i < SHOWN_ROWS; i++)
        print_row(rows.items[i], out);
    if (rows.count > SHOWN_ROWS)
        fprintf(out, "  (and %u more)\n", rows.count - SHOWN_ROWS);
    free(rows.items);
}

static void print_deopt(const Row *row, FILE *out) {
    fprintf(out, "%12.0f %10.0f %9.1f  %s: %s; %s\n", row->values[DEOPT_EVENTS],
            row->values[DEOPT_RECOMPILATIONS], row->values[DEOPT_SECONDS] * 1e3, row->key.place,
            row->key.subject, row->remark);
}

static void print_branch(const Row *row, FILE *out) {
    fprintf(out, "%12.0f %12.0f %6.1f%%  %-5s  %s\n", row->values[0], row->values[1],
            100 * row->values[0] / both_sides(row), row->key.subject, row->key.place);
}

static void print_count(const Row *row, FILE *out) {
    fprintf(out, "%12.0f  %s: %s\n", row->values[0], row->key.place, row->key.subject);
}

static void print_count_and_sites(const Row *row, FILE *out) {
    fprintf(out, "%12.0f %6.0f  %-14s %s\n", row->values[0], row->values[1], row->key.place,
            row->key.subject);
}

static void print_sizes(const Row *row, FILE *out) {
    fprintf(out, "%7.0f %7.0f %7.0f %12.0f  ", row->values[SIZE_NODES], row->values[SIZE_GUARDS],
            row->values[SIZE_CALLS], row->values[SIZE_ALLOCATIONS]);
}

static void print_total_sizes(const Row *row, FILE *out) {
    print_sizes(row, out);
    fprintf(out, "%s\n", row->key.place);
}

/* Sums the variants in three ways, each in an account of its own. */
typedef struct Specializations {
    Account *variants, *combinations, *mixed_sites;
} Specializations;

static void add_site_count(Account *account, const char *opcode, const char *what, double count) {
    RowKey key = {SHEET_VARIANTS, opcode, .subject = what};
    account_add(account, key, 0, count);
    account_add(account, key, 1, 1);
}

/* `rows` are the variants of one site. */
static void add_site(const Specializations *sums, Row *const *rows, uint32_t count) {
    RowKey site = rows[0]->key;
    Words combination = {""};
    Words counts = {""};
    words_add(&counts, "%s", site.subject);
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        add_site_count(sums->variants, site.subject, rows[i]->key.detail, rows[i]->values[0]);
        words_add(&combination, "%s%s", i ? " + " : "", rows[i]->key.detail);
        words_add(&counts, ", %s %.0f", rows[i]->key.detail, rows[i]->values[0]);
        total += rows[i]->values[0];
    }
    add_site_count(sums->combinations, site.subject, combination.text, total);
    if (count > 1 || strcmp(site.detail, "generic") == 0)
        account_add(sums->mixed_sites, (RowKey){SHEET_VARIANTS, site.place, .subject = counts.text},
                    0, total);
}

static bool is_same_site(const Row *a, const Row *b) {
    return strcmp(a->key.place, b->key.place) == 0 && strcmp(a->key.subject, b->key.subject) == 0;
}

static void print_specializations(const Account *account, FILE *out) {
    Specializations sums = {account_new(), account_new(), account_new()};
    Rows rows = account_rows(account, SHEET_VARIANTS);
    for (uint32_t first = 0, end = 0; first < rows.count; first = end) {
        while (end < rows.count && is_same_site(rows.items[first], rows.items[end]))
            end++;
        add_site(&sums, rows.items + first, end - first);
    }
    print_table(sums.variants, SHEET_VARIANTS, first_column,
                "Variants that compiled operations ran\n"
                "  executions  sites  operation      variant",
                print_count_and_sites, out);
    print_table(sums.combinations, SHEET_VARIANTS, first_column,
                "Combinations of variants at one site\n"
                "  executions  sites  operation      combination",
                print_count_and_sites, out);
    print_table(sums.mixed_sites, SHEET_VARIANTS, first_column,
                "Sites that ran several variants, or the generic one\n  executions  site",
                print_count, out);
    free(rows.items);
    account_free(sums.variants);
    account_free(sums.combinations);
    account_free(sums.mixed_sites);
}

static void print_tree(const Rows *rows, const Row *root, FILE *out) {
    for (uint32_t i = 0; i < rows->count; i++) {
        const Row *row = rows->items[i];
        if (strcmp(row->key.place, root->key.place) != 0)
            continue;
        fprintf(out, "%7.0f ", row->values[SIZE_WITH_CALLEES]);
        print_sizes(row, out);
        for (const char *link = row->key.subject; (link = strchr(link, CHAIN_MARK[0])); link++)
            fputs("  ", out);
        fprintf(out, "%s\n", row->remark);
    }
}

static void print_expansion(const Account *account, FILE *out) {
    Rows rows = account_rows(account, SHEET_TREES);
    Rows roots = heaviest_first(account, SHEET_TREES, tree_size);
    fputs("\nExpansion of the largest units\n"
          "  total   nodes  guards   calls  allocations  function\n",
          out);
    for (uint32_t i = 0; i < roots.count && i < SHOWN_TREES && tree_size(roots.items[i]) > 0; i++)
        print_tree(&rows, roots.items[i], out);
    free(rows.items);
    free(roots.items);
    print_table(account, SHEET_FUNCTIONS, first_column,
                "Expansion by function, in all units\n"
                "  nodes  guards   calls  allocations  function",
                print_total_sizes, out);
    print_table(account, SHEET_OPCODES, first_column,
                "Expansion by opcode, in all units\n  nodes  guards   calls  allocations  opcode",
                print_total_sizes, out);
}

void account_print_reports(const Account *account, unsigned reports, FILE *out) {
    if (reports & REPORT_DEOPTS)
        print_table(account, SHEET_DEOPTS, first_column,
                    "Failed guards and invalidations\n"
                    "       times recompiled        ms  site: cause; the latest code",
                    print_deopt, out);
    if (reports & REPORT_BRANCHES)
        print_table(account, SHEET_BRANCHES, both_sides,
                    "Branches in compiled code\n        true        false   share  kind   site",
                    print_branch, out);
    if (reports & REPORT_BOUNDARIES)
        print_table(account, SHEET_BOUNDARIES, first_column,
                    "Calls from compiled code into the runtime\n       calls  site: what for",
                    print_count, out);
    if (reports & REPORT_SPECIALIZATIONS)
        print_specializations(account, out);
    if (reports & REPORT_EXPANSION)
        print_expansion(account, out);
}
