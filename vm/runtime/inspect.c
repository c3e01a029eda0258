#include "vm/runtime/inspect.h"

#include "vm/interpreter/steps.h"
#include "vm/runtime/error.h"
#include "vm/runtime/hook.h"

/* A frame as it is on the stack. A compiled one stands for several activations. */
typedef struct Frame {
    Value *base;
    Link position;
} Frame;

static bool frame_is_bottom(Frame frame) {
    return frame.base[FRAME_LINK] == LINK_NONE;
}

static Frame frame_caller(Frame frame) {
    Value *origin = frame_origin(frame.base);
    Link link = origin[FRAME_LINK];
    switch (link_kind(link)) {
    case LINK_INTERPRETED:
        return (Frame){origin - ((const Step *)link_pointer(link))->callee_base, link};
    case LINK_COMPILED:
        return (Frame){origin - ((const CompiledSite *)link_pointer(link))->map->callee_base, link};
    default: return (Frame){origin - link_payload(link), origin[FRAME_SAVED_POSITION]};
    }
}

static const CompiledSite *site_at(Link position) {
    return link_kind(position) == LINK_COMPILED ? link_pointer(position) : NULL;
}

/* Whether the Lua function at `base` was called in tail position by one that is inlined. */
static bool replaces_inlined_caller(Value *base) {
    const CompiledSite *site = site_at(frame_origin(base)[FRAME_LINK]);
    return site && site->map->is_tail_call;
}

static bool is_tail_called(Value *base) {
    return (frame_origin(base)[FRAME_LINK] & LINK_TAIL_CALL) || replaces_inlined_caller(base);
}

static void describe_inlined(Activation *activation, const CompiledSite *site) {
    const InlineFrame *frame = &site->map->frames[activation->inline_depth];
    activation->function =
        compiled_slot(site, activation->physical_base, frame->base + FRAME_FUNCTION);
    activation->prototype = compiled_routine(site, activation->inline_depth)->prototype;
    activation->pc = frame->pc;
    activation->base = activation->physical_base + frame->base;
    activation->is_tail_call = frame->is_tail_call || (activation->inline_depth == 0 &&
                                                       is_tail_called(activation->physical_base));
}

static bool describe(Activation *activation, Frame frame) {
    if (frame_is_bottom(frame))
        return false;
    *activation = (Activation){.physical_base = frame.base, .position = frame.position};
    const CompiledSite *site = site_at(frame.position);
    if (site) {
        activation->inline_depth = site->map->frame_count - 1;
        describe_inlined(activation, site);
        return true;
    }
    activation->function = frame.base[FRAME_FUNCTION];
    activation->base = frame.base;
    if (value_is(activation->function, KIND_CLOSURE)) {
        const Routine *routine = frame_routine(frame.base);
        activation->prototype = routine->prototype;
        activation->is_tail_call = is_tail_called(frame.base);
        activation->pc = frame.position ? routine_pc(routine, link_pointer(frame.position)) : 0;
    }
    return true;
}

bool activation_first(const Execution *execution, Activation *activation) {
    return execution->base && describe(activation, (Frame){execution->base, execution->position});
}

/* How C called the function: LINK_FOR_HOOK, LINK_FOR_FINALIZER or neither. */
static Link purpose_of(const Activation *activation) {
    if (activation->inline_depth > 0)
        return 0;
    return frame_origin(activation->physical_base)[FRAME_LINK] &
           (LINK_FOR_HOOK | LINK_FOR_FINALIZER);
}

static void read_hook_note(Activation *activation, const Value *hook_base) {
    if (link_kind(activation->position) == LINK_INTERPRETED)
        activation->pc = (uint32_t)value_as_small(hook_base[HOOK_NOTE_PC]);
    activation->transferred =
        activation->physical_base + value_as_small(hook_base[HOOK_NOTE_FIRST]);
    activation->transfer_count = (int)value_as_small(hook_base[HOOK_NOTE_COUNT]);
}

bool activation_next(Activation *activation) {
    if (activation->inline_depth == 0) {
        const Value *origin = frame_origin(activation->physical_base);
        bool skips_caller =
            activation->prototype && replaces_inlined_caller(activation->physical_base);
        bool found = describe(
            activation, frame_caller((Frame){activation->physical_base, activation->position}));
        if (found && (origin[FRAME_LINK] & LINK_FOR_HOOK))
            read_hook_note(activation, origin);
        if (!skips_caller)
            return found;
    }
    activation->inline_depth--;
    activation->transfer_count = 0;
    describe_inlined(activation, link_pointer(activation->position));
    return true;
}

