/* Links: the word between a function and its arguments, which says where the call came from. All
 * tiers share one chain of frames, so any of them can return to, or report on, any other.
 *
 * A link's top 16 bits are not zero, so to the collector it looks like a float. The same encoding
 * tells where the innermost frame stands, in Execution.position. */
#ifndef TVM_VM_RUNTIME_FRAME_H
#define TVM_VM_RUNTIME_FRAME_H

#include "vm/runtime/call.h"

typedef enum LinkKind {
    LINK_NONE,        /* the bottom of a stack; as a position, a native or a call not yet begun */
    LINK_INTERPRETED, /* the caller's Step */
    LINK_COMPILED,    /* the caller's CompiledSite */
    LINK_FROM_C,      /* how far below the caller's base is; its position is under the function */
    LINK_VARARG,      /* how far below the frame's original base is: see frame_enter_vararg */
} LinkKind;

enum { LINK_KIND_SHIFT = 48, LINK_KIND_MASK = 7, FRAME_SAVED_POSITION = -3 };

#define LINK_TAIL_CALL ((Link)1 << 51) /* the frame replaced the one that the caller made */
#define LINK_LEAVES ((Link)1 << 52)    /* the interpreter was entered here, and returns to C */
#define LINK_FOR_HOOK ((Link)1 << 53)  /* the function is called as a debug hook */
#define LINK_FOR_FINALIZER ((Link)1 << 54)
#define LINK_IS_HOOKED ((Link)1 << 55) /* hook_call_native made the call, and reports its end */

ALWAYS_INLINE Link link_make(LinkKind kind, uintptr_t payload) {
    return (Link)kind << LINK_KIND_SHIFT | payload;
}

ALWAYS_INLINE LinkKind link_kind(Link link) {
    return (LinkKind)(link >> LINK_KIND_SHIFT & LINK_KIND_MASK);
}

ALWAYS_INLINE uintptr_t link_payload(Link link) {
    return link & (((Link)1 << LINK_KIND_SHIFT) - 1);
}

ALWAYS_INLINE void *link_pointer(Link link) {
    return (void *)link_payload(link);
}

ALWAYS_INLINE Routine *frame_routine(const Value *base) {
    return value_as_closure(base[FRAME_FUNCTION])->routine;
}

/* Describes a native's frame, or that of a Lua function which has not begun. */
ALWAYS_INLINE void frame_stand_at_entry(Vm *vm, Value *base, int64_t count) {
    vm->execution.base = base;
    vm->execution.position = LINK_NONE;
    vm->execution.top = base + count;
}

ALWAYS_INLINE Value frame_call_native(Vm *vm, Value *base, int64_t count) {
    frame_stand_at_entry(vm, base, count);
    return value_as_native(base[FRAME_FUNCTION])->function(vm, base, (int)count);
}

/* Compiled code is not entered when the native stack runs low, or under a debug hook. */
ALWAYS_INLINE bool compiled_code_may_run(const Vm *vm) {
    return (uintptr_t)__builtin_dwarf_cfa() > vm->execution.native_soft_limit && !vm->hook_events;
}

/* What a call does when `slots` from its base would pass vm->call_limit: polls, and makes room. */
void frame_make_room(Vm *vm, Value *base, int64_t count, int64_t slots);

/* A vararg function runs in a second frame above its arguments, which stay where they are:
 *
 *     function link parameters extra-arguments | function LINK_VARARG parameters locals...
 *
 * Returns the new base. There must be room. */
Value *frame_enter_vararg(Value *base, int64_t count, int64_t parameter_count);

ALWAYS_INLINE int64_t frame_vararg_count(const Value *base, int64_t parameter_count) {
    return (int64_t)link_payload(base[FRAME_LINK]) - FRAME_HEADER - parameter_count;
}

/* Copies the first `wanted` values of `...` to `target`, padded with nil. */
void frame_copy_varargs(const Value *base, int64_t parameter_count, Value *target, int64_t wanted);

/* Copies all of `...` to `target`, sets vm->result_count and returns it. */
int64_t frame_push_varargs(Vm *vm, const Value *base, int64_t parameter_count, Value *target);

/* The base that the caller knows. */
ALWAYS_INLINE Value *frame_origin(Value *base) {
    Link link = base[FRAME_LINK];
    return link_kind(link) == LINK_VARARG ? base - link_payload(link) : base;
}

/* Returns `count` values from the frame at `base` as call.h describes; returns the C result. */
Value frame_return(Vm *vm, Value *base, const Value *values, int64_t count);

/* Replaces the frame at `base` by the one at `callee`, and returns its base. */
Value *frame_replace(Value *base, const Value *callee, int64_t count);

/* Turns a call's C result into `wanted` values from base[-2] up, padded with nil. */
void frame_spread_results(const Vm *vm, Value *base, Value result, int64_t wanted);

/* A call's C result as one value. */
ALWAYS_INLINE Value frame_first_result(const Vm *vm, const Value *base, Value result) {
    if (LIKELY(result != VALUE_MULTIPLE))
        return result;
    return vm->result_count ? base[FRAME_FUNCTION] : VALUE_NIL;
}

/* Polls just after the call at `callee` has returned, keeping its results. */
void frame_poll_with_result(Vm *vm, Value *callee, Value result);

#endif
