/* Arithmetic, bitwise operators and concatenation. */
#include "jit/build/builder.h"

static const KindSet UNBOXED_NUMBER = KINDS(KIND_SMALL_INTEGER) | KINDS(KIND_FLOAT);

static void add_pair(OperandKinds *kinds, KindSet left, KindSet right, double share) {
    if (!left || !right)
        return;
    if ((left & KINDS_INTEGER) && (right & KINDS_INTEGER)) {
        kinds->integer_left |= left & KINDS_INTEGER;
        kinds->integer_right |= right & KINDS_INTEGER;
        kinds->integer_share += share;
    }
    bool float_left = (left & KINDS(KIND_FLOAT)) && (right & KINDS_NUMBER);
    bool float_right = (right & KINDS(KIND_FLOAT)) && (left & KINDS_NUMBER);
    if (float_left || float_right) {
        kinds->float_left |= left & (float_right ? KINDS_NUMBER : KINDS(KIND_FLOAT));
        kinds->float_right |= right & (float_left ? KINDS_NUMBER : KINDS(KIND_FLOAT));
        kinds->float_share += share;
    }
    if (!kinds_within(left | right, KINDS_NUMBER)) {
        kinds->other_left |= left;
        kinds->other_right |= right;
    }
}

/* What a profile says of an operand, unless more is known. An unboxed integer needs no test for its
 * size. */
static KindSet narrowed(const Builder *builder, const Node *operand, KindSet profiled) {
    KindSet known = known_kinds(builder, operand);
    if (operand->representation != REP_VALUE || !(known & profiled))
        return kinds_within(known, KINDS_NUMBER) || !(known & UNBOXED_NUMBER)
                   ? known
                   : known & UNBOXED_NUMBER;
    return known & profiled;
}

OperandKinds operand_kinds(const Builder *builder, const Node *left, const Node *right) {
    const SiteProfile *site = current_site(builder);
    OperandKinds kinds = {0};
    for (unsigned i = 0; i <= site->case_count; i++) {
        ProfileCase item = i < site->case_count ? site->cases[i] : (ProfileCase){site->others, 0};
        if (item.key)
            add_pair(&kinds, narrowed(builder, left, observed_left(item.key)),
                     narrowed(builder, right, observed_right(item.key)), item.share);
    }
    if (!site_has_cases(site))
        add_pair(&kinds, narrowed(builder, left, UNBOXED_NUMBER),
                 narrowed(builder, right, UNBOXED_NUMBER), 1);
    double total = kinds.integer_share + kinds.float_share;
    if (total > 1) {
        kinds.integer_share /= total;
        kinds.float_share /= total;
    }
    return kinds;
}

static bool is_unary(const Builder *builder) {
    return builder->instruction.opcode >= OP_NEGATE;
}

static Node *left_operand(const Builder *builder) {
    return peek(builder, is_unary(builder) ? 0 : 1);
}

static void finish(Builder *builder, Node *result) {
    replace(builder, is_unary(builder) ? 1 : 2, result);
}

static Node *sign_mask(Builder *builder, Node *integer) {
    return machine(builder, LOW_SHIFT_SIGNED, integer, word(builder, 63));
}

/* C truncates where Lua rounds down, and the two differ when the remainder is negative. */
Node *divide_integers(Builder *builder, Node *x, Node *y, bool wants_remainder) {
    require(builder, machine(builder, LOW_LESS, word(builder, 0), y),
            "a divisor that is not positive");
    if (node_is_constant(y) && y->immediate > 0 && (y->immediate & (y->immediate - 1)) == 0)
        return wants_remainder ? machine(builder, LOW_AND, x, word(builder, y->immediate - 1))
                               : machine(builder, LOW_SHIFT_SIGNED, x,
                                         word(builder, __builtin_ctzll((uint64_t)y->immediate)));
    Node *remainder = machine(builder, LOW_REMAINDER, x, y);
    Node *is_negative = remainder->low >= 0 ? word(builder, 0) : sign_mask(builder, remainder);
    if (!wants_remainder)
        return machine(builder, LOW_ADD, machine(builder, LOW_DIVIDE, x, y), is_negative);
    if (remainder->low >= 0)
        return remainder;
    Node *result = machine(builder, LOW_ADD, remainder, machine(builder, LOW_AND, y, is_negative));
    if (!node_is_constant(result) && y->high > 0)
        set_range(result, 0, y->high - 1);
    return result;
}

