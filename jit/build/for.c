/* The instructions of the numeric `for`. */
#include "jit/build/builder.h"
#include "vm/runtime/loops.h"

static const KindSet SMALL = KINDS(KIND_SMALL_INTEGER);

static int first_for_slot(const Builder *builder) {
    return builder->path.top -
           (builder->instruction.opcode == OP_FOR_LOOP ? FOR_SLOTS : FOR_VARIABLE);
}

static Node *for_slot(const Builder *builder, int which) {
    return builder->path.slots[first_for_slot(builder) + which].value;
}

static bool is_integer(const Builder *builder, const Node *node) {
    return kinds_within(known_kinds(builder, node), KINDS_INTEGER);
}

static bool is_integer_loop(const Builder *builder) {
    return is_integer(builder, for_slot(builder, FOR_INDEX)) &&
           is_integer(builder, for_slot(builder, FOR_LIMIT)) &&
           is_integer(builder, for_slot(builder, FOR_STEP));
}

static void require_integer_loop(Builder *builder, KindSet kinds) {
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        if (!is_integer(builder, for_slot(builder, which)))
            require_kinds(builder, for_slot(builder, which), kinds);
}

static void prepare_integers(Builder *builder, const Case *self) {
    require_integer_loop(builder, (KindSet)self->key);
    require(builder,
            machine(builder, LOW_NOT_EQUAL, as_word(builder, for_slot(builder, FOR_STEP)),
                    word(builder, 0)),
            "a step of zero");
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        set_slot(builder, first_for_slot(builder) + which,
                 as_word(builder, for_slot(builder, which)));
}

static bool is_float_loop(const Builder *builder) {
    return known_kinds(builder, for_slot(builder, FOR_INDEX)) == KINDS(KIND_FLOAT) &&
           known_kinds(builder, for_slot(builder, FOR_LIMIT)) == KINDS(KIND_FLOAT) &&
           known_kinds(builder, for_slot(builder, FOR_STEP)) == KINDS(KIND_FLOAT);
}

static void prepare_floats(Builder *builder, const Case *self) {
    (void)self;
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        require_kinds(builder, for_slot(builder, which), SMALL | KINDS(KIND_FLOAT));
    Node *step = for_slot(builder, FOR_STEP);
    require(builder,
            machine(builder, LOW_OR,
                    is_kind(builder, for_slot(builder, FOR_INDEX), KINDS(KIND_FLOAT)),
                    is_kind(builder, step, KINDS(KIND_FLOAT))),
            "an integer loop");
    require(builder, machine(builder, LOW_NOT_EQUAL, as_float(builder, step), real(builder, 0)),
            "a step of zero");
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        set_slot(builder, first_for_slot(builder) + which,
                 as_float(builder, for_slot(builder, which)));
}

static void prepare_in_general(Builder *builder) {
    Node *step = for_slot(builder, FOR_STEP);
    KindSet start_kinds = known_kinds(builder, for_slot(builder, FOR_INDEX));
    KindSet kinds = KINDS_NUMBER;
    if (kinds_within(start_kinds | known_kinds(builder, step), KINDS_INTEGER))
        kinds = KINDS_INTEGER;
    else if (start_kinds == KINDS(KIND_FLOAT) || known_kinds(builder, step) == KINDS(KIND_FLOAT))
        kinds = KINDS(KIND_FLOAT);
    int first = first_for_slot(builder);
    spill_from(builder, first);
    call_runtime(builder, HELPER_FOR_PREPARE, REP_NONE, NULL, 0);
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        reload_slot(builder, first + which, kinds);
    if (kinds == KINDS_INTEGER)
        set_slot(builder, first + FOR_STEP, step);
}

static void build_for_prepare(Builder *builder) {
    Observation seen = site_union(current_site(builder));
    KindSet kinds = observed_left(seen) | observed_right(seen);
    bool speculates = may_speculate(builder);
    if (speculates && kinds_within(observed_left(seen), KINDS_INTEGER) &&
        !kinds_within(kinds, KINDS_INTEGER)) {
        /* A float limit still makes an integer loop. */
        require_kinds(builder, for_slot(builder, FOR_INDEX), KINDS_INTEGER);
        require_kinds(builder, for_slot(builder, FOR_STEP), KINDS_INTEGER);
    }
    Cases cases = {0};
    const SiteProfile *site = current_site(builder);
    bool is_float = site->case_count > 0;
    for (unsigned i = 0; i < site->case_count; i++)
        is_float &= (observed_left(site->cases[i].key) & KINDS(KIND_FLOAT)) != 0;
    if (is_float && site->evidence == EVIDENCE_OBSERVED)
        add_case(&cases, (Case){prepare_floats, .share = 1, .name = "floats"});
    else
        add_case(&cases, (Case){prepare_integers, 1, .key = SMALL | (kinds & KINDS_INTEGER),
                                .name = "integers"});
    build_cases(builder, &cases, speculates && (is_float || kinds_within(kinds, KINDS_INTEGER)),
                prepare_in_general);
}

/* `rising` if the step is positive, else `falling`. */
static Node *by_direction(Builder *builder, Node *step, Node *rising, Node *falling) {
    Node *rises =
        machine(builder, LOW_LESS,
                step->representation == REP_FLOAT ? real(builder, 0) : word(builder, 0), step);
    return machine(builder, LOW_OR, machine(builder, LOW_AND, rises, rising),
                   machine(builder, LOW_AND, negation(builder, rises), falling));
}

