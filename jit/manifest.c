#include "jit/manifest.h"

#include "vm/bytecode/chunk.h"
#include "vm/interpreter/interpreter.h"
#include "vm/object/class.h"
#include "vm/object/watch.h"
#include "vm/runtime/audit.h"

#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define NO_ANSWER UINT64_C(0x0000FFFFFFFFFFFF) /* neither a value nor an address nor a layout */

static const struct {
    const char *text;
    Answer answer;
    bool is_assumption;
} questions[] = {
#define X(name, text, answer, is_assumption) {text, ANSWER_##answer, is_assumption},
    QUESTIONS(X)
#undef X
};

Answer question_answer(Question question) {
    return questions[question].answer;
}

const char *question_text(Question question) {
    return questions[question].text;
}

static uint64_t if_found(const void *pointer) {
    return pointer ? (uintptr_t)pointer : NO_ANSWER;
}

static uint64_t if_known(Value value) {
    return value == VALUE_UNKNOWN ? NO_ANSWER : value;
}

static uint64_t assume_sole_closure(Routine *routine) {
    if (routine->sole_closure)
        routine->header.flags |= ROUTINE_SOLE_ASSUMED;
    return if_found(routine->sole_closure);
}

static uint64_t assume_outer(const Vm *vm, Question question, const Routine *routine,
                             uint64_t index) {
    const Closure *outer = routine_outer_closure(vm, routine, &index);
    if (!outer)
        return NO_ANSWER;
    uint64_t closure = assume_sole_closure(outer->routine);
    return question == ASK_OUTER_CLOSURE ? closure : (uintptr_t)outer->upvalues[index];
}

static uint64_t assume_cell(Cell *cell) {
    if (cell->header.flags & CELL_VOLATILE)
        return NO_ANSWER;
    cell->header.barrier |= BARRIER_ASSUMED;
    return cell->value;
}

static uint64_t make_volatile(Cell *cell) {
    if (cell->header.barrier & BARRIER_ASSUMED)
        return NO_ANSWER;
    cell->header.flags |= CELL_VOLATILE;
    return 1;
}

static uint64_t ask_routine(Vm *vm, Question question, Routine *routine, uint64_t operand) {
    switch (question) {
    case ASK_CHILD: return (uintptr_t)routine_child(vm, routine, (uint32_t)operand);
    case ASK_SOLE_CLOSURE: return assume_sole_closure(routine);
    case ASK_MANY_CLOSURES: return routine->header.flags & ROUTINE_MANY_CLOSURES ? 1 : NO_ANSWER;
    default: break;
    }
    routine_quicken(vm, routine);
    if (question == ASK_CONSTANT)
        return routine->constants[operand];
    if (question == ASK_CONSTRUCTOR)
        return (uintptr_t)&routine->details->constructors[operand];
    Audit *audit = routine->details->audit;
    if (audit && question == ASK_DERIVED_SIDE)
        return audit_derive_side(&audit->sites[operand / 2], operand % 2) ? 1 : NO_ANSWER;
    return audit ? (uintptr_t)audit : NO_ANSWER;
}

static uint64_t ask_table(Vm *vm, const ManifestEntry *entry, Table *table, const uint64_t *links) {
    switch (entry->question) {
    case ASK_CLASS_OF: return table->header.class_id;
    case ASK_INDEX_CLASS: {
        ClassId class_id = class_of_index_table(vm, table);
        return class_id == CLASS_GENERIC ? NO_ANSWER : class_id;
    }
    case ASK_METATABLE_CLASS: {
        Value class_id = class_of_metatable(vm, table, WATCH_BY_CODE);
        return class_id == VALUE_UNKNOWN ? NO_ANSWER : (uint64_t)value_as_small(class_id);
    }
    case ASK_FIELD:
        return if_known(
            watch_field(vm, table, value_as_string(links[entry->operand]), WATCH_BY_CODE));
    default: {
        Entry *variable = watch_variable(vm, table, value_as_string(links[entry->operand]));
        return variable ? (uintptr_t)&variable->value : NO_ANSWER;
    }
    }
}