static Node *shift(Builder *builder, Node *x, Node *count, bool goes_left) {
    Join unusual = {0};
    Join done = {0};
    branch_unless(builder, machine(builder, LOW_BELOW, count, word(builder, 64)), 1, &unusual);
    push(builder, machine(builder, goes_left ? LOW_SHIFT_LEFT : LOW_SHIFT_RIGHT, x,
                          machine(builder, LOW_AND, count, word(builder, 63))));
    join_add(builder, &done);
    if (join_enter(builder, &unusual))
        push(builder, call_pure(builder, HELPER_SHIFT_LEFT, REP_WORD,
                                ARGUMENTS(x, goes_left ? count
                                                       : machine(builder, LOW_SUBTRACT,
                                                                 word(builder, 0), count))));
    return join_value(builder, &done);
}

static Node *integer_result(Builder *builder, Node *x, Node *y) {
    switch (builder->instruction.opcode) {
    case OP_ADD:
        return node_is_constant(x) ? machine(builder, LOW_ADD, y, x)
                                   : machine(builder, LOW_ADD, x, y);
    case OP_SUB: return machine(builder, LOW_SUBTRACT, x, y);
    case OP_MUL: return machine(builder, LOW_MULTIPLY, x, y);
    case OP_IDIV: return divide_integers(builder, x, y, false);
    case OP_MOD: return divide_integers(builder, x, y, true);
    case OP_BAND: return machine(builder, LOW_AND, x, y);
    case OP_BOR: return machine(builder, LOW_OR, x, y);
    case OP_BXOR: return machine(builder, LOW_XOR, x, y);
    case OP_SHL: return shift(builder, x, y, true);
    case OP_SHR: return shift(builder, x, y, false);
    case OP_NEGATE: return machine(builder, LOW_SUBTRACT, word(builder, 0), x);
    default: return machine(builder, LOW_XOR, x, word(builder, -1));
    }
}

/* A whole divisor times the quotient is a whole number that a float holds exactly, so nothing is
 * rounded but the quotient. If that was rounded up, the remainder is negative. */
static Node *float_remainder(Builder *builder, Node *x, Node *y) {
    Join unusual = {0};
    Join done = {0};
    if (is_reachable(builder)) {
        Node *quotient = machine(builder, LOW_FLOOR, machine(builder, LOW_DIVIDE, x, y), NULL);
        Node *rest = machine(builder, LOW_SUBTRACT, x, machine(builder, LOW_MULTIPLY, quotient, y));
        Node *conditions[] = {
            machine(builder, LOW_EQUAL, machine(builder, LOW_FLOOR, y, NULL), y),
            machine(builder, LOW_LESS, real(builder, 0), y),
            machine(builder, LOW_LESS, real(builder, 0), x),
            machine(builder, LOW_LESS, x, real(builder, 0x1p52)),
            machine(builder, LOW_LESS_EQUAL, real(builder, 0), rest),
        };
        for (size_t i = 0; i < COUNT_OF(conditions); i++)
            branch_unless(builder, conditions[i], 0.95, &unusual);
        push(builder, rest);
        join_add(builder, &done);
        join_enter(builder, &unusual);
    }
    push(builder, call_pure(builder, HELPER_FLOAT_MODULO, REP_FLOAT, ARGUMENTS(x, y)));
    return join_value(builder, &done);
}

static Node *float_result(Builder *builder, Node *x, Node *y) {
    switch (builder->instruction.opcode) {
    case OP_ADD: return machine(builder, LOW_ADD, x, y);
    case OP_SUB: return machine(builder, LOW_SUBTRACT, x, y);
    case OP_MUL: return machine(builder, LOW_MULTIPLY, x, y);
    case OP_DIV: return machine(builder, LOW_DIVIDE, x, y);
    case OP_IDIV: return machine(builder, LOW_FLOOR, machine(builder, LOW_DIVIDE, x, y), NULL);
    case OP_MOD: return float_remainder(builder, x, y);
    case OP_POW:
        return y == real(builder, 2)
                   ? machine(builder, LOW_MULTIPLY, x, x)
                   : call_pure(builder, HELPER_FLOAT_POWER, REP_FLOAT, ARGUMENTS(x, y));
    default: return machine(builder, LOW_NEGATE, x, NULL);
    }
}

static bool always_yields_floats(const Builder *builder) {
    return builder->instruction.opcode == OP_DIV || builder->instruction.opcode == OP_POW;
}

static bool is_bitwise(const Builder *builder) {
    return builder->instruction.opcode >= OP_BAND && builder->instruction.opcode != OP_NEGATE;
}

void require_operands(Builder *builder, Node *x, Node *y, Observation kinds) {
    require_kinds(builder, x, observed_left(kinds));
    require_kinds(builder, y, observed_right(kinds));
}

