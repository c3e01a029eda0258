/* Control flow within the builder: merging paths, branching, and what happens when a requirement
 * fails.
 *
 * Here lies the one difference between profiles. What was observed is required by a guard, which
 * leaves for the interpreter. What was predicted is required by a branch to the generic path. */
#include "jit/build/builder.h"

enum {
    /* After this many failures a site is no longer guarded on, whatever its profile has learned. */
    FAILURE_LIMIT = 3,
};

/* For the tests after the one that picks a case, and for a case that is the only one expected. */
static const double NEARLY_CERTAIN = 0.998;

void start_block(Builder *builder) {
    Block *previous = builder->path.block;
    builder->path.block = graph_new_block(builder->graph, previous, builder->loop);
    previous->ending = END_JUMP;
    previous->successors[0] = builder->path.block;
}

void end_block(Builder *builder, Ending ending, Node *value) {
    if (!is_reachable(builder))
        return;
    builder->path.block->ending = ending;
    builder->path.block->ending_position = builder->graph->position;
    builder->path.block->value = value;
    builder->path.block = NULL;
}

Path *save_path(Builder *builder, Path *into) {
    size_t bytes = (size_t)(builder->path.top + FRAME_HEADER) * sizeof(Slot);
    Slot *slots = arena_allocate(&builder->graph->arena, bytes);
    Path *next = into->next;
    *into = builder->path;
    into->slots = (Slot *)memcpy(slots, builder->path.slots - FRAME_HEADER, bytes) + FRAME_HEADER;
    into->next = next;
    return into;
}

static void restore_path(Builder *builder, const Path *path) {
    Slot *slots = builder->path.slots;
    builder->path = *path;
    builder->path.slots = slots;
    memcpy(slots - FRAME_HEADER, path->slots - FRAME_HEADER,
           (size_t)(path->top + FRAME_HEADER) * sizeof(Slot));
}

void join_add(Builder *builder, Join *join) {
    if (!is_reachable(builder))
        return;
    Path *path = arena_allocate(&builder->graph->arena, sizeof *path);
    path->next = join->paths;
    join->paths = save_path(builder, path);
    builder->path.block = NULL;
}