bool activation_at(const Execution *execution, int64_t level, Activation *activation) {
    bool found = level >= 0 && activation_first(execution, activation);
    for (; found && level > 0; level--)
        found = activation_next(activation);
    return found;
}

int activation_line(const Activation *activation) {
    uint32_t line =
        activation->prototype ? activation->prototype->positions[activation->pc].line : 0;
    return line ? (int)line : -1;
}

String *vm_where(Vm *vm, int64_t level, bool needs_line) {
    Activation activation;
    if (!activation_at(&vm->execution, level, &activation) || !activation.prototype ||
        (needs_line && activation_line(&activation) < 0))
        return string_from_text(vm, "");
    return string_format(vm, "%s:%d: ", activation.prototype->short_source,
                         activation_line(&activation));
}

const char *activation_callee_name(const Vm *vm, const Activation *caller, const char **name) {
    const Prototype *prototype = caller->prototype;
    Instruction instruction = prototype->code[caller->pc];
    if (instruction.opcode == OP_CALL || instruction.opcode == OP_TAIL_CALL)
        return prototype_describe_slot(
            prototype, caller->pc, prototype->depths[caller->pc] - instruction_pops(instruction),
            name);
    if (instruction.opcode == OP_ITERATE_CALL)
        return *name = "for iterator";
    Metamethod metamethod = opcode_metamethod(instruction.opcode);
    if (metamethod == META_COUNT)
        return NULL;
    *name = vm->metamethod_names[metamethod]->bytes + strlen("__");
    return "metamethod";
}

const char *activation_name(const Vm *vm, const Activation *activation, const char **name) {
    if (activation->is_tail_call)
        return NULL;
    Link purpose = purpose_of(activation);
    if (purpose) {
        *name = purpose == LINK_FOR_HOOK ? "?" : "__gc";
        return purpose == LINK_FOR_HOOK ? "hook" : "metamethod";
    }
    Activation caller = *activation;
    if (!activation_next(&caller) || !caller.prototype || !caller.position)
        return NULL;
    return activation_callee_name(vm, &caller, name);
}

/* Finds local `number`: returns its name, and its slot counted from the activation's base. */
static const char *find_local(const Activation *activation, int number, int64_t *slot) {
    const Prototype *prototype = activation->prototype;
    if (!prototype || !activation->position)
        return NULL;
    if (number < 0 && prototype->is_vararg) {
        const CompiledSite *site = site_at(activation->position);
        const InlineFrame *frame = site ? &site->map->frames[activation->inline_depth] : NULL;
        int64_t count =
            frame && frame->base != frame->origin
                ? frame->base - frame->origin - FRAME_HEADER - prototype->parameter_count
                : frame_vararg_count(activation->base, prototype->parameter_count);
        *slot = FRAME_FUNCTION - count - number - 1;
        return -(int64_t)number <= count ? "(vararg)" : NULL;
    }
    for (uint32_t i = 0; i < prototype->local_count; i++) {
        const LocalInfo *local = &prototype->locals[i];
        if (local->first_pc <= activation->pc && activation->pc < local->end_pc && --number == 0) {
            *slot = local->slot;
            return local->name;
        }
    }
    return NULL;
}

int activation_first_transfer(const Activation *activation) {
    const Prototype *prototype = activation->prototype;
    bool are_parameters = prototype && activation->pc == 0;
    int number = 1;
    for (int64_t slot; !are_parameters && find_local(activation, number, &slot);)
        number++;
    return number;
}

/* A value that is transferred and is no variable, or NULL. */
static Value *find_transfer(const Activation *activation, int number) {
    if (activation->transfer_count == 0)
        return NULL;
    int64_t index = (int64_t)number - activation_first_transfer(activation);
    return index >= 0 && index < activation->transfer_count ? activation->transferred + index
                                                            : NULL;
}

static const char *temporary_name(const Activation *activation) {
    return activation->prototype ? "(temporary)" : "(C temporary)";
}

bool activation_invalidate(const Activation *activation) {
    const CompiledSite *site = site_at(activation->position);
    if (site)
        site->code->links[LINK_INVALID_FLAG] = true;
    return site;
}

const char *activation_get_local(const Activation *activation, int number, Value *value) {
    int64_t slot = 0;
    const char *name = find_local(activation, number, &slot);
    const Value *transfer = name ? NULL : find_transfer(activation, number);
    if (transfer) {
        *value = *transfer;
        return temporary_name(activation);
    }
    if (name) {
        *value = activation->base[slot];
        if (value_is(*value, KIND_CELL))
            *value = value_as_cell(*value)->value;
    }
    return name;
}

