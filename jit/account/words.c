#include "jit/account/words.h"

#include "profiler/cpu/native_names.h"
#include "vm/object/class.h"

#include <inttypes.h>
#include <stdarg.h>

enum { SHOWN_FIELDS = 6, SHOWN_CASES = 4 };

void words_add(Words *words, const char *format, ...) {
    size_t length = strlen(words->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words->text + length, sizeof words->text - length, format, arguments);
    va_end(arguments);
    /* Names come from the script, and a phrase has to stay on its line. */
    for (char *letter = words->text + length; *letter; letter++)
        if ((unsigned char)*letter < ' ')
            *letter = '?';
}

Words words_for_line(const Prototype *prototype, uint32_t line) {
    Words words = {""};
    words_add(&words, "%.100s (%s", prototype->name, prototype->short_source);
    words_add(&words, line ? ":%" PRIu32 ")" : ")", line);
    return words;
}

Words words_for_site(const Prototype *prototype, uint32_t pc) {
    Words words = {""};
    words_add(&words, "%.100s (%s:%" PRIu32 ":%" PRIu32 ")", prototype->name,
              prototype->short_source, prototype->positions[pc].line,
              prototype->positions[pc].column);
    return words;
}

Words words_for_unit(const Prototype *prototype, uint32_t header) {
    if (header == WHOLE_FUNCTION)
        return words_for_line(prototype, prototype->first_line);
    Words words = {"a loop of "};
    words_add(&words, "%s", words_for_line(prototype, prototype->positions[header].line).text);
    return words;
}

Words words_for_operation(const Prototype *prototype, uint32_t pc) {
    Instruction instruction = prototype->code[pc];
    const OpcodeInfo *info = &opcode_info[instruction.opcode];
    Words words = {""};
    words_add(&words, "%s", info->name);
    if (info->b == OPERAND_KEY)
        words_add(&words, " '%s'", prototype->constants[instruction.b].bytes);
    return words;
}

static const char *kind_name(Kind kind) {
    switch (kind) {
    case KIND_FALSE: return "false";
    case KIND_TRUE: return "true";
    case KIND_SMALL_INTEGER: return "integer";
    case KIND_BIG_INTEGER: return "large integer";
    case KIND_FLOAT: return "float";
    case KIND_NATIVE: return "library function";
    default: return kind_type_name(kind);
    }
}

static void add_kinds(Words *words, KindSet kinds) {
    for (const char *separator = ""; kinds; kinds &= kinds - 1, separator = "|")
        words_add(words, "%s%s", separator, kind_name((Kind)__builtin_ctz(kinds)));
}

/* A class has no name, but its functions do. */
static void add_class(Words *words, const Vm *vm, LayoutName name) {
    Table *namesake = (Table *)class_namesake(vm, name);
    Value pair[2];
    for (int64_t at = 0; namesake && (at = table_iterate(vm, namesake, at, pair)) != 0;) {
        if (value_is(pair[1], KIND_CLOSURE)) {
            words_add(words, " of the class of %s",
                      value_as_closure(pair[1])->routine->prototype->name);
            return;
        }
    }
    words_add(words, " with a metatable");
}

static void add_layout(Words *words, const Vm *vm, const Shape *shape, LayoutName class_name) {
    if (!shape) {
        words_add(words, "table");
    } else if (shape->id == SHAPE_DICTIONARY) {
        words_add(words, "dictionary");
    } else {
        words_add(words, "table {");
        for (unsigned i = 0; i < shape->field_count && i < SHOWN_FIELDS; i++)
            words_add(words, "%s%s", i ? ", " : "", shape->keys[i]->bytes);
        words_add(words, "%s}", shape->field_count > SHOWN_FIELDS ? ", ..." : "");
    }
    if (class_name)
        add_class(words, vm, class_name);
}

