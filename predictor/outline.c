/* Runs through each function with a stack that says which instruction filled each slot. That is
 * coarser than terms.c and several times as fast, which counts here: most of a chunk is cold. */
#include "predictor/outline.h"

#include "predictor/terms.h"
#include "vm/bytecode/chunk.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_CAPACITY = 64 };

/* A hash table in one block, at most half full. A key of zero marks a free entry. */
typedef struct Outline {
    size_t count, capacity;
    NameFacts entries[];
} Outline;

typedef struct Slot {
    Form form;
    NameKind kind;
    const char *name;     /* of what the value was loaded from, or NULL */
    const char *captured; /* the name of the local that lives here, once a closure has it */
} Slot;

typedef struct Scan {
    Outline *outline;
    const Prototype *prototype;
    Slot *slots;
} Scan;

const char *const form_names[FORM_COUNT] = {
    "nil",        "false",      "true",   "number", "string", "table",   "function",
    "comparison", "arithmetic", "length", "call",   "field",  "element", "variable"};

Form form_made_by(const Prototype *prototype, Instruction instruction) {
    switch (instruction.opcode) {
    case OP_NIL: return FORM_NIL;
    case OP_FALSE: return FORM_FALSE;
    case OP_TRUE: return FORM_TRUE;
    case OP_CONSTANT:
        return prototype->constants[instruction.b].kind == CONSTANT_STRING ? FORM_STRING
                                                                           : FORM_NUMBER;
    case OP_CONCAT: return FORM_STRING;
    case OP_NEW_TABLE: return FORM_TABLE;
    case OP_CLOSURE: return FORM_FUNCTION;
    case OP_NOT:
    case OP_EQUAL ... OP_GREATER_EQUAL: return FORM_COMPARISON;
    case OP_ADD ... OP_BNOT: return FORM_ARITHMETIC;
    case OP_LENGTH: return FORM_LENGTH;
    case OP_CALL:
    case OP_TAIL_CALL: return FORM_CALL;
    case OP_GET_FIELD: return FORM_FIELD;
    case OP_GET_INDEX: return FORM_ELEMENT;
    default: return FORM_VARIABLE;
    }
}

const char *outline_name_in(const Prototype *prototype, Instruction instruction) {
    if (opcode_info[instruction.opcode].b == OPERAND_KEY)
        return prototype->constants[instruction.b].bytes;
    if (opcode_info[instruction.opcode].a == OPERAND_UPVALUE)
        return prototype->upvalues[instruction.a].name;
    return NULL;
}

static uint64_t key_of(NameKind kind, const char *name) {
    return XXH3_64bits_withSeed(name, strlen(name), kind) | 1;
}

