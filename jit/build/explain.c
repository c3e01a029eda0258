/* What the builder notes for the account: see jit/account/notes.h. */
#include "jit/account/words.h"
#include "jit/build/builder.h"
#include "jit/jit.h"

enum {
    OPERAND_LIMIT = 3,
    /* A site with more cases than this has no fast path for some of them. */
    MEGAMORPHIC_CASES = 4,
};

/* A slow path is worth a warning from this many runs for each iteration of the loop around it, or
 * else for each entry into the unit; and from this share of its site's runs. */
static const double WORRYING_FREQUENCY = 0.2;
static const double WORRYING_SHARE = 0.05;

static Notes *notes_for(const Builder *builder, unsigned trace, unsigned report) {
    Notes *notes = builder->graph->notes;
    return notes && ((notes->trace & trace) || (notes->report & report)) ? notes : NULL;
}

/* As the bytecode has it: the builder's own may stand for the call of a metamethod. */
static Instruction source_instruction(const Builder *builder) {
    return builder->frame->prototype->code[builder->frame->pc];
}

static Words site_words(const Builder *builder) {
    return words_for_site(builder->frame->prototype, builder->frame->pc);
}

static bool is_hot(const Builder *builder, double frequency) {
    return frequency >= WORRYING_FREQUENCY * (builder->loop ? builder->loop->frequency : 1);
}

/* Counts. */

static LinkIndex tally(Builder *builder, RowKey key, unsigned column) {
    Graph *graph = builder->graph;
    LinkIndex link = notes_add_counter(graph->notes, &graph->manifest, key, column);
    emit(builder, (Node){.kind = NODE_TALLY, .immediate = link, .has_effect = true});
    graph->node_count--; /* nothing refers to it, and the builder goes by this number */
    return link;
}

void explain_side(Builder *builder, bool jumped) {
    if (!notes_for(builder, 0, REPORT_BRANCHES))
        return;
    unsigned flags = source_instruction(builder).flags;
    const char *other_kind = flags & FLAG_LOGIC ? "logic" : "if";
    tally(builder,
          (RowKey){SHEET_BRANCHES, site_words(builder).text,
                   .subject = flags & FLAG_LOOP ? "loop" : other_kind},
          jumped != !!(flags & FLAG_HOLDS_ON_JUMP));
}

/* A variant may end in a return or a tail call, so it is counted where it is tried, less the times
 * that the next one was. */
void explain_variant(Builder *builder, const Cases *cases, unsigned index, uint32_t *previous) {
    Notes *notes = notes_for(builder, 0, REPORT_SPECIALIZATIONS);
    if (!notes || cases->is_nested)
        return;
    const char *name = index < cases->count ? cases->items[index].name : "generic";
    unsigned ordinal = 1;
    for (unsigned i = 0; i < index; i++)
        ordinal += strcmp(cases->items[i].name, name) == 0;
    Words variant = {""};
    words_add(&variant, ordinal > 1 ? "%s #%u" : "%s", name, ordinal);
    LinkIndex link =
        tally(builder,
              (RowKey){SHEET_VARIANTS, site_words(builder).text,
                       opcode_info[source_instruction(builder).opcode].name, variant.text},
              0);
    if (*previous)
        notes->counters.items[*previous - 1].passed_on = link;
    *previous = notes->counters.count;
}

const char *explain_callee(Builder *builder, const Node *callee) {
    Notes *notes = notes_for(builder, 0, REPORT_BOUNDARIES);
    if (!notes)
        return NULL;
    Value known = known_object(builder, callee);
    if (value_is_function(known))
        return notes_keep(notes, words_for_value(builder->vm, known).text);
    const Frame *frame = builder->frame;
    Instruction instruction = source_instruction(builder);
    const char *name = NULL;
    const char *origin = instruction.opcode == OP_CALL || instruction.opcode == OP_TAIL_CALL
                             ? prototype_describe_slot(frame->prototype, frame->pc,
                                                       frame->prototype->depths[frame->pc] -
                                                           instruction_pops(instruction),
                                                       &name)
                             : NULL;
    Words words = {"generic call"};
    if (origin)
        words_add(&words, " of %s '%s'", origin, name);
    return notes_keep(notes, words.text);
}

/* Warnings. */

static const char *advice_for(SiteKind kind, Opcode opcode, bool is_megamorphic) {
    if (kind == SITE_CALL)
        return is_megamorphic ? "Call fewer different functions from here: group the work by kind, "
                                "or test for the common one first"
                              : NULL;
    if (kind == SITE_RECEIVER)
        return is_megamorphic
                   ? "Give these tables the same fields in the same order, best in one constructor"
                   : "Use a table with a few fixed fields, and a table for __index; or keep the "
                     "value in a local";
    if (kind == SITE_INDEX)
        return "Index a plain table here, or one whose metamethod is a small Lua function";
    return opcode == OP_CONCAT ? "Concatenate only strings and numbers here"
                               : "Give it numbers only: convert strings once with tonumber, and "
                                 "keep metamethods small";
}

