/* Loops: their extent, their phis, the poll on the back edge, and the guesses that these rest on.
 *
 * A loop is the instructions from its header to its last back edge. A goto into the middle of one
 * leaves for the interpreter, which enters native code again at the back edge. */
#include "vm/runtime/loops.h"

#include "jit/build/builder.h"

typedef struct OpenLoop {
    struct OpenLoop *outer; /* in the same frame */
    uint32_t header;
    NaturalLoop *loop; /* NULL while the first iteration is being peeled off */
    LoopGuess *guess;
    Path start; /* at the header, with its phis */
    Join back_edges;
    bool is_counted, is_brief;
    uint32_t allocations, safepoints, loops_opened,
        node_count; /* the builder's, when it was opened */
} OpenLoop;

/* A constant bound up to which an innermost loop may run without a poll. */
enum { BRIEF_ITERATIONS = 1 << 20 };

/* A loop of more nodes than this is not built twice. */
enum { PEELED_NODE_LIMIT = 500 };

/* How often a loop that is a unit is taken to iterate, for the choice of what to inline. */
static const double ENTERED_LOOP_FREQUENCY = 10;

static bool is_back_edge(const Prototype *prototype, uint32_t pc) {
    return instruction_jumps(prototype->code[pc]) && prototype->code[pc].b <= pc;
}

uint32_t loop_end(const Prototype *prototype, uint32_t header) {
    /* A loop that starts inside this one and ends later is made part of it. */
    uint32_t end = header + 1;
    for (uint32_t pc = header; pc < prototype->length; pc++)
        if (is_back_edge(prototype, pc) && prototype->code[pc].b >= header &&
            prototype->code[pc].b < end)
            end = pc + 1;
    return end;
}

void find_loops(Builder *builder, Frame *frame) {
    const Prototype *prototype = frame->prototype;
    frame->loop_ends = arena_allocate(&builder->graph->arena, prototype->length * sizeof(uint32_t));
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (is_back_edge(prototype, pc))
            frame->loop_ends[prototype->code[pc].b] = pc + 1;
    for (uint32_t header = prototype->length; header-- > 0;)
        for (uint32_t pc = header + 1; pc < frame->loop_ends[header]; pc++)
            if (frame->loop_ends[pc] > frame->loop_ends[header])
                frame->loop_ends[header] = frame->loop_ends[pc];
}

bool enters_loop_sideways(const Frame *frame, uint32_t target) {
    for (uint32_t pc = frame->pc + 1; pc < target; pc++)
        if (frame->loop_ends[pc] > target)
            return true;
    return false;
}

static bool is_counted(const Frame *frame, uint32_t header) {
    const Prototype *prototype = frame->prototype;
    uint32_t last = frame->loop_ends[header] - 1;
    for (uint32_t pc = header; pc < last; pc++)
        if (is_back_edge(prototype, pc) && prototype->code[pc].b == header)
            return false;
    return prototype->code[last].opcode == OP_FOR_LOOP && prototype->code[last].b == header;
}

static bool uses_slot(const Prototype *prototype, uint32_t first, uint32_t end, Opcode opcode,
                      unsigned slot) {
    for (uint32_t pc = first; pc < end; pc++)
        if (prototype->code[pc].opcode == opcode && prototype->code[pc].a == slot)
            return true;
    return false;
}

Node *literal_in_slot(Builder *builder, uint32_t pc, unsigned slot) {
    const Prototype *prototype = builder->frame->prototype;
    uint32_t push = pc;
    while (push > 0 && prototype->depths[push] > slot) {
        Instruction instruction = prototype->code[--push];
        if (instruction_pops(instruction) &&
            prototype->depths[push] - instruction_pops(instruction) <= slot)
            return NULL;
    }
    for (uint32_t i = 0; i < push; i++)
        if (instruction_jumps(prototype->code[i]) && prototype->code[i].b > push &&
            prototype->code[i].b <= pc)
            return NULL;
    return prototype->depths[push] == slot && prototype->code[push].opcode == OP_CONSTANT
               ? constant_node(builder, prototype->code[push].b)
               : NULL;
}

