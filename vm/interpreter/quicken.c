/* Turns stack bytecode into steps, by running it on a stack of descriptions.
 *
 * Pushing a local or a constant emits nothing: the slot only notes where its value is, and the step
 * that pops it reads it from there. A slot gets its value, is "settled", when something needs it in
 * place: a call, a jump, a label, or a store to the local that it stands for. Since calls cannot
 * change a caller's slots, nothing else can make a note stale.
 *
 * Deoptimization fills in every slot, so it can enter the steps before any instruction. */
#include "vm/interpreter/decimation.h"
#include "vm/interpreter/record.h"
#include "vm/interpreter/split.h"
#include "vm/object/string.h"
#include "vm/runtime/audit.h"
#include "vm/runtime/loops.h"

#include <limits.h>
#include <stdlib.h>

typedef struct Note {
    bool is_constant;
    bool is_link;  /* which only its call writes */
    uint16_t slot; /* the slot itself once settled */
    Value constant;
} Note;

typedef struct Quickener {
    Vm *vm;
    Routine *routine;
    const Prototype *prototype;
    Quickened *result;
    Note *notes;
    bool *is_target;
    VECTOR(Step) steps;
    VECTOR(uint32_t) pcs;
    uint32_t pc;
    unsigned depth;
    unsigned settled_below; /* spares settle_all a walk over the locals */
} Quickener;

static Step *emit(Quickener *quickener, StepKind kind, Step step) {
    step.handler = kind;
    if (opcode_metamethod(quickener->prototype->code[quickener->pc].opcode) != META_COUNT)
        step.wanted = WANTED_BY_OPERATION;
    if (!step.callee_base)
        step.callee_base = (uint16_t)(quickener->prototype->depths[quickener->pc] + FRAME_HEADER);
    VECTOR_PUSH(quickener->steps, step);
    VECTOR_PUSH(quickener->pcs, quickener->pc);
    return &quickener->steps.items[quickener->steps.count - 1];
}

static void copy_to(Quickener *quickener, unsigned slot, Note source) {
    if (source.is_constant)
        emit(quickener, STEP_load, (Step){.a = (uint16_t)slot, .constant = source.constant});
    else if (source.slot != slot)
        emit(quickener, STEP_move, (Step){.a = (uint16_t)slot, .b = source.slot});
}

static void settle(Quickener *quickener, unsigned slot) {
    copy_to(quickener, slot, quickener->notes[slot]);
    quickener->notes[slot] =
        (Note){.is_link = quickener->notes[slot].is_link, .slot = (uint16_t)slot};
}

static void settle_from(Quickener *quickener, unsigned first) {
    for (unsigned slot = first; slot < quickener->depth; slot++)
        settle(quickener, slot);
}

static void settle_all(Quickener *quickener) {
    settle_from(quickener, quickener->settled_below);
    quickener->settled_below = quickener->depth;
}

static bool is_copied(const Quickener *quickener, unsigned local, unsigned by) {
    return by != local && !quickener->notes[by].is_constant && quickener->notes[by].slot == local;
}

/* Before `local` changes. */
static void settle_copies(Quickener *quickener, unsigned local) {
    for (unsigned slot = quickener->settled_below; slot < quickener->depth; slot++)
        if (is_copied(quickener, local, slot))
            settle(quickener, slot);
    quickener->notes[local] = (Note){.slot = (uint16_t)local};
}

static void push(Quickener *quickener, Note note) {
    if (quickener->settled_below > quickener->depth)
        quickener->settled_below = quickener->depth;
    quickener->notes[quickener->depth++] = note;
}

static void push_constant(Quickener *quickener, Value constant) {
    push(quickener, (Note){.is_constant = true, .constant = constant});
}

static uint16_t push_settled(Quickener *quickener, unsigned count) {
    uint16_t first = (uint16_t)quickener->depth;
    for (unsigned i = 0; i < count; i++)
        push(quickener, (Note){.slot = (uint16_t)quickener->depth});
    return first;
}

static Note peek(const Quickener *quickener, unsigned distance) {
    return quickener->notes[quickener->depth - 1 - distance];
}

