/* The audit's exact counts in compiled code: see vm/runtime/audit.h. A count is an effect, so no
 * later guard may go back to a checkpoint before it. */
#include "vm/runtime/audit.h"
#include "jit/build/builder.h"
#include "vm/runtime/loops.h"

static Node *audit_of(Builder *builder) {
    return ask(builder, ASK_AUDIT, link_node(builder, builder->frame->link), 0);
}

static size_t site_offset(const Builder *builder) {
    return offsetof(Audit, sites) + builder->frame->pc * sizeof(AuditSite);
}

static void count(Builder *builder, size_t offset) {
    Place place = {.object = audit_of(builder),
                   .offset = (int32_t)offset,
                   .width = sizeof(uint64_t),
                   .region = REGION_UNTRACKED};
    store(builder, place,
          machine(builder, LOW_ADD, load_word(builder, place, NULL), word(builder, 1)));
    builder->path.checkpoint = NULL;
}

/* Coverage can do without the likelier side of a branch, or without the exit of a back edge. */
static bool is_derived(Builder *builder, bool jumped) {
    const Frame *frame = builder->frame;
    bool is_forward = frame->prototype->code[frame->pc].b > frame->pc;
    return !builder->vm->audits_outcomes &&
           jumped == (is_forward && jump_probability(frame, frame->pc) > 0.5) &&
           ask(builder, ASK_DERIVED_SIDE, link_node(builder, frame->link),
               2 * (uint64_t)frame->pc + jumped);
}

void audit_side(Builder *builder, bool jumped) {
    if (builder->vm->audits_branches && !is_derived(builder, jumped))
        count(builder,
              site_offset(builder) + offsetof(AuditSite, sides) + jumped * sizeof(uint64_t));
}

void audit_call(Builder *builder) {
    if (builder->vm->audits_flow)
        count(builder, offsetof(Audit, calls));
}

/* Some value of the operand's type, for which nothing has to be boxed. */
static Node *of_same_type(Builder *builder, Node *operand) {
    if (operand->representation == REP_VALUE)
        return operand;
    if (operand->representation == REP_BOOL)
        return boxed(builder, truth(builder, true));
    return boxed(builder,
                 operand->representation == REP_WORD ? word(builder, 0) : real(builder, 0));
}

static Node *callee_of(const Builder *builder) {
    if (builder->instruction.opcode == OP_ITERATE_CALL)
        return peek(builder, ITERATE_VARIABLES - 1 - ITERATE_FUNCTION);
    return builder->path.slots[current_call(builder).callee_base + FRAME_FUNCTION].value;
}

void audit_instruction(Builder *builder) {
    Instruction instruction = builder->instruction;
    if (builder->vm->audits_flow &&
        audit_counts_jump(builder->frame->prototype, builder->frame->pc))
        audit_side(builder, true);
    if (!builder->vm->audits_outcomes || !audit_counts_outcomes(instruction.opcode))
        return;
    Node *site =
        machine(builder, LOW_ADD, audit_of(builder), word(builder, (int64_t)site_offset(builder)));
    if (audit_counts_types(instruction.opcode)) {
        Node *left = peek(builder, (int)instruction_pops(instruction) - 1);
        call_leaf(
            builder, HELPER_AUDIT_OPERANDS, REP_NONE, 0,
            ARGUMENTS(site, of_same_type(builder, left), of_same_type(builder, peek(builder, 0))));
    } else {
        call_leaf(builder, HELPER_AUDIT_CALLEE, REP_NONE, 0,
                  ARGUMENTS(site, of_same_type(builder, callee_of(builder))));
    }
    builder->path.checkpoint = NULL;
    builder->frame->audited = &builder->frame->prototype->code[builder->frame->pc];
}