static void with_integers(Builder *builder, const Case *self) {
    Node *x = left_operand(builder);
    Node *y = peek(builder, 0);
    require_operands(builder, x, y, self->key);
    finish(builder, integer_result(builder, as_word(builder, x), as_word(builder, y)));
}

static void with_floats(Builder *builder, const Case *self) {
    Node *x = left_operand(builder);
    Node *y = peek(builder, 0);
    require_operands(builder, x, y, self->key);
    if (!always_yields_floats(builder))
        require(builder,
                machine(builder, LOW_OR, is_kind(builder, x, KINDS(KIND_FLOAT)),
                        is_kind(builder, y, KINDS(KIND_FLOAT))),
                "two integers");
    finish(builder, float_result(builder, as_float(builder, x), as_float(builder, y)));
}

static void arithmetic_in_general(Builder *builder) {
    Node *x = left_operand(builder);
    Node *y = peek(builder, 0);
    KindSet operands = known_kinds(builder, x) | known_kinds(builder, y);
    Node *result =
        call_runtime(builder, HELPER_ARITHMETIC, REP_VALUE,
                     ARGUMENTS(boxed(builder, x), boxed(builder, y),
                               word(builder, META_ADD + builder->instruction.opcode - OP_ADD)));
    finish(builder, result);
    if (!kinds_within(operands, KINDS_NUMBER))
        check_validity(builder);
    else if (!is_bitwise(builder))
        result->kinds = kinds_within(operands, KINDS_INTEGER) && !always_yields_floats(builder)
                            ? KINDS_INTEGER
                            : KINDS_NUMBER;
}

void add_number_cases(Cases *cases, const OperandKinds *kinds, Case integers, Case floats) {
    integers.key = observe_types(kinds->integer_left, kinds->integer_right);
    integers.share = kinds->integer_share;
    floats.key = observe_types(kinds->float_left, kinds->float_right);
    floats.share = kinds->float_share;
    integers.name = "integers";
    floats.name = "floats";
    bool floats_first = floats.share > integers.share;
    if (floats.key && floats_first)
        add_case(cases, floats);
    if (integers.key)
        add_case(cases, integers);
    if (floats.key && !floats_first)
        add_case(cases, floats);
}

void build_arithmetic(Builder *builder) {
    OperandKinds kinds = operand_kinds(builder, left_operand(builder), peek(builder, 0));
    bool is_covered = !kinds.other_left;
    if (always_yields_floats(builder)) {
        kinds = (OperandKinds){.float_left = kinds.float_left | kinds.integer_left,
                               .float_right = kinds.float_right | kinds.integer_right,
                               .float_share = kinds.float_share + kinds.integer_share};
    } else if (is_bitwise(builder)) {
        is_covered &= !kinds.float_left;
        kinds.float_left = kinds.float_right = 0;
    }
    Cases cases = {0};
    add_number_cases(&cases, &kinds, (Case){.build = with_integers}, (Case){.build = with_floats});
    if (kinds.other_left &&
        add_metamethod_cases(builder, &cases, kinds.other_left, kinds.other_right,
                             1 - kinds.integer_share - kinds.float_share))
        is_covered = !is_bitwise(builder);
    build_cases(builder, &cases, is_covered && may_speculate(builder), arithmetic_in_general);
}

static void concat_plainly(Builder *builder, const Case *self) {
    (void)self;
    int count = builder->instruction.a;
    int first = builder->path.top - count;
    spill_from(builder, first);
    Node *result =
        call_leaf(builder, HELPER_TRY_CONCAT, REP_VALUE, 0,
                  ARGUMENTS(builder->vm_node, slot_address(builder, first), word(builder, count)));
    require_known(builder, result);
    result->kinds = KINDS(KIND_STRING);
    replace(builder, count, result);
}

static void concat_in_general(Builder *builder) {
    int count = builder->instruction.a;
    spill_from(builder, builder->path.top - count);
    replace(builder, count,
            call_runtime(builder, HELPER_CONCAT, REP_VALUE, ARGUMENTS(word(builder, count))));
    check_validity(builder);
}

void build_concat(Builder *builder) {
    Cases cases = {0};
    if (may_speculate(builder) && kinds_within(observed_left(site_union(current_site(builder))),
                                               KINDS_NUMBER | KINDS(KIND_STRING)))
        add_case(&cases, (Case){concat_plainly, .share = 1, .name = "strings and numbers"});
    build_cases(builder, &cases, true, concat_in_general);
}