/* After `local size = 256`, a unit for the whole function would know that number. Only the debug
 * library can have changed it. */
static void enter_with_literals(Builder *builder, uint32_t header) {
    const Prototype *prototype = builder->frame->prototype;
    uint32_t end = builder->frame->loop_ends[header];
    for (uint32_t i = 0; i < prototype->local_count; i++) {
        LocalInfo local = prototype->locals[i];
        if (header < local.first_pc || header >= local.end_pc ||
            !uses_slot(prototype, header, end, OP_GET_LOCAL, local.slot) ||
            uses_slot(prototype, local.first_pc, local.end_pc, OP_SET_LOCAL, local.slot))
            continue;
        Node *literal = literal_in_slot(builder, local.first_pc, local.slot);
        Slot *slot = &builder->path.slots[local.slot];
        if (!literal || !node_is_constant(literal) || (literal->kinds & KINDS_OBJECT))
            continue;
        guard(builder, machine(builder, LOW_EQUAL, slot->value, boxed(builder, literal)),
              checkpoint(builder), exit_cause(builder, EXIT_LOOP_TYPES, "a local was changed"));
        slot->value = literal;
    }
}

void enter_at_loop(Builder *builder) {
    Frame *frame = builder->frame;
    const Prototype *prototype = frame->prototype;
    uint32_t header = frame->pc;
    /* The unit is what can get to a back edge. The interpreter takes over on any way out. */
    frame->in_unit = arena_allocate(&builder->graph->arena, prototype->length + 1);
    for (uint32_t pc = frame->loop_ends[header]; pc-- > header;) {
        Instruction instruction = prototype->code[pc];
        frame->in_unit[pc] = (instruction_falls_through(instruction) && frame->in_unit[pc + 1]) ||
                             (instruction_jumps(instruction) && instruction.b >= header &&
                              (instruction.b <= pc || frame->in_unit[instruction.b]));
    }
    double frequency = frame->profile->frequencies[header];
    frame->scale = frequency > 0 ? ENTERED_LOOP_FREQUENCY / frequency : 1;
    if (is_counted(frame, header))
        type_entered_for(builder);
    if (!current_history(builder).keeps_loop_boxed)
        enter_with_literals(builder, header);
}

static LoopGuess *find_guess(Builder *builder, int slot_count) {
    Guesses *guesses = builder->guesses;
    uint64_t key = builder->frame->key + builder->frame->pc;
    for (uint32_t i = 0; i < guesses->loops.count; i++)
        if (guesses->loops.items[i]->key == key)
            return guesses->loops.items[i];
    LoopGuess *guess = arena_allocate(&guesses->arena, sizeof *guess);
    guess->key = key;
    guess->phis = arena_allocate(&guesses->arena, (size_t)slot_count * sizeof *guess->phis);

    const Frame *frame = builder->frame;
    for (uint32_t pc = frame->pc; pc < frame->loop_ends[frame->pc]; pc++) {
        Instruction instruction = frame->prototype->code[pc];
        int depth = frame->prototype->depths[pc];
        int slot = slot_count;
        if (instruction.opcode == OP_SET_LOCAL)
            slot = instruction.a;
        else if (instruction.opcode == OP_FOR_LOOP)
            slot = depth - FOR_SLOTS + FOR_INDEX;
        else if (instruction.opcode == OP_ITERATE_CALL)
            slot = depth - ITERATE_VARIABLES + ITERATE_CONTROL;
        if (slot < slot_count)
            guess->phis[slot].is_needed = true;
    }
    VECTOR_PUSH(guesses->loops, guess);
    return guess;
}

void note_wanted_kinds(Builder *builder, const Node *node, KindSet kinds) {
    PhiGuess *guess = node->guess;
    Representation representation = representation_for(kinds);
    if (guess && !guess->wanted && !guess->is_refuted &&
        (representation == REP_WORD || representation == REP_FLOAT)) {
        guess->wanted = kinds;
        builder->guesses->were_wrong = true;
    }
}

