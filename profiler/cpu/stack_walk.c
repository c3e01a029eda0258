/* Finds the innermost Lua frame and follows its links: see stack_walk.h. Unlike
 * vm/runtime/inspect.c, it trusts nothing that it reads. */
#include "profiler/cpu/stack_walk.h"

#include "profiler/cpu/native_stack.h"
#include "vm/api/native.h"
#include "vm/interpreter/interpreter.h"
#include "vm/runtime/stack_pool.h"

#include <setjmp.h>

/* How far up a compiled frame is searched for what it has spilled. */
enum { SPILL_WORDS = 32 };

/* A frame, and where it stands: by a link, or by a position in compiled code. */
typedef struct Place {
    const Value *base;
    Link position;
    const CodeMap *map;
    const CodePosition *code;
} Place;

typedef struct Walk {
    SampledStack *stack;
    const Vm *vm;
    const CodeIndex *maps;
    const ucontext_t *interrupted;
    NativeStack native;

    /* The input and the findings of the attempt at hand. */
    const Execution *execution;
    Place place;
    const Value *witness_base; /* a frame that the links should pass, at that instruction */
    uint32_t witness_pc;
    bool met_witness;
} Walk;

static _Thread_local sigjmp_buf *recovery;

void stack_walk_recover(void) {
    if (recovery)
        siglongjmp(*recovery, 1);
}

/* A step that fails or faults leaves the stack as it was. */
static bool attempt(Walk *walk, bool (*step)(Walk *)) {
    sigjmp_buf landing;
    sigjmp_buf *outer = recovery;
    unsigned depth = walk->stack->depth;
    recovery = &landing;
    if (sigsetjmp(landing, false) == 0 && step(walk)) { /* NOLINT(cert-err52-cpp) */
        recovery = outer;
        return true;
    }
    recovery = outer;
    walk->stack->depth = depth;
    return false;
}

/* Following links. */

static bool is_full(const Walk *walk) {
    return walk->stack->depth >= SAMPLED_DEPTH_LIMIT;
}

static void add_frame(Walk *walk, SampledKind kind, const void *function, uint32_t pc) {
    if (!is_full(walk))
        walk->stack->frames[walk->stack->depth++] = (SampledFrame){(uintptr_t)function, pc, kind};
}

static bool is_base(const Execution *execution, const Value *base) {
    return (uintptr_t)base % sizeof *base == 0 && base >= execution->stack_start + FRAME_HEADER &&
           base <= execution->stack_ready;
}

static const Routine *routine_at(const Execution *execution, const Value *base) {
    return is_base(execution, base) && value_is(base[FRAME_FUNCTION], KIND_CLOSURE)
               ? frame_routine(base)
               : NULL;
}

/* Or one of their twins. */
static bool has_step(const Routine *routine, uintptr_t step) {
    size_t copies = routine->header.flags & ROUTINE_PROFILED ? 2 : 1;
    uintptr_t offset = step - (uintptr_t)routine->steps;
    return routine->details && offset < copies * routine->details->step_count * sizeof(Step) &&
           offset % sizeof(Step) == 0;
}

/* A function that made a tail call is left out, as the interpreter would have dropped it. */
static void add_inlined(Walk *walk, const CodeMap *map, const CodePosition *code) {
    for (bool is_replaced = false; code; code = code_map_caller(map, code)) {
        if (!is_replaced)
            add_frame(walk, SAMPLED_LUA, code->prototype, code->pc);
        is_replaced = code->is_tail_call;
    }
}

static void add_site(Walk *walk, const CompiledSite *site) {
    const SampledStack *stack = walk->stack;
    bool is_replaced = site->map->is_tail_call && stack->depth > 0 &&
                       stack->frames[stack->depth - 1].kind == SAMPLED_LUA;
    for (int depth = site->map->frame_count - 1 - is_replaced; depth >= 0; depth--)
        add_frame(walk, SAMPLED_LUA, compiled_routine(site, depth)->prototype,
                  site->map->frames[depth].pc);
}

/* False if the frame is not what its position says. */
static bool add_place(Walk *walk, Place place) {
    const Routine *routine = routine_at(walk->execution, place.base);
    unsigned first = walk->stack->depth;
    if (place.code) {
        add_inlined(walk, place.map, place.code);
    } else if (link_kind(place.position) == LINK_COMPILED) {
        add_site(walk, link_pointer(place.position));
    } else if (link_kind(place.position) == LINK_INTERPRETED) {
        if (!routine || !has_step(routine, link_payload(place.position)))
            return false;
        add_frame(walk, SAMPLED_LUA, routine->prototype,
                  routine_pc(routine, link_pointer(place.position)));
    } else if (routine) {
        add_frame(walk, SAMPLED_LUA, routine->prototype, 0);
    } else if (value_is(place.base[FRAME_FUNCTION], KIND_NATIVE)) {
        add_frame(walk, SAMPLED_NATIVE, native_code(value_as_native(place.base[FRAME_FUNCTION])),
                  0);
    } else {
        return false;
    }
    walk->met_witness |=
        place.base == walk->witness_base &&
        (walk->stack->depth == first || walk->stack->frames[first].pc == walk->witness_pc);
    return true;
}

