/* A unit: one function or loop, compiled. It holds no address and belongs to no state. */
#ifndef TVM_JIT_UNIT_H
#define TVM_JIT_UNIT_H

#include "jit/low.h"
#include "jit/manifest.h"

typedef struct UnitExit {
    FrameMap map;
    int open; /* how many of the slots are open values; negative if none are */
    ExitCause cause;
    bool is_audited; /* see State */
} UnitExit;

typedef struct Unit {
    Arena arena; /* holds the maps' contents */
    Manifest manifest;
    VECTOR(FrameMap) sites; /* by the operand of their manifest entries */
    VECTOR(UnitExit) exits;
    Positions positions;
    LowFunction code; /* until the worker has it */
    uint32_t header;  /* or WHOLE_FUNCTION */
    uint32_t frame_size, inlined_count;
} Unit;

void unit_drop_code(Unit *unit);
void unit_free(Unit *unit);

#endif
