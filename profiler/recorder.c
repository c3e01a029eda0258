/* From audit counts and the compiler's profiles to the rows of a log: see recorder.h. */
#include "profiler/recorder.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A branch as it stood when it first became native code. */
typedef struct Snapshot {
    bool taken;
    double jump_probability;
    BranchCounts counts;
} Snapshot;

typedef struct CompiledFunction {
    const Prototype *prototype;
    Snapshot snapshots[]; /* by site */
} CompiledFunction;

struct Recorder {
    VECTOR(Prototype *) functions; /* each retained */
    void *compiled;                /* a tsearch tree of CompiledFunction */
};

Recorder *recorder_new(void) {
    return memory_zeroed(1, sizeof(Recorder));
}

void recorder_free(Recorder *recorder) {
    if (!recorder)
        return;
    for (uint32_t i = 0; i < recorder->functions.count; i++)
        prototype_release(recorder->functions.items[i]);
    free(recorder->functions.items);
    tdestroy(recorder->compiled, free);
    free(recorder);
}

void recorder_add_chunk(Recorder *recorder, Prototype *main) {
    prototype_retain(main);
    VECTOR_PUSH(recorder->functions, main);
    for (uint32_t i = 0; i < main->child_count; i++)
        recorder_add_chunk(recorder, main->children[i]);
}

Prototype *const *recorder_functions(const Recorder *recorder, uint32_t *count) {
    *count = recorder->functions.count;
    return recorder->functions.items;
}

uint64_t recorder_sum_counters(const Recorder *recorder) {
    uint64_t sum = 0;
    for (uint32_t i = 0; i < recorder->functions.count; i++) {
        const Prototype *prototype = recorder->functions.items[i];
        for (uint32_t site = 0; prototype->feedback && site < prototype->site_count; site++)
            sum += profile_count_events(&prototype->feedback[site]);
    }
    return sum;
}

static int compare_functions(const void *a, const void *b) {
    uintptr_t first = (uintptr_t)((const CompiledFunction *)a)->prototype;
    uintptr_t second = (uintptr_t)((const CompiledFunction *)b)->prototype;
    return (first > second) - (first < second);
}

static CompiledFunction *find_compiled(const Recorder *recorder, const Prototype *prototype) {
    CompiledFunction **found =
        tfind(&(CompiledFunction){prototype}, &recorder->compiled, compare_functions);
    return found ? *found : NULL;
}

static bool is_branch(const Prototype *prototype, uint32_t pc) {
    return opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH;
}

void recorder_note_compiled(Recorder *recorder, const Profile *profile, uint32_t first_pc,
                            uint32_t end_pc) {
    const Prototype *prototype = profile->prototype;
    CompiledFunction *function = find_compiled(recorder, prototype);
    if (!function) {
        function = memory_zeroed(1, sizeof *function + prototype->site_count * sizeof(Snapshot));
        function->prototype = prototype;
        tsearch(function, &recorder->compiled, compare_functions);
    }
    for (uint32_t pc = first_pc; pc < end_pc; pc++) {
        uint32_t site = prototype->site_of[pc];
        if (!is_branch(prototype, pc) || function->snapshots[site].taken)
            continue;
        function->snapshots[site] = (Snapshot){
            .taken = true,
            .jump_probability = profile->sites[site].jump_probability,
            .counts = prototype->audit ? prototype->audit[site] : (BranchCounts){{0, 0}},
        };
    }
}

static Outcomes outcomes_of(Instruction branch, BranchCounts counts) {
    int holding_side = branch.flags & FLAG_HOLDS_ON_JUMP ? BRANCH_JUMPED : BRANCH_FELL;
    return (Outcomes){.executions = counts.sides[BRANCH_FELL] + counts.sides[BRANCH_JUMPED],
                      .held = counts.sides[holding_side]};
}

static BranchKind kind_of(Instruction branch) {
    if (branch.flags & FLAG_LOGIC)
        return BRANCH_LOGIC;
    return branch.flags & FLAG_LOOP ? BRANCH_LOOP : BRANCH_IF;
}

