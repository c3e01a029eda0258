#include "jit/account/account.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct Account {
    pthread_mutex_t lock;
    void *trees[SHEET_COUNT];
};

Account *account_new(void) {
    Account *account = memory_zeroed(1, sizeof *account);
    pthread_mutex_init(&account->lock, NULL);
    return account;
}

static void free_row(void *item) {
    Row *row = item;
    free((char *)row->key.place);
    free((char *)row->key.subject);
    free((char *)row->key.detail);
    free(row->remark);
    free(row);
}

void account_free(Account *account) {
    for (Sheet sheet = 0; account && sheet < SHEET_COUNT; sheet++)
        tdestroy(account->trees[sheet], free_row);
    free(account);
}

/* A row starts with its key. */
static int compare_keys(const void *first, const void *second) {
    const RowKey *a = first;
    const RowKey *b = second;
    int order = strcmp(a->place, b->place);
    if (order == 0)
        order = strcmp(a->subject, b->subject);
    return order ? order : strcmp(a->detail, b->detail);
}

static Row *find_row(Account *account, RowKey key) {
    key.place = key.place ? key.place : "";
    key.subject = key.subject ? key.subject : "";
    key.detail = key.detail ? key.detail : "";
    Row **found = tfind(&key, &account->trees[key.sheet], compare_keys);
    if (found)
        return *found;
    Row *row = memory_zeroed(1, sizeof *row);
    row->key = (RowKey){key.sheet, memory_copy_text(key.place), memory_copy_text(key.subject),
                        memory_copy_text(key.detail)};
    tsearch(row, &account->trees[key.sheet], compare_keys);
    return row;
}

double account_add(Account *account, RowKey key, unsigned column, double amount) {
    pthread_mutex_lock(&account->lock);
    double sum = find_row(account, key)->values[column] += amount;
    pthread_mutex_unlock(&account->lock);
    return sum;
}

const Row *account_remark(Account *account, RowKey key, const char *remark) {
    pthread_mutex_lock(&account->lock);
    Row *row = find_row(account, key);
    free(row->remark);
    row->remark = memory_copy_text(remark);
    pthread_mutex_unlock(&account->lock);
    return row;
}

static void gather_row(const void *node, VISIT visit, void *rows) {
    if (visit == postorder || visit == leaf)
        VECTOR_PUSH(*(Rows *)rows, *(Row *const *)node);
}

Rows account_rows(const Account *account, Sheet sheet) {
    Rows rows = {0};
    twalk_r(account->trees[sheet], gather_row, &rows);
    return rows;
}

static int compare_subjects(const void *first, const void *second) {
    const Row *a = *(Row *const *)first;
    const Row *b = *(Row *const *)second;
    int order = strcmp(a->key.subject, b->key.subject);
    return order ? order : compare_keys(a, b);
}

Summaries account_summarize(const Account *account, Sheet sheet) {
    Rows rows = account_rows(account, sheet);
    Summaries summaries = {0};
    if (rows.count)
        qsort(rows.items, rows.count, sizeof(Row *), compare_subjects);
    for (uint32_t i = 0; i < rows.count; i++) {
        RowKey key = rows.items[i]->key;
        double value = rows.items[i]->values[0];
        if (i == 0 || strcmp(key.subject, rows.items[i - 1]->key.subject) != 0)
            VECTOR_PUSH(summaries, (Summary){key.subject, key.place, 0, 0, value, value});
        Summary *summary = &summaries.items[summaries.count - 1];
        summary->count++;
        summary->total += value;
        if (value < summary->minimum)
            summary->minimum = value;
        if (value > summary->maximum) {
            summary->maximum = value;
            summary->worst = key.place;
        }
    }
    free(rows.items);
    return summaries;
}