/* Returns a slot that holds the value. */
static uint16_t pop_slot(Quickener *quickener) {
    if (peek(quickener, 0).is_constant)
        settle(quickener, quickener->depth - 1);
    return quickener->notes[--quickener->depth].slot;
}

static Value pop_constant(Quickener *quickener) {
    return quickener->notes[--quickener->depth].constant;
}

/* Returns the first of the slots. */
static uint16_t pop_settled(Quickener *quickener, unsigned count) {
    settle_from(quickener, quickener->depth - count);
    quickener->depth -= count;
    return (uint16_t)quickener->depth;
}

/* The next instruction, if the current step may do its work too. */
static const Instruction *absorbable(const Quickener *quickener) {
    uint32_t next = quickener->pc + 1;
    return next < quickener->prototype->length && !quickener->is_target[next]
               ? &quickener->prototype->code[next]
               : NULL;
}

static void absorb(Quickener *quickener) {
    quickener->result->step_of[quickener->pc + 1] = STEP_ABSORBED;
}

/* Emits a step that yields one value, straight into a local if that is where it goes next. */
static void emit_value(Quickener *quickener, StepKind kind, Step step) {
    const Instruction *next = absorbable(quickener);
    if (next && next->opcode == OP_SET_LOCAL) {
        settle_copies(quickener, next->a);
        step.a = next->a;
        absorb(quickener);
    } else {
        step.a = push_settled(quickener, 1);
    }
    emit(quickener, kind, step);
}

/* `jump` holds the target's pc until resolve_jumps. */
static void emit_jump(Quickener *quickener, StepKind kind, Step step, uint32_t target) {
    settle_all(quickener);
    step.index = target;
    emit(quickener, kind, step);
}

/* Pops two operands into b and c, or one of them into `constant`; returns the form's offset. */
static int pop_operands(Quickener *quickener, Step *step, bool left_may_be_constant) {
    if (peek(quickener, 0).is_constant) {
        step->constant = pop_constant(quickener);
        step->b = pop_slot(quickener);
        return 1;
    }
    step->c = pop_slot(quickener);
    if (left_may_be_constant && peek(quickener, 0).is_constant) {
        step->constant = pop_constant(quickener);
        return 2;
    }
    step->b = pop_slot(quickener);
    return 0;
}

static bool equals_only_itself(Value constant) {
    return value_is(constant, KIND_STRING) ? string_is_short(value_as_string(constant))
                                           : constant <= VALUE_TRUE || value_is_small(constant);
}

static void quicken_comparison(Quickener *quickener, Opcode opcode) {
    const Instruction *next = absorbable(quickener);
    Step step = {0};
    if (!next || (next->opcode != OP_JUMP_IF_FALSE && next->opcode != OP_JUMP_IF_TRUE)) {
        step.c = pop_slot(quickener);
        step.b = pop_slot(quickener);
        step.detail = (uint8_t)opcode;
        emit_value(quickener, STEP_compare, step);
        return;
    }
    StepKind kind = STEP_if_equal;
    if (opcode >= OP_LESS)
        kind = STEP_if_less + 2 * (opcode - OP_LESS);
    else if (!equals_only_itself(peek(quickener, 0).constant))
        settle(quickener, quickener->depth - 1);
    step.detail = (next->opcode == OP_JUMP_IF_TRUE) != (opcode == OP_NOT_EQUAL);
    kind += pop_operands(quickener, &step, false);
    absorb(quickener);
    emit_jump(quickener, kind, step, next->b);
}

static Step field_step(const Quickener *quickener, Instruction instruction) {
    String *key = value_as_string(quickener->routine->constants[instruction.b]);
    return (Step){.key = key,
                  .cache.shape = SHAPE_NEVER,
                  .detail = (key->header.flags & STRING_METAMETHOD) != 0};
}

static void quicken_constructor(Quickener *quickener, Instruction instruction) {
    Constructor *constructor = &quickener->result->constructors[instruction.b];
    *constructor = constructor_resolve(quickener->vm, quickener->routine, instruction.b);
    Step step = {.b = pop_settled(quickener, instruction.a), .c = instruction.a};
    if (constructor->shape && !constructor->item_count) {
        step.cache.shape = constructor->shape->id;
        emit_value(quickener, STEP_new_record, step);
    } else {
        step.constant = (uintptr_t)constructor;
        emit_value(quickener, STEP_new_table, step);
    }
}