static uint64_t ask(Vm *vm, const ManifestEntry *entry, const uint64_t *links) {
    uint64_t of = entry->of == NO_LINK ? 0 : links[entry->of];
    uint64_t operand = entry->operand;
    switch (entry->question) {
    case ASK_FIXED:
    case ASK_COUNTER:
    case ASK_SITE: return 0;
    case ASK_BARE_NUMBERS: return vm->kind_metatables[KIND_FLOAT] ? NO_ANSWER : 1;
    case ASK_CACHE: return SHAPE_NEVER;
    case ASK_ROOT: return links[LINK_ROOT_ROUTINE];
    case ASK_ROUTINE: return if_found(routine_find(vm, operand));
    case ASK_ROUTINE_OF: return (uintptr_t)value_as_closure(of)->routine;
    case ASK_BUILTIN: return if_found(vm->builtins[operand]);
    case ASK_KIND_NAME: return (uintptr_t)vm->kind_names[operand];
    case ASK_METAMETHOD_NAME: return (uintptr_t)vm->metamethod_names[operand];
    case ASK_KIND_METATABLE:
        return vm->has_lost_string_metatable ? NO_ANSWER : if_found(vm->kind_metatables[operand]);
    case ASK_EMPTY_ARRAY: return (uintptr_t)vm->empty_array;
    case ASK_HELPER: return helper_address((Helper)operand);
    case ASK_SHAPE: {
        const Shape *shape = shape_find(vm, (LayoutName)operand);
        return shape ? shape->id : NO_ANSWER;
    }
    case ASK_CLASS: {
        int class_id = operand ? class_find(vm, (LayoutName)operand) : CLASS_NONE;
        return class_id < 0 ? NO_ANSWER : (uint64_t)class_id;
    }
    case ASK_LAYOUT: return of | links[operand] << 16;
    case ASK_UPVALUE: return (uintptr_t)value_as_closure(of)->upvalues[operand];
    case ASK_OUTER_CLOSURE:
    case ASK_OUTER_UPVALUE: return assume_outer(vm, entry->question, value_as_pointer(of), operand);
    case ASK_CELL_VALUE: return assume_cell(value_as_cell(of));
    case ASK_VOLATILE_CELL: return make_volatile(value_as_cell(of));
    case ASK_INHERITED:
        return if_known(
            class_inherited(vm, (ClassId)of, value_as_string(links[operand]), WATCH_BY_CODE));
    case ASK_METAMETHOD:
        return if_known(class_metamethod(vm, (ClassId)of, (Metamethod)operand, WATCH_BY_CODE));
    case ASK_CHILD:
    case ASK_CONSTANT:
    case ASK_CONSTRUCTOR:
    case ASK_AUDIT:
    case ASK_DERIVED_SIDE:
    case ASK_MANY_CLOSURES:
    case ASK_SOLE_CLOSURE: return ask_routine(vm, entry->question, value_as_pointer(of), operand);
    default: return ask_table(vm, entry, value_as_table(of), links);
    }
}

static bool is_object(Question question, uint64_t answer) {
    return question_answer(question) != ANSWER_WORD && value_is_object(answer);
}

/* A shape's name is short, so another state may have given it to another shape. */
static uint64_t hash_shape(const Shape *shape) {
    uint64_t hash = shape->inline_capacity;
    for (unsigned slot = 0; slot < shape->field_count; slot++)
        hash = XXH3_64bits_withSeed(shape->keys[slot]->bytes, shape->keys[slot]->length, hash);
    return hash;
}

/* Of most words nothing counts, and of most objects only their kind. */
static uint64_t signature_of(const Vm *vm, const ManifestEntry *entry, uint64_t answer) {
    Question question = entry->question;
    if (entry->is_withheld)
        return value_kind(answer);
    if (question == ASK_OUTER_CLOSURE)
        return 0;
    if (question == ASK_SHAPE)
        return hash_shape(vm->shapes[answer]);
    if (!is_object(question, answer))
        return question_answer(question) == ANSWER_WORD ? 0 : answer;
    Kind kind = value_as_object(answer)->kind;
    uint64_t detail = 0;
    if (kind == KIND_CLOSURE)
        detail = value_as_closure(answer)->routine->target;
    else if (kind == KIND_ROUTINE)
        detail = ((const Routine *)value_as_pointer(answer))->target;
    else if (kind == KIND_NATIVE)
        detail = value_as_native(answer)->builtin;
    else if (kind == KIND_STRING && string_is_short(value_as_string(answer)))
        detail = XXH3_64bits(value_as_string(answer)->bytes, value_as_string(answer)->length);
    else if (kind == KIND_STRING)
        detail = value_as_string(answer)->length;
    return (detail << 8 | kind) & (VALUE_FLOAT_OFFSET - 1);
}

/* Shapes and classes are compared like objects. */
static int identity_group(Question question, uint64_t answer) {
    if (question == ASK_LAYOUT)
        return 2;
    return is_object(question, answer);
}

static LinkIndex first_with(const ManifestEntry *entries, const uint64_t *answers,
                            LinkIndex index) {
    int group = identity_group(entries[index].question, answers[index]);
    for (LinkIndex i = 0; group && i < index; i++)
        if (answers[i] == answers[index] &&
            identity_group(entries[i].question, answers[i]) == group)
            return i;
    return index;
}

static LinkIndex add(Manifest *manifest, const Vm *vm, ManifestEntry entry, uint64_t answer) {
    LinkIndex index = manifest->entries.count;
    entry.signature = signature_of(vm, &entry, answer);
    VECTOR_PUSH(manifest->entries, entry);
    VECTOR_PUSH(manifest->answers, answer);
    return manifest->entries.items[index].same_as =
               first_with(manifest->entries.items, manifest->answers.items, index);
}

void manifest_start(Manifest *manifest, Routine *root) {
    while (manifest->entries.count < LINK_ROOT_ROUTINE)
        manifest_reserve(manifest, ASK_FIXED, 0);
    add(manifest, NULL, (ManifestEntry){.question = ASK_ROOT, .of = NO_LINK}, (uintptr_t)root);
}

