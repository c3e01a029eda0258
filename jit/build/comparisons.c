/* Equality and order. */
#include "jit/build/builder.h"

static bool is_equality(const Builder *builder) {
    return builder->instruction.opcode <= OP_NOT_EQUAL;
}

/* `a > b` is `b < a`. */
static Node *operand(const Builder *builder, int which) {
    return peek(builder, builder->instruction.opcode >= OP_GREATER ? which : 1 - which);
}

static Metamethod relation(const Builder *builder) {
    Opcode opcode = builder->instruction.opcode;
    if (is_equality(builder))
        return META_EQ;
    return opcode == OP_LESS || opcode == OP_GREATER ? META_LT : META_LE;
}

static void finish(Builder *builder, Node *holds) {
    replace(builder, 2,
            builder->instruction.opcode == OP_NOT_EQUAL ? negation(builder, holds) : holds);
}

Node *compare(Builder *builder, Opcode opcode, Node *x, Node *y) {
    switch (opcode) {
    case OP_EQUAL: return machine(builder, LOW_EQUAL, x, y);
    case OP_NOT_EQUAL: return negation(builder, machine(builder, LOW_EQUAL, x, y));
    case OP_LESS: return machine(builder, LOW_LESS, x, y);
    case OP_LESS_EQUAL: return machine(builder, LOW_LESS_EQUAL, x, y);
    case OP_GREATER: return machine(builder, LOW_LESS, y, x);
    default: return machine(builder, LOW_LESS_EQUAL, y, x);
    }
}

static void finish_with(Builder *builder, Node *(*unbox)(Builder *, Node *)) {
    Node *x = unbox(builder, peek(builder, 1));
    Node *y = unbox(builder, peek(builder, 0));
    replace(builder, 2, compare(builder, builder->instruction.opcode, x, y));
}

static void with_integers(Builder *builder, const Case *self) {
    require_operands(builder, peek(builder, 1), peek(builder, 0), self->key);
    finish_with(builder, as_word);
}

/* Only a small integer is sure to convert exactly. */
static void with_floats(Builder *builder, const Case *self) {
    require_operands(builder, peek(builder, 1), peek(builder, 0),
                     self->key & ~observe_types(KINDS(KIND_BIG_INTEGER), KINDS(KIND_BIG_INTEGER)));
    finish_with(builder, as_float);
}

/* A short string equals only itself. */
static void with_short_string(Builder *builder, const Case *self) {
    (void)self;
    require_short_string(builder, peek(builder, 0));
    finish_with(builder, boxed);
}

static void with_same_bits(Builder *builder, const Case *self) {
    (void)self;
    Node *x = boxed(builder, peek(builder, 1));
    require(builder, machine(builder, LOW_EQUAL, x, boxed(builder, peek(builder, 0))),
            "another object");
    require_kinds(builder, x, KINDS_BUT(KINDS(KIND_FLOAT)));
    finish(builder, truth(builder, true));
}

static Node *boxed_operand(Builder *builder, int which) {
    return boxed(builder, operand(builder, which));
}

static void with_shortcut(Builder *builder, const Case *self) {
    (void)self;
    Node *result =
        call_leaf(builder, HELPER_TRY_COMPARE, REP_VALUE, 0,
                  ARGUMENTS(builder->vm_node, boxed_operand(builder, 0), boxed_operand(builder, 1),
                            word(builder, relation(builder))));
    finish(builder, is_truthy(builder, require_known(builder, result)));
}

static void compare_in_general(Builder *builder) {
    Node *result = call_runtime(builder, HELPER_COMPARE, REP_WORD,
                                ARGUMENTS(boxed_operand(builder, 0), boxed_operand(builder, 1),
                                          word(builder, relation(builder))));
    finish(builder, machine(builder, LOW_NOT_EQUAL, result, word(builder, 0)));
    check_validity(builder);
}