static void quicken_access(Quickener *quickener, Instruction instruction) {
    Step step = {0};
    if (opcode_info[instruction.opcode].b == OPERAND_KEY)
        step = field_step(quickener, instruction);
    switch (instruction.opcode) {
    case OP_GET_GLOBAL:
    case OP_GET_FIELD:
        step.b = instruction.opcode == OP_GET_FIELD ? pop_slot(quickener) : instruction.a;
        emit_value(quickener, instruction.opcode == OP_GET_FIELD ? STEP_get_field : STEP_get_global,
                   step);
        break;
    case OP_SET_GLOBAL:
    case OP_SET_FIELD:
        step.a = pop_slot(quickener);
        step.b = instruction.opcode == OP_SET_FIELD ? pop_slot(quickener) : instruction.a;
        emit(quickener, instruction.opcode == OP_SET_FIELD ? STEP_set_field : STEP_set_global,
             step);
        break;
    case OP_GET_METHOD:
        step.b = pop_slot(quickener);
        step.a = push_settled(quickener, FRAME_HEADER + 1);
        quickener->notes[step.a + FRAME_HEADER + FRAME_LINK].is_link = true;
        emit(quickener, STEP_get_method, step);
        break;
    case OP_GET_INDEX: {
        StepKind kind = STEP_get_index + pop_operands(quickener, &step, false);
        emit_value(quickener, kind, step);
        break;
    }
    case OP_SET_INDEX: {
        step.a = pop_slot(quickener);
        StepKind kind = STEP_set_index + pop_operands(quickener, &step, false);
        emit(quickener, kind, step);
        break;
    }
    case OP_INIT_INDEX:
        step.a = pop_slot(quickener);
        step.c = pop_slot(quickener);
        step.b = instruction.a;
        emit(quickener, STEP_init_index, step);
        break;
    default:
        emit(quickener, STEP_init_list,
             (Step){.b = pop_settled(quickener, instruction.a),
                    .c = instruction.a,
                    .index = instruction.b,
                    .detail = instruction.flags & FLAG_OPEN});
    }
}

/* Emits a step that leaves `results` values from the top up. */
static void emit_results(Quickener *quickener, StepKind kind, Step step, uint32_t results) {
    step.c = (uint16_t)results;
    if (results == 1) {
        emit_value(quickener, kind, step);
        return;
    }
    if (results)
        step.wanted = results == RESULTS_OPEN ? WANTED_ALL : WANTED_SEVERAL;
    step.a = push_settled(quickener, results == RESULTS_OPEN ? 0 : results);
    emit(quickener, kind, step);
}

/* As Step.unwritten has them. */
static uint32_t unwritten_below(const Quickener *quickener, unsigned function) {
    uint32_t slots = 0;
    for (unsigned i = 0; i < function && i < sizeof slots * CHAR_BIT; i++) {
        Note note = quickener->notes[function - 1 - i];
        slots |= (uint32_t)(note.is_link || note.is_constant || note.slot != function - 1 - i) << i;
    }
    return slots;
}

static void quicken_call(Quickener *quickener, Instruction instruction) {
    bool is_open = instruction.flags & FLAG_OPEN;
    uint16_t function = pop_settled(quickener, instruction.a + FRAME_HEADER);
    StepKind kind = is_open ? STEP_call_open : STEP_call;
    emit_results(
        quickener, instruction.opcode == OP_TAIL_CALL ? STEP_tail_call : kind,
        (Step){.b = instruction.a, .detail = is_open, .callee_base = function + FRAME_HEADER},
        instruction.b);
    quickener->steps.items[quickener->steps.count - 1].unwritten =
        unwritten_below(quickener, function);
}

static void quicken_return(Quickener *quickener, Instruction instruction) {
    bool is_open = instruction.flags & FLAG_OPEN;
    if (!is_open && instruction.a == 1)
        emit(quickener, STEP_return_one, (Step){.b = pop_slot(quickener)});
    else
        emit(quickener, is_open || instruction.a ? STEP_return_many : STEP_return_none,
             (Step){.b = pop_settled(quickener, instruction.a),
                    .c = instruction.a,
                    .detail = is_open});
}