/* Whether the relation holds between an index and the limit, in the loop's direction. */
static Node *relate_to_limit(Builder *builder, Node *index, LowOperation relation,
                             bool is_limit_first) {
    Representation representation = index->representation;
    Node *limit = represented(builder, for_slot(builder, FOR_LIMIT), representation);
    Node *first = is_limit_first ? limit : index;
    Node *second = is_limit_first ? index : limit;
    return by_direction(builder, represented(builder, for_slot(builder, FOR_STEP), representation),
                        machine(builder, relation, first, second),
                        machine(builder, relation, second, first));
}

static void build_for_enter(Builder *builder) {
    Node *index = for_slot(builder, FOR_INDEX);
    Node *limit = for_slot(builder, FOR_LIMIT);
    Node *step = for_slot(builder, FOR_STEP);
    Node *runs = NULL;
    if (is_integer_loop(builder) || is_float_loop(builder)) {
        /* As in for_runs, a NaN is not past the limit. */
        Node *start = is_float_loop(builder) ? as_float(builder, index) : as_word(builder, index);
        runs = negation(builder, relate_to_limit(builder, start, LOW_LESS, true));
    } else {
        runs = call_pure(
            builder, HELPER_FOR_RUNS, REP_WORD,
            ARGUMENTS(boxed(builder, index), boxed(builder, limit), boxed(builder, step)));
        runs = machine(builder, LOW_NOT_EQUAL, runs, word(builder, 0));
    }
    checkpoint(builder);
    push(builder, index);
    build_branch(builder, negation(builder, runs), NULL, NULL);
}

static void set_index(Builder *builder, Node *index) {
    set_slot(builder, first_for_slot(builder) + FOR_INDEX, index);
    set_slot(builder, first_for_slot(builder) + FOR_VARIABLE, index);
}

static void step_index(Builder *builder, Node *step) {
    set_index(builder,
              machine(builder, LOW_ADD, as_word(builder, for_slot(builder, FOR_INDEX)), step));
}

/* Whether `high` is at least `gap` above `low`, which is not above it. This cannot overflow. */
static Node *has_room(Builder *builder, Node *low, Node *high, Node *gap) {
    if (node_is_constant(gap) && gap->immediate == 1)
        return machine(builder, LOW_LESS, low, high);
    Node *distance = machine(builder, LOW_SUBTRACT, high, low);
    return machine(builder, LOW_BELOW_EQUAL, gap, distance);
}

static void loop_over_integers(Builder *builder, const Case *self) {
    (void)self;
    require_integer_loop(builder, SMALL);
    Node *index = as_word(builder, for_slot(builder, FOR_INDEX));
    Node *limit = as_word(builder, for_slot(builder, FOR_LIMIT));
    Node *step = as_word(builder, for_slot(builder, FOR_STEP));
    Node *descent = machine(builder, LOW_SUBTRACT, word(builder, 0), step);
    Node *goes_on = by_direction(builder, step, has_room(builder, index, limit, step),
                                 has_room(builder, limit, index, descent));
    build_branch(builder, goes_on, step_index, step);
}

static void loop_over_floats(Builder *builder) {
    Node *next = machine(builder, LOW_ADD, as_float(builder, for_slot(builder, FOR_INDEX)),
                         as_float(builder, for_slot(builder, FOR_STEP)));
    build_branch(builder, relate_to_limit(builder, next, LOW_LESS_EQUAL, false), set_index, next);
}

static void loop_in_general(Builder *builder) {
    Node *index = for_slot(builder, FOR_INDEX);
    Node *next = call_leaf(builder, HELPER_FOR_ADVANCE, REP_VALUE, 0,
                           ARGUMENTS(builder->vm_node, boxed(builder, index),
                                     boxed(builder, for_slot(builder, FOR_LIMIT)),
                                     boxed(builder, for_slot(builder, FOR_STEP))));
    KindSet kinds = known_kinds(builder, index);
    next->kinds =
        KINDS(KIND_NIL) | (kinds & KINDS(KIND_FLOAT)) | (kinds & KINDS_INTEGER ? KINDS_INTEGER : 0);
    build_branch(builder, is_truthy(builder, next), set_index, next);
}

void build_numeric_for(Builder *builder) {
    if (builder->instruction.opcode == OP_FOR_PREPARE) {
        build_for_prepare(builder);
    } else if (builder->instruction.opcode == OP_FOR_ENTER) {
        build_for_enter(builder);
    } else if (is_float_loop(builder)) {
        loop_over_floats(builder);
    } else {
        Cases cases = {0};
        add_case(&cases, (Case){loop_over_integers, .share = 1, .name = "integers"});
        build_cases(builder, &cases, false, loop_in_general);
    }
}

void type_entered_for(Builder *builder) {
    int first = builder->path.top - FOR_SLOTS;
    Slot *slots = &builder->path.slots[first];
    /* The body follows a FOR_PREPARE and a FOR_ENTER. */
    Node *step = literal_in_slot(builder, builder->frame->pc - 2, (unsigned)first + FOR_STEP);
    KindSet kinds = KINDS_NUMBER;
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        slots[which].value->kinds = kinds;
    if (step && step->representation == REP_FLOAT) {
        for (int which = FOR_INDEX; which <= FOR_STEP; which++)
            slots[which].value->kinds = KINDS(KIND_FLOAT);
        return;
    }
    if (current_history(builder).keeps_loop_boxed)
        return;
    for (int which = FOR_INDEX; which <= FOR_STEP; which++)
        guard(builder, is_kind(builder, slots[which].value, KINDS_INTEGER), checkpoint(builder),
              exit_cause(builder, EXIT_LOOP_TYPES, "not an integer loop"));
    if (step && step->representation == REP_WORD)
        slots[FOR_STEP].value = step;
}
