/* From audit counts and the compiler's profiles to the rows of a log: see recorder.h. */
#include "profiler/recorder.h"

#include "profiler/outcomes.h"
#include "profiler/sites.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A site as it stood when it first became native code. */
typedef struct Snapshot {
    bool taken;
    SiteProfile told;
    Tally before;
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

static void free_compiled(void *item) {
    CompiledFunction *function = item;
    for (uint32_t site = 0; site < function->prototype->site_count; site++)
        tally_free(&function->snapshots[site].before);
    free(function);
}

void recorder_free(Recorder *recorder) {
    if (!recorder)
        return;
    tdestroy(recorder->compiled, free_compiled);
    for (uint32_t i = 0; i < recorder->functions.count; i++)
        prototype_release(recorder->functions.items[i]);
    free(recorder->functions.items);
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

static bool has_row(Instruction instruction) {
    return opcode_info[instruction.opcode].site == SITE_BRANCH ||
           audit_counts_outcomes(instruction.opcode);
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
        if (!has_row(prototype->code[pc]) || function->snapshots[site].taken)
            continue;
        function->snapshots[site] = (Snapshot){.taken = true, .told = profile->sites[site]};
        tally_add_site(&function->snapshots[site].before, prototype, pc);
    }
}

/* One of the times that a function was loaded. */
typedef struct Copy {
    Prototype *prototype;
    uint64_t target;
    uint32_t order;
    const CompiledFunction *compiled; /* NULL if none of it ever was */
    Profile *now;                     /* NULL if it never ran */
} Copy;

typedef struct Filling {
    Log *log;
    Copy *all; /* by target, which brings the copies of a function together */
    uint32_t count;
    Copy *first, *end; /* those of the function at hand */
    LogRow names;      /* what its rows share */
} Filling;

static int compare_targets(const void *a, const void *b) {
    uint64_t first = ((const Copy *)a)->target;
    uint64_t second = ((const Copy *)b)->target;
    return (first > second) - (first < second);
}

static int compare_copies(const void *a, const void *b) {
    int by_target = compare_targets(a, b);
    return by_target ? by_target : (int)(((const Copy *)a)->order - ((const Copy *)b)->order);
}

static const char *keep(Log *log, const char *text) {
    return log_keep_text(log, text, strlen(text));
}

static const char *name_outcome(const Filling *filling, Opcode opcode, Observation outcome) {
    if (!outcome)
        return "";
    if (audit_counts_types(opcode)) {
        char name[OUTCOME_NAME_SIZE];
        outcome_name_types(outcome, name);
        return keep(filling->log, name);
    }
    if (outcome < TARGET_FIRST_ROUTINE)
        return outcome_name_native(outcome);
    const Copy *callee = bsearch(&(Copy){.target = outcome}, filling->all, filling->count,
                                 sizeof(Copy), compare_targets);
    return callee ? keep(filling->log, callee->prototype->name) : "a function never loaded";
}

static RowKind kind_of(Instruction instruction) {
    if (audit_counts_outcomes(instruction.opcode))
        return audit_counts_types(instruction.opcode) ? ROW_TYPE : ROW_CALL;
    return site_branch_kind(instruction);
}

static const Snapshot *snapshot_of(const Copy *copy, uint32_t pc) {
    const Snapshot *snapshot =
        copy->compiled ? &copy->compiled->snapshots[copy->prototype->site_of[pc]] : NULL;
    return snapshot && snapshot->taken ? snapshot : NULL;
}

static Outcomes outcomes_of(const Tally *tally, Observation outcome, Observation expected) {
    return (Outcomes){tally->executions, tally_count(tally, outcome),
                      tally->executions - tally_count(tally, expected)};
}

/* Another thread may have counted between the reads that `less` was made from. */
static uint64_t part_between(uint64_t more, uint64_t less, uint64_t whole) {
    uint64_t part = more > less ? more - less : 0;
    return part < whole ? part : whole;
}

static void add_outcomes(Outcomes *sum, Outcomes more, Outcomes less) {
    uint64_t executions = more.executions - less.executions;
    sum->executions += executions;
    sum->held += part_between(more.held, less.held, executions);
    sum->missed += part_between(more.missed, less.missed, executions);
}

/* A row in the making. Each copy had a prediction of its own. The row gets the mean of those that
 * reached the compiler, or of all if none did, weighted by executions. */
typedef struct Draft {
    LogRow row;
    uint32_t pc;
    Observation outcome, expected;
    double weight;
} Draft;

static double of_side(double jump_probability, Observation side) {
    return side == BRANCH_JUMPED ? jump_probability : 1 - jump_probability;
}

static void add_prediction(Draft *draft, const SiteProfile *told, Opcode opcode, double weight) {
    LogRow *row = &draft->row;
    double predicted = row_is_branch(row) ? of_side(told->jump_probability, draft->outcome)
                                          : outcome_predicted_share(told, opcode, draft->outcome);
    if (draft->weight == 0) {
        row->predicted = predicted;
        if (row_is_branch(row) && told->model_probability >= 0)
            row->model = of_side(told->model_probability, draft->outcome);
        row->guard = told->guard ? told->guard : "";
    }
    if (!draft->expected)
        draft->expected = outcome_expected(told, opcode);
    draft->weight += weight;
    row->predicted += (predicted - row->predicted) * weight / draft->weight;
}

static void add_copy(Draft *draft, const Copy *copy) {
    Tally tally = {0};
    tally_add_site(&tally, copy->prototype, draft->pc);
    if (tally.executions > 0) {
        Opcode opcode = copy->prototype->code[draft->pc].opcode;
        const Snapshot *snapshot = snapshot_of(copy, draft->pc);
        const SiteProfile *told = snapshot ? &snapshot->told : profile_site(copy->now, draft->pc);
        Observation expected = outcome_expected(told, opcode);
        Outcomes whole = outcomes_of(&tally, draft->outcome, expected);
        add_outcomes(&draft->row.whole, whole, (Outcomes){0});
        if (snapshot)
            add_outcomes(&draft->row.later, whole,
                         outcomes_of(&snapshot->before, draft->outcome, expected));
        if (snapshot || !draft->row.compiled)
            add_prediction(draft, told, opcode, (double)tally.executions);
    }
    tally_free(&tally);
}

static void add_row(const Filling *filling, uint32_t pc) {
    const Prototype *prototype = filling->first->prototype;
    Instruction instruction = prototype->code[pc];
    Draft draft = {.row = filling->names, .pc = pc};
    LogRow *row = &draft.row;
    row->kind = kind_of(instruction);

    Tally all = {0};
    for (const Copy *copy = filling->first; copy < filling->end; copy++) {
        uint64_t before = all.executions;
        tally_add_site(&all, copy->prototype, pc);
        row->compiled |= all.executions > before && snapshot_of(copy, pc);
    }
    Observation holding = instruction.flags & FLAG_HOLDS_ON_JUMP ? BRANCH_JUMPED : BRANCH_FELL;
    draft.outcome = row_is_branch(row) ? holding : tally_commonest(&all);
    tally_free(&all);
    if (all.executions == 0)
        return;

    for (const Copy *copy = filling->first; copy < filling->end; copy++)
        if (copy->now)
            add_copy(&draft, copy);
    char site[LOG_SITE_SIZE];
    log_name_site(prototype->identity, pc, site);
    row->site = keep(filling->log, site);
    row->line = prototype->positions[pc].line;
    row->column = prototype->positions[pc].column;
    if (row_is_branch(row)) {
        row->outcome = row->kind == ROW_LOOP ? "continue" : "true";
    } else {
        row->outcome = name_outcome(filling, instruction.opcode, draft.outcome);
        row->expected = name_outcome(filling, instruction.opcode, draft.expected);
    }
    VECTOR_PUSH(filling->log->rows, *row);
}

static void add_function(Filling *filling, ProfileSource *source) {
    const Prototype *prototype = filling->first->prototype;
    const char *file =
        prototype->source[0] == '@' ? prototype->source + 1 : prototype->short_source;
    filling->names = (LogRow){.file = keep(filling->log, file),
                              .function = keep(filling->log, prototype->name),
                              .expected = "",
                              .model = -1};
    for (Copy *copy = filling->first; copy < filling->end; copy++)
        copy->now =
            AUDIT_FOLLOW(copy->prototype->audits) ? profile_make(source, copy->prototype) : NULL;
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (has_row(prototype->code[pc]))
            add_row(filling, pc);
    for (Copy *copy = filling->first; copy < filling->end; copy++)
        profile_free(copy->now);
}

void recorder_fill_log(const Recorder *recorder, ProfileSource *source, Log *log) {
    uint32_t count = recorder->functions.count;
    Filling filling = {.log = log, .all = memory_zeroed(count, sizeof(Copy)), .count = count};
    for (uint32_t i = 0; i < count; i++) {
        Prototype *prototype = recorder->functions.items[i];
        filling.all[i] =
            (Copy){.prototype = prototype,
                   .target = observed_target(prototype->identity | TARGET_FIRST_ROUTINE),
                   .order = i,
                   .compiled = find_compiled(recorder, prototype)};
    }
    qsort(filling.all, count, sizeof(Copy), compare_copies);
    for (filling.end = filling.all; filling.end < filling.all + count;) {
        filling.first = filling.end;
        while (filling.end < filling.all + count &&
               filling.end->prototype->identity == filling.first->prototype->identity)
            filling.end++;
        add_function(&filling, source);
    }
    free(filling.all);
    log_sort_by_impact(log);
}