static void quicken_loop(Quickener *quickener, Instruction instruction) {
    settle_all(quickener);
    uint16_t depth = (uint16_t)quickener->depth;
    push_settled(quickener, instruction_pushes(instruction) - instruction_pops(instruction));
    switch (instruction.opcode) {
    case OP_FOR_PREPARE:
        emit(quickener, STEP_for_prepare, (Step){.b = depth - FOR_VARIABLE});
        break;
    case OP_FOR_ENTER:
        emit_jump(quickener, STEP_for_enter, (Step){.b = depth - FOR_VARIABLE}, instruction.b);
        break;
    case OP_FOR_LOOP:
        emit_jump(quickener, STEP_for_loop, (Step){.b = depth - FOR_SLOTS}, instruction.b);
        break;
    case OP_ITERATE_PREPARE:
        emit(quickener, STEP_iterate_prepare, (Step){.b = depth - ITERATE_POSITION});
        break;
    case OP_ITERATE_CALL:
        emit(quickener, STEP_iterate_call,
             (Step){.a = depth,
                    .b = depth - ITERATE_VARIABLES,
                    .c = instruction.a,
                    .wanted = instruction.a > 1 ? WANTED_SEVERAL : WANTED_ONE_AT_MOST});
        break;
    default:
        emit_jump(quickener, STEP_iterate_test,
                  (Step){.b = depth - instruction.a - ITERATE_VARIABLES}, instruction.b);
    }
}

static void emit_count(Quickener *quickener, const uint64_t *counter) {
    emit(quickener, STEP_count, (Step){.constant = (uintptr_t)counter});
}

static void quicken_instruction(Quickener *quickener, Instruction instruction) {
    Opcode opcode = instruction.opcode;
    Step step = {0};
    switch (opcode) {
    case OP_NIL:
        for (unsigned i = 0; i < instruction.a; i++)
            push_constant(quickener, VALUE_NIL);
        break;
    case OP_FALSE:
    case OP_TRUE: push_constant(quickener, value_from_boolean(opcode == OP_TRUE)); break;
    case OP_CONSTANT: push_constant(quickener, quickener->routine->constants[instruction.b]); break;
    case OP_POP: quickener->depth -= instruction.a; break;
    case OP_LINK:
        push(quickener, (Note){.is_link = true, .slot = (uint16_t)quickener->depth});
        break;
    case OP_GET_LOCAL: push(quickener, quickener->notes[instruction.a]); break;
    case OP_SET_LOCAL: {
        Note value = quickener->notes[--quickener->depth];
        settle_copies(quickener, instruction.a);
        copy_to(quickener, instruction.a, value);
        break;
    }
    case OP_MAKE_CELL:
        settle_all(quickener);
        emit(quickener, STEP_make_cell, (Step){.a = instruction.a, .b = instruction.a});
        break;
    case OP_GET_CELL: emit_value(quickener, STEP_get_cell, (Step){.b = instruction.a}); break;
    case OP_GET_UPVALUE: emit_value(quickener, STEP_get_upvalue, (Step){.b = instruction.a}); break;
    case OP_SET_CELL:
    case OP_SET_UPVALUE:
        emit(quickener, opcode == OP_SET_CELL ? STEP_set_cell : STEP_set_upvalue,
             (Step){.a = pop_slot(quickener), .b = instruction.a});
        break;
    case OP_CLOSURE: emit_value(quickener, STEP_closure, (Step){.index = instruction.b}); break;
    case OP_GET_GLOBAL ... OP_GET_METHOD:
    case OP_INIT_INDEX:
    case OP_INIT_LIST: quicken_access(quickener, instruction); break;
    case OP_NEW_TABLE: quicken_constructor(quickener, instruction); break;
    case OP_ADD ... OP_SHR: {
        StepKind kind = STEP_add + (STEP_sub - STEP_add) * (opcode - OP_ADD);
        kind += pop_operands(quickener, &step, true);
        emit_value(quickener, kind, step);
        break;
    }
    case OP_NEGATE ... OP_NOT:
        emit_value(quickener, STEP_negate + (opcode - OP_NEGATE), (Step){.b = pop_slot(quickener)});
        break;
    case OP_LENGTH: emit_value(quickener, STEP_length, (Step){.b = pop_slot(quickener)}); break;
    case OP_CONCAT:
        emit_value(quickener, STEP_concat,
                   (Step){.b = pop_settled(quickener, instruction.a), .c = instruction.a});
        break;
    case OP_EQUAL ... OP_GREATER_EQUAL: quicken_comparison(quickener, opcode); break;
    case OP_JUMP:
        if (quickener->vm->audits_flow && audit_counts_jump(quickener->prototype, quickener->pc))
            emit_count(quickener,
                       &quickener->result->audit->sites[quickener->pc].sides[BRANCH_JUMPED]);
        emit_jump(quickener, instruction.b <= quickener->pc ? STEP_loop : STEP_jump, step,
                  instruction.b);
        break;
    case OP_JUMP_IF_FALSE ... OP_OR:
        step.b = opcode >= OP_AND ? pop_settled(quickener, 1) : pop_slot(quickener);
        emit_jump(quickener,
                  opcode == OP_JUMP_IF_TRUE || opcode == OP_OR ? STEP_if_true : STEP_if_false, step,
                  instruction.b);
        break;
    case OP_FOR_PREPARE ... OP_ITERATE_TEST: quicken_loop(quickener, instruction); break;
    case OP_MARK_CLOSE:
    case OP_CLOSE:
        settle_all(quickener);
        emit(quickener, opcode == OP_CLOSE ? STEP_close : STEP_mark_close,
             (Step){.b = instruction.a, .detail = instruction.flags & FLAG_OPEN});
        break;
    case OP_VARARG:
        emit_results(quickener, STEP_vararg, (Step){.b = quickener->prototype->parameter_count},
                     instruction.b);
        break;
    case OP_CALL:
    case OP_TAIL_CALL: quicken_call(quickener, instruction); break;
    case OP_RETURN: quicken_return(quickener, instruction); break;
    case OPCODE_COUNT: break;
    }
}

