/* Making nodes: constant folding, value numbering, ranges, and facts about kinds. */
#include "jit/build/builder.h"

static uint32_t hash_node(const Node *node) {
    uint64_t hash = node->kind * 31U + node->operation + ((uint64_t)node->tested << 8);
    hash = hash * 0x9E3779B1U + (uint64_t)node->immediate + (uintptr_t)node->memory;
    for (uint32_t i = 0; i < node->input_count; i++)
        hash = hash * 0x9E3779B1U + node->inputs[i]->id;
    return (uint32_t)(hash * 0x9E3779B97F4A7C15U >> 32) % NUMBERING_BUCKETS;
}

static bool nodes_match(const Node *a, const Node *b) {
    if (a->kind != b->kind || a->representation != b->representation ||
        a->operation != b->operation || a->immediate != b->immediate || a->tested != b->tested ||
        a->width != b->width || a->memory != b->memory || a->input_count != b->input_count)
        return false;
    for (uint32_t i = 0; i < a->input_count; i++)
        if (a->inputs[i] != b->inputs[i])
            return false;
    return true;
}

void set_range(Node *node, int64_t low, int64_t high) {
    node->low = low;
    node->high = high;
    node->kinds =
        low >= SMALLEST_SMALL && high <= LARGEST_SMALL ? KINDS(KIND_SMALL_INTEGER) : KINDS_INTEGER;
}

static void set_default_kinds(Node *node) {
    if (node->representation == REP_WORD)
        set_range(node, INT64_MIN, INT64_MAX);
    else if (node->representation == REP_VALUE)
        node->kinds = KINDS_ANY;
    else
        node->kinds = node->representation == REP_FLOAT ? KINDS(KIND_FLOAT) : KINDS_BOOLEAN;
}

Node *emit(Builder *builder, Node model) {
    bool floats = model.kind <= NODE_SITE;
    bool is_shared = !model.is_pinned && !model.has_effect && (floats || is_reachable(builder));
    Node **bucket = &builder->numbered[is_shared ? hash_node(&model) : 0];
    for (Node *node = is_shared ? *bucket : NULL; node; node = node->next_numbered) {
        if (nodes_match(node, &model) &&
            (floats || block_dominates(node->block, builder->path.block)))
            return node;
    }
    if (!model.kinds)
        set_default_kinds(&model);
    model.frequency = builder->path.frequency;
    Node *node = graph_new_node(builder->graph, &model);
    if (!floats && is_reachable(builder))
        block_append(builder->path.block, node);
    if (is_shared) {
        node->next_numbered = *bucket;
        *bucket = node;
    }
    return node;
}

static Node *constant(Builder *builder, Representation representation, uint64_t bits,
                      KindSet kinds) {
    Node model = {.kind = NODE_CONSTANT,
                  .representation = representation,
                  .immediate = (int64_t)bits,
                  .kinds = kinds};
    if (representation == REP_WORD)
        set_range(&model, model.immediate, model.immediate);
    return emit(builder, model);
}

Node *word(Builder *builder, int64_t integer) {
    return constant(builder, REP_WORD, (uint64_t)integer, 0);
}

Node *real(Builder *builder, double number) {
    return constant(builder, REP_FLOAT, value_from_foreign_float(number) - VALUE_FLOAT_OFFSET, 0);
}

Node *truth(Builder *builder, bool holds) {
    return constant(builder, REP_BOOL, holds, KINDS(holds ? KIND_TRUE : KIND_FALSE));
}

Node *marker(Builder *builder, Value value) {
    return constant(builder, REP_VALUE, value, KINDS_ANY);
}

Node *immediate(Builder *builder, Value value) {
    if (value_is_small(value))
        return word(builder, value_as_small(value));
    if (value_is_float(value))
        return real(builder, value_as_float(value));
    return value == VALUE_NIL ? constant(builder, REP_VALUE, value, KINDS(KIND_NIL))
                              : truth(builder, value == VALUE_TRUE);
}

Node *link_node(Builder *builder, LinkIndex index) {
    const Manifest *manifest = &builder->graph->manifest;
    Node model = {.kind = NODE_LINK, .representation = REP_WORD, .immediate = index};
    if (question_answer(manifest->entries.items[index].question) == ANSWER_VALUE) {
        Value value = manifest->answers.items[index];
        if (!value_is_object(value) && !manifest->entries.items[index].is_withheld)
            return immediate(builder, value);
        model.representation = REP_VALUE;
        model.kinds = KINDS(value_kind(value));
    }
    return emit(builder, model);
}