static void add_native(Words *words, const Vm *vm, const Native *native) {
    NativeNames names = native_names_gather(vm);
    const char *name = native ? native_names_find(&names, (uintptr_t)native->function) : NULL;
    words_add(words, "%s", name ? name : "a library function");
    native_names_free(&names);
}

Words words_for_value(const Vm *vm, Value value) {
    Words words = {""};
    Kind kind = value_kind(value);
    if (kind == KIND_TABLE)
        add_layout(&words, vm, vm->shapes[value_as_object(value)->shape],
                   vm->class_names[value_as_object(value)->class_id]);
    else if (kind == KIND_CLOSURE)
        words_add(&words, "function %s", value_as_closure(value)->routine->prototype->name);
    else if (kind == KIND_NATIVE)
        add_native(&words, vm, value_as_native(value));
    else
        add_kinds(&words, KINDS(kind));
    return words;
}

static void add_callee(Words *words, const Vm *vm, Observation key) {
    uint64_t target = observed_target(key);
    if (target >= TARGET_FIRST_ROUTINE) {
        const Routine *routine = routine_find(vm, target);
        words_add(words, "function %s", routine ? routine->prototype->name : "(collected)");
    } else if (target == TARGET_OTHER) {
        words_add(words, "a value with __call");
    } else {
        add_native(words, vm, vm->builtins[target - TARGET_NATIVE]);
        if (observed_argument_kinds(key, 0))
            words_add(words, " of ");
        add_kinds(words, observed_argument_kinds(key, 0));
    }
}

static void add_case(Words *words, const Vm *vm, Instruction instruction, Observation key) {
    SiteKind site = opcode_info[instruction.opcode].site;
    if (site == SITE_CALL) {
        add_callee(words, vm, key);
    } else if (site == SITE_RECEIVER && observed_shape(key) > KIND_COUNT) {
        add_layout(words, vm, shape_find(vm, observed_shape(key)), observed_class(key));
    } else if (site == SITE_RECEIVER) {
        add_kinds(words, KINDS(observed_shape(key) - 1));
    } else {
        add_kinds(words, observed_left(key));
        if (instruction_pops(instruction) > 1 && instruction.opcode != OP_CONCAT) {
            words_add(words, " and ");
            add_kinds(words, observed_right(key));
        }
        if (key & (INDEX_IN_ARRAY | INDEX_HOLE))
            words_add(words, key & INDEX_HOLE ? " (a nil item)" : " (an item of the array)");
    }
}

Words words_for_profile(const Vm *vm, const Profile *profile, uint32_t pc) {
    Instruction instruction = profile->prototype->code[pc];
    Words words = {""};
    if (profile->prototype->site_of[pc] == NO_SITE)
        return words;
    const SiteProfile *site = profile_site(profile, pc);
    if (site->evidence == EVIDENCE_OBSERVED && site->executions == 0)
        return (Words){"never to get here"};
    if (opcode_info[instruction.opcode].site == SITE_BRANCH) {
        bool holds = (site->jump_probability > 0.5) == !!(instruction.flags & FLAG_HOLDS_ON_JUMP);
        words_add(&words, "a condition that is %s", holds ? "true" : "false");
    }
    for (unsigned i = 0; i < site->case_count && i < SHOWN_CASES; i++) {
        words_add(&words, "%s", i ? ", or " : "");
        add_case(&words, vm, instruction, site->cases[i].key);
    }
    if (site->case_count > SHOWN_CASES || site->others)
        words_add(&words, ", or others");
    return words;
}

