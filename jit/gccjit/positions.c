/* Line numbers in, tables out: see positions.h. */
#include "jit/gccjit/positions.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

gcc_jit_location *positions_location(gcc_jit_context *context, uint32_t position) {
    return gcc_jit_context_new_location(context, "unit", (int)position + 1, 0);
}

typedef struct Tabulator {
    FILE *code, *tables;
    char function[sizeof((LowFunction *)NULL)->name]; /* empty between functions */
    uint32_t position, marked_position;
    unsigned mark_count;
    bool follows_instruction; /* control can only have come from the line above */
    bool in_debug_section;
} Tabulator;

static const char *after(const char *line, const char *prefix) {
    return strncmp(line, prefix, strlen(prefix)) == 0 ? line + strlen(prefix) : NULL;
}

/* An interrupt waits for a slow instruction to finish, and then has the address of the next. So
 * where it is certain which instruction came before, that address still counts as its own. */
static void mark_instruction(Tabulator *tabulator) {
    if (tabulator->position == tabulator->marked_position)
        return;
    tabulator->marked_position = tabulator->position;
    char label[64];
    snprintf(label, sizeof label, LOW_POSITION_MARK "%u", tabulator->position,
             tabulator->mark_count++);
    fprintf(tabulator->code, "%s:\n", label);
    fprintf(tabulator->tables, "\t.long %s - %s + %d, %u\n", label, tabulator->function,
            tabulator->follows_instruction, tabulator->position);
}

static void start_function(Tabulator *tabulator, const char *rest) {
    char *name = tabulator->function;
    snprintf(name, sizeof tabulator->function, "%.*s", (int)strcspn(rest, ","), rest);
    fprintf(tabulator->tables, "\t.globl %s" LOW_POSITIONS_SUFFIX "\n%s" LOW_POSITIONS_SUFFIX ":\n",
            name, name);
    tabulator->position = 0;
    tabulator->marked_position = UINT32_MAX;
    tabulator->follows_instruction = false;
}

static void end_function(Tabulator *tabulator) {
    const char *name = tabulator->function;
    fprintf(tabulator->code, ".Lend_%s:\n", name);
    fprintf(tabulator->tables, "\t.long .Lend_%s - %s, %u\n", name, name, UINT32_MAX);
    tabulator->function[0] = '\0';
}

static void read_code(Tabulator *tabulator, const char *line) {
    const char *text = line + strspn(line, "\t ");
    if (after(line, "\t.size\t")) {
        end_function(tabulator);
    } else if (after(line, ".L") && isdigit((unsigned char)line[2])) {
        tabulator->follows_instruction = false;
    } else if (text > line && isalpha((unsigned char)text[0])) {
        mark_instruction(tabulator);
        tabulator->follows_instruction = true;
    }
}

static void copy_line(Tabulator *tabulator, const char *line) {
    const char *rest = after(line, "\t.section\t");
    if (rest || after(line, "\t.text"))
        tabulator->in_debug_section = rest && after(rest, ".debug");
    if (tabulator->in_debug_section || after(line, "\t.file") || after(line, "\t.cfi_sections"))
        return;
    if ((rest = after(line, "\t.loc 1 "))) {
        unsigned long number = strtoul(rest, NULL, 10);
        tabulator->position = number ? (uint32_t)number - 1 : tabulator->position;
        return;
    }
    if ((rest = after(line, "\t.type\t")) && strstr(rest, "@function"))
        start_function(tabulator, rest);
    else if (tabulator->function[0])
        read_code(tabulator, line);
    fputs(line, tabulator->code);
}

bool positions_tabulate(const char *from, const char *to) {
    char *tables = NULL;
    size_t table_bytes = 0;
    FILE *located = fopen(from, "r");
    Tabulator tabulator = {.code = fopen(to, "w"), .tables = open_memstream(&tables, &table_bytes)};
    if (!located || !tabulator.code || !tabulator.tables)
        return false; /* NOLINT(clang-analyzer-unix.Stream): the process ends */
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, located) > 0)
        copy_line(&tabulator, line);
    free(line);
    fclose(located);
    fclose(tabulator.tables);
    fprintf(tabulator.code, "\t.section .rodata\n\t.balign 4\n%s", tables);
    free(tables);
    return fclose(tabulator.code) == 0;
}