/* Marks the jump targets and makes a Loop for each backward one. */
static void find_targets(Quickener *quickener) {
    const Prototype *prototype = quickener->prototype;
    bool *is_header = memory_zeroed(prototype->length, sizeof *is_header);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        if (!instruction_jumps(prototype->code[pc]))
            continue;
        uint32_t target = prototype->code[pc].b;
        quickener->is_target[target] = true;
        is_header[target] |= target <= pc;
    }
    VECTOR(Loop) loops = {0};
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (is_header[pc])
            VECTOR_PUSH(loops, (Loop){.header = pc});
    quickener->result->loops = loops.items;
    quickener->result->loop_count = loops.count;
    free(is_header);
}

static void quicken_code(Quickener *quickener) {
    const Prototype *prototype = quickener->prototype;
    uint32_t next_local = 0;
    bool falls_through = false;
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        if (quickener->result->step_of[pc] == STEP_ABSORBED)
            continue;
        if (!falls_through) {
            quickener->depth = 0;
            push_settled(quickener, prototype->depths[pc]);
        }
        /* A variable is settled from its declaration on, for the collector and the debug library.
         */
        bool declares = false;
        for (; next_local < prototype->local_count && prototype->locals[next_local].first_pc <= pc;
             next_local++)
            declares = true;
        quickener->pc = pc;
        if (declares || quickener->is_target[pc])
            settle_all(quickener);
        quickener->result->step_of[pc] = quickener->steps.count;
        quicken_instruction(quickener, prototype->code[pc]);
        falls_through = instruction_falls_through(prototype->code[pc]);
    }
}

static void resolve_jumps(const Routine *routine) {
    const Quickened *details = routine->details;
    for (uint32_t i = 0; i < details->step_count; i++) {
        Step *step = &routine->steps[i];
        if (!step_jumps(step_kind(step)))
            continue;
        uint32_t target = step->index;
        if (target <= details->pc_of[i])
            step->loop = routine_loop(routine, target);
        step->jump = (int32_t)(((int64_t)details->step_of[target] - i) * (int64_t)sizeof(Step));
    }
}

