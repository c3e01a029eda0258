/* Library functions that compile to a few nodes. Each covers the common use, and requires it. */
#include "jit/build/builder.h"
#include "vm/runtime/number.h"

static const KindSet SMALL = KINDS(KIND_SMALL_INTEGER);
static const KindSet FLOAT = KINDS(KIND_FLOAT);

static Node *argument(const Builder *builder, const CallSite *call, int index) {
    return builder->path.slots[call->callee_base + index].value;
}

static bool give(Builder *builder, const CallSite *call, Node *result) {
    deliver_results(builder, call, &result, 1);
    return true;
}

/* The kinds of number to expect in an argument; 0 if it was seen to be anything else. */
static KindSet number_kinds(const Builder *builder, const CallSite *call, int index) {
    KindSet known = known_kinds(builder, argument(builder, call, index));
    KindSet seen = index == 0 ? call->first_kinds : call->second_kinds;
    if (kinds_within(known, KINDS_INTEGER) || known == FLOAT)
        return known;
    if (!kinds_within(seen, KINDS_NUMBER))
        return 0;
    return known & (known & seen ? seen : SMALL | FLOAT);
}

/* Requires a number, and gives what the function for its subtype makes of it. */
static bool give_by_subtype(Builder *builder, const CallSite *call,
                            Node *(*of_integer)(Builder *, Node *),
                            Node *(*of_float)(Builder *, Node *)) {
    Node *x = argument(builder, call, 0);
    KindSet kinds = number_kinds(builder, call, 0);
    if (!kinds)
        return false;
    require_kinds(builder, x, kinds);
    Join is_integer = {0};
    Join done = {0};
    branch_unless(builder, is_kind(builder, x, FLOAT), -1, &is_integer);
    if (is_reachable(builder))
        give(builder, call, of_float(builder, as_float(builder, x)));
    join_add(builder, &done);
    if (join_enter(builder, &is_integer))
        give(builder, call, of_integer(builder, as_word(builder, x)));
    join_here(builder, &done);
    return true;
}

static Node *unchanged(Builder *builder, Node *integer) {
    (void)builder;
    return integer;
}

static Node *integer_abs(Builder *builder, Node *x) {
    Node *sign = machine(builder, LOW_SHIFT_SIGNED, x, word(builder, 63));
    return machine(builder, LOW_SUBTRACT, machine(builder, LOW_XOR, x, sign), sign);
}

static Node *float_abs(Builder *builder, Node *x) {
    return machine(builder, LOW_ABS, x, NULL);
}

static Node *rounded(Builder *builder, Node *x, LowOperation rounding) {
    Node *magnitude = machine(builder, LOW_ABS, x, NULL);
    require(builder, machine(builder, LOW_LESS, magnitude, real(builder, (double)LARGEST_SMALL)),
            "a huge float");
    Node *integer = convert(builder, machine(builder, rounding, x, NULL), REP_WORD);
    set_range(integer, SMALLEST_SMALL, LARGEST_SMALL);
    return integer;
}

/* Code that also runs on Lua 5.1 writes `n // 10` as `math.floor(n / 10)`. For a small integer, the
 * division cannot round up to a whole number, so the two agree. */
static Node *as_floor_division(Builder *builder, const Node *quotient) {
    if (quotient->kind != NODE_MACHINE || quotient->operation != LOW_DIVIDE)
        return NULL;
    const Node *x = quotient->inputs[0];
    int64_t divisor = 0;
    if (x->kind != NODE_MACHINE || x->operation != LOW_CONVERT ||
        !node_is_constant(quotient->inputs[1]) ||
        !float_to_integer(value_as_float((Value)boxed(builder, quotient->inputs[1])->immediate),
                          &divisor) ||
        divisor < 1 || divisor > LARGEST_SMALL || current_history(builder).failures)
        return NULL;
    require_kinds(builder, x->inputs[0], SMALL);
    return divide_integers(builder, x->inputs[0], word(builder, divisor), false);
}

static Node *float_floor(Builder *builder, Node *x) {
    Node *quotient = as_floor_division(builder, x);
    return quotient ? quotient : rounded(builder, x, LOW_FLOOR);
}