Node *ask(Builder *builder, Question question, const Node *of, uint64_t operand) {
    LinkIndex index = manifest_ask(&builder->graph->manifest, builder->vm, question,
                                   of ? (LinkIndex)of->immediate : NO_LINK, operand);
    return index == NO_LINK ? NULL : link_node(builder, index);
}

Value known_object(const Builder *builder, const Node *node) {
    return node->kind == NODE_LINK && node->representation == REP_VALUE
               ? builder->graph->manifest.answers.items[node->immediate]
               : VALUE_NIL;
}

/* Arithmetic. */

static bool is_comparison(LowOperation operation) {
    return operation >= LOW_EQUAL && operation <= LOW_BELOW_EQUAL;
}

static int64_t evaluate(LowOperation operation, int64_t a, int64_t b) {
    switch (operation) {
    case LOW_ADD: return a + b;
    case LOW_SUBTRACT: return a - b;
    case LOW_MULTIPLY: return a * b;
    case LOW_DIVIDE: return b > 0 ? a / b : 0;
    case LOW_REMAINDER: return b > 0 ? a % b : 0;
    case LOW_NEGATE: return -a;
    case LOW_AND: return a & b;
    case LOW_OR: return a | b;
    case LOW_XOR: return a ^ b;
    case LOW_SHIFT_LEFT: return (int64_t)((uint64_t)a << (b & 63));
    case LOW_SHIFT_RIGHT: return (int64_t)((uint64_t)a >> (b & 63));
    default: return a >> (b & 63);
    }
}

/* 1 or 0 where the ranges decide the comparison of two words; else -1. */
static int compare_ranges(LowOperation operation, const Node *a, const Node *b) {
    if (operation == LOW_EQUAL || operation == LOW_NOT_EQUAL) {
        if (a == b)
            return operation == LOW_EQUAL;
        return a->high < b->low || b->high < a->low ? operation == LOW_NOT_EQUAL : -1;
    }
    if (operation >= LOW_BELOW && (a->low < 0 || b->low < 0))
        return -1;
    bool is_strict = operation == LOW_LESS || operation == LOW_BELOW;
    if (is_strict ? a->high < b->low : a->high <= b->low)
        return 1;
    return (is_strict ? a->low >= b->high : a->low > b->high) ? 0 : -1;
}

