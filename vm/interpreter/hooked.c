/* The handler that every step of a routine has while a debug hook may see it. It reports the
 * step's events and then runs the step's own handler.
 *
 * Line events are about instructions, of which a step may begin several or none. They are those
 * that step_of maps to it, on the path that control took from Hook.last_pc. */
#include "vm/interpreter/steps.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/hook.h"
#include "vm/runtime/loops.h"

/* Instruction `pc` is about to begin, and `step` has not run. */
static HookPoint point_before(Vm *vm, Value *base, const Step *step, uint32_t pc) {
    const Routine *routine = frame_routine(base);
    const Prototype *prototype = routine->prototype;
    uint32_t step_pc = routine_pc(routine, step);
    int64_t used = prototype->depths[step_pc];
    if (prototype->code[step_pc].flags & FLAG_OPEN)
        used += vm->result_count;
    stand_at(vm, base, step);
    return (HookPoint){.pc = pc,
                       .top = base + (used > prototype->depths[pc] ? used : prototype->depths[pc])};
}

/* The instruction that followed `last` on the way to step number `index`. */
static uint32_t successor(const Routine *routine, uint32_t last, uint32_t index) {
    const Prototype *prototype = routine->prototype;
    bool has_jumped = last < prototype->length && instruction_jumps(prototype->code[last]) &&
                      routine->details->step_of[prototype->code[last].b] == index;
    return has_jumped ? prototype->code[last].b : last + 1;
}

/* The RETURN after a tail call is no part of the source, and compiled code leaves it out. */
static bool follows_tail_call(const Prototype *prototype, uint32_t pc) {
    return pc > 0 && prototype->code[pc - 1].opcode == OP_TAIL_CALL;
}

static void report_lines(Vm *vm, Value *base, const Step *step) {
    const Routine *routine = frame_routine(base);
    const Prototype *prototype = routine->prototype;
    const uint32_t *step_of = routine->details->step_of;
    uint32_t index = routine_step_number(routine, step);
    Hook *hook = coroutine_hook(vm->running);
    for (uint32_t pc = successor(routine, hook->last_pc, index);
         pc < prototype->length && (step_of[pc] == index || step_of[pc] == STEP_ABSORBED);
         pc = step_of[pc] == index ? pc + 1 : successor(routine, pc, index)) {
        uint32_t last = hook->last_pc;
        uint32_t line = prototype->positions[pc].line;
        hook->last_pc = pc;
        if ((pc <= last || line != prototype->positions[last].line) &&
            !follows_tail_call(prototype, pc))
            hook_report_line(vm, point_before(vm, base, step, pc), line);
    }
}

/* Only steps that every run has are counted: coverage adds its own, and a frame that leaves
 * compiled code has made some of its copies already. */
static void count_step(Vm *vm, Value *base, const Step *step, StepKind kind) {
    const Routine *routine = frame_routine(base);
    Hook *hook = coroutine_hook(vm->running);
    if (kind == STEP_move || kind == STEP_load || kind == STEP_count ||
        (kind == STEP_return_many &&
         follows_tail_call(routine->prototype, routine_pc(routine, step))) ||
        --hook->countdown > 0)
        return;
    hook->countdown = hook->count;
    hook->last_pc = routine_pc(routine, step);
    hook_report_count(vm, point_before(vm, base, step, hook->last_pc));
}

static void report_return(Vm *vm, Value *base, const Step *step) {
    HookPoint point = point_before(vm, base, step, routine_pc(frame_routine(base), step));
    point.values = base + step->b;
    point.count =
        step_kind(step) == STEP_return_one ? 1 : step->c + (step->detail ? vm->result_count : 0);
    hook_report_return(vm, point);
}

Value step_hooked(Vm *vm, Value *base, Step *step) {
    Routine *routine = frame_routine(base);
    StepKind kind = step_kind(step);
    if (vm->hook_events & HOOK_LINE)
        report_lines(vm, base, step);
    if (vm->hook_events & HOOK_COUNT)
        count_step(vm, base, step, kind);
    if (vm->hook_count == 0)
        routine_set_hooked(vm, routine, false);

    Recording recording = routine_recording(vm, routine, step);
    switch (vm->hook_events ? kind : STEP_KIND_COUNT) {
    case STEP_return_one:
    case STEP_return_none:
    case STEP_return_many: report_return(vm, base, step); break;
    case STEP_iterate_call: /* so that `next` has its events, like any iterator */
        base[step->b + ITERATE_POSITION] = ITERATE_BY_CALL;
        break;
    case STEP_call:
    case STEP_call_open:
    case STEP_tail_call: recording = RECORD_ALL_SLOWLY; break; /* which tells of natives */
    default: break;
    }
    return step_handlers[step_handler(kind, recording)](vm, base, step);
}

void report_entry(Vm *vm, Value *base) {
    Routine *routine = frame_routine(base);
    routine_set_hooked(vm, routine, true);
    HookPoint point = point_before(vm, base, routine->steps, 0);
    point.values = base;
    point.count = routine->parameter_count;
    hook_report_call(vm, point);
}