static Node *float_ceil(Builder *builder, Node *x) {
    return rounded(builder, x, LOW_CEIL);
}

static bool build_real_function(Builder *builder, Builtin builtin, const CallSite *call) {
    KindSet kinds = number_kinds(builder, call, 0);
    if (!kinds)
        return false;
    require_kinds(builder, argument(builder, call, 0), kinds);
    Node *x = as_float(builder, argument(builder, call, 0));
    return give(builder, call,
                builtin == BUILTIN_MATH_SQRT
                    ? machine(builder, LOW_SQRT, x, NULL)
                    : call_pure(builder, HELPER_SIN + (builtin - BUILTIN_MATH_SIN), REP_FLOAT,
                                ARGUMENTS(x)));
}

static bool build_extreme(Builder *builder, Builtin builtin, const CallSite *call) {
    KindSet kinds[NATIVE_FREE_SLOTS];
    KindSet all = 0;
    for (int i = 0; i < call->count; i++) {
        kinds[i] = number_kinds(builder, call, i);
        if (!kinds[i])
            return false;
        all |= kinds[i];
    }
    bool are_integers = kinds_within(all, KINDS_INTEGER);
    for (int i = 0; i < call->count; i++)
        require_kinds(builder, argument(builder, call, i),
                      kinds[i] & (are_integers ? KINDS_INTEGER : SMALL | FLOAT));
    Node *(*unbox)(Builder *, Node *) = are_integers ? as_word : as_float;
    Node *best = argument(builder, call, 0);
    for (int i = 1; i < call->count; i++) {
        Node *next = argument(builder, call, i);
        Node *lower = unbox(builder, builtin == BUILTIN_MATH_MAX ? best : next);
        Node *higher = unbox(builder, builtin == BUILTIN_MATH_MAX ? next : best);
        best = choose(builder, machine(builder, LOW_LESS, lower, higher), next, best);
    }
    return give(builder, call, best);
}

static Node *random_integer(Builder *builder, const CallSite *call, Node *function) {
    Node *low =
        call->count == 2 ? require_integer(builder, argument(builder, call, 0)) : word(builder, 1);
    Node *high = require_integer(builder, argument(builder, call, call->count - 1));
    require(builder, machine(builder, LOW_LESS_EQUAL, low, high), "an empty range");
    Node *result =
        call_leaf(builder, HELPER_RANDOM_INTEGER, REP_WORD, 0, ARGUMENTS(function, low, high));
    if (low->low <= high->high)
        set_range(result, low->low, high->high);
    return result;
}

static bool build_random(Builder *builder, const CallSite *call) {
    if (call->count > 2)
        return false;
    Node *function = argument(builder, call, FRAME_FUNCTION);
    Node *result = call->count
                       ? random_integer(builder, call, function)
                       : call_leaf(builder, HELPER_RANDOM_FLOAT, REP_FLOAT, 0, ARGUMENTS(function));
    builder->path.checkpoint = NULL; /* or an exit would draw again */
    return give(builder, call, result);
}

static Node *load_byte(Builder *builder, Node *string, Node *index, Node *proof) {
    Node *address = emit(builder, (Node){.kind = NODE_MACHINE,
                                         .representation = REP_WORD,
                                         .operation = LOW_ADD,
                                         .inputs = (Node *[]){boxed(builder, string), index},
                                         .input_count = 2});
    return load_word(builder,
                     (Place){.object = address,
                             .offset = offsetof(String, bytes),
                             .width = 1,
                             .region = REGION_IMMUTABLE},
                     proof);
}

static Node *byte_string(Builder *builder, Node *code, Node *proof) {
    Place place = MEMBER(builder->vm_node, Vm, byte_strings[0], REGION_IMMUTABLE);
    place.index = code;
    return load_value(builder, place, KINDS(KIND_STRING), proof);
}

