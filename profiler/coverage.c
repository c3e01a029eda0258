/* No tier counts lines. What enters an instruction leaves it again, unless its frame is abandoned,
 * so the audit's few counts decide all the others, in one pass from the top of a function. */
#include "profiler/coverage.h"

#include "vm/bytecode/counter.h"
#include "vm/runtime/audit.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

typedef struct Counts {
    int64_t executions, sides[2];
} Counts;

/* All the copies of one function. */
typedef struct Function {
    const Prototype *prototype;
    char *path;
    int64_t calls;
    Counts *counts; /* by pc */
} Function;

static bool is_branch(Instruction instruction) {
    return opcode_info[instruction.opcode].site == SITE_BRANCH;
}

static int64_t read_count(const uint64_t *counter) {
    return (int64_t)counter_read(counter);
}

static int64_t at_least_zero(int64_t count) {
    return count > 0 ? count : 0;
}

/* How the instruction's executions went on. A frame that is abandoned at a back edge has taken it,
 * and then failed in the poll. */
static void divide(const AuditSite *site, Instruction instruction, uint32_t pc, Counts *counts) {
    bool goes_back = instruction_jumps(instruction) && instruction.b <= pc;
    int64_t finished = counts->executions - (goes_back ? 0 : read_count(&site->abandoned));
    if (!is_branch(instruction)) {
        counts->sides[instruction.opcode == OP_JUMP] = at_least_zero(finished);
        return;
    }
    for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
        counts->sides[side] = site->is_derived[side]
                                  ? at_least_zero(finished - read_count(&site->sides[!side]))
                                  : read_count(&site->sides[side]);
}

static void add_audit(Function *function, const Audit *audit) {
    const Prototype *prototype = function->prototype;
    int64_t *arrivals = memory_zeroed(prototype->length, sizeof *arrivals);
    arrivals[0] = read_count(&audit->calls);
    function->calls += arrivals[0];
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const AuditSite *site = &audit->sites[pc];
        if (instruction_jumps(prototype->code[pc]) && prototype->code[pc].b <= pc)
            arrivals[prototype->code[pc].b] += at_least_zero(
                read_count(&site->sides[BRANCH_JUMPED]) - read_count(&site->abandoned));
    }
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        Instruction instruction = prototype->code[pc];
        Counts counts = {.executions = arrivals[pc]};
        divide(&audit->sites[pc], instruction, pc, &counts);
        if (instruction_jumps(instruction) && instruction.b > pc)
            arrivals[instruction.b] += counts.sides[BRANCH_JUMPED];
        if (instruction_falls_through(instruction))
            arrivals[pc + 1] += counts.sides[BRANCH_FELL];
        function->counts[pc].executions += counts.executions;
        for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++)
            function->counts[pc].sides[side] += counts.sides[side];
    }
    free(arrivals);
}

/* The line that an instruction stands for, or 0. Those that only tidy up have the line of whatever
 * comes before them, which need not have run. */
static uint32_t line_of(const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    uint32_t line = prototype->positions[pc].line;
    switch (instruction.opcode) {
    case OP_POP:
    case OP_JUMP:
    case OP_CLOSE:
    case OP_MAKE_CELL: return 0;
    case OP_SET_CELL:
    case OP_SET_LOCAL: return pc > 0 && prototype->code[pc - 1].opcode == OP_CLOSURE ? 0 : line;
    case OP_CLOSURE: return prototype->children[instruction.b]->first_line;
    case OP_RETURN: {
        bool is_implicit = pc + 1 == prototype->length && !instruction.a && !instruction.flags &&
                           (line == prototype->last_line || prototype->first_line == 0);
        return is_implicit || (pc > 0 && prototype->code[pc - 1].opcode == OP_TAIL_CALL) ? 0 : line;
    }
    default: return line;
    }
}

/* lcov knows a function by its name, so a second one gets its line, and then a number too. */
static const char *unique_name(void **taken, const Prototype *prototype) {
    int (*compare)(const void *, const void *) = (int (*)(const void *, const void *))strcmp;
    for (unsigned attempt = strcmp(prototype->name, "anonymous") == 0;; attempt++) {
        char *name = attempt == 0 ? memory_copy_text(prototype->name)
                     : attempt == 1
                         ? source_message("%s@%" PRIu32, prototype->name, prototype->first_line)
                         : source_message("%s@%" PRIu32 ".%016" PRIx64, prototype->name,
                                          prototype->first_line, prototype->identity + attempt);
        if (*(char **)tsearch(name, taken, compare) == name)
            return name;
        free(name);
    }
}

static void write_functions(const Function *first, const Function *end, FILE *out) {
    void *names = NULL;
    unsigned found = 0;
    unsigned hit = 0;
    for (const Function *function = first; function < end; function++) {
        if (function->prototype->first_line == 0)
            continue;
        const char *name = unique_name(&names, function->prototype);
        fprintf(out, "FN:%" PRIu32 ",%s\nFNDA:%" PRId64 ",%s\n", function->prototype->first_line,
                name, function->calls, name);
        found++;
        hit += function->calls > 0;
    }
    fprintf(out, "FNF:%u\nFNH:%u\n", found, hit);
    tdestroy(names, free);
}

