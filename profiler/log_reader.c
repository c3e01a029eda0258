/* Reads a log back. It may have been through a spreadsheet, which changes the separator, the
 * spelling of numbers and the order of rows and columns, and may add titles and blank rows. So the
 * header is the first row that names the columns we need, under whichever separator yields such a
 * row. */
#include "profiler/log.h"

#include <csv.h>
#include <errno.h>
#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

/* The columns that do not follow from others. Those from OUTCOME on may be absent, unless a row of
 * types or calls needs them. */
#define COLUMNS(X)                                                                                 \
    X(FILE, "file")                                                                                \
    X(LINE, "line")                                                                                \
    X(COLUMN, "column")                                                                            \
    X(FUNCTION, "function")                                                                        \
    X(SITE, "site")                                                                                \
    X(KIND, "kind")                                                                                \
    X(EXECUTIONS, "executions")                                                                    \
    X(PREDICTED, "predicted")                                                                      \
    X(ACTUAL, "actual")                                                                            \
    X(COMPILED, "compiled")                                                                        \
    X(LATER_EXECUTIONS, "later_executions")                                                        \
    X(LATER_ACTUAL, "later_actual")                                                                \
    X(MODE, "mode")                                                                                \
    X(RUN, "run")                                                                                  \
    X(OUTCOME, "outcome")                                                                          \
    X(MODEL, "model")                                                                              \
    X(GUARD, "guard")                                                                              \
    X(EXPECTED, "expected")                                                                        \
    X(UNEXPECTED, "unexpected")                                                                    \
    X(LATER_UNEXPECTED, "later_unexpected")

typedef enum Column {
#define X(name, text) COLUMN_##name,
    COLUMNS(X)
#undef X
        COLUMN_COUNT
} Column;

enum { REQUIRED_COLUMN_COUNT = COLUMN_OUTCOME };

#define ABSENT UINT32_MAX

static const double EXECUTION_LIMIT = 0x1p62;

static const char *const column_names[COLUMN_COUNT] = {
#define X(name, text) text,
    COLUMNS(X)
#undef X
};

typedef struct Reader {
    Log *log;
    char *error; /* empty until the first failure */
    VECTOR(char *) fields;
    Arena field_texts; /* of the present row */
    uint32_t row_number;
    bool has_header;
    uint32_t header_width, positions[COLUMN_COUNT];
    /* Of the row that came nearest to being a header. */
    int most_columns;
    const char *missing_column;
} Reader;

PRINTF_LIKE(2) static void fail(Reader *reader, const char *format, ...) {
    if (reader->error[0])
        return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reader->error, LOG_ERROR_SIZE, format, arguments);
    va_end(arguments);
}

static const char *field(const Reader *reader, Column column) {
    uint32_t position = reader->positions[column];
    return position < reader->fields.count ? reader->fields.items[position] : "";
}

static void reject_field(Reader *reader, Column column, const char *expected) {
    fail(reader, "row %u: '%s' is '%.40s', but must be %s", reader->row_number,
         column_names[column], field(reader, column), expected);
}

/* With a decimal point or comma, and perhaps a percent sign. NaN if it is no such number. */
static double parse_number(const char *text) {
    char plain[64];
    if (snprintf(plain, sizeof plain, "%s", text) >= (int)sizeof plain)
        return NAN;
    char *comma = strchr(plain, ',');
    if (comma)
        *comma = '.';
    char *end = NULL;
    double number = strtod(plain, &end);
    if (end == plain)
        return NAN;
    end += strspn(end, " ");
    if (strcmp(end, "%") == 0)
        return number / 100;
    return *end ? NAN : number;
}

static double read_share(Reader *reader, Column column) {
    double share = parse_number(field(reader, column));
    if (share >= 0 && share <= 1)
        return share;
    reject_field(reader, column, "a number from 0 to 1");
    return 0;
}

/* "12,000" is twelve in one country and twelve thousand in the next. */
static bool may_group_thousands(const char *text) {
    const char *mark = strpbrk(text, ".,");
    return mark && text[0] != '0' && mark - text <= 3 && strlen(mark + 1) == 3;
}

