/* What the VM needs to know about a compiled frame. The compiler fills these in.
 *
 * A compiled frame is laid out as the interpreter would lay out its function and all that is
 * inlined in it, but most slots are not kept up to date. At each place where the runtime can look,
 * a FrameMap says which are, and where the other values are. */
#ifndef TVM_VM_RUNTIME_COMPILED_H
#define TVM_VM_RUNTIME_COMPILED_H

#include "vm/runtime/frame.h"

typedef enum SlotState {
    SLOT_ELSEWHERE, /* no object, and only the native code knows it; or an inlined frame's link */
    SLOT_IN_FRAME,
    SLOT_IMMEDIATE,   /* the constant `operand` */
    SLOT_LINKED,      /* entry `operand` of the link table */
    SLOT_RAW_INTEGER, /* at an exit: in the frame, but not boxed */
    SLOT_RAW_FLOAT,
    SLOT_SUNK, /* at an exit: object number `operand` of those that the code has not made */
} SlotState;

typedef struct SlotSource {
    SlotState state;
    uint64_t operand;
} SlotSource;

typedef struct InlineFrame {
    uint32_t routine; /* its entry in the link table */
    uint32_t pc;
    uint16_t origin, base; /* from the physical base; they differ in a vararg function */
    bool is_tail_call;
} InlineFrame;

typedef struct FrameMap {
    const InlineFrame *frames; /* outermost first */
    const SlotSource *slots;   /* indexed from FRAME_FUNCTION up to `top` */
    uint16_t frame_count;
    uint16_t top;
    uint16_t callee_base; /* of the call made here */
    bool is_tail_call; /* a Lua callee has, for all that a script can tell, replaced the last frame
                        */
} FrameMap;

/* The entry of a link table that the code tests after each call, and leaves if it is set. */
enum { LINK_INVALID_FLAG = 0 };

/* A unit as one state has bound it. */
typedef struct CompiledCode {
    RoutineEntry *entry;
    uint64_t *links;
    /* The entries of `links` that are objects. They are weak, except while the code has a frame. */
    uint32_t *object_links;
    uint32_t object_link_count;
    uint32_t frame_size;
    bool has_frame; /* set whenever the collector meets one */
} CompiledCode;

typedef struct CompiledSite {
    CompiledCode *code;
    const FrameMap *map;
} CompiledSite;

/* The value of a slot that is in the frame or constant; nil for any other. */
static inline Value compiled_slot(const CompiledSite *site, const Value *base, int slot) {
    const SlotSource *source = &site->map->slots[slot];
    switch (source->state) {
    case SLOT_IN_FRAME: return base[slot];
    case SLOT_IMMEDIATE: return source->operand;
    case SLOT_LINKED: return site->code->links[source->operand];
    default: return VALUE_NIL;
    }
}

static inline Routine *compiled_routine(const CompiledSite *site, int depth) {
    return value_as_pointer(site->code->links[site->map->frames[depth].routine]);
}

#endif