/* Without a base if the link is none. */
static Place caller_of(const Execution *execution, const Value *base) {
    const Value *origin = frame_origin((Value *)base);
    Link link = is_base(execution, origin) ? origin[FRAME_LINK] : LINK_NONE;
    switch (link_kind(link)) {
    case LINK_INTERPRETED:
        return (Place){.base = origin - ((const Step *)link_pointer(link))->callee_base,
                       .position = link};
    case LINK_COMPILED:
        return (Place){.base =
                           origin - ((const CompiledSite *)link_pointer(link))->map->callee_base,
                       .position = link};
    case LINK_FROM_C:
        return (Place){.base = origin - link_payload(link),
                       .position = origin[FRAME_SAVED_POSITION]};
    default: return (Place){0};
    }
}

static bool follow_links(Walk *walk) {
    const Execution *execution = walk->execution;
    Place place = walk->place;
    while (place.base != execution->stack_start + FRAME_HEADER && !is_full(walk)) {
        if (!is_base(execution, place.base) || !add_place(walk, place))
            return false;
        Place caller = caller_of(execution, place.base);
        if (caller.base >= place.base)
            return false;
        place = caller;
    }
    return true;
}

static bool walk_from(Walk *walk, Place place) {
    walk->place = place;
    return attempt(walk, follow_links);
}

/* Finding the innermost frame. */

/* Whether links hold from there, without keeping the frames. */
static bool is_believable(Walk *walk, Place place) {
    unsigned depth = walk->stack->depth;
    bool holds = walk_from(walk, place);
    walk->stack->depth = depth;
    return holds;
}

/* An inlined tail call puts its function in the frame's slot, or leaves that to be cleared. */
static bool runs_code(const Walk *walk, Place place) {
    const Routine *routine = routine_at(walk->execution, place.base);
    for (const CodePosition *code = place.code; code; code = code_map_caller(place.map, code))
        if (routine ? routine->prototype == code->prototype
                    : code->is_tail_call && is_base(walk->execution, place.base))
            return true;
    return false;
}

/* The registers of a recursive function may still hold the bases of its callers, so the highest is
 * taken. */
static Place find_compiled(Walk *walk, uintptr_t address, const Clues *clues) {
    const CodeMap *map = code_index_find(walk->maps, address);
    Place best = {.map = map, .code = code_map_position(map, address)};
    for (unsigned i = 0; i < clues->count; i++) {
        Place place = best;
        place.base = (const Value *)clues->words[i];
        if (place.base > best.base && runs_code(walk, place) && is_believable(walk, place))
            best = place;
    }
    return best;
}

/* A base with one of its function's steps; or, during a call, with the step that its link names. */
static Place find_interpreted(Walk *walk, const Clues *clues, Place best) {
    for (unsigned i = 0; i < clues->count; i++) {
        const Value *base = (const Value *)clues->words[i];
        if (base <= best.base || !is_base(walk->execution, base))
            continue;
        const Routine *routine = routine_at(walk->execution, base);
        for (unsigned j = 0; j < clues->count; j++) {
            Link position = link_make(LINK_INTERPRETED, link_payload(clues->words[j]));
            Place place = {0};
            if (routine && has_step(routine, clues->words[j]))
                place = (Place){.base = base, .position = position};
            else if ((base[FRAME_LINK] & ~LINK_TAIL_CALL) == position)
                place = caller_of(walk->execution, base);
            if (place.base > best.base && is_believable(walk, place))
                best = place;
        }
    }
    return best;
}

/* On the way into or out of a function, a handler may have a base and no step. */
static Place find_entered(Walk *walk, const Clues *clues, Place best) {
    for (unsigned i = 0; i < clues->count; i++) {
        Place place = {.base = (const Value *)clues->words[i]};
        if (place.base > best.base && routine_at(walk->execution, place.base) &&
            is_believable(walk, place))
            best = place;
    }
    return best;
}

static Clues with_spills(const NativeStack *native) {
    Clues clues = native->compiled;
    for (int i = 0; i < SPILL_WORDS && clues.count < CLUE_LIMIT; i++)
        clues.words[clues.count++] = native->stack_pointer[i];
    return clues;
}

/* Compiled code may have no more use for its base. Then its caller is searched for instead. */
static bool walk_without_base(Walk *walk, Place innermost) {
    add_inlined(walk, innermost.map, innermost.code);
    Clues clues = with_spills(&walk->native);
    for (int i = 0; i < SPILL_WORDS; i++) {
        uintptr_t call = walk->native.stack_pointer[i] - 1;
        Place caller =
            code_index_find(walk->maps, call) ? find_compiled(walk, call, &clues) : (Place){0};
        if (caller.base)
            return walk_from(walk, caller);
    }
    Place caller = find_interpreted(walk, &clues, (Place){0});
    return caller.base && walk_from(walk, caller);
}