const char *activation_set_local(Vm *vm, const Activation *activation, int number, Value value) {
    int64_t slot = 0;
    const char *name = find_local(activation, number, &slot);
    if (!name) {
        Value *transfer = find_transfer(activation, number);
        if (transfer)
            *transfer = value;
        return transfer ? temporary_name(activation) : NULL;
    }
    Value old = activation->base[slot];
    if (value_is(old, KIND_CELL)) {
        cell_set(vm, value_as_cell(old), value);
        return name;
    }
    activation->base[slot] = value;
    /* Compiled code has the old value in a register. */
    if (activation_invalidate(activation))
        vm->callbacks.assumption_broken(vm);
    return name;
}

Value *execution_top(const Execution *execution) {
    if (!execution->position)
        return execution->top;
    if (execution->open_top)
        return execution->open_top;
    const CompiledSite *site = site_at(execution->position);
    if (site)
        return execution->base + site->map->top;
    const Routine *routine = frame_routine(execution->base);
    return execution->base +
           routine->prototype->depths[routine_pc(routine, link_pointer(execution->position))];
}

static Value *frame_extent(Frame frame) {
    const CompiledSite *site = site_at(frame.position);
    if (site)
        return frame.base + site->code->frame_size;
    return frame.position ? frame.base + frame_routine(frame.base)->frame_size : frame.base;
}

Value *execution_extent(const Execution *execution) {
    Value *top = execution_top(execution);
    Value *extent = top + NATIVE_FREE_SLOTS;
    /* No frame is larger than this, so those further down cannot reach past the top. */
    const Value *lowest = top - FRAME_SIZE_LIMIT;
    for (Frame frame = {execution->base, execution->position};
         frame.base > lowest && !frame_is_bottom(frame); frame = frame_caller(frame))
        if (frame_extent(frame) > extent)
            extent = frame_extent(frame);
    return extent;
}

/* Clears the slots that the code does not keep up to date, so that they keep nothing alive. */
static void trace_compiled(Vm *vm, const CompiledSite *site, Value *base, const Value *end) {
    const FrameMap *map = site->map;
    for (int slot = FRAME_FUNCTION; slot < map->top && base + slot < end; slot++)
        if (slot != FRAME_LINK && map->slots[slot].state != SLOT_IN_FRAME)
            base[slot] = VALUE_NIL;
    CompiledCode *code = site->code;
    code->has_frame = true;
    for (uint32_t i = 0; i < code->object_link_count; i++)
        gc_mark(vm, code->links[code->object_links[i]]);
}

/* Likewise for the operands of an outer expression, which a later step writes. */
static void trace_interpreted(const Step *step, Value *base) {
    if (step_kind(step) != STEP_call && step_kind(step) != STEP_call_open)
        return;
    Value *function = base + step->callee_base + FRAME_FUNCTION;
    for (uint32_t slots = step->unwritten; slots; slots &= slots - 1)
        function[-1 - __builtin_ctz(slots)] = VALUE_NIL;
}

static Value *displace(Value *address, ptrdiff_t displacement) {
    return (Value *)((char *)address + displacement);
}

void execution_trace(Vm *vm, Execution *execution, ptrdiff_t displacement) {
    Execution view = *execution;
    view.base = displace(view.base, displacement);
    view.top = displace(view.top, displacement);
    if (view.open_top)
        view.open_top = displace(view.open_top, displacement);
    Value *top = execution_top(&view);

    /* A call's results may lie over slots of the innermost frame, which its map leaves out. */
    const Value *end = top;
    for (Frame frame = {view.base, view.position}; !frame_is_bottom(frame);
         frame = frame_caller(frame)) {
        if (site_at(frame.position))
            trace_compiled(vm, site_at(frame.position), frame.base, end);
        else if (link_kind(frame.position) == LINK_INTERPRETED)
            trace_interpreted(link_pointer(frame.position), frame.base);
        end = frame_origin(frame.base) + FRAME_FUNCTION;
    }
    for (const Value *slot = displace(view.stack_start, displacement); slot < top; slot++)
        gc_mark(vm, *slot);
    for (uint32_t i = 0; i < execution->to_be_closed.count; i++)
        gc_mark(vm, execution->to_be_closed.items[i]);
    if (displacement)
        return;

    Value *extent = execution_extent(execution);
    if (extent < execution->stack_ready)
        execution->stack_ready = extent;
    if (top < execution->stack_ready)
        memset(top, 0, (size_t)(execution->stack_ready - top) * sizeof *top);
    vm_update_call_limit(vm);
}
