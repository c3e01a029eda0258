/* The instructions of the two `for` statements, and to-be-closed variables. */
#include "jit/build/builder.h"
#include "vm/runtime/loops.h"

static const KindSet SMALL = KINDS(KIND_SMALL_INTEGER);

/* Numeric loops. */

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

/* Generic loops. */

static Node *iteration_slot(const Builder *builder, int which) {
    return builder->path.slots[builder->path.top - ITERATE_VARIABLES + which].value;
}

static void build_iterate_test(Builder *builder) {
    int variables = builder->path.top - builder->instruction.a;
    Node *first = builder->path.slots[variables].value;
    build_branch(builder, is_kind(builder, first, KINDS(KIND_NIL)), NULL, NULL);
    if (is_reachable(builder))
        set_slot(builder, variables - ITERATE_VARIABLES + ITERATE_CONTROL, first);
}

/* Pushes the variables and does the ITERATE_TEST on this path alone, where its outcome is mostly
 * known. */
static void finish_iteration(Builder *builder, Node *key, Node *value) {
    Frame *frame = builder->frame;
    Instruction call = builder->instruction;
    if (!is_reachable(builder))
        return;
    for (unsigned i = 0; i < call.a; i++)
        push(builder, i < 2 ? (Node *[]){key, value}[i] : immediate(builder, VALUE_NIL));
    builder->instruction = frame->prototype->code[++frame->pc];
    build_iterate_test(builder);
    build_jump(builder, frame->pc + 1);
    builder->instruction = frame->prototype->code[--frame->pc];
}

/* Goes on with the array's item number `index`, counted from 0, unless there is none. */
static Node *try_item(Builder *builder, Node *table, Node *index, Node *proof, double ends,
                      Join *otherwise) {
    Node *array = array_of(builder, table, proof);
    Node *capacity = load_word(builder, MEMBER(array, Array, capacity, REGION_ARRAY_POINTER), NULL);
    proof = branch_unless(builder, machine(builder, LOW_BELOW, index, capacity),
                          ends < 0 ? -1 : 1 - ends / 2, otherwise);
    Node *item = load_value(builder, item_place(array, index), KINDS_ANY, proof);
    branch_unless(builder, is_kind(builder, item, KINDS_BUT(KINDS(KIND_NIL))),
                  ends < 0 ? -1 : 1 - ends / 2, otherwise);
    return item;
}

/* A position slot that holds one of `kinds` vouches for the table. */
static Node *require_position(Builder *builder, KindSet kinds) {
    require_kinds(builder, iteration_slot(builder, ITERATE_POSITION), kinds);
    Node *table = iteration_slot(builder, ITERATE_STATE);
    return require_kinds(builder, table, KINDS(KIND_TABLE));
}

static void iterate_by_index(Builder *builder, const Case *self) {
    (void)self;
    Node *proof = require_position(builder, KINDS(KIND_TRUE));
    Node *table = iteration_slot(builder, ITERATE_STATE);
    Node *last = require_integer(builder, iteration_slot(builder, ITERATE_CONTROL));
    Node *key = machine(builder, LOW_ADD, last, word(builder, 1));
    Node *nil = immediate(builder, VALUE_NIL);

    Join no_item = {0};
    finish_iteration(builder, key,
                     try_item(builder, table, last, proof,
                              jump_probability(builder->frame, builder->frame->pc + 1), &no_item));
    if (!join_enter(builder, &no_item))
        return;
    Join unusual = {0};
    Node *metatable = load_word(builder, MEMBER(table, Table, metatable, REGION_METATABLE), proof);
    branch_unless(builder, machine(builder, LOW_EQUAL, metatable, word(builder, 0)), -1, &unusual);
    branch_unless(builder, machine(builder, LOW_EQUAL, array_length(builder, table, proof), last),
                  -1, &unusual);
    finish_iteration(builder, nil, nil);
    if (!join_enter(builder, &unusual))
        return;
    Join ended = {0};
    Node *value =
        require_known(builder, call_leaf(builder, HELPER_TRY_GET, REP_VALUE, 0,
                                         ARGUMENTS(builder->vm_node, table, boxed(builder, key))));
    branch_unless(builder, is_kind(builder, value, KINDS_BUT(KINDS(KIND_NIL))), -1, &ended);
    finish_iteration(builder, key, value);
    if (join_enter(builder, &ended))
        finish_iteration(builder, nil, nil);
}

static void iterate_by_position(Builder *builder, const Case *self) {
    (void)self;
    int slot = builder->path.top - ITERATE_VARIABLES + ITERATE_POSITION;
    Node *proof = require_position(
        builder, is_integer(builder, builder->path.slots[slot].value) ? KINDS_INTEGER : SMALL);
    Node *table = iteration_slot(builder, ITERATE_STATE);
    Node *position = as_word(builder, builder->path.slots[slot].value);

    Join no_item = {0};
    /* The profile does not tell how many of the keys are in the array. */
    Node *item = try_item(builder, table, position, proof, -1, &no_item);
    if (is_reachable(builder)) {
        /* An array's index is small, which spares the key its box. */
        Node *key = machine(builder, LOW_AND, machine(builder, LOW_ADD, position, word(builder, 1)),
                            word(builder, UINT32_MAX));
        checkpoint(builder);
        set_slot(builder, slot, key);
        finish_iteration(builder, key, item);
    }
    if (!join_enter(builder, &no_item))
        return;
    int pair = builder->path.top;
    forget_frame_from(builder, pair);
    position = call_leaf(
        builder, HELPER_ITERATE_NEXT, REP_VALUE, 0,
        ARGUMENTS(builder->vm_node, table, boxed(builder, position), slot_address(builder, pair)));
    position->kinds = SMALL;
    checkpoint(builder);
    set_slot(builder, slot, as_word(builder, position));
    reload_slot(builder, pair, KINDS_ANY);
    reload_slot(builder, pair + 1, KINDS_ANY);
    finish_iteration(builder, builder->path.slots[pair].value, builder->path.slots[pair + 1].value);
}