static uint64_t read_count(Reader *reader, Column column, double limit) {
    const char *text = field(reader, column);
    double count = parse_number(text);
    if (count >= 0 && count <= limit && count == floor(count) && !may_group_thousands(text))
        return (uint64_t)count;
    reject_field(reader, column, "a whole number without thousands separators");
    return 0;
}

static Outcomes read_outcomes(Reader *reader, Column count_column, Column share_column) {
    uint64_t executions = read_count(reader, count_column, EXECUTION_LIMIT);
    double share = executions > 0 ? read_share(reader, share_column) : 0;
    return (Outcomes){.executions = executions,
                      .held = (uint64_t)round(share * (double)executions)};
}

static const char *read_text(Reader *reader, Column column) {
    const char *text = field(reader, column);
    if (text[0] == '\'' && log_looks_like_formula(text + 1))
        text++;
    return log_keep_text(reader->log, text, strlen(text));
}

static RowKind read_kind(Reader *reader) {
    for (int kind = 0; kind < ROW_KIND_COUNT; kind++)
        if (strcasecmp(field(reader, COLUMN_KIND), row_kind_names[kind]) == 0)
            return (RowKind)kind;
    reject_field(reader, COLUMN_KIND, "if, loop, logic, type or call");
    return ROW_IF;
}

static uint64_t read_unexpected(Reader *reader, Column column, uint64_t executions) {
    if (reader->positions[column] == ABSENT)
        fail(reader, "the column '%s' is missing", column_names[column]);
    uint64_t count = read_count(reader, column, EXECUTION_LIMIT);
    if (count > executions)
        reject_field(reader, column, "at most the executions");
    return count;
}

static void read_run(Reader *reader) {
    Log *log = reader->log;
    if (log->rows.count == 0) {
        log->mode = read_text(reader, COLUMN_MODE);
        log->run = read_text(reader, COLUMN_RUN);
    } else if (strcmp(log->mode, field(reader, COLUMN_MODE)) != 0 ||
               strcmp(log->run, field(reader, COLUMN_RUN)) != 0) {
        fail(reader, "row %u: 'mode' or 'run' differs from the rows above, but a log holds one run",
             reader->row_number);
    }
}

static void read_row(Reader *reader) {
    for (int column = 0; column < REQUIRED_COLUMN_COUNT; column++) {
        if (reader->positions[column] >= reader->fields.count) {
            fail(reader, "row %u has %u fields, but the header has %u", reader->row_number,
                 reader->fields.count, reader->header_width);
            return;
        }
    }
    if (!field(reader, COLUMN_SITE)[0])
        reject_field(reader, COLUMN_SITE, "the name of a site");
    LogRow row = {0};
    row.file = read_text(reader, COLUMN_FILE);
    row.line = (uint32_t)read_count(reader, COLUMN_LINE, UINT32_MAX);
    row.column = (uint32_t)read_count(reader, COLUMN_COLUMN, UINT32_MAX);
    row.function = read_text(reader, COLUMN_FUNCTION);
    row.site = read_text(reader, COLUMN_SITE);
    row.kind = read_kind(reader);
    row.predicted = read_share(reader, COLUMN_PREDICTED);
    row.whole = read_outcomes(reader, COLUMN_EXECUTIONS, COLUMN_ACTUAL);
    row.compiled = read_share(reader, COLUMN_COMPILED) != 0;
    row.later = read_outcomes(reader, COLUMN_LATER_EXECUTIONS, COLUMN_LATER_ACTUAL);
    row.outcome = read_text(reader, COLUMN_OUTCOME);
    row.model = field(reader, COLUMN_MODEL)[0] ? read_share(reader, COLUMN_MODEL) : -1;
    row.guard = read_text(reader, COLUMN_GUARD);
    row.expected = read_text(reader, COLUMN_EXPECTED);
    if (!row_is_branch(&row)) {
        row.whole.missed = read_unexpected(reader, COLUMN_UNEXPECTED, row.whole.executions);
        row.later.missed = read_unexpected(reader, COLUMN_LATER_UNEXPECTED, row.later.executions);
    }
    read_run(reader);
    VECTOR_PUSH(reader->log->rows, row);
}

