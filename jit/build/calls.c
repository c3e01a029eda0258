/* Calls that stay calls, the choice of callees to specialize for, varargs, and returns. */
#include "jit/build/builder.h"

enum { TARGET_CASE_LIMIT = 4 };

static bool is_tail_call(const Builder *builder) {
    return builder->instruction.opcode == OP_TAIL_CALL;
}

/* A generic `for` has its arguments pushed by then, like any call. */
CallSite current_call(const Builder *builder) {
    Instruction instruction = builder->instruction;
    bool iterates = instruction.opcode == OP_ITERATE_CALL;
    int count = iterates ? 2 : instruction.a + counted_open_values(builder);
    return (CallSite){.callee_base = builder->path.top - count,
                      .count = count,
                      .wanted = iterates ? instruction.a : instruction.b};
}

static Node *callee_of(const Builder *builder) {
    return builder->path.slots[current_call(builder).callee_base + FRAME_FUNCTION].value;
}

static void place_results(Builder *builder, int first_slot, uint32_t wanted, const Slot *results,
                          int count) {
    Path *path = &builder->path;
    path->top = first_slot;
    path->open = wanted == RESULTS_OPEN ? count : OPEN_NONE;
    for (int i = 0; i < (wanted == RESULTS_OPEN ? count : (int)wanted); i++)
        push(builder, i < count ? results[i].value : immediate(builder, VALUE_NIL));
}

void deliver_results(Builder *builder, const CallSite *call, Node *const *results, int count) {
    Slot slots[NATIVE_FREE_SLOTS];
    for (int i = 0; i < count; i++)
        slots[i].value = results[i];
    place_results(builder, call->callee_base + FRAME_FUNCTION, call->wanted, slots, count);
}

/* Takes results that the runtime has left in the frame. */
static void reload_results(Builder *builder, int first_slot, uint32_t wanted) {
    builder->path.top = first_slot;
    builder->path.open = wanted == RESULTS_OPEN ? OPEN_UNCOUNTED : OPEN_NONE;
    builder->path.checkpoint = NULL;
    for (uint32_t i = 0; wanted != RESULTS_OPEN && i < wanted; i++) {
        push(builder, NULL);
        reload_slot(builder, builder->path.top - 1, KINDS_ANY);
    }
}

/* Returns. */

static void move_results_to_inliner(Builder *builder, int count) {
    const Continuation *continuation = builder->frame->continuation;
    int first = builder->path.top - count;
    if (builder->path.open != OPEN_UNCOUNTED) {
        place_results(builder, continuation->first_slot, continuation->wanted,
                      &builder->path.slots[first], count);
        return;
    }
    spill_from(builder, first);
    call_leaf(
        builder, HELPER_MOVE_RESULTS, REP_NONE, 0,
        ARGUMENTS(builder->vm_node,
                  slot_address(builder, continuation->first_slot - FRAME_FUNCTION),
                  slot_address(builder, first), word(builder, count),
                  word(builder, continuation->wanted == RESULTS_OPEN ? 0 : continuation->wanted)));
    reload_results(builder, continuation->first_slot, continuation->wanted);
}

static void return_to_inliner(Builder *builder, int count) {
    const Continuation *continuation = builder->frame->continuation;
    move_results_to_inliner(builder, count);
    Instruction instruction = continuation->caller->prototype->code[continuation->call_pc];
    if (opcode_info[instruction.opcode].site != SITE_CALL)
        finish_metamethod(builder, instruction);
}

static void return_from_unit(Builder *builder, int count) {
    int first = builder->path.top - count;
    bool is_uncounted = builder->path.open == OPEN_UNCOUNTED;
    if (count == 1 && !is_uncounted) {
        end_block(builder, END_RETURN, boxed(builder, peek(builder, 0)));
    } else if (is_uncounted || (count > 0 && builder->graph->prototype->is_vararg)) {
        spill_from(builder, first);
        end_block(
            builder, END_RETURN,
            call_leaf(builder, HELPER_RETURN, REP_VALUE, 0,
                      ARGUMENTS(builder->vm_node, builder->base_node, slot_address(builder, first),
                                count_with_open(builder, count))));
    } else {
        place_results(builder, FRAME_FUNCTION, RESULTS_OPEN, &builder->path.slots[first], count);
        uncount_open_values(builder);
        end_block(builder, END_RETURN, marker(builder, VALUE_MULTIPLE));
    }
}

