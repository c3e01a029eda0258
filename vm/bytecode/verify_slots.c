/* The verifier's second half: not every slot holds a Lua value, and no instruction tests what it is
 * given. So this follows every path and works out the role of each slot before each instruction.
 *
 * Roles are stored only at jump targets. Where paths disagree a role is weakened and the code after
 * it is checked again; that can happen only twice to a slot, so the walk ends. */
#include "vm/bytecode/verify.h"

#include <stdlib.h>
#include <string.h>

typedef enum __attribute__((packed)) Role {
    ROLE_VALUE,
    ROLE_NEW_TABLE, /* a value that is known to be a table */
    ROLE_MARKED,    /* a value that is to be closed */
    ROLE_CELL,
    ROLE_LINK,
    ROLE_FOR_INDEX,
    ROLE_FOR_LIMIT,
    ROLE_FOR_STEP,
    ROLE_ITERATOR,
    ROLE_ITERATOR_STATE,
    ROLE_ITERATOR_CONTROL,
    ROLE_ITERATOR_POSITION,
    ROLE_UNUSABLE, /* differs from path to path, and can only be popped */
} Role;

static const Role numeric_loop[] = {ROLE_FOR_INDEX, ROLE_FOR_LIMIT, ROLE_FOR_STEP};
static const Role generic_loop[] = {ROLE_ITERATOR, ROLE_ITERATOR_STATE, ROLE_ITERATOR_CONTROL,
                                    ROLE_MARKED, ROLE_ITERATOR_POSITION};

/* Where the value that is closed stands among the slots of a generic loop. */
enum { CLOSING_SLOT = 3 };

typedef struct Place {
    Role *roles; /* at a target, once it is reached */
    bool is_target, is_reached, is_pending;
} Place;

typedef struct Walk {
    const Prototype *prototype;
    Arena arena;
    Place *places; /* by pc */
    VECTOR(uint32_t) pending;
    Role roles[PROTOTYPE_SLOT_LIMIT]; /* before the instruction being checked */
} Walk;

static bool is_value(Role role) {
    return role == ROLE_VALUE || role == ROLE_NEW_TABLE;
}

static bool are_values(const Role *roles, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        if (!is_value(roles[i]))
            return false;
    return true;
}

static bool any_marked(const Role *roles, unsigned count) {
    return memchr(roles, ROLE_MARKED, count) != NULL;
}

/* Whether the slots that end `above` slots below `depth` have the given roles. */
static bool has_roles(const Walk *walk, unsigned depth, unsigned above, const Role *roles,
                      size_t count) {
    return depth >= above + count && memcmp(walk->roles + depth - above - count, roles, count) == 0;
}

static bool can_capture(const Walk *walk, const Prototype *child, unsigned depth) {
    const Prototype *parent = walk->prototype;
    for (uint32_t i = 0; i < child->upvalue_count; i++) {
        UpvalueInfo upvalue = child->upvalues[i];
        if (upvalue.from_slot
                ? upvalue.index >= depth || walk->roles[upvalue.index] != ROLE_CELL
                : upvalue.index >= parent->upvalue_count ||
                      upvalue.is_immutable != parent->upvalues[upvalue.index].is_immutable)
            return false;
    }
    return true;
}

/* The instruction pops the slots from `first` up to `depth`. */
static bool accepts_popped(const Walk *walk, Instruction instruction, unsigned first,
                           unsigned depth) {
    const Role *popped = walk->roles + first;
    if (instruction.opcode == OP_POP)
        return !any_marked(popped, depth - first);
    if (instruction.opcode == OP_CALL || instruction.opcode == OP_TAIL_CALL)
        return is_value(popped[0]) && popped[1] == ROLE_LINK &&
               are_values(popped + 2, instruction.a);
    return are_values(popped, depth - first);
}

/* The slots that it uses without popping them are below `depth`. */
static bool accepts_rest(const Walk *walk, Instruction instruction, unsigned depth) {
    const Role *roles = walk->roles;
    unsigned a = instruction.a;
    switch (instruction.opcode) {
    case OP_GET_LOCAL: return is_value(roles[a]) || roles[a] == ROLE_MARKED;
    case OP_SET_LOCAL:
    case OP_MAKE_CELL: return is_value(roles[a]);
    case OP_GET_CELL:
    case OP_SET_CELL: return roles[a] == ROLE_CELL;
    case OP_INIT_INDEX: return roles[a] == ROLE_NEW_TABLE;
    case OP_INIT_LIST: return roles[depth - 1] == ROLE_NEW_TABLE;
    case OP_FOR_LOOP:
        return has_roles(walk, depth, 1, numeric_loop, sizeof numeric_loop) &&
               roles[depth - 1] != ROLE_MARKED;
    case OP_ITERATE_PREPARE:
        return depth > CLOSING_SLOT && are_values(roles + depth - CLOSING_SLOT - 1, CLOSING_SLOT);
    case OP_ITERATE_CALL: return has_roles(walk, depth, 0, generic_loop, sizeof generic_loop);
    case OP_MARK_CLOSE: return is_value(roles[a]) && !any_marked(roles + a, depth - a);
    case OP_CLOSE: return roles[a] == ROLE_MARKED && !any_marked(roles + a + 1, depth - a - 1);
    case OP_CLOSURE: return can_capture(walk, walk->prototype->children[instruction.b], depth);
    case OP_TAIL_CALL:
    case OP_RETURN: return !any_marked(roles, depth);
    default: return true;
    }
}

