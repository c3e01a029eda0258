/* The encoding of values, as instructions: see value.h. The tests use shifts where value.h
 * compares, since a 64-bit constant would cost a register. */
#include "jit/lower/lowering.h"

enum {
    SMALL_BITS = 50,   /* above these, a small integer is all ones */
    ADDRESS_BITS = 47, /* above these, an address is all zeros */
    TAG_SHIFT = 48,
};

static const KindSet SMALL = KINDS(KIND_SMALL_INTEGER);
static const KindSet FLOAT = KINDS(KIND_FLOAT);
static const KindSet SINGLETONS = KINDS(KIND_NIL) | KINDS_BOOLEAN;

static Variable is_small(Lowering *lowering, Variable value) {
    return low_with(lowering, LOW_EQUAL, low_with(lowering, LOW_SHIFT_SIGNED, value, SMALL_BITS),
                    UINT64_MAX);
}

Variable lower_fits_small(Lowering *lowering, Variable integer) {
    return is_small(lowering, low_with(lowering, LOW_ADD, integer, VALUE_SMALL_ZERO));
}

static Variable is_unboxed_number(Lowering *lowering, Variable value) {
    return low_with(lowering, LOW_NOT_EQUAL, low_with(lowering, LOW_SHIFT_RIGHT, value, TAG_SHIFT),
                    0);
}

static Variable is_float(Lowering *lowering, Variable value) {
    Variable bits = low_with(lowering, LOW_SUBTRACT, value, VALUE_FLOAT_OFFSET);
    return low_with(lowering, LOW_BELOW, bits, VALUE_FIRST_SMALL - VALUE_FLOAT_OFFSET);
}

static Variable is_object(Lowering *lowering, Variable value, KindSet possible) {
    if (possible & SINGLETONS)
        value = low_with(lowering, LOW_SUBTRACT, value, VALUE_FIRST_OBJECT);
    return low_with(lowering, LOW_EQUAL, low_with(lowering, LOW_SHIFT_RIGHT, value, ADDRESS_BITS),
                    0);
}

/* Takes from `*tested`, which has no object, the kinds that one comparison can test for. */
static Variable test_some(Lowering *lowering, Variable value, KindSet *tested) {
    KindSet kinds = *tested & SINGLETONS ? *tested & SINGLETONS : *tested;
    if (kinds == (KINDS(KIND_NIL) | KINDS(KIND_TRUE)))
        kinds = KINDS(KIND_NIL);
    *tested &= ~kinds;
    if (kinds == (SMALL | FLOAT))
        return is_unboxed_number(lowering, value);
    if (!(kinds & SINGLETONS))
        return kinds == SMALL ? is_small(lowering, value) : is_float(lowering, value);
    /* The singletons' values are their kinds. */
    uint64_t first = (uint64_t)__builtin_ctz(kinds);
    uint64_t count = (uint64_t)__builtin_popcount(kinds);
    if (count == 1)
        return low_with(lowering, LOW_EQUAL, value, first);
    return low_with(lowering, LOW_BELOW,
                    first ? low_with(lowering, LOW_SUBTRACT, value, first) : value, count);
}

static Variable has_kind(Lowering *lowering, Variable object, KindSet kinds) {
    Variable kind = low_load(lowering, object, offsetof(Object, kind), sizeof(uint8_t));
    if (__builtin_popcount(kinds) == 1)
        return low_with(lowering, LOW_EQUAL, kind, (uint64_t)__builtin_ctz(kinds));
    Variable bit =
        low_compute(lowering, LOW_WORD, LOW_SHIFT_RIGHT, low_word(lowering, kinds), kind);
    return low_with(lowering, LOW_NOT_EQUAL, low_with(lowering, LOW_AND, bit, 1), 0);
}

static int cost_of_test(KindSet tested, KindSet possible) {
    KindSet objects = tested & KINDS_OBJECT;
    return !!(tested & SINGLETONS) + !!(tested & (SMALL | FLOAT)) + !!objects * 2 +
           (objects && objects != (possible & KINDS_OBJECT));
}