static KindSet unboxed_kinds(KindSet wanted) {
    return wanted & KINDS_INTEGER ? KINDS_INTEGER : wanted;
}

/* Where the loop guards on a variable's type, the guards go on the edges into the header instead,
 * so that the variable can stay unboxed. */
static void guard_wanted_kinds(Builder *builder, const LoopGuess *loop_guess) {
    int base = builder->frame->base;
    for (int slot = base; slot < builder->path.top && is_reachable(builder); slot++) {
        PhiGuess *guess = &loop_guess->phis[slot - base];
        Node *value = builder->path.slots[slot].value;
        if (!guess->wanted ||
            kinds_within(known_kinds(builder, value), unboxed_kinds(guess->wanted)))
            continue;
        if ((known_kinds(builder, value) & guess->wanted) &&
            !current_history(builder).keeps_loop_boxed) {
            note_wanted_kinds(builder, value, guess->wanted);
            guard(builder, is_kind(builder, value, guess->wanted), checkpoint(builder),
                  exit_cause(builder, EXIT_LOOP_TYPES, "a loop's variable has another type"));
        } else {
            guess->wanted = 0;
            guess->is_refuted = builder->guesses->were_wrong = true;
        }
    }
}

static Node *make_loop_phi(Builder *builder, Node *entry, PhiGuess *guess) {
    KindSet kinds =
        guess->wanted ? unboxed_kinds(guess->wanted) : known_kinds(builder, entry) | guess->kinds;
    Representation representation = representation_for(kinds);
    Node *phi = graph_new_node(
        builder->graph,
        &(Node){.kind = NODE_PHI,
                .representation = representation,
                .inputs = (Node *[]){represented(builder, entry, representation), NULL},
                .input_count = 2,
                .kinds = kinds,
                .guess = guess});
    phi->input_count = 1; /* until there is a back edge */
    if (representation == REP_WORD) {
        bool is_small = kinds == KINDS(KIND_SMALL_INTEGER);
        set_range(phi, is_small ? SMALLEST_SMALL : INT64_MIN, is_small ? LARGEST_SMALL : INT64_MAX);
    }
    return phi;
}

/* An integer loop's index stays between its start and its limit. */
static void bound_index(Builder *builder, OpenLoop *open, Node *index, const Slot *slots) {
    if (index->representation != REP_WORD ||
        !kinds_within(known_kinds(builder, slots[FOR_LIMIT].value), KINDS_INTEGER))
        return;
    const Node *start = index->inputs[0];
    const Node *limit = as_word(builder, slots[FOR_LIMIT].value);
    const Node *step = slots[FOR_STEP].value;
    bool rises = node_is_constant(step) && step->immediate > 0;
    bool falls = node_is_constant(step) && step->immediate < 0;
    int64_t low = rises || (!falls && start->low < limit->low) ? start->low : limit->low;
    int64_t high = falls || (!rises && start->high > limit->high) ? start->high : limit->high;
    if (low > high)
        return;
    set_range(index, low, high);
    index->guess = NULL;
    open->is_brief =
        (uint64_t)high - (uint64_t)low <= (node_is_constant(limit) ? BRIEF_ITERATIONS : UINT32_MAX);
}

/* Opens a loop whose back edges lead on to the real one. */
static void open_first_iteration(Builder *builder) {
    Frame *frame = builder->frame;
    OpenLoop *open = arena_allocate(&builder->graph->arena, sizeof *open);
    *open = (OpenLoop){.outer = frame->loop, .header = frame->pc};
    frame->loop = open;
    int first = builder->path.top - FOR_SLOTS;
    if (is_counted(frame, frame->pc))
        set_slot(builder, first + FOR_VARIABLE, builder->path.slots[first + FOR_INDEX].value);
}