static int64_t smaller(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static int64_t larger(int64_t a, int64_t b) {
    return a > b ? a : b;
}

/* For an operation that is monotonic in each operand, so that its extremes are at the corners. */
static void range_from_corners(Node *node, const Node *a, const Node *b) {
    __int128 low = INT64_MAX;
    __int128 high = INT64_MIN;
    for (int corner = 0; corner < 4; corner++) {
        __int128 x = corner & 1 ? a->low : a->high;
        __int128 y = corner & 2 ? b->low : b->high;
        __int128 result = x * y;
        if (node->operation != LOW_MULTIPLY)
            result = node->operation == LOW_ADD ? x + y : x - y;
        low = result < low ? result : low;
        high = result > high ? result : high;
    }
    if (low >= INT64_MIN && high <= INT64_MAX)
        set_range(node, (int64_t)low, (int64_t)high);
}

static void infer_range(Node *node, const Node *a, const Node *b) {
    int shift = node_is_constant(b) ? (int)(b->immediate & 63) : -1;
    switch (node->operation) {
    case LOW_ADD:
    case LOW_SUBTRACT:
    case LOW_MULTIPLY: range_from_corners(node, a, b); break;
    case LOW_AND:
        if (a->low >= 0 || b->low >= 0)
            set_range(
                node, 0,
                smaller(a->low >= 0 ? a->high : INT64_MAX, b->low >= 0 ? b->high : INT64_MAX));
        else if (node_is_small(a) && node_is_small(b))
            set_range(node, SMALLEST_SMALL, LARGEST_SMALL);
        break;
    case LOW_OR:
    case LOW_XOR: {
        uint64_t bits = (uint64_t)(larger(a->high, ~a->low) | larger(b->high, ~b->low)) | 1;
        int64_t mask = (int64_t)(UINT64_MAX >> __builtin_clzll(bits));
        set_range(node, a->low >= 0 && b->low >= 0 ? 0 : ~mask, mask);
        break;
    }
    case LOW_DIVIDE:
        set_range(node, smaller(a->low, 0) / larger(b->low, 1),
                  larger(a->high, 0) / larger(b->low, 1));
        break;
    case LOW_REMAINDER:
        if (b->high > 0)
            set_range(node, a->low >= 0 ? 0 : 1 - b->high, b->high - 1);
        break;
    case LOW_SHIFT_LEFT:
        if (shift >= 0 && a->low >= INT64_MIN >> shift && a->high <= INT64_MAX >> shift)
            set_range(node, evaluate(LOW_SHIFT_LEFT, a->low, shift),
                      evaluate(LOW_SHIFT_LEFT, a->high, shift));
        break;
    case LOW_SHIFT_RIGHT:
        if (a->low >= 0 || shift > 0)
            set_range(node, 0,
                      evaluate(LOW_SHIFT_RIGHT, a->low >= 0 ? a->high : -1, larger(shift, 0)));
        break;
    case LOW_SHIFT_SIGNED:
        if (shift >= 0)
            set_range(node, a->low >> shift, a->high >> shift);
        break;
    default: break;
    }
}

static Node *fold_words(Builder *builder, LowOperation operation, Node *a, Node *b) {
    if (is_comparison(operation)) {
        int outcome = compare_ranges(operation, a, b);
        return outcome < 0 ? NULL : truth(builder, outcome);
    }
    if (!node_is_constant(b))
        return NULL;
    if (node_is_constant(a))
        return word(builder, evaluate(operation, a->immediate, b->immediate));
    if (operation == LOW_SUBTRACT)
        return machine(builder, LOW_ADD, a, word(builder, -b->immediate));
    if (b->immediate == 0 && (operation == LOW_ADD || operation >= LOW_OR))
        return a;
    if (operation == LOW_ADD && a->kind == NODE_MACHINE && a->operation == LOW_ADD &&
        node_is_constant(a->inputs[1]))
        return machine(builder, LOW_ADD, a->inputs[0],
                       word(builder, a->inputs[1]->immediate + b->immediate));
    return NULL;
}

static Node *fold(Builder *builder, LowOperation operation, Node *a, Node *b) {
    if (a->representation == REP_BOOL && (operation == LOW_AND || operation == LOW_OR)) {
        if (node_is_constant(a))
            return a->immediate == (operation == LOW_OR) ? a : b;
        return node_is_constant(b) ? fold(builder, operation, b, a) : NULL;
    }
    /* Distinct links to objects or layouts differ, as binding checks. */
    if (operation == LOW_EQUAL && a->kind == NODE_LINK && b->kind == NODE_LINK &&
        !(a->kinds & b->kinds & KINDS_NUMBER))
        return truth(builder, a == b);
    if (a->representation == REP_WORD)
        return fold_words(builder, operation, a, b);
    if (operation == LOW_EQUAL && a->representation == REP_VALUE && a == b)
        return truth(builder, true);
    return NULL;
}

/* `b` is NULL for a unary operation. */
Node *machine(Builder *builder, LowOperation operation, Node *a, Node *b) {
    Node *folded = b ? fold(builder, operation, a, b) : NULL;
    if (folded)
        return folded;
    Node model = {.kind = NODE_MACHINE,
                  .representation = is_comparison(operation) ? REP_BOOL : a->representation,
                  .operation = operation,
                  .inputs = (Node *[]){a, b},
                  .input_count = b ? 2 : 1};
    if (model.representation == REP_WORD && b) {
        infer_range(&model, a, b);
        /* A division traps unless the test of its divisor comes first. */
        model.is_pinned =
            (operation == LOW_DIVIDE || operation == LOW_REMAINDER) && !node_is_constant(b);
    }
    return emit(builder, model);
}

Node *convert(Builder *builder, Node *node, Representation representation) {
    if (node_is_constant(node) && node->representation == REP_WORD && representation == REP_FLOAT)
        return real(builder, (double)node->immediate);
    return emit(builder, (Node){.kind = NODE_MACHINE,
                                .representation = representation,
                                .operation = LOW_CONVERT,
                                .inputs = &node,
                                .input_count = 1});
}

Node *negation(Builder *builder, Node *condition) {
    if (node_is_constant(condition))
        return truth(builder, !condition->immediate);
    if (condition->kind == NODE_MACHINE && condition->operation == LOW_NOT)
        return condition->inputs[0];
    return machine(builder, LOW_NOT, condition, NULL);
}

/* Kinds. */

const Fact *known_fact(const Builder *builder, const Node *node) {
    for (const Fact *fact = is_reachable(builder) ? node->facts : NULL; fact; fact = fact->older)
        if (block_dominates(fact->proof->block, builder->path.block))
            return fact;
    return NULL;
}

KindSet known_kinds(const Builder *builder, const Node *node) {
    const Fact *fact = known_fact(builder, node);
    return fact ? fact->kinds : node->kinds;
}

void learn(Builder *builder, Node *node, KindSet kinds, Node *equal, Node *proof) {
    if (!is_reachable(builder) || !node->block || !proof->block)
        return;
    const Fact *known = known_fact(builder, node);
    Fact *fact = arena_allocate(&builder->graph->arena, sizeof *fact);
    *fact = (Fact){node->facts, proof, kinds & known_kinds(builder, node), equal};
    if (known && !equal)
        fact->equal = known->equal;
    node->facts = fact;
}

Node *is_kind(Builder *builder, Node *node, KindSet kinds) {
    KindSet possible = known_kinds(builder, node);
    if (kinds_within(possible, kinds) || !(possible & kinds))
        return truth(builder, possible & kinds);
    if (node->representation == REP_BOOL)
        return kinds & KINDS(KIND_TRUE) ? node : negation(builder, node);
    const Fact *fact = known_fact(builder, node);
    return emit(builder, (Node){.kind = NODE_IS_KIND,
                                .representation = REP_BOOL,
                                .inputs = &node,
                                .input_count = 1,
                                .immediate = possible,
                                .possible = possible,
                                .tested = kinds & possible,
                                .proof = fact ? fact->proof : NULL});
}

Node *is_truthy(Builder *builder, Node *node) {
    return is_kind(builder, node, KINDS_BUT(KINDS_FALSY));
}

/* Boxing. */

Node *boxed(Builder *builder, Node *node) {
    SlotSource source;
    if (node->representation == REP_VALUE)
        return node;
    if (node_is_constant(node) && node_as_source(node, &source))
        return constant(builder, REP_VALUE, source.operand, node->kinds);
    if (node->kind == NODE_UNBOX && node->possible == node->kinds && !(node->kinds & KINDS_OBJECT))
        return node->inputs[0];
    Node model = {.kind = NODE_BOX,
                  .representation = REP_VALUE,
                  .inputs = &node,
                  .input_count = 1,
                  .kinds = node->kinds};
    if (node->kinds & KINDS_OBJECT) {
        /* No frame state holds the box, so it may not outlive a collection. */
        model.is_pinned = true;
        builder->allocations++;
    }
    return emit(builder, model);
}

static Node *unboxed(Builder *builder, Node *node, Representation representation) {
    if (node->kind == NODE_BOX)
        return represented(builder, node->inputs[0], representation);
    const Fact *fact = known_fact(builder, node);
    Node model = {.kind = NODE_UNBOX,
                  .representation = representation,
                  .inputs = &node,
                  .input_count = 1,
                  .possible = known_kinds(builder, node),
                  .proof = fact ? fact->proof : NULL};
    if (representation == REP_WORD && model.possible == KINDS(KIND_SMALL_INTEGER))
        set_range(&model, SMALLEST_SMALL, LARGEST_SMALL);
    return emit(builder, model);
}

Node *as_word(Builder *builder, Node *node) {
    if (node->representation == REP_WORD)
        return node;
    if (node_is_constant(node) && node->kinds == KINDS(KIND_SMALL_INTEGER))
        return word(builder, value_as_small((Value)node->immediate));
    /* What is no integer gets here only on a path that has just ended. */
    return is_reachable(builder) ? unboxed(builder, node, REP_WORD) : word(builder, 1);
}

Node *as_float(Builder *builder, Node *node) {
    if (node->representation == REP_FLOAT)
        return node;
    if (!is_reachable(builder))
        return real(builder, 0);
    if (kinds_within(known_kinds(builder, node), KINDS_INTEGER))
        return convert(builder, as_word(builder, node), REP_FLOAT);
    if (node_is_constant(node))
        return real(builder, value_as_float((Value)node->immediate));
    return unboxed(builder, node, REP_FLOAT);
}

Node *represented(Builder *builder, Node *node, Representation representation) {
    switch (representation) {
    case REP_WORD: return as_word(builder, node);
    case REP_FLOAT: return as_float(builder, node);
    case REP_BOOL: return node->representation == REP_BOOL ? node : is_truthy(builder, node);
    default: return boxed(builder, node);
    }
}

Representation representation_for(KindSet kinds) {
    if (kinds_within(kinds, KINDS_INTEGER))
        return REP_WORD;
    if (kinds == KINDS(KIND_FLOAT))
        return REP_FLOAT;
    return kinds_within(kinds, KINDS_BOOLEAN) ? REP_BOOL : REP_VALUE;
}
