/* Builds the rows and programs of `tvm bench`, so that a mistake in them shows before any run. */
#include "cli/bench_plan.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wordexp.h>

#define WARM_SUFFIX "-warm"

static const struct {
    const char *name, *options;
    bool predicts;
} STANDARD_ROWS[] = {
    {"tier0", "--max-tier=0", false},
    {"tier1-dynamic", "--max-tier=1 --profile=dynamic", false},
    {"tier1-random", "--max-tier=1 --profile=random", false},
    {"none", "--profile=none", true},
    {"static", "--profile=static", true},
    {"dynamic", "--profile=dynamic", true},
    {"random", "--profile=random", true},
    {"none" WARM_SUFFIX, "--profile=none", false},
    {"static" WARM_SUFFIX, "--profile=static", false},
    {"dynamic" WARM_SUFFIX, "--profile=dynamic", false},
    {"random" WARM_SUFFIX, "--profile=random", false},
};

char *bench_keep(BenchPlan *plan, const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(arena_allocate(&plan->arena, size), text, size);
}

/* Splits `text` as a shell would, but runs no commands. Returns what is wrong with it, or NULL. */
static const char *add_words(BenchPlan *plan, BenchWords *words, const char *text) {
    wordexp_t expansion;
    switch (wordexp(text, &expansion, WRDE_NOCMD | WRDE_UNDEF)) {
    case 0: break;
    case WRDE_BADVAL: return "it uses an environment variable that is not set";
    case WRDE_SYNTAX: return "a quote or bracket is not closed";
    case WRDE_NOSPACE: return "not enough memory";
    default: return "it has a shell operator outside quotes";
    }
    for (size_t i = 0; i < expansion.we_wordc; i++)
        VECTOR_PUSH(*words, bench_keep(plan, expansion.we_wordv[i]));
    wordfree(&expansion);
    return NULL;
}

/* Programs run in their own directories, so an engine's path must not depend on the current one. */
static bool make_absolute(BenchPlan *plan, char **executable) {
    char path[PATH_MAX];
    if (!realpath(*executable, path))
        return BENCH_FAIL("cannot find %s: %s", *executable, strerror(errno));
    *executable = bench_keep(plan, path);
    return true;
}

static BenchRow *new_row(BenchPlan *plan, const char *name) {
    VECTOR_PUSH(plan->rows, (BenchRow){.name = name});
    return &plan->rows.items[plan->rows.count - 1];
}

static bool add_tvm_row(BenchPlan *plan, const char *name, const char *options, bool predicts) {
    BenchRow *row = new_row(plan, name);
    row->predicts = predicts;
    row->is_warm = name[0] != '-' && strstr(name, WARM_SUFFIX);
    VECTOR_PUSH(row->engine, "/proc/self/exe");
    VECTOR_PUSH(row->engine, "--cache=off"); /* unless a later option says otherwise */
    const char *problem = add_words(plan, &row->engine, options);
    if (problem)
        return BENCH_FAIL("cannot read the options '%s': %s", options, problem);
    return make_absolute(plan, &row->engine.items[0]);
}

bool bench_add_variant(BenchPlan *plan, const char *options) {
    return add_tvm_row(plan, *options ? options : "default", options, true);
}

bool bench_add_peer(BenchPlan *plan, const char *command) {
    BenchRow *row = new_row(plan, command);
    row->is_peer = true;
    const char *problem = add_words(plan, &row->engine, command);
    if (problem || row->engine.count == 0)
        return BENCH_FAIL("cannot read the peer '%s': %s", command,
                          problem ? problem : "it is empty");
    return !strchr(row->engine.items[0], '/') || make_absolute(plan, &row->engine.items[0]);
}

static bool add_standard_row(BenchPlan *plan, const char *name) {
    for (size_t i = 0; i < COUNT_OF(STANDARD_ROWS); i++)
        if (strcmp(name, STANDARD_ROWS[i].name) == 0)
            return add_tvm_row(plan, name, STANDARD_ROWS[i].options, STANDARD_ROWS[i].predicts);
    return BENCH_FAIL("no row is named '%s' (see 'tvm bench --help')", name);
}

bool bench_add_standard_rows(BenchPlan *plan, const char *names) {
    bool ok = true;
    if (names) {
        char *rest = bench_keep(plan, names);
        for (char *name; ok && (name = strtok_r(rest, ",", &rest));)
            ok = add_standard_row(plan, name);
    } else {
        for (size_t i = 0; ok && i < COUNT_OF(STANDARD_ROWS); i++)
            ok = add_standard_row(plan, STANDARD_ROWS[i].name);
    }
    return ok;
}

/* `path` as seen from `directory`. */
static char *join(BenchPlan *plan, const char *directory, const char *path) {
    if (!directory || path[0] == '/')
        return bench_keep(plan, path);
    size_t size = strlen(directory) + strlen(path) + 2;
    char *joined = arena_allocate(&plan->arena, size);
    snprintf(joined, size, "%s/%s", directory, path);
    return joined;
}

bool bench_add_program(BenchPlan *plan, const char *name, const char *directory, char **command) {
    const char *script = join(plan, directory, command[0]);
    if (access(script, R_OK) != 0)
        return BENCH_FAIL("cannot open %s: %s", script, strerror(errno));
    BenchProgram program = {.name = name, .directory = directory};
    for (char **word = command; *word; word++)
        VECTOR_PUSH(program.command, *word);
    VECTOR_PUSH(plan->programs, program);
    return true;
}

static bool add_suite_line(BenchPlan *plan, const char *path, unsigned number, const char *line) {
    BenchWords words = {0};
    const char *problem = add_words(plan, &words, line);
    bool ok;
    if (problem || words.count < 3) {
        ok = BENCH_FAIL("%s:%u: %s", path, number,
                        problem ? problem : "expected NAME DIRECTORY SCRIPT [ARGS]");
    } else {
        char *home = bench_keep(plan, path);
        char *slash = strrchr(home, '/');
        if (slash)
            *slash = '\0';
        VECTOR_PUSH(words, NULL);
        ok = bench_add_program(plan, words.items[0],
                               join(plan, slash ? home : NULL, words.items[1]), words.items + 2);
    }
    free(words.items);
    return ok;
}

bool bench_add_suite(BenchPlan *plan, const char *path) {
    FILE *file = fopen(path, "r");
    if (!file)
        return BENCH_FAIL("cannot open %s: %s", path, strerror(errno));
    char *line = NULL;
    size_t capacity = 0;
    bool ok = true;
    for (unsigned number = 1; ok && getline(&line, &capacity, file) >= 0; number++) {
        line[strcspn(line, "\r\n")] = '\0';
        char first = line[strspn(line, " \t")];
        if (first != '\0' && first != '#')
            ok = add_suite_line(plan, path, number, line);
    }
    if (ok && ferror(file))
        ok = BENCH_FAIL("cannot read %s: %s", path, strerror(errno));
    if (ok && plan->programs.count == 0)
        ok = BENCH_FAIL("%s lists no programs", path);
    free(line);
    fclose(file);
    return ok;
}

void bench_release_plan(BenchPlan *plan) {
    for (uint32_t i = 0; i < plan->programs.count; i++) {
        BenchProgram *program = &plan->programs.items[i];
        for (uint32_t row = 0; program->cells && row < plan->rows.count; row++)
            free(program->cells[row].samples.items);
        free(program->cells);
        free(program->command.items);
    }
    for (uint32_t row = 0; row < plan->rows.count; row++)
        free(plan->rows.items[row].engine.items);
    free(plan->programs.items);
    free(plan->rows.items);
    arena_release(&plan->arena);
}