void build_return(Builder *builder) {
    int count = builder->instruction.a + counted_open_values(builder);
    if (builder->frame->continuation) {
        return_to_inliner(builder, count);
        join_add(builder, &builder->frame->continuation->join);
    } else {
        return_from_unit(builder, count);
    }
}

void build_vararg(Builder *builder) {
    const Frame *frame = builder->frame;
    uint32_t wanted = builder->instruction.b;
    int top = builder->path.top;
    if (frame->vararg_count >= 0) {
        place_results(builder, top, wanted,
                      &builder->path.slots[frame->base + FRAME_FUNCTION - frame->vararg_count],
                      frame->vararg_count);
        return;
    }
    Node *parameters = word(builder, frame->prototype->parameter_count);
    forget_frame_from(builder, top);
    if (wanted == RESULTS_OPEN)
        call_runtime(builder, HELPER_VARARGS, REP_NONE, ARGUMENTS(parameters));
    else
        call_leaf(builder, HELPER_COPY_VARARGS, REP_NONE, 0,
                  ARGUMENTS(builder->base_node, parameters, slot_address(builder, top),
                            word(builder, wanted)));
    reload_results(builder, top, wanted);
}

/* Real calls. */

static bool returns_one_value(const Prototype *prototype) {
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        Instruction instruction = prototype->code[pc];
        if (instruction.opcode == OP_RETURN &&
            (instruction.a != 1 || (instruction.flags & FLAG_OPEN)))
            return false;
    }
    return true;
}

/* Whether the call that takes the open results of the one at `pc` has only ever got one. */
static bool was_seen_to_give_one(Builder *builder, const Frame *caller, uint32_t pc,
                                 ExitCause *cause) {
    Frame *frame = builder->frame;
    Frame taker = *caller;
    taker.pc = pc + 1;
    builder->frame = &taker;
    Instruction consumer = taker.prototype->code[taker.pc];
    const SiteProfile *site = current_site(builder);
    bool gives_one = (consumer.opcode == OP_CALL || consumer.opcode == OP_TAIL_CALL) &&
                     may_speculate(builder) && !site->others;
    for (unsigned i = 0; i < site->case_count; i++)
        gives_one &= observed_arguments(site->cases[i].key) == consumer.a + 1U;
    *cause = exit_cause(builder, EXIT_GUARD, "not one result");
    builder->frame = frame;
    return gives_one;
}

/* As frame_first_result does. */
static Node *first_result(Builder *builder, Node *result, int slot) {
    Join single = {0};
    push(builder, result);
    branch_unless(builder, machine(builder, LOW_EQUAL, result, marker(builder, VALUE_MULTIPLE)),
                  0.05, &single);
    replace(builder, 1, NULL);
    Node *is_empty = machine(builder, LOW_EQUAL, load_result_count(builder), word(builder, 0));
    push(builder, choose(builder, is_empty, immediate(builder, VALUE_NIL),
                         load_value(builder, slot_place(builder, slot), KINDS_ANY, NULL)));
    return join_value(builder, &single);
}

/* For a call that wants several results, or all. */
static void take_several(Builder *builder, const CallSite *call, Node *result) {
    int first = call->callee_base + FRAME_FUNCTION;
    Join single = {0};
    Join done = {0};
    branch_unless(builder, machine(builder, LOW_EQUAL, result, marker(builder, VALUE_MULTIPLE)), -1,
                  &single);
    if (call->wanted != RESULTS_OPEN) {
        Join enough = {0};
        branch_unless(
            builder,
            machine(builder, LOW_LESS, load_result_count(builder), word(builder, call->wanted)),
            0.1, &enough);
        call_leaf(builder, HELPER_SPREAD_RESULTS, REP_NONE, 0,
                  ARGUMENTS(builder->vm_node, slot_address(builder, call->callee_base), result,
                            word(builder, call->wanted)));
        join_here(builder, &enough);
    }
    reload_results(builder, first, call->wanted);
    join_add(builder, &done);
    if (join_enter(builder, &single))
        deliver_results(builder, call, &result, 1);
    join_here(builder, &done);
}