void open_loop(Builder *builder) {
    Frame *frame = builder->frame;
    Path *path = &builder->path;
    Arena *arena = &builder->graph->arena;
    LoopGuess *guess = find_guess(builder, path->top - frame->base);
    if (guess->is_peeled && !frame->has_peeled) {
        open_first_iteration(builder);
        return;
    }
    frame->has_peeled = false;
    guard_wanted_kinds(builder, guess);
    if (!is_reachable(builder))
        return;

    OpenLoop *open = arena_allocate(arena, sizeof *open);
    *open = (OpenLoop){.outer = frame->loop,
                       .header = frame->pc,
                       .guess = guess,
                       .is_counted = is_counted(frame, frame->pc)};
    int variable = open->is_counted ? path->top - FOR_SLOTS + FOR_VARIABLE : INT32_MIN;
    for (int slot = FRAME_FUNCTION; guess->has_safepoint && slot < path->top; slot++)
        if (slot < frame->base || (!guess->phis[slot - frame->base].is_needed && slot != variable))
            spill_for_call(builder, slot);

    NaturalLoop *loop = open->loop = arena_allocate(arena, sizeof *loop);
    *loop = (NaturalLoop){.outer = builder->loop,
                          .preheader = path->block,
                          .entry_state = capture_state(builder, frame, frame->pc),
                          .frequency = path->frequency,
                          .is_counted = open->is_counted};
    for (int slot = frame->base; slot < path->top; slot++)
        if (guess->phis[slot - frame->base].is_needed && slot != variable)
            set_slot(
                builder, slot,
                make_loop_phi(builder, path->slots[slot].value, &guess->phis[slot - frame->base]));
    if (open->is_counted) {
        const Slot *slots = &path->slots[path->top - FOR_SLOTS];
        bound_index(builder, open, slots[FOR_INDEX].value, slots);
        set_slot(builder, variable, slots[FOR_INDEX].value);
    }

    builder->loop = loop;
    frame->loop = open;
    start_block(builder);
    loop->header = path->block;
    for (int slot = frame->base; slot < path->top; slot++)
        if (guess->phis[slot - frame->base].is_needed && slot != variable)
            block_append(loop->header, path->slots[slot].value);
    clobber(builder, guess->written);
    path->has_polled = false;
    save_path(builder, &open->start);
    open->allocations = builder->allocations;
    open->safepoints = builder->safepoints;
    open->loops_opened = ++builder->loops_opened;
    open->node_count = builder->graph->node_count;
}

bool build_back_edge(Builder *builder, uint32_t header) {
    for (OpenLoop *open = builder->frame->loop; open; open = open->outer) {
        if (open->header == header) {
            join_add(builder, &open->back_edges);
            return true;
        }
    }
    return false;
}

static void build_poll(Builder *builder, const OpenLoop *open) {
    bool allocates = builder->allocations != open->allocations;
    if (builder->path.has_polled ||
        (!allocates && open->is_brief && builder->loops_opened == open->loops_opened))
        return;
    Node *requests =
        load_word(builder, MEMBER(builder->vm_node, Vm, requests, REGION_UNTRACKED), NULL);
    requests->is_volatile = true;
    Node *is_quiet = machine(builder, LOW_EQUAL, requests, word(builder, 0));
    ExitCause cause = exit_cause(builder, EXIT_ROUTINE, "poll");
    if (!allocates) {
        guard(builder, is_quiet, capture_state(builder, builder->frame, open->header), cause);
        return;
    }
    /* The collector changes no value that the code may have loaded, or else the code leaves. */
    Join quiet = {0};
    branch_unless(builder, negation(builder, is_quiet), 0, &quiet);
    Node *goes_on =
        call_leaf(builder, HELPER_POLL, REP_WORD, REGIONS(REGION_SAFEPOINT),
                  ARGUMENTS(builder->vm_node, builder->base_node, collection_point(builder)));
    guard(builder, machine(builder, LOW_NOT_EQUAL, goes_on, word(builder, 0)),
          capture_state(builder, builder->frame, open->header), cause);
    join_here(builder, &quiet);
}