void lower_kind_test(Lowering *lowering, Variable value, KindSet possible, KindSet tested,
                     float probability, Label if_true, Label if_false) {
    if (cost_of_test(possible & ~tested, possible) < cost_of_test(tested, possible)) {
        lower_kind_test(lowering, value, possible, possible & ~tested,
                        probability < 0 ? probability : 1 - probability, if_false, if_true);
        return;
    }
    KindSet objects = tested & KINDS_OBJECT;
    for (KindSet left = tested & ~objects; left;) {
        Variable condition = test_some(lowering, value, &left);
        if (!left && !objects) {
            low_branch(lowering, condition, probability, if_true, if_false);
            return;
        }
        /* Of the integers, the big ones are the rare ones. */
        float hit =
            left || objects != KINDS(KIND_BIG_INTEGER) ? probability / 2 : probability * 0.9F;
        low_branch_unless(lowering, condition, false, probability < 0 ? UNKNOWN : 1 - hit, if_true);
    }
    if (objects == (possible & KINDS_OBJECT)) {
        low_branch(lowering, is_object(lowering, value, possible), probability, if_true, if_false);
        return;
    }
    if (possible & ~tested & ~KINDS_OBJECT)
        low_branch_unless(lowering, is_object(lowering, value, possible), true,
                          probability < 0 ? UNKNOWN : (1 + probability) / 2, if_false);
    low_branch(lowering, has_kind(lowering, value, objects), probability, if_true, if_false);
}

void lower_box(Lowering *lowering, Variable target, const Node *value, const Node *holder) {
    Variable raw = lower_operand(lowering, value);
    if (value->representation != REP_WORD) {
        bool is_real = value->representation == REP_FLOAT;
        Variable bits = low_compute(lowering, LOW_WORD, is_real ? LOW_BITCAST : LOW_CONVERT, raw,
                                    LOW_NO_VARIABLE);
        low_assign(lowering, target, LOW_ADD, bits,
                   low_word(lowering, is_real ? VALUE_FLOAT_OFFSET : VALUE_FALSE));
        return;
    }
    low_assign(lowering, target, LOW_ADD, raw, low_word(lowering, VALUE_SMALL_ZERO));
    if (node_is_small(value))
        return;
    Label done = low_new_label(lowering);
    low_branch_unless(lowering, is_small(lowering, target), false, NEVER, done);
    /* Recomputing the integer here spares a register on the common path. */
    raw = low_with(lowering, LOW_SUBTRACT, target, VALUE_SMALL_ZERO);
    if (holder)
        low_call_helper(lowering, LOW_CALL, target, HELPER_BOX_BIG_INTO,
                        VARIABLES(PARAMETER_VM, raw, lower_operand(lowering, holder)));
    else
        low_call_helper(lowering, LOW_CALL, target, HELPER_BOX_BIG, VARIABLES(PARAMETER_VM, raw));
    low_jump(lowering, done);
    low_label(lowering, done);
}

static void unbox_as(Lowering *lowering, Variable target, bool wants_float, Variable value,
                     Kind kind) {
    Variable raw = kind == KIND_BIG_INTEGER
                       ? low_load(lowering, value, offsetof(BigInteger, value), sizeof(int64_t))
                       : low_with(lowering, LOW_SUBTRACT, value,
                                  kind == KIND_FLOAT ? VALUE_FLOAT_OFFSET : VALUE_SMALL_ZERO);
    LowOperation conversion = kind == KIND_FLOAT ? LOW_BITCAST : LOW_CONVERT;
    low_assign(lowering, target, wants_float ? conversion : LOW_MOVE, raw, LOW_NO_VARIABLE);
}

void lower_unbox(Lowering *lowering, Variable target, const Node *node) {
    static const Kind kinds[] = {KIND_SMALL_INTEGER, KIND_FLOAT, KIND_BIG_INTEGER};
    Variable value = lower_operand(lowering, node->inputs[0]);
    bool wants_float = node->representation == REP_FLOAT;
    KindSet left = node->possible & (wants_float ? KINDS_NUMBER : KINDS_INTEGER);
    if (__builtin_popcount(left) <= 1) {
        unbox_as(lowering, target, wants_float, value,
                 left ? (Kind)__builtin_ctz(left) : KIND_SMALL_INTEGER);
        return;
    }
    Label done = low_new_label(lowering);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!(left & KINDS(kinds[i])))
            continue;
        left &= ~KINDS(kinds[i]);
        Label other = left ? low_new_label(lowering) : done;
        if (left)
            low_branch_unless(lowering,
                              kinds[i] == KIND_FLOAT ? is_unboxed_number(lowering, value)
                                                     : is_small(lowering, value),
                              true, left & FLOAT ? 0.3F : 0.9F, other);
        unbox_as(lowering, target, wants_float, value, kinds[i]);
        low_jump(lowering, done);
        low_label(lowering, other);
    }
}