static size_t quickened_bytes(const Prototype *prototype, size_t step_count) {
    return sizeof(Quickened) + step_count * (sizeof(Step) + sizeof(uint32_t)) +
           prototype->length * sizeof(uint32_t) + prototype->template_count * sizeof(Constructor);
}

void routine_quicken(Vm *vm, Routine *routine) {
    if (routine->steps)
        return;
    Prototype *prototype = routine->prototype;
    routine_load_constants(vm, routine);
    heap_require_room(vm, quickened_bytes(prototype, prototype->length));
    Quickened *result = memory_zeroed(1, sizeof *result);
    result->step_of = memory_zeroed(prototype->length, sizeof *result->step_of);
    result->constructors = memory_zeroed(prototype->template_count, sizeof *result->constructors);
    Quickener quickener = {
        .vm = vm,
        .routine = routine,
        .prototype = prototype,
        .result = result,
        .notes = memory_zeroed(prototype->frame_size + 1U, sizeof(Note)),
        .is_target = memory_zeroed(prototype->length, sizeof(bool)),
    };
    result->audit = vm->audits_branches ? audit_new(prototype) : NULL;
    /* Nearly always enough, and no more than was asked for. */
    quickener.steps.items = memory_resize(NULL, prototype->length, sizeof(Step));
    quickener.pcs.items = memory_resize(NULL, prototype->length, sizeof(uint32_t));
    quickener.steps.capacity = quickener.pcs.capacity = prototype->length;
    if (vm->audits_flow)
        emit_count(&quickener, &result->audit->calls);
    find_targets(&quickener);
    quicken_code(&quickener);
    free(quickener.notes);
    free(quickener.is_target);

    result->step_count = quickener.steps.count;
    result->pc_of = quickener.pcs.items;
    /* Frames point at steps, so the room for their twins cannot be made later. */
    size_t copies = vm->counting == COUNTING_DECIMATED ? 2 : 1;
    routine->steps =
        memory_resize(quickener.steps.items, copies * result->step_count, sizeof(Step));
    routine->details = result;
    resolve_jumps(routine);
    routine_charge(vm, routine, quickened_bytes(prototype, result->step_count));
    if (vm->audits_branches)
        routine_choose_handlers(vm, routine);
}

void routine_free_steps(Routine *routine) {
    if (!routine->steps)
        return;
    free(routine->details->pc_of);
    free(routine->details->step_of);
    free(routine->details->loops);
    free(routine->details->constructors);
    split_free(routine->details->splits);
    free(routine->details);
    free(routine->steps);
}

void routine_set_hooked(Vm *vm, Routine *routine, bool is_hooked) {
    if (is_hooked == ((routine->header.flags & ROUTINE_HOOKED) != 0))
        return;
    routine_quicken(vm, routine);
    routine->header.flags ^= ROUTINE_HOOKED;
    routine_choose_handlers(vm, routine);
}

void interpreter_stand_at(Vm *vm, Value *base, uint32_t pc) {
    const Routine *routine = frame_routine(base);
    /* The rest of the stretch has the same chance of being counted as any other. */
    bool is_sample =
        routine_is_decimated(vm, routine) && decimation_draw(vm, vm->decimation.ratio) == 0;
    if (routine->details->step_of[pc] == STEP_ABSORBED) {
        Instruction instruction = routine->prototype->code[pc];
        Value top = base[routine->prototype->depths[pc] - 1];
        bool jumps = false;
        if (instruction.opcode == OP_SET_LOCAL) {
            base[instruction.a] = top;
        } else {
            jumps = value_is_truthy(top) == (instruction.opcode == OP_JUMP_IF_TRUE);
            record_branch(vm, routine, pc, jumps, is_sample);
        }
        pc = jumps ? instruction.b : pc + 1;
    }
    Step *step = &routine->steps[routine->details->step_of[pc]];
    stand_at(vm, base, is_sample ? step_twin(routine, step) : step);
}

Link interpreter_link(const Routine *routine, uint32_t pc) {
    /* The steps that settle the operands come first. */
    const Quickened *details = routine->details;
    uint32_t step = details->step_of[pc];
    while (step_kind(&routine->steps[step]) <= STEP_load)
        step++;
    return link_make(LINK_INTERPRETED, (uintptr_t)&routine->steps[step]);
}