static Block *common_dominator(Block *a, Block *b) {
    while (a != b) {
        if (a->dominator_depth > b->dominator_depth)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

static void agree_on_open_values(Builder *builder, Path *paths) {
    bool differ = false;
    for (const Path *path = paths; path; path = path->next)
        differ |= path->open != paths->open;
    for (Path *path = paths; differ && path; path = path->next) {
        restore_path(builder, path);
        uncount_open_values(builder);
        save_path(builder, path);
    }
}

/* Conversions go at the end of each path's block. */
static Node *make_phi(Builder *builder, const Path *paths, uint32_t count, int slot, Block *block) {
    KindSet kinds = 0;
    for (const Path *path = paths; path; path = path->next) {
        builder->path.block = path->block;
        kinds |= known_kinds(builder, path->slots[slot].value);
    }
    Node *phi = graph_new_node(builder->graph, &(Node){.kind = NODE_PHI,
                                                       .representation = representation_for(kinds),
                                                       .input_count = count,
                                                       .kinds = kinds,
                                                       .low = INT64_MAX,
                                                       .high = INT64_MIN});
    uint32_t index = 0;
    for (const Path *path = paths; path; path = path->next) {
        builder->path.block = path->block;
        builder->path.frequency = path->frequency;
        Node *input = represented(builder, path->slots[slot].value, phi->representation);
        phi->inputs[index++] = input;
        if (phi->representation == REP_WORD)
            set_range(phi, input->low < phi->low ? input->low : phi->low,
                      input->high > phi->high ? input->high : phi->high);
    }
    block_append(block, phi);
    return phi;
}

static void merge_slot(Builder *builder, const Path *paths, uint32_t count, int slot,
                       Block *block) {
    Slot merged = paths->slots[slot];
    bool differs = false;
    bool is_link = false;
    for (const Path *path = paths; path; path = path->next) {
        differs |= path->slots[slot].value != merged.value;
        is_link |= !path->slots[slot].value;
        merged.in_frame &= path->slots[slot].in_frame;
    }
    if (differs)
        merged.value = is_link ? NULL : make_phi(builder, paths, count, slot, block);
    builder->path.slots[slot] = merged;
}

/* Keeps what every path has learned about the kind of a slot's value. */
static void merge_kinds(Builder *builder, const Path *paths, Block *block) {
    Node *proof = NULL;
    for (int slot = 0; slot < paths->top; slot++) {
        Node *value = builder->path.slots[slot].value;
        if (!value || !value->facts || value->representation != REP_VALUE)
            continue;
        KindSet kinds = 0;
        for (const Path *path = paths; path; path = path->next) {
            builder->path.block = path->block;
            kinds |= known_kinds(builder, value);
        }
        builder->path.block = block;
        if (kinds == known_kinds(builder, value))
            continue;
        if (!proof)
            proof = emit(builder, (Node){.kind = NODE_PROOF, .is_pinned = true});
        learn(builder, value, kinds, NULL, proof);
    }
}

static void merge(Builder *builder, Path *paths) {
    agree_on_open_values(builder, paths);
    Block *dominator = paths->block;
    uint32_t count = 0;
    for (const Path *path = paths; path; path = path->next)
        dominator = common_dominator(dominator, path->block);
    Block *block = graph_new_block(builder->graph, dominator, builder->loop);
    const Version *unknown = unknown_version(builder, block);

    restore_path(builder, paths);
    double frequency = 0;
    for (const Path *path = paths; path; path = path->next) {
        path->block->ending = END_JUMP;
        path->block->successors[0] = block;
        path->block->phi_index = count++;
        frequency += path->frequency;
        builder->path.has_polled &= path->has_polled;
        if (path->checkpoint != paths->checkpoint)
            builder->path.checkpoint = NULL;
        for (Region region = 0; region < REGION_COUNT; region++)
            if (path->memory[region] != paths->memory[region])
                builder->path.memory[region] = unknown;
    }
    for (int slot = FRAME_FUNCTION; slot < paths->top; slot++)
        merge_slot(builder, paths, count, slot, block);
    builder->path.block = block;
    builder->path.frequency = frequency;
    merge_kinds(builder, paths, block);
}

bool join_enter(Builder *builder, Join *join) {
    Path *paths = join->paths;
    join->paths = NULL;
    if (!paths)
        return false;
    if (paths->next) {
        merge(builder, paths);
        return true;
    }
    restore_path(builder, paths);
    if (paths->block->loop != builder->loop)
        start_block(builder);
    return true;
}

void join_here(Builder *builder, Join *join) {
    if (!join->paths)
        return;
    join_add(builder, join);
    join_enter(builder, join);
}

Node *join_value(Builder *builder, Join *join) {
    join_here(builder, join);
    if (!is_reachable(builder))
        return word(builder, 0);
    return builder->path.slots[--builder->path.top].value;
}

Node *choose(Builder *builder, Node *condition, Node *if_true, Node *if_false) {
    Join otherwise = {0};
    Join done = {0};
    branch_unless(builder, condition, -1, &otherwise);
    push(builder, if_true);
    join_add(builder, &done);
    if (join_enter(builder, &otherwise))
        push(builder, if_false);
    return join_value(builder, &done);
}

/* Branches and guards. */

static void learn_outcome(Builder *builder, Node *condition, bool holds, Node *proof) {
    learn(builder, condition, KINDS(holds ? KIND_TRUE : KIND_FALSE), NULL, proof);
    if (condition->input_count == 0)
        return;
    Node *operand = condition->inputs[0];
    if (condition->kind == NODE_IS_KIND)
        learn(builder, operand, holds ? condition->tested : KINDS_BUT(condition->tested), NULL,
              proof);
    if (condition->kind != NODE_MACHINE)
        return;
    if (condition->operation == LOW_NOT)
        learn_outcome(builder, operand, !holds, proof);
    else if (condition->operation == LOW_EQUAL && holds && condition->inputs[1]->kind == NODE_LINK)
        learn(builder, operand, condition->inputs[1]->kinds, condition->inputs[1], proof);
}

/* If the outcome is known already: acts on it, and returns its proof. */
static Node *decided(Builder *builder, Node *condition, bool *holds) {
    bool is_negated = condition->kind == NODE_MACHINE && condition->operation == LOW_NOT;
    const Node *tested = is_negated ? condition->inputs[0] : condition;
    KindSet outcomes = known_kinds(builder, tested);
    if (outcomes == KINDS_BOOLEAN && is_reachable(builder))
        return NULL;
    *holds = (outcomes == KINDS(KIND_TRUE)) != is_negated;
    const Fact *fact = known_fact(builder, tested);
    return fact ? fact->proof : emit(builder, (Node){.kind = NODE_PROOF, .is_pinned = true});
}

static Node *start_side(Builder *builder, Block *fork, bool holds) {
    builder->path.block = fork->successors[!holds] =
        graph_new_block(builder->graph, fork, builder->loop);
    Node *proof = emit(builder, (Node){.kind = NODE_PROOF, .is_pinned = true});
    learn_outcome(builder, fork->value, holds, proof);
    return proof;
}

Node *branch_unless(Builder *builder, Node *condition, double probability, Join *otherwise) {
    bool holds = false;
    Node *proof = decided(builder, condition, &holds);
    if (proof) {
        if (!holds)
            join_add(builder, otherwise);
        return proof;
    }
    Block *fork = builder->path.block;
    double frequency = builder->path.frequency;
    double share = probability < 0 ? 0.5 : probability;
    end_block(builder, END_BRANCH, condition);
    fork->probability = probability;
    builder->path.frequency = frequency * (1 - share);
    start_side(builder, fork, false);
    join_add(builder, otherwise);
    builder->path.frequency = frequency * share;
    return start_side(builder, fork, true);
}

ExitCause exit_cause(const Builder *builder, ExitKind kind, const char *reason) {
    const Frame *frame = builder->frame;
    return (ExitCause){
        .kind = kind,
        .reason = reason,
        .routine = frame->link,
        .pc = frame->pc,
        .breadth = (uint8_t)current_site(builder)->case_count,
        .is_split = frame->split_sites && frame->split_sites[frame->pc],
        .may_be_hoisted = kind == EXIT_GUARD && !current_history(builder).keeps_guards_in_place,
    };
}

static Exit *new_exit(Builder *builder, const State *state, ExitCause cause) {
    Exit *exit = arena_allocate(&builder->graph->arena, sizeof *exit);
    *exit = (Exit){state, cause, builder->graph->node_count};
    exit->cause.number = builder->graph->exit_count++;
    explain_exit(builder, exit);
    return exit;
}

void exit_to(Builder *builder, const State *state, ExitCause cause) {
    if (is_reachable(builder))
        builder->path.block->exit = new_exit(builder, state, cause);
    end_block(builder, END_EXIT, NULL);
}

Node *guard(Builder *builder, Node *condition, const State *state, ExitCause cause) {
    bool holds = false;
    Node *proof = decided(builder, condition, &holds);
    if (proof) {
        if (!holds)
            exit_to(builder, state, cause);
        return proof;
    }
    proof = emit(builder, (Node){.kind = NODE_GUARD,
                                 .inputs = &condition,
                                 .input_count = 1,
                                 .exit = new_exit(builder, state, cause),
                                 .has_effect = true});
    learn_outcome(builder, condition, true, proof);
    return proof;
}

Node *require(Builder *builder, Node *condition, const char *reason) {
    if (!builder->fallback)
        return guard(builder, condition, checkpoint(builder),
                     exit_cause(builder, EXIT_GUARD, reason));
    const Block *before = builder->path.block;
    Node *proof = branch_unless(builder, condition, builder->likelihood, builder->fallback);
    if (builder->path.block != before)
        builder->likelihood = NEARLY_CERTAIN;
    return proof;
}

static const char *kinds_reason(KindSet kinds) {
    if (kinds_within(kinds, KINDS_INTEGER))
        return kinds == KINDS_INTEGER ? "not an integer" : "not a small integer";
    if (kinds_within(kinds, KINDS_NUMBER))
        return kinds == KINDS(KIND_FLOAT) ? "not a float" : "not a number";
    if (kinds == KINDS_OBJECT || kinds == KINDS(KIND_TABLE))
        return "not a table";
    return kinds == KINDS_BUT(KINDS(KIND_NIL)) ? "nil" : "another type";
}

Node *require_kinds(Builder *builder, Node *node, KindSet kinds) {
    if (kinds_within(known_kinds(builder, node), kinds)) {
        const Fact *fact = known_fact(builder, node);
        return fact ? fact->proof : NULL;
    }
    if (!builder->fallback)
        note_wanted_kinds(builder, node, kinds);
    return require(builder, is_kind(builder, node, kinds), kinds_reason(kinds));
}

Node *require_known(Builder *builder, Node *result) {
    Node *proof =
        require(builder, machine(builder, LOW_NOT_EQUAL, result, marker(builder, VALUE_UNKNOWN)),
                "needs a metamethod");
    /* A shortcut that has succeeded may have had an effect, which must not be repeated. */
    if (proof->kind == NODE_GUARD)
        proof->exit->cause.must_be_real = true;
    return result;
}

/* Specialization. */

const SiteProfile *current_site(const Builder *builder) {
    static const SiteProfile no_site = {0};
    const Frame *frame = builder->frame;
    return frame->prototype->site_of[frame->pc] == NO_SITE
               ? &no_site
               : profile_site(frame->profile, frame->pc);
}

SiteHistory current_history(const Builder *builder) {
    return builder->request->history(builder->frame->routine, builder->frame->pc);
}

bool site_has_cases(const SiteProfile *site) {
    return site->evidence != EVIDENCE_NONE && site->case_count > 0;
}

Observation site_union(const SiteProfile *site) {
    Observation seen = site->others;
    for (unsigned i = 0; i < site->case_count; i++)
        seen |= site->cases[i].key;
    return seen;
}

bool may_speculate(const Builder *builder) {
    const SiteProfile *site = current_site(builder);
    SiteHistory history = current_history(builder);
    if (site->evidence != EVIDENCE_OBSERVED || site->executions == 0)
        return false;
    /* A guard that failed without teaching the profile anything would fail the same way again. */
    return history.failures == 0 ||
           (history.failures < FAILURE_LIMIT && site->case_count > history.failed_breadth);
}

void build_cases(Builder *builder, const Cases *cases, bool speculates,
                 void (*generic)(Builder *)) {
    Join *outer_fallback = builder->fallback;
    Instruction instruction = builder->instruction;
    Join done = {0};
    double remaining = 1;
    bool has_rest = true;
    uint32_t counter = 0;
    explain_cases(builder, cases, speculates);
    for (unsigned i = 0; i < cases->count && has_rest; i++) {
        const Case *item = &cases->items[i];
        Join rest = {0};
        builder->fallback = i + 1 == cases->count && speculates ? outer_fallback : &rest;
        builder->likelihood =
            item->share < remaining * NEARLY_CERTAIN ? item->share / remaining : NEARLY_CERTAIN;
        remaining -= item->share;
        if (is_reachable(builder)) {
            explain_variant(builder, cases, i, &counter);
            item->build(builder, item);
        }
        builder->instruction = instruction;
        join_add(builder, &done);
        has_rest = join_enter(builder, &rest);
    }
    builder->fallback = outer_fallback;
    if (has_rest && is_reachable(builder)) {
        explain_variant(builder, cases, cases->count, &counter);
        generic(builder);
    }
    join_here(builder, &done);
}