static void take_results(Builder *builder, const CallSite *call, Node *result, bool is_single) {
    int first = call->callee_base + FRAME_FUNCTION;
    builder->path.top = first;
    builder->path.open = OPEN_NONE;
    if (is_single || call->wanted == 0)
        deliver_results(builder, call, &result, 1);
    else if (call->wanted == 1)
        push(builder, first_result(builder, result, first));
    else
        take_several(builder, call, result);
}

/* Takes a call's results to where the code goes on: after the call, or after that of the inlined
 * function whose tail call it is. */
static void go_on_after_call(Builder *builder, CallSite call, Node *result, bool is_single) {
    const Frame *frame = builder->frame;
    Continuation *continuation = is_tail_call(builder) ? frame->continuation : NULL;
    const Frame *caller = continuation ? continuation->caller : frame;
    uint32_t pc = continuation ? continuation->call_pc : frame->pc;
    int first = call.callee_base + FRAME_FUNCTION;
    if (continuation)
        call.wanted = continuation->wanted;

    ExitCause cause;
    if (!is_single && call.wanted == RESULTS_OPEN &&
        was_seen_to_give_one(builder, caller, pc, &cause)) {
        Join single = {0};
        branch_unless(builder, machine(builder, LOW_EQUAL, result, marker(builder, VALUE_MULTIPLE)),
                      0, &single);
        reload_results(builder, first, RESULTS_OPEN);
        if (continuation)
            return_to_inliner(builder, 0);
        exit_to(builder, capture_state(builder, caller, pc + 1), cause);
        is_single = join_enter(builder, &single);
    }
    take_results(builder, &call, result, is_single);
    if (continuation && is_reachable(builder))
        return_to_inliner(builder, builder->path.top - first);
    check_validity_at(builder, caller, pc + 1);
    if (continuation)
        join_add(builder, &continuation->join);
}

/* NULL unless the node is a constant. */
static const Routine *routine_of(const Builder *builder, const Node *routine) {
    return routine && routine->kind == NODE_LINK
               ? manifest_pointer(&builder->graph->manifest, (LinkIndex)routine->immediate)
               : NULL;
}

/* Fills in the address and arguments that call a routine, or this very unit. */
static void enter_routine(Builder *builder, Node *routine, Node *base, Node *count,
                          Node *inputs[5]) {
    bool is_self = routine == link_node(builder, LINK_ROOT_ROUTINE) &&
                   builder->graph->header == WHOLE_FUNCTION;
    inputs[0] = is_self
                    ? NULL
                    : load_word(builder, MEMBER(routine, Routine, entry, REGION_UNTRACKED), NULL);
    inputs[1] = builder->vm_node;
    inputs[2] = base;
    inputs[3] = count;
    inputs[4] = is_self
                    ? builder->links_node
                    : load_word(builder, MEMBER(routine, Routine, links, REGION_UNTRACKED), NULL);
}

static Place link_place(const Builder *builder, int base) {
    return slot_place(builder, base + FRAME_LINK);
}

static void make_tail_call(Builder *builder, const CallSite *call, Node *routine) {
    Node *inputs[5];
    Node *count = count_with_open(builder, call->count);
    const char *name =
        explain_callee(builder, builder->path.slots[call->callee_base + FRAME_FUNCTION].value);
    if (routine && builder->path.open != OPEN_UNCOUNTED && !builder->graph->prototype->is_vararg) {
        move_call_down(builder, call, 0);
        spill_from(builder, FRAME_FUNCTION);
        Node *link = load_word(builder, link_place(builder, 0), NULL);
        store(builder, link_place(builder, 0),
              machine(builder, LOW_OR, link, word(builder, (int64_t)LINK_TAIL_CALL)));
        enter_routine(builder, routine, builder->base_node, count, inputs);
    } else {
        spill_from(builder, call->callee_base + FRAME_FUNCTION);
        Node *site = safepoint(builder, call->callee_base);
        memcpy(inputs,
               (Node *[]){helper_node(builder, HELPER_TAIL_CALL), builder->vm_node,
                          builder->base_node, count, site},
               sizeof inputs);
    }
    end_block(builder, END_TAIL_CALL,
              graph_new_node(builder->graph, &(Node){.kind = NODE_CALL,
                                                     .inputs = inputs,
                                                     .input_count = COUNT_OF(inputs),
                                                     .callee_name = name}));
}