void explain_cases(Builder *builder, const Cases *cases, bool speculates) {
    Notes *notes = notes_for(builder, TRACE_WARNINGS, 0);
    const SiteProfile *site = current_site(builder);
    if (!notes || cases->is_nested || site->evidence != EVIDENCE_OBSERVED || !site->case_count)
        return;
    double slow_share = 1;
    bool has_slow_path = !speculates || !cases->count;
    for (unsigned i = 0; i < cases->count; i++) {
        has_slow_path |= cases->items[i].is_catch_all;
        slow_share -= cases->items[i].is_catch_all ? 0 : cases->items[i].share;
    }
    Opcode opcode = source_instruction(builder).opcode;
    SiteKind kind = opcode_info[opcode].site;
    bool is_megamorphic = (kind == SITE_CALL || kind == SITE_RECEIVER) &&
                          (site->case_count > MEGAMORPHIC_CASES || site->others);
    const char *advice = advice_for(kind, opcode, is_megamorphic);
    if (!advice || !has_slow_path || opcode == OP_MARK_CLOSE || slow_share < WORRYING_SHARE ||
        !is_hot(builder, builder->path.frequency * slow_share))
        return;
    const Frame *frame = builder->frame;
    Words problem = {""};
    words_add(&problem, "%s is %s, and slow %.0f%% of the time: it meets %s",
              words_for_operation(frame->prototype, frame->pc).text,
              is_megamorphic ? "megamorphic" : "generic", 100 * slow_share,
              words_for_profile(builder->vm, frame->profile, frame->pc).text);
    VECTOR_PUSH(notes->warnings, (Warning){notes_keep(notes, site_words(builder).text),
                                           notes_keep(notes, problem.text), advice});
}

/* Inlining. */

static Decision *find_decision(const Builder *builder, const Routine *callee) {
    const Notes *notes = builder->graph->notes;
    for (uint32_t i = notes->decisions.count; i-- > 0;)
        if (notes->decisions.items[i].position == builder->graph->position &&
            notes->decisions.items[i].callee == callee)
            return &notes->decisions.items[i];
    return NULL;
}

void explain_decision(Builder *builder, Decision decision) {
    Notes *notes = builder->graph->notes;
    if (!notes || !is_reachable(builder) || find_decision(builder, decision.callee))
        return;
    decision.position = builder->graph->position;
    decision.is_hot = is_hot(builder, decision.frequency);
    VECTOR_PUSH(notes->decisions, decision);
    notes->refused_count += decision.verdict != VERDICT_INLINED;
}

void explain_inlining(Builder *builder, const Frame *callee) {
    Decision *decision = builder->graph->notes ? find_decision(builder, callee->routine) : NULL;
    if (!decision)
        return;
    if (callee->base_case) {
        decision->has_base_case = true;
        return;
    }
    /* A site can ask about one callee more than once, with different shares. */
    builder->graph->notes->refused_count -= decision->verdict != VERDICT_INLINED;
    decision->verdict = VERDICT_INLINED;
    decision->was_built = true;
}

void explain_split(Builder *builder, const Frame *frame, uint32_t pc, const SiteProfile *shared) {
    Notes *notes = notes_for(builder, TRACE_SPLIT, 0);
    if (!notes)
        return;
    const Frame *caller = builder->frame;
    Words words = words_for_site(frame->prototype, pc);
    words_add(&words, ", called at line %u, has %u of %u%s cases of %s: %s",
              caller->prototype->positions[caller->pc].line,
              profile_site(frame->profile, pc)->case_count, shared->case_count,
              shared->others ? " or more" : "", words_for_operation(frame->prototype, pc).text,
              words_for_profile(builder->vm, frame->profile, pc).text);
    /* A loop whose first iteration is built apart has each copy twice. */
    for (uint32_t i = 0; i < notes->splits.count; i++)
        if (strcmp(notes->splits.items[i], words.text) == 0)
            return;
    VECTOR_PUSH(notes->splits, notes_keep(notes, words.text));
}

/* Exits. */

/* How many of the current instruction's operands, from the first, its profile is about. */
static int profiled_operands(Instruction instruction) {
    int pops = (int)instruction_pops(instruction);
    switch (opcode_info[instruction.opcode].site) {
    case SITE_RECEIVER: return instruction.opcode >= OP_GET_FIELD;
    case SITE_INDEX: return pops < 2 ? pops : 2;
    case SITE_NONE: return 0;
    default: return pops;
    }
}

/* The state is often that of an earlier checkpoint, so a copy gets the operands above its top. */
static void add_operands(Builder *builder, Exit *exit) {
    const Frame *frame = builder->frame;
    Instruction instruction = source_instruction(builder);
    const State *state = exit->state;
    size_t bytes = (size_t)(state->top + FRAME_HEADER) * sizeof(Slot);
    State *copy =
        arena_allocate(&builder->graph->arena, sizeof *copy + bytes + OPERAND_LIMIT * sizeof(Slot));
    *copy = *state;
    copy->slots = (Slot *)memcpy(copy + 1, state->slots - FRAME_HEADER, bytes) + FRAME_HEADER;
    int first =
        frame->base + frame->prototype->depths[frame->pc] - (int)instruction_pops(instruction);
    int end = first + profiled_operands(instruction);
    for (int slot = first;
         slot < end && slot < builder->path.top && copy->top < state->top + OPERAND_LIMIT; slot++)
        if (builder->path.slots[slot].value)
            copy->slots[copy->top++] = (Slot){builder->path.slots[slot].value, false};
    exit->cause.first_operand = (uint16_t)state->top;
    exit->cause.operand_count = (uint8_t)(copy->top - state->top);
    exit->state = copy;
}

void explain_exit(Builder *builder, Exit *exit) {
    Notes *notes = notes_for(builder, TRACE_DEOPT, 0);
    if (!notes)
        return;
    const Frame *frame = builder->frame;
    bool is_of_instruction = exit->cause.kind == EXIT_GUARD && exit->cause.pc == frame->pc &&
                             exit->cause.routine == frame->link;
    VECTOR_PUSH(
        notes->expectations,
        is_of_instruction
            ? notes_keep(notes, words_for_profile(builder->vm, frame->profile, frame->pc).text)
            : "");
    /* Uncounted values lie where the operands would be put. */
    if (is_of_instruction && exit->state->open != OPEN_UNCOUNTED)
        add_operands(builder, exit);
}