static void iterate_by_call(Builder *builder) {
    int first = builder->path.top - ITERATE_VARIABLES;
    checkpoint(builder);
    /* Once `next` has been called, the position is behind the control variable. */
    if (known_kinds(builder, iteration_slot(builder, ITERATE_POSITION)) & KINDS_INTEGER)
        set_slot(builder, first + ITERATE_POSITION, immediate(builder, ITERATE_BY_CALL));
    const Slot *slots = &builder->path.slots[first];
    push(builder, slots[ITERATE_FUNCTION].value);
    push(builder, NULL);
    push(builder, slots[ITERATE_STATE].value);
    push(builder, slots[ITERATE_CONTROL].value);
    build_call(builder);
}

static void build_iterate_call(Builder *builder) {
    const SiteProfile *site = current_site(builder);
    KindSet position = known_kinds(builder, iteration_slot(builder, ITERATE_POSITION));
    bool is_decided = !(position & KINDS(KIND_NIL));
    bool is_open = !site_has_cases(site) || site->others || is_decided;
    bool by_index = is_open;
    bool by_position = is_open;
    bool by_call = is_open && !is_decided;
    for (unsigned i = 0; i < site->case_count; i++) {
        uint64_t target = observed_target(site->cases[i].key);
        by_index |= target == TARGET_NATIVE + BUILTIN_IPAIRS_STEP;
        by_position |= target == TARGET_NATIVE + BUILTIN_NEXT;
        by_call |= !is_decided && target != TARGET_NATIVE + BUILTIN_IPAIRS_STEP &&
                   target != TARGET_NATIVE + BUILTIN_NEXT;
    }
    Cases cases = {0};
    if (by_index && (position & KINDS(KIND_TRUE)))
        add_case(&cases,
                 (Case){iterate_by_index, .share = by_position ? 0.5 : 1, .name = "ipairs"});
    if (by_position && (position & KINDS_INTEGER))
        add_case(&cases, (Case){iterate_by_position, .share = 1, .name = "next"});
    build_cases(builder, &cases, !by_call && may_speculate(builder), iterate_by_call);
}

static void build_iterate_prepare(Builder *builder) {
    Node *function = peek(builder, 3);
    Node *state = peek(builder, 2);
    Node *control = peek(builder, 1);
    Value known = known_object(builder, function);
    Node *position = NULL;
    if (!(known_kinds(builder, function) & KINDS(KIND_NATIVE))) {
        position = immediate(builder, ITERATE_BY_CALL);
    } else if (known && known_kinds(builder, state) == KINDS(KIND_TABLE) &&
               node_is_constant(control)) {
        Table any_table = {.header.kind = KIND_TABLE};
        position = immediate(builder, iterate_start(known, value_from_object(&any_table),
                                                    (Value)boxed(builder, control)->immediate));
    } else {
        position = call_pure(
            builder, HELPER_ITERATE_START, REP_VALUE,
            ARGUMENTS(boxed(builder, function), boxed(builder, state), boxed(builder, control)));
        position->kinds = KINDS(KIND_NIL) | KINDS(KIND_TRUE) | SMALL;
    }
    push(builder, position);
}

void build_iteration(Builder *builder) {
    if (builder->instruction.opcode == OP_ITERATE_PREPARE)
        build_iterate_prepare(builder);
    else if (builder->instruction.opcode == OP_ITERATE_CALL)
        build_iterate_call(builder);
    else
        build_iterate_test(builder);
}

/* To-be-closed variables. */

static Node *closed_value(const Builder *builder) {
    return builder->path.slots[builder->frame->base + builder->instruction.a].value;
}

static void close_nothing(Builder *builder, const Case *self) {
    (void)self;
    require_kinds(builder, closed_value(builder), KINDS_FALSY);
}

static void close_in_general(Builder *builder) {
    if (builder->instruction.opcode == OP_MARK_CLOSE)
        call_runtime(builder, HELPER_MARK_CLOSE, REP_NONE,
                     ARGUMENTS(boxed(builder, closed_value(builder))));
    else
        call_runtime(builder, HELPER_CLOSE, REP_NONE, ARGUMENTS(count_with_open(builder, 0)));
    check_validity(builder);
}

void build_close(Builder *builder) {
    const SiteProfile *site = current_site(builder);
    bool speculates = may_speculate(builder) && site->case_count == 1 &&
                      kinds_within(observed_left(site->cases[0].key), KINDS_FALSY);
    Cases cases = {0};
    add_case(&cases, (Case){close_nothing, .share = 1, .name = "nothing to close"});
    build_cases(builder, &cases, speculates, close_in_general);
}