static Activity activity_at(const Walk *walk, Place place) {
    if (place.code || link_kind(place.position) == LINK_COMPILED)
        return place.code && walk->native.is_innermost ? ACTIVITY_COMPILED : ACTIVITY_RUNTIME;
    const Routine *routine = routine_at(walk->execution, place.base);
    if (!routine)
        return ACTIVITY_LIBRARY;
    return routine->header.flags & ROUTINE_PROFILED ? ACTIVITY_COUNTING : ACTIVITY_INTERPRETER;
}

/* vm->execution is right in a native, and otherwise may be left over from one. It is believed if it
 * lies beyond the frame that the registers show, and was called from where that frame stands. */
static bool follow_execution(Walk *walk) {
    const SampledStack *stack = walk->stack;
    walk->met_witness = !walk->witness_base;
    if (!follow_links(walk) || !(walk->met_witness || is_full(walk)))
        return false;
    /* One C frame cannot be both a native and the interpreter that called it. */
    bool was_interpreted = link_kind(walk->place.base[FRAME_LINK]) == LINK_INTERPRETED;
    return walk->native.c_frame_count > 1 ||
           (!was_interpreted && stack->depth > 0 && stack->frames[0].kind == SAMPLED_NATIVE);
}

static bool walk_execution(Walk *walk, Place witness) {
    const Execution *execution = walk->execution;
    if (execution->base <= witness.base)
        return false;
    walk->witness_base = witness.base;
    if (witness.base)
        walk->witness_pc =
            witness.code ? witness.code->pc
                         : routine_pc(frame_routine(witness.base), link_pointer(witness.position));
    walk->place = (Place){.base = execution->base, .position = execution->position};
    walk->stack->activity = activity_at(walk, walk->place);
    return attempt(walk, follow_execution);
}

/* The usual case in the interpreter, which needs no unwinding. */
static bool walk_handler(Walk *walk) {
    const Value *base = (const Value *)native_argument(walk->interrupted, 2);
    uintptr_t step = native_argument(walk->interrupted, 3);
    const Routine *routine = routine_at(walk->execution, base);
    if (!routine || !has_step(routine, step))
        return false;
    walk->place = (Place){.base = base, .position = link_make(LINK_INTERPRETED, step)};
    walk->stack->activity = activity_at(walk, walk->place);
    return follow_links(walk);
}

static bool walk_running(Walk *walk) {
    const NativeStack *native = &walk->native;
    Place place = {0};
    if (native->map) {
        place = find_compiled(walk, native->address, &native->compiled);
        if (!place.base) {
            Clues clues = with_spills(native);
            place = find_compiled(walk, native->address, &clues);
        }
    }
    if (place.code && !place.base) {
        walk->stack->activity = activity_at(walk, place);
        return walk_without_base(walk, place);
    }
    for (unsigned i = 0; i < native->c_frame_count; i++)
        place = find_interpreted(walk, &native->c_frames[i], place);
    if (!native->is_innermost && walk_execution(walk, place))
        return true;
    if (native->c_frame_count && (uintptr_t)place.base != native_argument(walk->interrupted, 2))
        place = find_entered(walk, &native->c_frames[0], place);
    if (!place.base)
        return false;
    walk->stack->activity = activity_at(walk, place);
    return walk_from(walk, place);
}

static bool walk_resumers(Walk *walk) {
    for (const Coroutine *resumer = walk->vm->running->resumer; resumer && !is_full(walk);
         resumer = resumer->resumer) {
        const Execution *execution = walk->execution = &resumer->execution;
        if (!stack_is_occupant(resumer) ||
            !walk_from(walk, (Place){.base = execution->base, .position = execution->position}))
            return false;
    }
    return true;
}

static bool read_native_stack(Walk *walk) {
    native_stack_read(&walk->native, walk->vm, walk->maps, walk->interrupted);
    return true;
}

void stack_walk(SampledStack *stack, const Vm *vm, const CodeIndex *maps,
                const ucontext_t *interrupted) {
    Clues c_frames[NATIVE_FRAME_LIMIT];
    Walk walk = {.stack = stack,
                 .native.c_frames = c_frames,
                 .vm = vm,
                 .maps = maps,
                 .interrupted = interrupted,
                 .execution = &vm->execution};
    const NativeStack *native = &walk.native;
    stack->depth = 0;
    bool is_whole =
        !code_index_find(maps, native_address(interrupted)) && attempt(&walk, walk_handler);
    if (!is_whole) {
        attempt(&walk, read_native_stack);
        is_whole = attempt(&walk, walk_running);
    }
    if (!is_whole)
        stack->activity = native->map ? ACTIVITY_COMPILED : ACTIVITY_INTERPRETER;
    if (!is_whole && native->map)
        add_inlined(&walk, native->map, code_map_position(native->map, native->address));
    is_whole = is_whole && attempt(&walk, walk_resumers);

    if (is_full(&walk))
        stack->frames[stack->depth++] = SAMPLED_LABEL_FRAME("(too deep)");
    else if (!is_whole)
        stack->frames[stack->depth++] = SAMPLED_LABEL_FRAME("(unknown)");
    if (native->is_collecting || native->is_compiling)
        stack->activity = native->is_collecting ? ACTIVITY_COLLECTOR : ACTIVITY_COMPILER;
}