/* Each branch is a block of its own. Its first side is that of the condition holding. */
static void write_branches(const Function *first, const Function *end, FILE *out) {
    unsigned found = 0;
    unsigned hit = 0;
    for (const Function *function = first; function < end; function++) {
        const Prototype *prototype = function->prototype;
        for (uint32_t pc = 0; pc < prototype->length; pc++) {
            if (!is_branch(prototype->code[pc]) || !line_of(prototype, pc))
                continue;
            const int64_t *sides = function->counts[pc].sides;
            bool holds_on_jump = prototype->code[pc].flags & FLAG_HOLDS_ON_JUMP;
            for (int side = 0; side < 2; side++, found++) {
                fprintf(out, "BRDA:%" PRIu32 ",%u,%d,", line_of(prototype, pc), found / 2, side);
                if (sides[BRANCH_FELL] || sides[BRANCH_JUMPED])
                    fprintf(out, "%" PRId64 "\n", sides[side ^ holds_on_jump]);
                else
                    fputs("-\n", out);
                hit += sides[side ^ holds_on_jump] > 0;
            }
        }
    }
    fprintf(out, "BRF:%u\nBRH:%u\n", found, hit);
}

typedef struct LineCount {
    uint32_t line;
    int64_t executions;
} LineCount;

static int compare_line_counts(const void *a, const void *b) {
    const LineCount *first = a;
    const LineCount *second = b;
    if (first->line != second->line)
        return first->line < second->line ? -1 : 1;
    return (first->executions < second->executions) - (first->executions > second->executions);
}

/* A line has the count of its busiest instruction. */
static void write_lines(const Function *first, const Function *end, FILE *out) {
    VECTOR(LineCount) lines = {0};
    for (const Function *function = first; function < end; function++)
        for (uint32_t pc = 0; pc < function->prototype->length; pc++)
            if (line_of(function->prototype, pc))
                VECTOR_PUSH(lines, (LineCount){line_of(function->prototype, pc),
                                               function->counts[pc].executions});
    if (lines.count)
        qsort(lines.items, lines.count, sizeof(LineCount), compare_line_counts);
    unsigned found = 0;
    unsigned hit = 0;
    for (uint32_t i = 0; i < lines.count; i++) {
        LineCount count = lines.items[i];
        if (i > 0 && count.line == lines.items[i - 1].line)
            continue;
        fprintf(out, "DA:%" PRIu32 ",%" PRId64 "\n", count.line, count.executions);
        found++;
        hit += count.executions > 0;
    }
    fprintf(out, "LF:%u\nLH:%u\n", found, hit);
    free(lines.items);
}

/* NULL unless the chunk is named after a file that a report could show. */
static char *path_of(const Prototype *prototype) {
    struct stat status;
    char *path = prototype->source[0] == '@' ? realpath(prototype->source + 1, NULL) : NULL;
    if (path && !strpbrk(path, "\r\n") && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        return path;
    free(path);
    return NULL;
}

/* Copies are equal. */
static int compare_functions(const void *a, const void *b) {
    const Prototype *first = ((const Function *)a)->prototype;
    const Prototype *second = ((const Function *)b)->prototype;
    int by_path = strcmp(((const Function *)a)->path, ((const Function *)b)->path);
    if (by_path || first->first_line != second->first_line)
        return by_path ? by_path : (first->first_line < second->first_line ? -1 : 1);
    return (first->identity > second->identity) - (first->identity < second->identity);
}

/* Sums each run of copies into its first, and returns how many functions remain. */
static uint32_t merge_copies(Function *functions, uint32_t count) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        Function copy = functions[i];
        if (kept > 0 && compare_functions(&functions[kept - 1], &copy) == 0) {
            free(copy.path);
        } else {
            copy.counts = memory_zeroed(copy.prototype->length, sizeof(Counts));
            functions[kept++] = copy;
        }
        for (const Audit *audit = AUDIT_FOLLOW(copy.prototype->audits); audit; audit = audit->next)
            add_audit(&functions[kept - 1], audit);
    }
    return kept;
}

void coverage_write(Prototype *const *functions, uint32_t count, FILE *out) {
    Function *all = memory_zeroed(count, sizeof *all);
    uint32_t in_files = 0;
    for (uint32_t i = 0; i < count; i++) {
        all[in_files] = (Function){.prototype = functions[i], .path = path_of(functions[i])};
        in_files += all[in_files].path != NULL;
    }
    qsort(all, in_files, sizeof *all, compare_functions);
    Function *last = all + merge_copies(all, in_files);
    for (Function *first = all, *end = all; first < last; first = end) {
        while (end < last && strcmp(end->path, first->path) == 0)
            end++;
        fprintf(out, "TN:\nSF:%s\n", first->path);
        write_functions(first, end, out);
        write_branches(first, end, out);
        write_lines(first, end, out);
        fputs("end_of_record\n", out);
    }
    for (Function *function = all; function < last; function++) {
        free(function->path);
        free(function->counts);
    }
    free(all);
}