/* `type(v) == name`, without the string. */
static Node *type_test(Builder *builder, Node *type, const Node *name) {
    const Manifest *manifest = &builder->graph->manifest;
    if (type->kind != NODE_CALL || type->inputs[0] != helper_node(builder, HELPER_TYPE_NAME) ||
        name->kind != NODE_LINK)
        return NULL;
    Question question = manifest->entries.items[name->immediate].question;
    if (question != ASK_CONSTANT && question != ASK_KIND_NAME)
        return NULL;
    KindSet kinds = 0;
    for (Kind kind = KIND_NIL; kind <= KIND_COROUTINE; kind++)
        if (value_from_object(builder->vm->kind_names[kind]) == known_object(builder, name))
            kinds |= KINDS(kind);
    return is_kind(builder, type->inputs[2], kinds);
}

/* Equality where what is known of `y` is enough, whatever `x` is; or NULL. */
static Node *equality_with(Builder *builder, Node *x, Node *y) {
    const KindSet by_identity = KINDS(KIND_NIL) | KINDS_BOOLEAN | KINDS(KIND_CLOSURE) |
                                KINDS(KIND_NATIVE) | KINDS(KIND_COROUTINE);
    KindSet x_kinds = known_kinds(builder, x);
    KindSet y_kinds = known_kinds(builder, y);
    Value known = known_object(builder, y);
    if (!(x_kinds & (y_kinds & KINDS_NUMBER ? y_kinds | KINDS_NUMBER : y_kinds)))
        return truth(builder, false);
    if (y_kinds == KINDS(KIND_NIL) || y_kinds == KINDS(KIND_FALSE) || y_kinds == KINDS(KIND_TRUE))
        return is_kind(builder, x, y_kinds);
    Node *test = type_test(builder, x, y);
    if (test)
        return test;
    bool is_short_string = value_is(known, KIND_STRING) && string_is_short(value_as_string(known));
    if (is_short_string || kinds_within(y_kinds, by_identity) ||
        (y_kinds == KINDS(KIND_SMALL_INTEGER) && x->representation == REP_VALUE &&
         !(x_kinds & KINDS(KIND_FLOAT))))
        return machine(builder, LOW_EQUAL, boxed(builder, x), boxed(builder, y));
    return NULL;
}

void build_comparison(Builder *builder) {
    Node *x = peek(builder, 1);
    Node *y = peek(builder, 0);
    if (is_equality(builder)) {
        Node *equal = equality_with(builder, x, y);
        if (!equal)
            equal = equality_with(builder, y, x);
        if (equal) {
            finish(builder, equal);
            return;
        }
    }
    OperandKinds kinds = operand_kinds(builder, x, y);
    Cases cases = {0};
    add_number_cases(&cases, &kinds, (Case){.build = with_integers}, (Case){.build = with_floats});
    bool speculates = may_speculate(builder);
    double rest = 1 - kinds.integer_share - kinds.float_share;
    bool has_big = (kinds.float_left | kinds.float_right) & KINDS(KIND_BIG_INTEGER) &&
                   (observed_left(site_union(current_site(builder))) |
                    observed_right(site_union(current_site(builder)))) &
                       KINDS(KIND_BIG_INTEGER);
    if (is_equality(builder) && kinds.other_left) {
        bool strings = kinds.other_right == KINDS(KIND_STRING);
        add_case(&cases, (Case){strings ? with_short_string : with_same_bits,
                                .share = strings ? rest : rest / 2,
                                .name = strings ? "short string" : "identity"});
    }
    /* Most tables that are tested for equality have no __eq: a failure tells that these do. */
    bool may_call = kinds.other_left == KINDS(KIND_TABLE) &&
                    kinds.other_right == KINDS(KIND_TABLE) &&
                    (!is_equality(builder) || current_history(builder).failures);
    bool is_covered = may_call && add_metamethod_cases(builder, &cases, kinds.other_left, 0, rest);
    if (speculates && !is_covered && (kinds.other_left || has_big)) {
        /* Tables have no order of their own. */
        speculates = is_equality(builder) || !((kinds.other_left | kinds.other_right) &
                                               ~(KINDS_NUMBER | KINDS(KIND_STRING)));
        if (speculates)
            add_case(&cases, (Case){with_shortcut, .share = 1, .name = "in the runtime"});
    }
    build_cases(builder, &cases, speculates, compare_in_general);
}
