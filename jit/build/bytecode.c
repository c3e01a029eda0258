/* The walk over a function's instructions, and the attempts at a whole unit. */
#include "jit/build/builder.h"
#include "vm/interpreter/interpreter.h"

#include <stdlib.h>

enum {
    /* GCC's time grows faster than the code. A unit this large would take it several seconds. */
    NODE_LIMIT = 24000,
    /* Guesses only grow, so they settle; this bounds the time that they may take. */
    ATTEMPT_LIMIT = 24,
};

/* Of a branch side that was never seen but is compiled all the same. */
static const double UNSEEN_PROBABILITY = 0.001;

const Profile *profile_of(Builder *builder, Prototype *prototype) {
    ProfileList *profiles = &builder->guesses->profiles;
    for (uint32_t i = 0; i < profiles->count; i++)
        if (profiles->items[i]->prototype == prototype)
            return profiles->items[i];
    double start = clock_seconds();
    VECTOR_PUSH(*profiles, profile_make(builder->request->profile, prototype));
    *builder->request->profile_seconds += clock_seconds() - start;
    return profiles->items[profiles->count - 1];
}

static bool list_has(const ProfileList *list, const Profile *profile) {
    for (uint32_t i = 0; i < list->count; i++)
        if (list->items[i] == profile)
            return true;
    return false;
}

void frame_prepare(Builder *builder, Frame *frame, Node *routine) {
    frame->link = (LinkIndex)routine->immediate;
    frame->routine = manifest_pointer(&builder->graph->manifest, frame->link);
    routine_quicken(builder->vm, frame->routine);
    frame->prototype = frame->routine->prototype;
    frame->profile = profile_of(builder, frame->routine->prototype);
    if (!list_has(&builder->used_profiles, frame->profile))
        VECTOR_PUSH(builder->used_profiles, (Profile *)frame->profile);
    frame->joins =
        arena_allocate(&builder->graph->arena, frame->prototype->length * sizeof(Join *));
    find_loops(builder, frame);
    uint32_t end = (uint32_t)frame->base + frame->prototype->frame_size;
    if (builder->graph->frame_size < end)
        builder->graph->frame_size = end;
}

Node *constant_node(Builder *builder, uint32_t index) {
    Value value = builder->frame->routine->constants[index];
    if (value_is_integer(value))
        return word(builder, value_as_integer(value));
    return value_is_float(value)
               ? immediate(builder, value)
               : ask(builder, ASK_CONSTANT, link_node(builder, builder->frame->link), index);
}

static void leave_at(Builder *builder, uint32_t pc, const char *reason) {
    exit_to(builder, capture_state(builder, builder->frame, pc),
            exit_cause(builder, EXIT_ROUTINE, reason));
}

Join *join_at(Builder *builder, uint32_t pc) {
    Join **join = &builder->frame->joins[pc];
    if (!*join)
        *join = arena_allocate(&builder->graph->arena, sizeof(Join));
    return *join;
}

void build_jump(Builder *builder, uint32_t target) {
    Frame *frame = builder->frame;
    if (target <= frame->pc) {
        if (!build_back_edge(builder, target))
            leave_at(builder, target, "left the loop");
    } else if (enters_loop_sideways(frame, target)) {
        leave_at(builder, target, "jumped into a loop");
    } else {
        join_add(builder, join_at(builder, target));
    }
}

static bool may_leave_out_unseen(const Builder *builder) {
    return current_site(builder)->evidence == EVIDENCE_OBSERVED &&
           !builder->request->keeps_unseen_code && current_history(builder).failures == 0;
}

static bool leaves_out_side(const Builder *builder, const Node *jumps, bool jump_side) {
    const Frame *frame = builder->frame;
    Instruction instruction = builder->instruction;
    if (!may_leave_out_unseen(builder) || current_site(builder)->jump_probability != !jump_side ||
        known_kinds(builder, jumps) != KINDS_BOOLEAN)
        return false;
    /* A loop that has not ended yet is going to. */
    bool ends_loop = (instruction.flags & FLAG_LOOP) && instruction.opcode != OP_FOR_ENTER &&
                     jump_side != ((instruction.flags & FLAG_HOLDS_ON_JUMP) != 0);
    return !ends_loop &&
           (!frame->in_unit || frame->in_unit[jump_side ? instruction.b : frame->pc + 1]);
}

double jump_probability(const Frame *frame, uint32_t pc) {
    const SiteProfile *site = profile_site(frame->profile, pc);
    if (site->evidence == EVIDENCE_NONE)
        return -1;
    if (site->jump_probability < UNSEEN_PROBABILITY)
        return UNSEEN_PROBABILITY;
    return site->jump_probability > 1 - UNSEEN_PROBABILITY ? 1 - UNSEEN_PROBABILITY
                                                           : site->jump_probability;
}

