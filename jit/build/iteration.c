/* The instructions of the generic `for`, and to-be-closed variables. */
#include "jit/build/builder.h"
#include "vm/runtime/loops.h"

static const KindSet SMALL = KINDS(KIND_SMALL_INTEGER);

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
    proof = branch_unless(builder, array_has_index(builder, array, index),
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

/* It is known to be small, which spares it a box. */
static Node *position_after(Builder *builder, Node *position) {
    return machine(builder, LOW_AND, machine(builder, LOW_ADD, position, word(builder, 1)),
                   word(builder, UINT32_MAX));
}

/* Pushes the next key, its value and the position after it, where the array has no item. */
static void find_other_key(Builder *builder, Node *table, Node *position, Node *proof) {
    Join unusual = {0};
    Join found = {0};
    if (builder->path.frequency >= PROBED_FREQUENCY && current_site(builder)->executions) {
        Node *capacity = array_capacity(builder, array_of(builder, table, proof));
        try_other_key(builder, table, machine(builder, LOW_SUBTRACT, position, capacity), &unusual);
        push(builder, position_after(builder, position));
        join_add(builder, &found);
        join_enter(builder, &unusual);
    }
    if (is_reachable(builder)) {
        int pair = builder->path.top;
        forget_frame_from(builder, pair);
        Node *next = call_leaf(builder, HELPER_ITERATE_NEXT, REP_VALUE, 0,
                               ARGUMENTS(builder->vm_node, table, boxed(builder, position),
                                         slot_address(builder, pair)));
        next->kinds = SMALL;
        for (int i = 0; i < 2; i++)
            push(builder, load_value(builder, slot_place(builder, pair + i), KINDS_ANY, NULL));
        push(builder, as_word(builder, next));
    }
    join_here(builder, &found);
}

static void iterate_by_position(Builder *builder, const Case *self) {
    (void)self;
    int slot = builder->path.top - ITERATE_VARIABLES + ITERATE_POSITION;
    bool is_integer =
        kinds_within(known_kinds(builder, builder->path.slots[slot].value), KINDS_INTEGER);
    Node *proof = require_position(builder, is_integer ? KINDS_INTEGER : SMALL);
    Node *table = iteration_slot(builder, ITERATE_STATE);
    Node *position = as_word(builder, builder->path.slots[slot].value);

    Join no_item = {0};
    /* The profile does not tell how many of the keys are in the array. */
    Node *item = try_item(builder, table, position, proof, -1, &no_item);
    if (is_reachable(builder)) {
        Node *key = position_after(builder, position);
        checkpoint(builder);
        set_slot(builder, slot, key);
        finish_iteration(builder, key, item);
    }
    if (!join_enter(builder, &no_item))
        return;
    checkpoint(builder);
    find_other_key(builder, table, position, proof);
    Node *key = peek(builder, 2);
    Node *value = peek(builder, 1);
    set_slot(builder, slot, peek(builder, 0));
    replace(builder, 3, NULL);
    finish_iteration(builder, key, value);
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
