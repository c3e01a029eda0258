/* Deoptimization. A compiled frame already has the interpreter's layout, so nothing moves: the
 * slots that the code did not keep up to date are filled in, and each inlined function gets its
 * link. */
#include "jit/compiler.h"
#include "vm/interpreter/interpreter.h"
#include "vm/runtime/audit.h"

#include <stdlib.h>

static void fill_slots(Vm *vm, const CompiledSite *site, Value *base) {
    /* Boxing can run out of memory, and then no raw bits may be left for the collector to find. */
    int64_t big[FRAME_SIZE_LIMIT];
    int big_count = 0;
    const FrameMap *map = site->map;
    for (int slot = FRAME_FUNCTION; slot < map->top; slot++) {
        SlotState state = map->slots[slot].state;
        if (state == SLOT_RAW_FLOAT) {
            base[slot] += VALUE_FLOAT_OFFSET;
        } else if (state == SLOT_RAW_INTEGER &&
                   value_is_small(value_from_small((int64_t)base[slot]))) {
            base[slot] = value_from_small((int64_t)base[slot]);
        } else if (state == SLOT_RAW_INTEGER) {
            big[big_count++] = (int64_t)base[slot];
            base[slot] = VALUE_NIL;
        } else if (slot != FRAME_LINK) {
            base[slot] = compiled_slot(site, base, slot);
        }
    }
    for (int slot = map->top - 1; big_count > 0; slot--)
        if (map->slots[slot].state == SLOT_RAW_INTEGER && base[slot] == VALUE_NIL)
            base[slot] = value_from_big(vm, big[--big_count]);
}

static uint64_t field_bits(const CompiledSite *site, const Value *base, char *const *objects,
                           SlotSource source) {
    switch (source.state) {
    case SLOT_IN_FRAME: return base[source.operand];
    case SLOT_RAW_INTEGER: return (uint64_t)value_as_integer(base[source.operand]);
    case SLOT_LINKED: return site->code->links[source.operand];
    case SLOT_SUNK: return (uintptr_t)objects[source.operand];
    default: return source.operand;
    }
}

/* Makes the objects that the code did without. None is in a slot until all are complete. */
static void make_sunk_objects(Vm *vm, const CompiledSite *site, Value *base, const UnitExit *exit) {
    char *objects[SUNK_STORE_LIMIT];
    for (uint32_t i = 0; i < exit->store_count; i++)
        if (i == 0 || exit->stores[i].object != exit->stores[i - 1].object)
            objects[exit->stores[i].object] =
                gc_allocate(vm, KIND_ARRAY, exit->stores[i].object_bytes);
    for (uint32_t i = 0; i < exit->store_count; i++) {
        const SunkStore *store = &exit->stores[i];
        uint64_t bits = field_bits(site, base, objects, store->value);
        memcpy(objects[store->object] + store->offset, &bits, store->width);
    }
    for (int slot = FRAME_FUNCTION; slot < exit->map.top; slot++)
        if (exit->map.slots[slot].state == SLOT_SUNK)
            base[slot] = field_bits(site, base, objects, exit->map.slots[slot]);
}

static void link_frames(const CompiledSite *site, Value *base) {
    for (int depth = 0; depth < site->map->frame_count; depth++) {
        const InlineFrame *frame = &site->map->frames[depth];
        Link *link = &base[frame->origin + FRAME_LINK];
        if (depth > 0)
            *link = interpreter_link(compiled_routine(site, depth - 1), frame[-1].pc);
        if (frame->is_tail_call)
            *link |= LINK_TAIL_CALL;
        if (frame->base != frame->origin)
            base[frame->base + FRAME_LINK] = link_make(LINK_VARARG, frame->base - frame->origin);
    }
}

static __attribute__((noinline)) void rebuild_frames(Vm *vm, Value *base, Binding *binding,
                                                     uint32_t number) {
    const UnitExit *exit = &binding->unit->exits.items[number];
    /* A failure that --fail-guard has forced teaches nothing, and the code stays. */
    int64_t period = ((const Compiler *)vm->compiler)->options.fail_guard;
    bool is_forced = period && vm->guards_to_failure == 0;
    if (is_forced)
        vm->guards_to_failure = period;

    CompiledSite site = {&binding->code, &exit->map};
    fill_slots(vm, &site, base);
    if (exit->store_count)
        make_sunk_objects(vm, &site, base, exit);
    link_frames(&site, base);
    if (exit->open >= 0)
        vm->result_count = exit->open;
    const InlineFrame *innermost = &exit->map.frames[exit->map.frame_count - 1];
    interpreter_stand_at(vm, base + innermost->base, innermost->pc);
    if (exit->is_audited)
        vm->audited_already =
            &frame_routine(vm->execution.base)->details->audit->sites[innermost->pc];
    if (exit->cause.kind != EXIT_ROUTINE && !is_forced)
        policy_note_failure(vm, binding, number);
}

Value jit_exit(Vm *vm, Value *base, int64_t number, const uint64_t *links) {
    Binding *binding = binding_of(links);
    rebuild_frames(vm, base, binding, (uint32_t)number);
    /* A loop's code was called by the interpreter, which goes on by itself. */
    return binding->unit->header == WHOLE_FUNCTION ? interpreter_resume(vm, base) : VALUE_NIL;
}
