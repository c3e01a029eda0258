/* The compiler's account of a run: the figures behind --stats and --report.
 *
 * All threads share one. Its rows are keyed by text, in the user's names and lines, so that no
 * function has to stay alive for it. A run that asks for no trace, report or statistics has none.
 */
#ifndef TVM_JIT_ACCOUNT_ACCOUNT_H
#define TVM_JIT_ACCOUNT_ACCOUNT_H

#include "vm/base.h"

#include <stdio.h>

typedef struct Account Account;

/* With what a row's key holds besides its place, and its columns. */
typedef enum Sheet {
    /* For --stats. Each row is one observation of its subject. */
    SHEET_MEASURES,
    SHEET_BAILOUTS,
    SHEET_NODES,

    SHEET_DEOPTS,     /* the cause; DeoptColumn */
    SHEET_BRANCHES,   /* the kind; how often it held, and how often not */
    SHEET_BOUNDARIES, /* what was called; how often */
    SHEET_VARIANTS,   /* the opcode and the variant; how often */
    SHEET_TREES,      /* the chain of inlined calls; SizeColumn */
    SHEET_FUNCTIONS,  /* SizeColumn */
    SHEET_OPCODES,    /* SizeColumn */
    SHEET_WARNINGS,   /* those that have been given */
    SHEET_COUNT
} Sheet;

typedef enum DeoptColumn { DEOPT_EVENTS, DEOPT_RECOMPILATIONS, DEOPT_SECONDS } DeoptColumn;

typedef enum SizeColumn {
    SIZE_NODES,
    SIZE_GUARDS,
    SIZE_CALLS,
    SIZE_ALLOCATIONS,
    SIZE_WITH_CALLEES,
    COLUMN_LIMIT
} SizeColumn;

/* In SHEET_TREES, this stands before each link of the chain. It sorts before any letter. */
#define CHAIN_MARK "\001"

typedef struct RowKey {
    Sheet sheet;
    const char *place, *subject, *detail; /* NULL counts as empty */
} RowKey;

/* It lasts as long as the account. */
typedef struct Row {
    RowKey key;
    double values[COLUMN_LIMIT];
    char *remark; /* or NULL */
} Row;

typedef VECTOR(Row *) Rows;

Account *account_new(void);
void account_free(Account *account);

/* Both make the row if it is new. The first returns the column's new value. */
double account_add(Account *account, RowKey key, unsigned column, double amount);
const Row *account_remark(Account *account, RowKey key, const char *remark);

/* What follows is for when no other thread runs. */

/* In the order of their keys; free its items. */
Rows account_rows(const Account *account, Sheet sheet);

/* Of all the rows with one subject. */
typedef struct Summary {
    const char *subject;
    const char *worst; /* the place of the maximum */
    uint64_t count;
    double total, minimum, maximum;
} Summary;

typedef VECTOR(Summary) Summaries;

/* By subject; free its items. */
Summaries account_summarize(const Account *account, Sheet sheet);

/* `reports` is a set of REPORT_ bits. */
void account_print_reports(const Account *account, unsigned reports, FILE *out);

#endif