/* The letter keeps a spreadsheet from reading the name as a number or a time. */
static const char *name_site(Log *log, const Prototype *prototype, uint32_t pc) {
    char name[32];
    int length = snprintf(name, sizeof name, "s%016" PRIx64 ":%" PRIu32, prototype->identity, pc);
    return log_keep_text(log, name, (size_t)length);
}

/* `row` has the names that all of the function's rows share. */
static void add_row(Log *log, LogRow row, const Profile *now, const Snapshot *snapshot,
                    uint32_t pc) {
    const Prototype *prototype = now->prototype;
    Instruction branch = prototype->code[pc];
    row.whole = outcomes_of(branch, prototype->audit[prototype->site_of[pc]]);
    if (row.whole.executions == 0)
        return;
    row.site = name_site(log, prototype, pc);
    row.line = prototype->positions[pc].line;
    row.column = prototype->positions[pc].column;
    row.kind = kind_of(branch);
    double jump = profile_site(now, pc)->jump_probability;
    if (snapshot && snapshot->taken) {
        Outcomes before = outcomes_of(branch, snapshot->counts);
        row.compiled = true;
        row.later =
            (Outcomes){row.whole.executions - before.executions, row.whole.held - before.held};
        jump = snapshot->jump_probability;
    }
    row.predicted = branch.flags & FLAG_HOLDS_ON_JUMP ? jump : 1 - jump;
    VECTOR_PUSH(log->rows, row);
}

static void add_function(const Recorder *recorder, Prototype *prototype, ProfileSource *source,
                         Log *log) {
    const char *file =
        prototype->source[0] == '@' ? prototype->source + 1 : prototype->short_source;
    LogRow names = {.file = log_keep_text(log, file, strlen(file)),
                    .function = log_keep_text(log, prototype->name, strlen(prototype->name))};
    const CompiledFunction *compiled = find_compiled(recorder, prototype);
    Profile *now = source(prototype);
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (is_branch(prototype, pc))
            add_row(log, names, now, compiled ? &compiled->snapshots[prototype->site_of[pc]] : NULL,
                    pc);
    profile_free(now);
}

static void add_outcomes(Outcomes *sum, Outcomes more) {
    sum->executions += more.executions;
    sum->held += more.held;
}

/* Each copy had a prediction of its own. The row gets the mean of those that reached the compiler,
 * or of all if none did, weighted by executions. */
static LogRow sum_copies(const LogRow *copies, uint32_t count) {
    LogRow sum = copies[0];
    for (uint32_t i = 1; i < count; i++) {
        sum.compiled |= copies[i].compiled;
        add_outcomes(&sum.whole, copies[i].whole);
        add_outcomes(&sum.later, copies[i].later);
    }
    double weight = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (copies[i].compiled != sum.compiled)
            continue;
        double executions = (double)copies[i].whole.executions;
        if (weight == 0)
            sum.predicted = copies[i].predicted;
        weight += executions;
        sum.predicted += (copies[i].predicted - sum.predicted) * executions / weight;
    }
    return sum;
}

static void merge_copies(Log *log) {
    log_sort_by_site(log);
    LogRow *rows = log->rows.items;
    uint32_t kept = 0;
    for (uint32_t first = 0, end = 0; first < log->rows.count; first = end) {
        while (end < log->rows.count && strcmp(rows[end].site, rows[first].site) == 0)
            end++;
        rows[kept++] = sum_copies(&rows[first], end - first);
    }
    log->rows.count = kept;
}

void recorder_fill_log(const Recorder *recorder, ProfileSource *source, Log *log) {
    for (uint32_t i = 0; i < recorder->functions.count; i++)
        if (recorder->functions.items[i]->audit)
            add_function(recorder, recorder->functions.items[i], source, log);
    merge_copies(log);
    log_sort_by_impact(log);
}