void build_branch(Builder *builder, Node *jumps, void (*on_jump)(Builder *, Node *),
                  Node *context) {
    const Frame *frame = builder->frame;
    uint32_t target = builder->instruction.b;
    if (frame->base_case && frame->base_case->pc == frame->pc)
        jumps = truth(builder, frame->base_case->jumps);
    for (int side = 0; side < 2; side++) {
        if (leaves_out_side(builder, jumps, side)) {
            guard(builder, side ? negation(builder, jumps) : jumps, checkpoint(builder),
                  exit_cause(builder, EXIT_GUARD, "a branch not taken before"));
            jumps = truth(builder, !side);
        }
    }
    Join fell = {0};
    branch_unless(builder, jumps, jump_probability(frame, frame->pc), &fell);
    if (is_reachable(builder)) {
        builder->path.top = frame->base + frame->prototype->depths[target];
        audit_side(builder, true);
        explain_side(builder, true);
        if (on_jump)
            on_jump(builder, context);
        build_jump(builder, target);
    }
    if (join_enter(builder, &fell)) {
        builder->path.top = frame->base + frame->prototype->depths[frame->pc + 1];
        audit_side(builder, false);
        explain_side(builder, false);
    }
}

static void build_stack_operation(Builder *builder, Instruction instruction) {
    int slot = builder->frame->base + instruction.a;
    switch (instruction.opcode) {
    case OP_NIL:
        for (unsigned i = 0; i < instruction.a; i++)
            push(builder, immediate(builder, VALUE_NIL));
        break;
    case OP_FALSE:
    case OP_TRUE: push(builder, truth(builder, instruction.opcode == OP_TRUE)); break;
    case OP_CONSTANT: push(builder, constant_node(builder, instruction.b)); break;
    case OP_POP: replace(builder, instruction.a, NULL); break;
    case OP_GET_LOCAL: push(builder, builder->path.slots[slot].value); break;
    case OP_SET_LOCAL:
        set_slot(builder, slot, peek(builder, 0));
        replace(builder, 1, NULL);
        break;
    default: push(builder, NULL);
    }
}

static void build_instruction(Builder *builder, Instruction instruction) {
    Opcode opcode = instruction.opcode;
    audit_instruction(builder);
    switch (opcode) {
    case OP_NIL ... OP_SET_LOCAL:
    case OP_LINK: build_stack_operation(builder, instruction); break;
    case OP_MAKE_CELL ... OP_SET_UPVALUE:
    case OP_CLOSURE: build_variable(builder); break;
    case OP_GET_GLOBAL:
    case OP_GET_FIELD:
    case OP_GET_METHOD: build_get_field(builder); break;
    case OP_SET_GLOBAL:
    case OP_SET_FIELD: build_set_field(builder); break;
    case OP_GET_INDEX: build_get_index(builder); break;
    case OP_SET_INDEX: build_set_index(builder); break;
    case OP_NEW_TABLE ... OP_INIT_LIST: build_constructor(builder); break;
    case OP_ADD ... OP_BNOT: build_arithmetic(builder); break;
    case OP_NOT:
        replace(builder, 1, negation(builder, is_truthy(builder, peek(builder, 0))));
        break;
    case OP_LENGTH: build_length(builder); break;
    case OP_CONCAT: build_concat(builder); break;
    case OP_EQUAL ... OP_GREATER_EQUAL: build_comparison(builder); break;
    case OP_JUMP: build_jump(builder, instruction.b); break;
    case OP_JUMP_IF_FALSE:
    case OP_AND:
        build_branch(builder, negation(builder, is_truthy(builder, peek(builder, 0))), NULL, NULL);
        break;
    case OP_JUMP_IF_TRUE:
    case OP_OR: build_branch(builder, is_truthy(builder, peek(builder, 0)), NULL, NULL); break;
    case OP_FOR_PREPARE ... OP_FOR_LOOP: build_numeric_for(builder); break;
    case OP_ITERATE_PREPARE ... OP_ITERATE_TEST: build_iteration(builder); break;
    case OP_MARK_CLOSE:
    case OP_CLOSE: build_close(builder); break;
    case OP_VARARG: build_vararg(builder); break;
    case OP_CALL:
    case OP_TAIL_CALL: build_call(builder); break;
    case OP_RETURN: build_return(builder); break;
    case OPCODE_COUNT: break;
    }
    builder->frame->audited = NULL;
}

static void move_to_position(Builder *builder, uint32_t caller) {
    const Frame *frame = builder->frame;
    Graph *graph = builder->graph;
    graph->position = graph->positions.count;
    VECTOR_PUSH(graph->positions, (Position){frame->link, frame->pc, caller, frame->is_tail_call});
}