/* The range is taken to have as many bytes as the call wants results. */
static bool build_bytes(Builder *builder, const CallSite *call) {
    enum { BYTE_LIMIT = 8 };
    if (call->wanted == 0 || call->wanted > BYTE_LIMIT || current_history(builder).failures)
        return false;
    Node *string = argument(builder, call, 0);
    Node *length =
        string_length(builder, string, require_kinds(builder, string, KINDS(KIND_STRING)));
    Node *first = require_integer(builder, argument(builder, call, 1));
    Node *last = require_integer(builder, argument(builder, call, 2));
    Node *index = machine(builder, LOW_ADD, first, word(builder, -1));
    Node *end = machine(builder, LOW_ADD, index, word(builder, call->wanted));
    Node *fits = machine(builder, LOW_AND, machine(builder, LOW_BELOW, index, length),
                         machine(builder, LOW_LESS_EQUAL, end, length));
    Node *proof =
        require(builder, machine(builder, LOW_AND, fits, machine(builder, LOW_EQUAL, end, last)),
                "another range of bytes");
    Node *bytes[BYTE_LIMIT];
    for (uint32_t i = 0; i < call->wanted; i++)
        bytes[i] =
            load_byte(builder, string, machine(builder, LOW_ADD, index, word(builder, i)), proof);
    deliver_results(builder, call, bytes, (int)call->wanted);
    return true;
}

static bool build_byte(Builder *builder, const CallSite *call) {
    Node *string = argument(builder, call, 0);
    if (call->count > 2 && argument(builder, call, 2) != argument(builder, call, 1))
        return build_bytes(builder, call);
    Node *length =
        string_length(builder, string, require_kinds(builder, string, KINDS(KIND_STRING)));
    Node *position =
        call->count > 1 ? require_integer(builder, argument(builder, call, 1)) : word(builder, 1);
    Node *index = machine(builder, LOW_ADD, position, word(builder, -1));

    /* Scanners read past the end, which gives no result. */
    Join outside = {0};
    Join done = {0};
    Node *is_inside = machine(builder, LOW_BELOW, index, length);
    bool expects_end = call->wanted != RESULTS_OPEN && current_history(builder).failures;
    Node *proof = expects_end ? branch_unless(builder, is_inside, -1, &outside)
                              : require(builder, is_inside, "outside the string");
    give(builder, call, load_byte(builder, string, index, proof));
    join_add(builder, &done);
    if (join_enter(builder, &outside)) {
        require(builder, machine(builder, LOW_LESS, word(builder, 0), position),
                "a position from the end");
        deliver_results(builder, call, NULL, 0);
    }
    join_here(builder, &done);
    return true;
}

static bool build_sub(Builder *builder, const CallSite *call) {
    if (call->count < 2)
        return false;
    Node *string = argument(builder, call, 0);
    Node *length =
        string_length(builder, string, require_kinds(builder, string, KINDS(KIND_STRING)));
    Node *first = require_integer(builder, argument(builder, call, 1));
    Node *last =
        call->count > 2 ? require_integer(builder, argument(builder, call, 2)) : word(builder, -1);
    Join longer = {0};
    Join done = {0};
    Node *index = machine(builder, LOW_ADD, first, word(builder, -1));
    Node *proof = branch_unless(
        builder, first == last ? machine(builder, LOW_BELOW, index, length) : truth(builder, false),
        1, &longer);
    push(builder, byte_string(builder, load_byte(builder, string, index, proof), proof));
    join_add(builder, &done);
    if (join_enter(builder, &longer)) {
        push(builder, call_leaf(builder, HELPER_SUBSTRING, REP_VALUE, 0,
                                ARGUMENTS(builder->vm_node, boxed(builder, string), first, last)));
        peek(builder, 0)->kinds = KINDS(KIND_STRING);
    }
    return give(builder, call, join_value(builder, &done));
}

static bool build_char(Builder *builder, const CallSite *call) {
    if (call->count != 1)
        return false;
    Node *code = require_integer(builder, argument(builder, call, 0));
    Node *proof = require(builder, machine(builder, LOW_BELOW, code, word(builder, UINT8_MAX + 1)),
                          "not a byte");
    return give(builder, call, byte_string(builder, code, proof));
}