Words words_for_assumption(const Vm *vm, const Manifest *manifest, const uint64_t *links,
                           LinkIndex index) {
    const ManifestEntry *entry = &manifest->entries.items[index];
    if (entry->question == ASK_CELL_VALUE)
        entry = &manifest->entries.items[entry->of];
    Value of = entry->of == NO_LINK ? VALUE_NIL : links[entry->of];
    Words words = {""};
    switch (entry->question) {
    case ASK_FIELD:
    case ASK_VARIABLE:
        words_add(&words, "%s '%s' %s", of == value_from_object(vm->globals) ? "global" : "field",
                  value_as_string(links[entry->operand])->bytes,
                  entry->question == ASK_FIELD ? "changed" : "moved, as its table grew");
        break;
    case ASK_INHERITED:
        words_add(&words, "inherited field '%s' changed",
                  value_as_string(links[entry->operand])->bytes);
        break;
    case ASK_METAMETHOD:
        words_add(&words, "metamethod '%s' changed", vm->metamethod_names[entry->operand]->bytes);
        break;
    case ASK_UPVALUE:
        words_add(&words, "upvalue '%s' changed",
                  value_as_closure(of)->routine->prototype->upvalues[entry->operand].name);
        break;
    case ASK_SOLE_CLOSURE:
        words_add(&words, "function %s got a second closure",
                  ((const Routine *)value_as_pointer(of))->prototype->name);
        break;
    case ASK_CLASS:
    case ASK_CLASS_OF:
    case ASK_INDEX_CLASS:
    case ASK_METATABLE_CLASS: return (Words){"a metatable changed"};
    default: words_add(&words, "an assumed %s changed", question_text(entry->question));
    }
    return words;
}

const char *words_for_helper(Helper helper) {
    switch (helper) {
    case HELPER_ENTER: return "entry with missing arguments, or for a poll";
    case HELPER_ENTER_VARARG:
    case HELPER_VARARGS:
    case HELPER_COPY_VARARGS: return "varargs";
    case HELPER_RETURN:
    case HELPER_SPREAD_RESULTS:
    case HELPER_MOVE_RESULTS: return "a variable number of results";
    case HELPER_POLL: return "collection";
    case HELPER_ARITHMETIC: return "generic arithmetic";
    case HELPER_COMPARE:
    case HELPER_TRY_COMPARE: return "comparison";
    case HELPER_LENGTH:
    case HELPER_TRY_LENGTH: return "length";
    case HELPER_CONCAT:
    case HELPER_TRY_CONCAT: return "concatenation";
    case HELPER_GET:
    case HELPER_TRY_GET:
    case HELPER_RAW_GET: return "table lookup";
    case HELPER_SET:
    case HELPER_TRY_SET:
    case HELPER_INIT_INDEX: return "table store";
    case HELPER_GET_FIELD:
    case HELPER_TRY_GET_FIELD: return "field lookup";
    case HELPER_SET_FIELD:
    case HELPER_TRY_SET_FIELD: return "field store";
    case HELPER_INIT_LIST:
    case HELPER_CONSTRUCT: return "table constructor";
    case HELPER_FOR_PREPARE:
    case HELPER_FOR_RUNS:
    case HELPER_FOR_ADVANCE: return "generic numeric for";
    case HELPER_ITERATE_START: return "start of a generic for";
    case HELPER_ITERATE_NEXT: return "next";
    case HELPER_MARK_CLOSE:
    case HELPER_CLOSE: return "to-be-closed variable";
    case HELPER_TRY_GET_METATABLE: return "getmetatable";
    case HELPER_TRY_SET_METATABLE: return "setmetatable";
    case HELPER_ALLOCATE: return "refill of the allocator";
    case HELPER_BOX_BIG:
    case HELPER_BOX_BIG_INTO: return "box for a large integer";
    case HELPER_BARRIER: return "write barrier";
    case HELPER_TYPE_NAME: return "type";
    case HELPER_SUBSTRING: return "string.sub";
    case HELPER_RANDOM_FLOAT:
    case HELPER_RANDOM_INTEGER: return "math.random";
    case HELPER_SHIFT_LEFT: return "shift by a variable";
    case HELPER_FLOAT_MODULO: return "% of floats";
    case HELPER_FLOAT_POWER: return "^";
    default: return helper_name(helper);
    }
}