/* Stores into objects that the iteration made itself change nothing that the next one has loaded.
 */
static RegionSet written_regions(const Builder *builder, const OpenLoop *open) {
    RegionSet written = 0;
    for (Region region = 0; region < REGION_COUNT; region++) {
        const Version *version = builder->path.memory[region];
        while (version->store && version->store->inputs[0]->kind == NODE_ALLOCATE &&
               loop_contains(open->loop, version->store->inputs[0]->block))
            version = version->previous;
        if (version != open->start.memory[region])
            written |= REGIONS(region);
    }
    return written & REGIONS_ALL;
}

/* `sum = 0` starts as an integer and is a float from the second iteration on. Only a loop that
 * begins there can keep it unboxed. */
static void consider_peeling(Builder *builder, const OpenLoop *open, const Node *phi,
                             KindSet kinds) {
    if (open->guess->is_peeled || phi->representation != REP_VALUE || kinds != KINDS(KIND_FLOAT) ||
        builder->loops_opened != open->loops_opened ||
        builder->graph->node_count - open->node_count > PEELED_NODE_LIMIT)
        return;
    open->guess->is_peeled = builder->guesses->were_wrong = true;
}

static void complete_phis(Builder *builder, const OpenLoop *open) {
    int base = builder->frame->base;
    int end = builder->path.top - (open->is_counted ? FOR_SLOTS - FOR_VARIABLE : 0);
    for (int slot = base; slot < end; slot++) {
        PhiGuess *guess = &open->guess->phis[slot - base];
        Node *phi = open->start.slots[slot].value;
        Node *value = builder->path.slots[slot].value;
        if (!guess->is_needed) {
            if (value != phi)
                guess->is_needed = builder->guesses->were_wrong = true;
            continue;
        }
        KindSet kinds = known_kinds(builder, value);
        consider_peeling(builder, open, phi, kinds);
        bool is_bounded_index = !phi->guess;
        if (kinds_within(kinds, phi->kinds) ||
            (is_bounded_index && kinds_within(kinds, KINDS_INTEGER))) {
            phi->inputs[phi->input_count++] = represented(builder, value, phi->representation);
        } else {
            guess->kinds |= kinds;
            builder->guesses->were_wrong = true;
        }
    }
}

static void close_loop(Builder *builder, OpenLoop *open) {
    LoopGuess *guess = open->guess;
    if (!join_enter(builder, &open->back_edges))
        return;
    builder->frame->pc = open->header;
    bool has_safepoint = builder->safepoints != open->safepoints;
    guard_wanted_kinds(builder, guess);
    build_poll(builder, open);
    if (!is_reachable(builder))
        return;
    complete_phis(builder, open);
    RegionSet written = written_regions(builder, open);
    if ((written & ~guess->written) || (has_safepoint && !guess->has_safepoint))
        builder->guesses->were_wrong = true;
    guess->written |= written;
    guess->has_safepoint |= has_safepoint;

    builder->path.block->successors[0] = open->loop->header;
    builder->path.block->phi_index = 1;
    end_block(builder, END_JUMP, NULL);
}

uint32_t close_loops(Builder *builder, uint32_t pc) {
    Frame *frame = builder->frame;
    while (frame->loop && frame->loop_ends[frame->loop->header] <= pc) {
        OpenLoop *open = frame->loop;
        if (!open->loop) {
            if (is_reachable(builder))
                join_add(builder, join_at(builder, pc));
            frame->loop = open->outer;
            frame->has_peeled = join_enter(builder, &open->back_edges);
            if (frame->has_peeled)
                return open->header;
            continue;
        }
        Join after = {0};
        join_add(builder, &after);
        close_loop(builder, open);
        builder->loop = open->loop->outer;
        frame->loop = open->outer;
        join_enter(builder, &after);
    }
    return pc;
}