/* `routine` is that of the callee, if that is known to be a closure. */
static void make_call(Builder *builder, Node *routine) {
    CallSite call = current_call(builder);
    const Routine *target = routine_of(builder, routine);
    if (target && builder->path.open != OPEN_UNCOUNTED)
        for (; call.count < target->parameter_count && builder->path.top < builder->slot_limit;
             call.count++)
            push(builder, immediate(builder, VALUE_NIL));
    if (is_tail_call(builder) && !builder->frame->continuation) {
        make_tail_call(builder, &call, routine);
        return;
    }
    Node *callee = builder->path.slots[call.callee_base + FRAME_FUNCTION].value;
    Value known = known_object(builder, callee);
    Helper helper =
        known_kinds(builder, callee) == KINDS(KIND_NATIVE) ? HELPER_CALL_NATIVE : HELPER_CALL;
    spill_from(builder, call.callee_base + FRAME_FUNCTION);
    store(builder, link_place(builder, call.callee_base), safepoint(builder, call.callee_base));
    Node *inputs[5] = {NULL, builder->vm_node, slot_address(builder, call.callee_base),
                       count_with_open(builder, call.count)};
    if (routine)
        enter_routine(builder, routine, inputs[2], inputs[3], inputs);
    else
        inputs[0] = helper_node(builder, helper);
    Node *result = call_address(builder, inputs[0], REP_VALUE, inputs + 1, routine ? 4 : 3);
    result->callee_name = explain_callee(builder, callee);
    builder->path.has_polled |= routine != NULL;
    if (value_is(known, KIND_NATIVE) && value_as_native(known)->builtin == BUILTIN_ERROR) {
        end_block(builder, END_UNREACHABLE, NULL);
        return;
    }
    go_on_after_call(builder, call, result, target && returns_one_value(target->prototype));
}

static void call_in_general(Builder *builder) {
    make_call(builder, NULL);
}

/* Callees. */

static Node *load_routine(Builder *builder, Node *closure, Node *proof) {
    return load_word(builder, MEMBER(boxed(builder, closure), Closure, routine, REGION_IMMUTABLE),
                     proof);
}

static Node *known_routine(Builder *builder, Node *callee) {
    if (known_kinds(builder, callee) != KINDS(KIND_CLOSURE))
        return NULL;
    if (callee->kind == NODE_LINK)
        return ask(builder, ASK_ROUTINE_OF, callee, 0);
    Node *routine = callee->kind == NODE_ALLOCATE ? load_routine(builder, callee, NULL) : NULL;
    return routine && routine->kind == NODE_LINK ? routine : NULL;
}

/* Requires the callee to be that constant, which it then is for the rest of the call. */
static void require_callee(Builder *builder, Node *constant) {
    require(builder, machine(builder, LOW_EQUAL, boxed(builder, callee_of(builder)), constant),
            "another function");
    set_slot(builder, current_call(builder).callee_base + FRAME_FUNCTION, constant);
}

static void call_routine(Builder *builder, const Case *self) {
    Node *routine = self->node;
    Node *callee = callee_of(builder);
    Node *proof = NULL;
    if (!known_routine(builder, callee)) {
        Node *sole = ask(builder, ASK_SOLE_CLOSURE, routine, 0);
        if (sole) {
            require_callee(builder, sole);
        } else {
            proof = require_kinds(builder, callee, KINDS(KIND_CLOSURE));
            proof = require(
                builder, machine(builder, LOW_EQUAL, load_routine(builder, callee, proof), routine),
                "another function");
        }
    }
    if (!is_reachable(builder))
        return;
    if (self->key) {
        inline_call(builder, routine, proof, NULL);
        return;
    }
    Join done = {0};
    inline_base_case(builder, routine, proof, &done);
    if (is_reachable(builder))
        make_call(builder, routine);
    join_here(builder, &done);
}

static void call_any_closure(Builder *builder, const Case *self) {
    (void)self;
    Node *callee = callee_of(builder);
    Node *proof = require_kinds(builder, callee, KINDS(KIND_CLOSURE));
    if (is_reachable(builder))
        make_call(builder, load_routine(builder, callee, proof));
}

