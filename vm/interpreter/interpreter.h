/* The interpreter: tiers 0 and 1.
 *
 * At a function's first call its stack bytecode is quickened into steps. The stack's depth is known
 * at every instruction, so a step names its slots directly, and one step stands for an operation
 * with the pushes of locals and constants before it and the store or branch after it. A call from
 * one interpreted function to another uses no native stack. */
#ifndef TVM_VM_INTERPRETER_INTERPRETER_H
#define TVM_VM_INTERPRETER_INTERPRETER_H

#include "vm/bytecode/feedback.h"
#include "vm/runtime/compiled.h"
#include "vm/runtime/constructor.h"

/* A countdown serves the tier policy and decimation, and ends when the first of them is due. These
 * are the events that each still waits for after that. */
typedef struct Pace {
    int32_t to_visit, to_sample;
    int32_t block_rest; /* the events from that sample to the end of its block */
    bool has_gap;       /* or the two before are still to be drawn */
} Pace;

/* The hotness of the loop that starts at instruction `header`, and its native code if it has any.
 * That code is entered at a back edge with the frame as it stands. When it leaves the loop, it
 * returns with vm->execution at the step to go on from. */
typedef struct Loop {
    int32_t countdown;
    uint32_t header;
    const CompiledCode *code;
    Pace pace;
} Loop;

/* What a step does with the results of a call. */
typedef enum Wanted {
    WANTED_ONE_AT_MOST,
    WANTED_SEVERAL,
    WANTED_ALL,
    WANTED_BY_OPERATION, /* the step is no call, and the callee is its metamethod */
} Wanted;

/* Stands for an Observation, and is cheaper to work out: see sighting.h. */
typedef uint32_t Cue;

#define NO_CUE UINT32_MAX

typedef struct Step {
    uint16_t handler;
    union {
        uint16_t a;
        bool is_side_familiar[2]; /* of a branch, by whether it jumps */
    };
    uint16_t b, c;        /* usually slots: a = b OP c */
    uint16_t callee_base; /* where a call made by this step has its base */
    uint8_t wanted;
    uint8_t detail;
    union {
        int32_t jump; /* in bytes */
        struct {
            ShapeId shape;
            int16_t location;
        } cache;
        uint32_t index;
        /* Of a call: a bit for each slot, from its function down, that still has an old value. */
        uint32_t unwritten;
    };
    union {
        Value constant;
        String *key;
        Loop *loop;
    };
    union {
        Feedback *feedback; /* of a step that counts */
        Cue cues[2];        /* of one that watches: see record.h */
    };
} Step;

#define STEP_ABSORBED                                                                              \
    UINT32_MAX /* in step_of: the step before does this instruction's work too                     \
                */

typedef struct Quickened {
    uint32_t step_count, loop_count; /* under decimation, the steps' twins follow them */
    Pace pace;                       /* of the routine's calls */
    uint32_t *pc_of;                 /* by step: the instruction whose work it does */
    uint32_t *step_of;               /* by pc: the first step that is not yet done there */
    Loop *loops;                     /* by rising header */
    Constructor *constructors;       /* by template */
    struct Audit *audit;             /* NULL unless the state keeps one */
    struct Splits *splits;           /* NULL unless it has been counted by caller: see split.h */
} Quickened;

/* A routine's entry while it is interpreted. */
RoutineEntry interpreter_enter;

/* Runs from where vm->execution stands until the frame at `outermost` returns. */
Value interpreter_resume(Vm *vm, Value *outermost);

/* Makes vm->execution stand before instruction `pc` of the frame at `base`, all of whose slots are
 * filled in. */
void interpreter_stand_at(Vm *vm, Value *base, uint32_t pc);

/* The link of a call made by instruction `pc`. */
Link interpreter_link(const Routine *routine, uint32_t pc);

/* Makes the steps, unless they exist; frees them. */
void routine_quicken(Vm *vm, Routine *routine);
void routine_free_steps(Routine *routine);

/* Moves a quickened routine to tier 1, at once, also in the frames that it has. */
void routine_start_profiling(Vm *vm, Routine *routine);

/* Makes a routine's steps report to debug hooks, or stop doing so: see hook.h. */
void routine_set_hooked(Vm *vm, Routine *routine, bool is_hooked);

/* The calls or iterations that are left until callbacks.hot hears of this function or loop. */
int32_t routine_events_to_visit(const Routine *routine, uint32_t header);

/* Classes or routines have died, and their numbers or addresses will stand for others. */
void routines_forget_cues(Vm *vm);

/* Follows a change of vm->shares_counters. */
void routines_share_counters(Vm *vm);

/* Sets the code that calls of the routine run; NULL gives them back to the interpreter. */
void routine_set_code(Routine *routine, const CompiledCode *code);

Loop *routine_loop(const Routine *routine, uint32_t header);

/* The same for a step and its twin. */
static inline uint32_t routine_step_number(const Routine *routine, const Step *step) {
    uint32_t number = (uint32_t)(step - routine->steps);
    return number < routine->details->step_count ? number : number - routine->details->step_count;
}

static inline uint32_t routine_pc(const Routine *routine, const Step *step) {
    return routine->details->pc_of[routine_step_number(routine, step)];
}

#endif