/* The key's entry, or the free one where it belongs. */
static NameFacts *probe(Outline *outline, uint64_t key) {
    for (size_t index = key >> 1;; index++) {
        NameFacts *entry = &outline->entries[index & (outline->capacity - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
}

static Outline *new_outline(size_t capacity) {
    Outline *outline = memory_zeroed(1, sizeof *outline + capacity * sizeof(NameFacts));
    outline->capacity = capacity;
    return outline;
}

/* Valid until the next call. */
static NameFacts *facts_of(Scan *scan, NameKind kind, const char *name) {
    Outline *old = scan->outline;
    if (2 * old->count >= old->capacity) {
        scan->outline = new_outline(2 * old->capacity);
        scan->outline->count = old->count;
        for (size_t i = 0; i < old->capacity; i++)
            if (old->entries[i].key)
                *probe(scan->outline, old->entries[i].key) = old->entries[i];
        free(old);
    }
    uint64_t key = key_of(kind, name);
    NameFacts *facts = probe(scan->outline, key);
    scan->outline->count += facts->key == 0;
    facts->key = key;
    return facts;
}

static void note_store(Scan *scan, NameKind kind, const char *name, Form form) {
    NameFacts *facts = facts_of(scan, kind, name);
    facts->stores++;
    facts->stored |= FORMS(form);
}

static void note_constructor(Scan *scan, Instruction instruction, const Slot *items) {
    const Prototype *prototype = scan->prototype;
    const uint32_t *keys = prototype->templates[instruction.b].keys;
    for (unsigned i = 0; i < instruction.a; i++)
        if (keys[i] != TEMPLATE_POSITIONAL)
            note_store(scan, NAME_FIELD, prototype->constants[keys[i]].bytes, items[i].form);
}

/* `depth` is that before the closure is pushed, which a `local function` captures too. */
static void note_captures(Scan *scan, const Prototype *child, unsigned depth) {
    for (uint32_t i = 0; i < child->upvalue_count; i++) {
        const UpvalueInfo *upvalue = &child->upvalues[i];
        if (!upvalue->from_slot || upvalue->index >= depth || scan->slots[upvalue->index].captured)
            continue;
        scan->slots[upvalue->index].captured = upvalue->name;
        note_store(scan, NAME_CAPTURED, upvalue->name, scan->slots[upvalue->index].form);
    }
}

static void note_call(Scan *scan, Instruction call, const Slot *callee) {
    NameFacts *facts = facts_of(scan, NAME_FUNCTION, callee->name);
    const Slot *arguments = callee + 2;
    Form missing = call.flags & FLAG_OPEN ? FORM_CALL : FORM_NIL;
    facts->calls++;
    for (unsigned i = 0; i < OUTLINED_ARGUMENTS; i++)
        facts->passed[i] |= FORMS(i < call.a ? arguments[i].form : missing);
}

static void note_return(Scan *scan, Instruction instruction, const Slot *values) {
    Form missing = instruction.flags & FLAG_OPEN ? FORM_CALL : FORM_NIL;
    Form form = instruction.a > 0 ? values[0].form : missing;
    NameFacts *facts = facts_of(scan, NAME_FUNCTION, function_own_name(scan->prototype));
    facts->returns++;
    facts->false_returns += form == FORM_NIL || form == FORM_FALSE;
    facts->returned |= FORMS(form);
}

/* `operands` are the slots that the instruction pops. */
static void note_effect(Scan *scan, Instruction instruction, const Slot *operands, unsigned depth) {
    const char *name = outline_name_in(scan->prototype, instruction);
    switch (instruction.opcode) {
    case OP_SET_CELL: {
        Slot *local = &scan->slots[instruction.a];
        local->form = operands[0].form;
        if (local->captured)
            note_store(scan, NAME_CAPTURED, local->captured, local->form);
        break;
    }
    case OP_SET_UPVALUE: note_store(scan, NAME_CAPTURED, name, operands[0].form); break;
    case OP_SET_GLOBAL: note_store(scan, NAME_FIELD, name, operands[0].form); break;
    case OP_SET_FIELD: note_store(scan, NAME_FIELD, name, operands[1].form); break;
    case OP_SET_INDEX:
        if (operands[0].name)
            facts_of(scan, operands[0].kind, operands[0].name)->stored_in_elements |=
                FORMS(operands[2].form);
        break;
    case OP_NEW_TABLE: note_constructor(scan, instruction, operands); break;
    case OP_CLOSURE: note_captures(scan, scan->prototype->children[instruction.b], depth); break;
    case OP_JUMP_IF_FALSE ... OP_OR:
        if (operands[0].name)
            facts_of(scan, operands[0].kind, operands[0].name)->tests++;
        break;
    case OP_CALL:
    case OP_TAIL_CALL:
        if (operands[0].name)
            note_call(scan, instruction, operands);
        break;
    case OP_RETURN: note_return(scan, instruction, operands); break;
    default: break;
    }
}

static void push_results(Scan *scan, Instruction instruction, Slot *results, unsigned count) {
    Slot result = {.form = form_made_by(scan->prototype, instruction),
                   .kind = NAME_FIELD,
                   .name = outline_name_in(scan->prototype, instruction)};
    if (instruction.opcode == OP_GET_CELL)
        result.name = scan->slots[instruction.a].captured;
    if (instruction.opcode == OP_GET_CELL || instruction.opcode == OP_GET_UPVALUE)
        result.kind = NAME_CAPTURED;
    if (result.name)
        facts_of(scan, result.kind, result.name)->loads++;
    for (unsigned i = 0; i < count; i++)
        results[i] = result;
}

/* Whether the code is `...; error(...)` with no other way out. */
static bool always_raises(const Prototype *prototype, const char *last_callee) {
    uint32_t last = prototype->length - 1;
    if (!last_callee || strcmp(last_callee, "error") != 0)
        return false;
    for (uint32_t pc = 0; pc < last; pc++) {
        Instruction instruction = prototype->code[pc];
        if (instruction.opcode == OP_RETURN ||
            (instruction_jumps(instruction) && instruction.b == last))
            return false;
    }
    return true;
}

static void scan_function(Scan *scan) {
    const Prototype *prototype = scan->prototype;
    const char *last_callee = NULL;
    for (unsigned slot = 0; slot < prototype->frame_size; slot++)
        scan->slots[slot] = (Slot){.form = FORM_VARIABLE};
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        Instruction instruction = prototype->code[pc];
        StackEffect effect = instruction_effect(instruction);
        Slot *operands = &scan->slots[prototype->depths[pc] - effect.pops];
        if (pc + 2 == prototype->length && form_made_by(prototype, instruction) == FORM_CALL)
            last_callee = operands[0].name;
        note_effect(scan, instruction, operands, prototype->depths[pc]);
        if (effect.pushes > 0)
            push_results(scan, instruction, operands, effect.pushes);
    }
    NameFacts *facts = facts_of(scan, NAME_FUNCTION, function_own_name(prototype));
    facts->always_raises =
        (facts->length == 0 || facts->always_raises) && always_raises(prototype, last_callee);
    facts->length += prototype->length;
}

static Outline *outline_of(Chunk *chunk) {
    Outline *published = __atomic_load_n(&chunk->outline, __ATOMIC_ACQUIRE);
    if (published)
        return published;
    Scan scan = {.outline = new_outline(FIRST_CAPACITY)};
    for (uint32_t i = 0; i < chunk->prototypes.count; i++) {
        scan.prototype = chunk->prototypes.items[i];
        scan.slots = memory_resize(scan.slots, scan.prototype->frame_size + 1U, sizeof(Slot));
        scan_function(&scan);
    }
    free(scan.slots);
    if (__atomic_compare_exchange_n(&chunk->outline, &published, scan.outline, false,
                                    __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return scan.outline;
    free(scan.outline);
    return published;
}

const NameFacts *outline_find(const Prototype *prototype, NameKind kind, const char *name) {
    static const NameFacts unused;
    return name ? probe(outline_of(prototype->chunk), key_of(kind, name)) : &unused;
}