static void call_builtin(Builder *builder, const Case *self) {
    require_callee(builder, self->node);
    if (!is_reachable(builder))
        return;
    CallSite call = current_call(builder);
    call.first_kinds = observed_argument_kinds(self->key, 0);
    call.second_kinds = observed_argument_kinds(self->key, 1);
    if (builder->path.open == OPEN_UNCOUNTED ||
        !build_intrinsic(builder, value_as_native(known_object(builder, self->node))->builtin,
                         &call))
        make_call(builder, NULL);
}

/* All that the site has seen of calls to one target, as one case. */
static ProfileCase seen_calls(const SiteProfile *site, uint64_t target) {
    ProfileCase total = {0};
    for (unsigned i = 0; i < site->case_count; i++) {
        if (observed_target(site->cases[i].key) == target) {
            total.key |= site->cases[i].key;
            total.share += site->cases[i].share;
        }
    }
    return total;
}

/* Adds a case if knowing the target gains anything over a generic call. */
static bool add_target(Builder *builder, Cases *cases, uint64_t target) {
    ProfileCase seen = seen_calls(current_site(builder), target);
    if (target == TARGET_OTHER)
        return add_callable_cases(builder, cases, callee_of(builder), seen.share);
    if (target < TARGET_FIRST_ROUTINE) {
        Node *builtin =
            target > TARGET_NATIVE ? ask(builder, ASK_BUILTIN, NULL, target - TARGET_NATIVE) : NULL;
        if (builtin)
            add_case(cases, (Case){call_builtin, seen.share, seen.key, .node = builtin,
                                   .name = "library function"});
        return builtin;
    }
    bool is_root = target == builder->request->routine->target;
    Routine *found = is_root ? builder->request->routine : routine_find(builder->vm, target);
    bool inlines = found && should_inline(builder, found, seen.share);
    if (!inlines && !is_root)
        return false;
    Node *routine =
        is_root ? link_node(builder, LINK_ROOT_ROUTINE) : ask(builder, ASK_ROUTINE, NULL, target);
    add_case(cases, (Case){call_routine, seen.share, inlines, .node = routine,
                           .name = inlines ? "inlined" : "direct call"});
    return true;
}

void build_call(Builder *builder) {
    const SiteProfile *site = current_site(builder);
    Node *callee = callee_of(builder);
    Node *routine = known_routine(builder, callee);
    Value known = known_object(builder, callee);
    Cases cases = {0};
    bool is_covered = true;
    if (routine) {
        bool inlines = should_inline(builder, routine_of(builder, routine), 1);
        add_case(&cases, (Case){call_routine, 1, inlines, .node = routine,
                                .name = inlines ? "inlined" : "direct call"});
    } else if (value_is(known, KIND_NATIVE)) {
        Observation seen = seen_calls(site, TARGET_NATIVE + value_as_native(known)->builtin).key;
        add_case(&cases, (Case){call_builtin, 1, seen, .node = callee, .name = "library function"});
    } else {
        /* A site that has surprised once, or is known only from a window of calls, will meet more
         * callees. */
        const bool *split_sites = builder->frame->split_sites;
        is_covered = !site->others && !current_history(builder).failures &&
                     !(split_sites && split_sites[builder->frame->pc]);
        bool only_closures = true;
        for (unsigned i = 0; i < site->case_count; i++) {
            uint64_t target = observed_target(site->cases[i].key);
            only_closures &= target >= TARGET_FIRST_ROUTINE;
            bool is_repeat = false;
            for (unsigned j = 0; j < i; j++)
                is_repeat |= observed_target(site->cases[j].key) == target;
            if (!is_repeat)
                is_covered &=
                    cases.count < TARGET_CASE_LIMIT && add_target(builder, &cases, target);
        }
        if (!is_covered && only_closures && may_speculate(builder)) {
            add_case(&cases, (Case){call_any_closure, .share = 1, .name = "any Lua function",
                                    .is_catch_all = true});
            is_covered = true;
        }
    }
    build_cases(builder, &cases, is_covered && may_speculate(builder), call_in_general);
}