void manifest_release(Manifest *manifest) {
    free(manifest->entries.items);
    free(manifest->answers.items);
    *manifest = (Manifest){0};
}

LinkIndex manifest_reserve(Manifest *manifest, Question question, uint64_t operand) {
    return add(manifest, NULL,
               (ManifestEntry){.question = question, .of = NO_LINK, .operand = operand}, 0);
}

static bool chunk_mentions(const Chunk *chunk, Value number) {
    for (uint32_t i = 0; i < chunk->prototypes.count; i++) {
        const Prototype *prototype = chunk->prototypes.items[i];
        for (uint32_t j = 0; j < prototype->constant_count; j++) {
            const Constant *constant = &prototype->constants[j];
            if (value_is_small(number) ? constant->kind == CONSTANT_INTEGER &&
                                             constant->integer == value_as_small(number)
                                       : constant->kind == CONSTANT_FLOAT &&
                                             constant->number == value_as_float(number))
                return true;
        }
    }
    return false;
}

/* Whether the answer is a number that is not written in the source of the unit's functions. */
static bool is_run_time_number(const Manifest *manifest, Question question, uint64_t answer) {
    if (question_answer(question) != ANSWER_VALUE || answer < VALUE_FLOAT_OFFSET)
        return false;
    const Chunk *searched = NULL;
    for (LinkIndex i = 0; i < manifest->entries.count; i++) {
        Value known = manifest->answers.items[i];
        if (!is_object(manifest->entries.items[i].question, known) ||
            !value_is(known, KIND_ROUTINE))
            continue;
        const Chunk *chunk = ((const Routine *)value_as_pointer(known))->prototype->chunk;
        if (chunk != searched && chunk_mentions(chunk, answer))
            return false;
        searched = chunk;
    }
    return true;
}

LinkIndex manifest_ask(Manifest *manifest, Vm *vm, Question question, LinkIndex of,
                       uint64_t operand) {
    for (LinkIndex i = FIXED_LINK_COUNT; i < manifest->entries.count; i++) {
        const ManifestEntry *entry = &manifest->entries.items[i];
        if (entry->question == question && entry->of == of && entry->operand == operand)
            return entry->same_as;
    }
    ManifestEntry entry = {.question = question, .of = of, .operand = operand};
    uint64_t answer = ask(vm, &entry, manifest->answers.items);
    entry.is_withheld = is_run_time_number(manifest, question, answer);
    return answer == NO_ANSWER ? NO_LINK : add(manifest, vm, entry, answer);
}

LinkIndex manifest_bind(const Manifest *manifest, Vm *vm, Routine *root, uint64_t *links) {
    links[LINK_ROOT_ROUTINE] = (uintptr_t)root;
    for (LinkIndex i = 0; i < manifest->entries.count; i++) {
        const ManifestEntry *entry = &manifest->entries.items[i];
        links[i] = ask(vm, entry, links);
        if (links[i] == NO_ANSWER || signature_of(vm, entry, links[i]) != entry->signature ||
            first_with(manifest->entries.items, links, i) != entry->same_as)
            return i;
        /* This state may never have called it. Exits need its steps, and later entries the shapes
         * of its constructors. */
        if (is_object(entry->question, links[i]) && value_is(links[i], KIND_ROUTINE))
            routine_quicken(vm, value_as_pointer(links[i]));
    }
    return NO_LINK;
}

LinkIndex manifest_check(const Manifest *manifest, Vm *vm, const uint64_t *links) {
    for (LinkIndex i = 0; i < manifest->entries.count; i++) {
        const ManifestEntry *entry = &manifest->entries.items[i];
        if (questions[entry->question].is_assumption && ask(vm, entry, links) != links[i])
            return i;
    }
    return NO_LINK;
}

static void describe_object(const Manifest *manifest, LinkIndex index, FILE *out) {
    enum { SHOWN_BYTES = 24 };
    Value value = manifest->answers.items[index];
    switch (value_kind(value)) {
    case KIND_STRING: {
        const char *bytes = value_as_string(value)->bytes;
        int length = (int)strcspn(bytes, "\n\r\"");
        fprintf(out, "\"%.*s\"", length < SHOWN_BYTES ? length : SHOWN_BYTES, bytes);
        break;
    }
    case KIND_CLOSURE:
        fprintf(out, "function %s", value_as_closure(value)->routine->prototype->name);
        break;
    case KIND_ROUTINE:
        fprintf(out, "routine %s", ((const Routine *)value_as_pointer(value))->prototype->name);
        break;
    default:
        fprintf(out, "%s %" PRIu32,
                value_is(value, KIND_CELL) ? "cell" : kind_type_name(value_kind(value)), index);
    }
}

void manifest_describe(const Manifest *manifest, LinkIndex index, FILE *out) {
    const ManifestEntry *entry = &manifest->entries.items[index];
    if (entry->question == ASK_HELPER)
        fputs(helper_name((Helper)entry->operand), out);
    else if (question_answer(entry->question) != ANSWER_WORD)
        describe_object(manifest, index, out);
    else
        fprintf(out, "%s %" PRIu32, question_text(entry->question), index);
}