static bool build_type(Builder *builder, const CallSite *call) {
    Node *value = argument(builder, call, 0);
    KindSet kinds = known_kinds(builder, value);
    Kind first = (Kind)__builtin_ctz(kinds | KINDS(KIND_CELL));
    bool is_known = true;
    for (Kind kind = first; kind <= KIND_COROUTINE; kind++)
        is_known &= !(kinds & KINDS(kind)) ||
                    builder->vm->kind_names[kind] == builder->vm->kind_names[first];
    if (is_known)
        return give(builder, call, ask(builder, ASK_KIND_NAME, NULL, first));
    Node *name =
        call_pure(builder, HELPER_TYPE_NAME, REP_VALUE, ARGUMENTS(builder->vm_node, value));
    name->kinds = KINDS(KIND_STRING);
    return give(builder, call, name);
}

/* Gives the arguments from number `first` on. */
static bool give_arguments(Builder *builder, const CallSite *call, int first) {
    Node *results[NATIVE_FREE_SLOTS];
    for (int i = first; i < call->count; i++)
        results[i - first] = argument(builder, call, i);
    deliver_results(builder, call, results, first < call->count ? call->count - first : 0);
    return true;
}

static bool build_select(Builder *builder, const CallSite *call) {
    const Node *selector = argument(builder, call, 0);
    if (known_object(builder, selector) == value_from_object(builder->vm->byte_strings['#']))
        return give(builder, call, word(builder, call->count - 1));
    if (!node_is_constant(selector) || selector->representation != REP_WORD ||
        selector->immediate < 1)
        return false;
    return give_arguments(
        builder, call, selector->immediate < call->count ? (int)selector->immediate : call->count);
}

static bool build_iterator(Builder *builder, Builtin builtin, const CallSite *call) {
    Node *table = argument(builder, call, 0);
    if (builtin == BUILTIN_IPAIRS) {
        require_kinds(builder, table, KINDS(KIND_TABLE));
    } else if (current_history(builder).failures == 0) {
        require_plain_table(builder, table);
    } else {
        return false;
    }
    Node *results[] = {
        ask(builder, ASK_BUILTIN, NULL,
            builtin == BUILTIN_IPAIRS ? BUILTIN_IPAIRS_STEP : BUILTIN_NEXT),
        table, builtin == BUILTIN_IPAIRS ? word(builder, 0) : immediate(builder, VALUE_NIL)};
    deliver_results(builder, call, results, COUNT_OF(results));
    return true;
}

/* The class that a metatable gives: a constant one, or a new {__index = constant}. */
static Node *class_given_by(Builder *builder, Node *metatable) {
    if (value_is(known_object(builder, metatable), KIND_TABLE))
        return ask(builder, ASK_METATABLE_CLASS, metatable, 0);
    const Node *layout = metatable->kind == NODE_ALLOCATE && metatable->kinds == KINDS(KIND_TABLE)
                             ? known_layout(builder, metatable)
                             : NULL;
    const Shape *shape = layout ? layout_shape(builder, layout) : NULL;
    if (!shape || shape->metamethods != 1U << META_INDEX ||
        layout != layout_node(builder, shape, NULL))
        return NULL;
    Node *key = ask(builder, ASK_METAMETHOD_NAME, NULL, META_INDEX);
    int slot = shape_slot(shape, builder->vm->metamethod_names[META_INDEX]);
    Node *index = load_value(builder, field_place(builder, metatable, shape, slot, key, NULL),
                             KINDS_ANY, NULL);
    return value_is(known_object(builder, index), KIND_TABLE) && is_fresh(builder, metatable)
               ? ask(builder, ASK_INDEX_CLASS, index, 0)
               : NULL;
}

static bool build_setmetatable(Builder *builder, const CallSite *call) {
    if (call->count != 2)
        return false;
    Node *table = boxed(builder, argument(builder, call, 0));
    Node *metatable = boxed(builder, argument(builder, call, 1));
    Node *class_node = class_given_by(builder, metatable);
    const Node *layout = is_fresh(builder, table) ? known_layout(builder, table) : NULL;
    if (!class_node || !layout) {
        /* The runtime may make other tables dictionaries. */
        require_known(builder, call_leaf(builder, HELPER_TRY_SET_METATABLE, REP_VALUE, 0,
                                         ARGUMENTS(builder->vm_node, table, metatable)));
        clobber(builder, REGIONS_SHAPE | REGIONS(REGION_METATABLE));
        return give(builder, call, table);
    }
    require_plain_table(builder, table);
    if (metatable->kind == NODE_ALLOCATE)
        store(builder, MEMBER(metatable, Object, flags, REGION_UNTRACKED),
              word(builder, TABLE_IS_METATABLE));
    store(builder, layout_of(table),
          layout_node(builder, layout_shape(builder, layout), class_node));
    store(builder, MEMBER(table, Table, metatable, REGION_METATABLE), metatable);
    return give(builder, call, table);
}