void build_body(Builder *builder, uint32_t first_pc) {
    Frame *frame = builder->frame;
    uint32_t call_position = builder->graph->position;
    for (uint32_t pc = first_pc; (pc = close_loops(builder, pc)) < frame->prototype->length; pc++) {
        frame->pc = pc;
        if (frame->joins[pc])
            join_here(builder, frame->joins[pc]);
        if (!is_reachable(builder))
            continue;
        move_to_position(builder, frame->inliner ? call_position : NO_POSITION);
        if (builder->graph->node_count > NODE_LIMIT) {
            end_block(builder, END_UNREACHABLE, NULL);
        } else if (frame->in_unit && !frame->in_unit[pc]) {
            leave_at(builder, pc, "left the loop");
        } else {
            builder->fallback = NULL;
            builder->instruction = frame->prototype->code[pc];
            builder->path.frequency = frame->scale * frame->profile->frequencies[pc];
            if (frame->loop_ends[pc])
                open_loop(builder);
            if (may_leave_out_unseen(builder) && current_site(builder)->executions == 0)
                exit_to(builder, checkpoint(builder),
                        exit_cause(builder, EXIT_GUARD, "code not run before"));
            else
                build_instruction(builder, builder->instruction);
        }
    }

    builder->graph->position = call_position;
}

static Node *parameter(Builder *builder, Parameter which) {
    return emit(builder,
                (Node){.kind = NODE_PARAMETER, .representation = REP_WORD, .immediate = which});
}

static void start_graph(Builder *builder) {
    const BuildRequest *request = builder->request;
    Graph *graph = builder->graph;
    *graph = (Graph){.prototype = request->routine->prototype, .header = request->header};
    if (request->takes_notes)
        graph->notes = notes_new(request->trace, request->report);
    manifest_start(&graph->manifest, request->routine);
    builder->slot_limit = graph->prototype->frame_size + INLINED_SLOT_LIMIT;
    Slot *slots = arena_allocate(
        &graph->arena, (size_t)(builder->slot_limit + 2 * NATIVE_FREE_SLOTS) * sizeof *slots);
    builder->path = (Path){.block = graph_new_block(graph, NULL, NULL),
                           .slots = slots + FRAME_HEADER,
                           .open = OPEN_NONE,
                           .frequency = 1};
    clobber(builder, REGIONS_ALL | REGIONS(REGION_IMMUTABLE));
    builder->vm_node = parameter(builder, PARAMETER_VM);
    builder->base_node = parameter(builder, PARAMETER_BASE);
    builder->links_node = parameter(builder, PARAMETER_LINKS);
}

static void attempt(Builder *builder) {
    start_graph(builder);
    uint32_t header = builder->request->header;
    Frame root = {.vararg_count = -1, .scale = 1, .pc = header == WHOLE_FUNCTION ? 0 : header};
    Node *routine = link_node(builder, LINK_ROOT_ROUTINE);
    builder->frame = &root;
    frame_prepare(builder, &root, routine);
    move_to_position(builder, NO_POSITION);

    builder->path.top = root.prototype->depths[root.pc];
    for (int slot = 0; slot < builder->path.top; slot++)
        reload_slot(builder, slot, KINDS_ANY);
    reload_slot(builder, FRAME_FUNCTION, KINDS(KIND_CLOSURE));
    Node *closure = ask(builder, ASK_SOLE_CLOSURE, routine, 0);
    if (closure)
        builder->path.slots[FRAME_FUNCTION].value = closure;
    if (header != WHOLE_FUNCTION)
        enter_at_loop(builder);
    else
        audit_call(builder);
    build_body(builder, root.pc);
    builder->frame = NULL;
    builder->graph->frame_size += NATIVE_FREE_SLOTS;
}

bool build_graph(const BuildRequest *request, Graph *graph, ProfileList *profiles) {
    Guesses guesses = {0};
    Builder *builder = memory_zeroed(1, sizeof *builder);
    bool is_built = false;
    for (int attempts = 0; attempts < ATTEMPT_LIMIT && !is_built; attempts++) {
        free(builder->used_profiles.items);
        *builder =
            (Builder){.request = request, .vm = request->vm, .graph = graph, .guesses = &guesses};
        guesses.were_wrong = false;
        attempt(builder);
        bool is_too_large = graph->node_count > NODE_LIMIT;
        is_built = !guesses.were_wrong && !is_too_large;
        if (!is_built)
            graph_release(graph);
        if (is_too_large)
            break;
    }
    for (uint32_t i = 0; i < guesses.profiles.count; i++) {
        if (is_built && list_has(&builder->used_profiles, guesses.profiles.items[i]))
            VECTOR_PUSH(*profiles, guesses.profiles.items[i]);
        else
            profile_free(guesses.profiles.items[i]);
    }
    free(builder->used_profiles.items);
    free(builder);
    free(guesses.profiles.items);
    free(guesses.loops.items);
    arena_release(&guesses.arena);
    return is_built;
}