/* The instruction pushes `pushes` slots from `first` up. */
static void apply(Walk *walk, Instruction instruction, unsigned first, unsigned pushes) {
    Role *roles = walk->roles;
    memset(roles + first, ROLE_VALUE, pushes);
    switch (instruction.opcode) {
    case OP_SET_LOCAL:
    case OP_CLOSE: roles[instruction.a] = ROLE_VALUE; break;
    case OP_MAKE_CELL: roles[instruction.a] = ROLE_CELL; break;
    case OP_MARK_CLOSE: roles[instruction.a] = ROLE_MARKED; break;
    case OP_NEW_TABLE: roles[first] = ROLE_NEW_TABLE; break;
    case OP_LINK: roles[first] = ROLE_LINK; break;
    case OP_GET_METHOD: roles[first + 1] = ROLE_LINK; break;
    case OP_FOR_PREPARE: memcpy(roles + first, numeric_loop, sizeof numeric_loop); break;
    case OP_FOR_LOOP: roles[first - 1] = ROLE_VALUE; break;
    case OP_ITERATE_PREPARE:
        memcpy(roles + first - CLOSING_SLOT - 1, generic_loop, CLOSING_SLOT);
        roles[first] = ROLE_ITERATOR_POSITION;
        break;
    default: break;
    }
}

static void schedule(Walk *walk, uint32_t pc) {
    if (!walk->places[pc].is_pending)
        VECTOR_PUSH(walk->pending, pc);
    walk->places[pc].is_pending = true;
}

/* Merges the current roles into those of a target. False if the paths disagree on what to close. */
static bool arrive(Walk *walk, uint32_t pc) {
    Place *place = &walk->places[pc];
    unsigned depth = walk->prototype->depths[pc];
    if (!place->roles) {
        place->roles = memcpy(arena_allocate(&walk->arena, depth + 1), walk->roles, depth);
        schedule(walk, pc);
    }
    for (unsigned slot = 0; slot < depth; slot++) {
        Role known = place->roles[slot];
        Role arriving = walk->roles[slot];
        if (known == arriving)
            continue;
        if (known == ROLE_MARKED || arriving == ROLE_MARKED)
            return false;
        place->roles[slot] = is_value(known) && is_value(arriving) ? ROLE_VALUE : ROLE_UNUSABLE;
        if (place->roles[slot] != known)
            schedule(walk, pc);
    }
    return true;
}

/* Checks the code from a target up to the next one. */
static Violation walk_from(Walk *walk, uint32_t pc) {
    const Prototype *prototype = walk->prototype;
    memcpy(walk->roles, walk->places[pc].roles, prototype->depths[pc]);
    for (;; pc++) {
        walk->places[pc].is_reached = true;
        Instruction instruction = prototype->code[pc];
        StackEffect effect = instruction_effect(instruction);
        unsigned first = prototype->depths[pc] - effect.pops;
        if (!accepts_popped(walk, instruction, first, prototype->depths[pc]) ||
            !accepts_rest(walk, instruction, first))
            return (Violation){"slot is used against its role", prototype, pc};
        apply(walk, instruction, first, effect.pushes);

        bool goes_on = instruction_falls_through(instruction);
        bool meets_target = goes_on && walk->places[pc + 1].is_target;
        if ((instruction_jumps(instruction) && !arrive(walk, instruction.b)) ||
            (meets_target && !arrive(walk, pc + 1)))
            return (Violation){"paths disagree on what to close", prototype, pc};
        if (!goes_on || meets_target)
            return (Violation){0};
    }
}

Violation prototype_verify_slots(const Prototype *prototype) {
    Walk walk = {.prototype = prototype, .places = memory_zeroed(prototype->length, sizeof(Place))};
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (instruction_jumps(prototype->code[pc]))
            walk.places[prototype->code[pc].b].is_target = true;

    Violation violation = {0};
    arrive(&walk, 0);
    while (walk.pending.count > 0 && !violation.rule) {
        uint32_t pc = walk.pending.items[--walk.pending.count];
        walk.places[pc].is_pending = false;
        violation = walk_from(&walk, pc);
    }
    for (uint32_t pc = 0; pc < prototype->length && !violation.rule; pc++)
        if (!walk.places[pc].is_reached)
            violation = (Violation){"unreachable instruction", prototype, pc};

    arena_release(&walk.arena);
    free(walk.pending.items);
    free(walk.places);
    return violation;
}