static void insert_in_place(Builder *builder, const Case *self) {
    append_item(builder, self->node, self->second_node, peek(builder, 0));
}

static void insert_by_shortcut(Builder *builder, const Case *self) {
    try_set(builder, self->node, self->second_node, peek(builder, 0));
}

static bool build_insert(Builder *builder, const CallSite *call) {
    if (call->count != 2)
        return false;
    Node *table = argument(builder, call, 0);
    Node *key =
        machine(builder, LOW_ADD, array_length(builder, table, require_plain_table(builder, table)),
                word(builder, 1));
    Cases cases = {.is_nested = true};
    add_case(&cases, (Case){insert_in_place, 0.9, .node = table, .second_node = key});
    add_case(&cases, (Case){insert_by_shortcut, 1, .node = table, .second_node = key});
    build_cases(builder, &cases, true, NULL);
    deliver_results(builder, call, NULL, 0);
    return true;
}

static bool build_remove(Builder *builder, const CallSite *call) {
    if (call->count != 1)
        return false;
    return give(builder, call, remove_last_item(builder, argument(builder, call, 0)));
}

bool build_intrinsic(Builder *builder, Builtin builtin, const CallSite *call) {
    if (builtin == BUILTIN_MATH_RANDOM)
        return build_random(builder, call);
    if (call->count == 0 || call->count > NATIVE_FREE_SLOTS)
        return false;
    Node *first = argument(builder, call, 0);
    switch (builtin) {
    case BUILTIN_ASSERT:
        require_kinds(builder, first, KINDS_BUT(KINDS_FALSY));
        return give_arguments(builder, call, 0);
    case BUILTIN_TYPE: return build_type(builder, call);
    case BUILTIN_SELECT: return build_select(builder, call);
    case BUILTIN_PAIRS:
    case BUILTIN_IPAIRS: return build_iterator(builder, builtin, call);
    case BUILTIN_SETMETATABLE: return build_setmetatable(builder, call);
    case BUILTIN_GETMETATABLE:
        return give(
            builder, call,
            require_known(builder, call_leaf(builder, HELPER_TRY_GET_METATABLE, REP_VALUE, 0,
                                             ARGUMENTS(builder->vm_node, boxed(builder, first)))));
    case BUILTIN_RAWGET:
        if (call->count < 2)
            return false;
        require_kinds(builder, first, KINDS(KIND_TABLE));
        return give(builder, call, raw_get(builder, first, argument(builder, call, 1)));
    case BUILTIN_MATH_ABS: return give_by_subtype(builder, call, integer_abs, float_abs);
    case BUILTIN_MATH_CEIL: return give_by_subtype(builder, call, unchanged, float_ceil);
    case BUILTIN_MATH_FLOOR: return give_by_subtype(builder, call, unchanged, float_floor);
    case BUILTIN_MATH_MAX:
    case BUILTIN_MATH_MIN: return build_extreme(builder, builtin, call);
    case BUILTIN_MATH_SQRT ... BUILTIN_MATH_EXP: return build_real_function(builder, builtin, call);
    case BUILTIN_STRING_BYTE: return build_byte(builder, call);
    case BUILTIN_STRING_CHAR: return build_char(builder, call);
    case BUILTIN_STRING_LEN:
        return give(
            builder, call,
            string_length(builder, first, require_kinds(builder, first, KINDS(KIND_STRING))));
    case BUILTIN_STRING_SUB: return build_sub(builder, call);
    case BUILTIN_TABLE_INSERT: return build_insert(builder, call);
    case BUILTIN_TABLE_REMOVE: return build_remove(builder, call);
    default: return false;
    }
}