static void try_as_header(Reader *reader) {
    int found = 0;
    const char *missing = NULL;
    for (int column = 0; column < COLUMN_COUNT; column++) {
        uint32_t position = 0;
        while (position < reader->fields.count &&
               strcasecmp(reader->fields.items[position], column_names[column]) != 0)
            position++;
        reader->positions[column] = position < reader->fields.count ? position : ABSENT;
        if (position < reader->fields.count)
            found++;
        else if (!missing && column < REQUIRED_COLUMN_COUNT)
            missing = column_names[column];
    }
    reader->has_header = !missing;
    reader->header_width = reader->fields.count;
    if (found > reader->most_columns) {
        reader->most_columns = found;
        reader->missing_column = missing;
    }
}

static bool row_is_blank(const Reader *reader) {
    for (uint32_t i = 0; i < reader->fields.count; i++)
        if (reader->fields.items[i][0])
            return false;
    return true;
}

static void on_field(void *text, size_t length, void *context) {
    Reader *reader = context;
    char *copy = arena_allocate(&reader->field_texts, length + 1);
    VECTOR_PUSH(reader->fields, length > 0 ? memcpy(copy, text, length) : copy);
}

static void on_row_end(int terminator, void *context) {
    (void)terminator;
    Reader *reader = context;
    reader->row_number++;
    if (!reader->has_header)
        try_as_header(reader);
    else if (!reader->error[0] && !row_is_blank(reader))
        read_row(reader);
    reader->fields.count = 0;
    arena_release(&reader->field_texts);
}

static void parse(Reader *reader, const char *text, size_t length, char separator) {
    struct csv_parser parser;
    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)separator);
    reader->row_number = 0;
    if (csv_parse(&parser, text, length, on_field, on_row_end, reader) != length)
        fail(reader, "%s", csv_strerror(csv_error(&parser)));
    csv_fini(&parser, on_field, on_row_end, reader);
    csv_free(&parser);
}

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void read_rows(Reader *reader, const char *text, size_t length) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    /* Reading stops at the first zero byte, which no text has. */
    if (text[length - 1] == '\0') {
        fail(reader, "not a prediction log: it is a workbook, UTF-16 or other binary data; "
                     "save it as CSV in UTF-8");
        return;
    }
    size_t skipped = starts_with(text, byte_order_mark) ? strlen(byte_order_mark) : 0;
    for (const char *separator = ",;\t|"; *separator && !reader->has_header; separator++)
        parse(reader, text + skipped, length - skipped, *separator);
    if (reader->has_header)
        return;
    if (reader->most_columns > REQUIRED_COLUMN_COUNT / 2)
        fail(reader, "the column '%s' is missing", reader->missing_column);
    else
        fail(reader, "not a prediction log: no row names its columns (write one with --log)");
}

static void check_sites_differ(Reader *reader) {
    const LogRow *rows = reader->log->rows.items;
    for (uint32_t i = 1; i < reader->log->rows.count; i++)
        if (strcmp(rows[i - 1].site, rows[i].site) == 0)
            fail(reader, "site %.40s has two rows", rows[i].site);
}

bool log_read(Log *log, const char *path, char error[LOG_ERROR_SIZE]) {
    Reader reader = {.log = log, .error = error};
    error[0] = '\0';
    log->mode = log->run = "";
    FILE *file = fopen(path, "r");
    if (!file) {
        fail(&reader, "%s", strerror(errno));
        return false;
    }
    char *text = NULL;
    size_t capacity = 0;
    ssize_t length = getdelim(&text, &capacity, '\0', file);
    if (ferror(file) || (length < 0 && !feof(file)))
        fail(&reader, "%s", strerror(errno));
    else if (length <= 0)
        fail(&reader, "not a prediction log: the file is empty");
    else
        read_rows(&reader, text, (size_t)length);
    fclose(file);
    free(text);
    free(reader.fields.items);
    arena_release(&reader.field_texts);
    log_sort_by_site(log);
    check_sites_differ(&reader);
    return !error[0];
}
