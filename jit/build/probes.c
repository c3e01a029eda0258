/* Looking a key up in a shape or a dictionary, inline.
 *
 * A probe gives the address of the key's value, or that of a nil. It is a function of the table's
 * keys alone, so `t[k] = t[k] + 1` makes one, and a loop that adds no key need not repeat it. */
#include "jit/build/builder.h"
#include "vm/object/dictionary.h"

/* A value's bits, as a word. A word must be known to be small. */
static Node *bits_of(Builder *builder, Node *node) {
    if (node->representation == REP_WORD)
        return machine(builder, LOW_ADD, node, word(builder, (int64_t)VALUE_SMALL_ZERO));
    return emit(builder, (Node){.kind = NODE_MACHINE,
                                .representation = REP_WORD,
                                .operation = LOW_ADD,
                                .inputs = (Node *[]){boxed(builder, node), word(builder, 0)},
                                .input_count = 2});
}

static Node *scramble(Builder *builder, Node *bits, uint64_t multiplier) {
    return machine(builder, LOW_MULTIPLY, bits, word(builder, (int64_t)multiplier));
}

static Node *shift_right(Builder *builder, Node *bits, int count) {
    return machine(builder, LOW_SHIFT_RIGHT, bits, word(builder, count));
}

/* As key_hash_bits does. */
static Node *hash_of_bits(Builder *builder, Node *bits) {
    Node *seed =
        load_word(builder, MEMBER(builder->vm_node, Vm, hash_seed, REGION_IMMUTABLE), NULL);
    Node *mixed = machine(builder, LOW_XOR, shift_right(builder, bits, KEY_NEIGHBOUR_BITS), seed);
    mixed = scramble(builder, mixed, KEY_FIRST_MULTIPLIER);
    mixed = machine(builder, LOW_XOR, mixed, shift_right(builder, mixed, 32));
    mixed = shift_right(builder, scramble(builder, mixed, KEY_SECOND_MULTIPLIER), 32);
    return machine(builder, LOW_ADD, mixed, bits);
}

static Node *require_hash(Builder *builder, Node *key, KindSet kinds) {
    Node *proof = require_kinds(builder, key, kinds);
    if (kinds != KINDS(KIND_STRING))
        return hash_of_bits(builder, bits_of(builder, key));
    return load_word(builder, MEMBER(boxed(builder, key), String, hash, REGION_IMMUTABLE), proof);
}

static Node *shape_of(Builder *builder, Node *table) {
    Node *proof = require_kinds(builder, table, KINDS(KIND_TABLE));
    return machine(builder, LOW_AND, load_word(builder, layout_of(boxed(builder, table)), proof),
                   word(builder, SHAPE_MASK));
}

static Node *is_dictionary(Builder *builder, Node *shape) {
    return machine(builder, LOW_EQUAL, shape, word(builder, SHAPE_DICTIONARY));
}

static Node *dictionary_of(Builder *builder, Node *table, Node *proof) {
    return load_word(
        builder, MEMBER(boxed(builder, table), Table, dictionary, REGION_FIELDS_POINTER), proof);
}

/* Whatever adds a key to a dictionary counts as a write to the table's pointer to it. That pointer
 * may be known from before the test of the shape, so each load through it needs the proof too. */
#define DICTIONARY_MEMBER(node, member) MEMBER(node, Dictionary, member, REGION_FIELDS_POINTER)

static Node *probe(Builder *builder, NodeKind kind, Node *proof, Node **inputs, uint32_t count) {
    return emit(builder, (Node){.kind = kind,
                                .representation = REP_WORD,
                                .inputs = inputs,
                                .input_count = count,
                                .proof = proof});
}

static Node *probe_dictionary(Builder *builder, Node *table, Node *key, KindSet kinds) {
    Node *proof =
        require(builder, is_dictionary(builder, shape_of(builder, table)), "not a dictionary");
    Node *dictionary = dictionary_of(builder, table, proof);
    Node *bucket = machine(builder, LOW_AND, require_hash(builder, key, kinds),
                           load_word(builder, DICTIONARY_MEMBER(dictionary, bucket_mask), proof));
    Place head = {.object =
                      machine(builder, LOW_ADD,
                              load_word(builder, DICTIONARY_MEMBER(dictionary, buckets), proof),
                              scramble(builder, bucket, sizeof(uint32_t))),
                  .width = sizeof(uint32_t),
                  .region = REGION_FIELDS_POINTER};
    return probe(builder, NODE_FIND_ENTRY, NULL,
                 ARGUMENTS(dictionary, load_word(builder, head, NULL), bits_of(builder, key)));
}

static Node *probe_shape(Builder *builder, Node *table, Node *key, KindSet kinds) {
    Node *shape = shape_of(builder, table);
    Node *proof =
        require(builder, negation(builder, is_dictionary(builder, shape)), "a dictionary");
    if (kinds != KINDS(KIND_STRING)) {
        require_kinds(builder, key, kinds);
        return address_in(builder, builder->vm_node, offsetof(Vm, absent));
    }
    Node *hash = require_hash(builder, key, kinds);
    return probe(builder, NODE_FIND_FIELD, proof,
                 ARGUMENTS(boxed(builder, table), shape, boxed(builder, key), hash));
}

/* The place may be any field, so what is loaded from it is not kept. */
static Place require_probe(Builder *builder, Node *table, Node *key, Observation seen) {
    Node *address = (seen & INDEX_ENTRY ? probe_dictionary : probe_shape)(builder, table, key,
                                                                          observed_right(seen));
    return (Place){.object = address, .width = sizeof(Value), .region = REGION_UNTRACKED};
}

static Node *require_present(Builder *builder, Place place) {
    Node *value = load_value(builder, place, KINDS_ANY, NULL);
    require_kinds(builder, value, KINDS_BUT(KINDS(KIND_NIL)));
    return value;
}

Node *probe_to_get(Builder *builder, Node *table, Node *key, Observation seen) {
    if (seen & INDEX_HAS_METATABLE)
        return require_present(builder, require_probe(builder, table, key, seen));

    /* That the probe finds nothing must mean that there is nothing. */
    Node *proof = require_plain_table(builder, table);
    if (observed_right(seen) == KINDS(KIND_STRING))
        require_short_string(builder, key);
    else if (observed_right(seen) == KINDS(KIND_SMALL_INTEGER))
        require(builder,
                negation(builder, array_has_index(builder, array_of(builder, table, proof),
                                                  index_of(builder, key))),
                "inside the array");
    return load_value(builder, require_probe(builder, table, key, seen), KINDS_ANY, NULL);
}

void probe_to_set(Builder *builder, Node *table, Node *key, Node *value, Observation seen) {
    Place place = require_probe(builder, table, key, seen);
    require_present(builder, place);
    table = boxed(builder, table);
    Node *flags = load_word(builder, MEMBER(table, Object, flags, REGION_UNTRACKED), NULL);
    require(builder,
            machine(builder, LOW_EQUAL,
                    machine(builder, LOW_AND, flags, word(builder, TABLE_IS_RELIED_ON)),
                    word(builder, 0)),
            "a table that is watched");
    store_value(builder, place, value, table);
    RegionSet fields = key->kind == NODE_LINK ? REGIONS(field_region(key)) : REGIONS_FIELDS;
    clobber(builder, observed_right(seen) == KINDS(KIND_STRING) ? fields : 0);
}

/* Traversal. */

/* Goes on with the key and value pushed, unless the value is nil. */
static void try_pair(Builder *builder, Place key, Place value, Join *otherwise) {
    Node *found = load_value(builder, value, KINDS_ANY, NULL);
    branch_unless(builder, is_kind(builder, found, KINDS_BUT(KINDS(KIND_NIL))), 0.9, otherwise);
    push(builder, load_value(builder, key, KINDS_BUT(KINDS(KIND_NIL)), NULL));
    push(builder, found);
}

static Place indexed(Place place, Node *index) {
    place.index = index;
    return place;
}

static void try_below(Builder *builder, Node *index, Node *bound, Join *otherwise) {
    branch_unless(builder, machine(builder, LOW_BELOW, index, bound), 0.85, otherwise);
}

static void try_entry(Builder *builder, Node *table, Node *proof, Node *index, Join *otherwise) {
    Node *dictionary = dictionary_of(builder, table, proof);
    try_below(builder, index, load_word(builder, DICTIONARY_MEMBER(dictionary, count), proof),
              otherwise);
    index = scramble(builder, index, sizeof(Entry) / sizeof(Value));
    try_pair(builder,
             indexed(MEMBER(dictionary, Dictionary, entries[0].key, REGION_UNTRACKED), index),
             indexed(MEMBER(dictionary, Dictionary, entries[0].value, REGION_UNTRACKED), index),
             otherwise);
}

static Place pointer_in(Node *array, Node *index, Region region) {
    return (Place){.object = array, .index = index, .width = sizeof(void *), .region = region};
}

static void try_inline_field(Builder *builder, Node *table, Node *shape_id, Node *index,
                             Join *otherwise) {
    Node *shapes = load_word(builder, MEMBER(builder->vm_node, Vm, shapes, REGION_IMMUTABLE), NULL);
    Node *shape = load_word(builder, pointer_in(shapes, shape_id, REGION_IMMUTABLE), NULL);
    Place count = MEMBER(shape, Shape, field_count, REGION_UNTRACKED);
    Place capacity = MEMBER(shape, Shape, inline_capacity, REGION_UNTRACKED);
    try_below(builder, index, load_word(builder, count, NULL), otherwise);
    try_below(builder, index, load_word(builder, capacity, NULL), otherwise);
    Node *keys = load_word(builder, MEMBER(shape, Shape, keys, REGION_UNTRACKED), NULL);
    try_pair(builder, pointer_in(keys, index, REGION_UNTRACKED),
             indexed(MEMBER(table, Table, slots[0], REGION_UNTRACKED), index), otherwise);
}

void try_other_key(Builder *builder, Node *table, Node *index, Join *otherwise) {
    Join shaped = {0};
    Join found = {0};
    Node *shape = shape_of(builder, table);
    Node *proof = branch_unless(builder, is_dictionary(builder, shape), -1, &shaped);
    try_entry(builder, table, proof, index, otherwise);
    join_add(builder, &found);
    if (join_enter(builder, &shaped))
        try_inline_field(builder, table, shape, index, otherwise);
    join_here(builder, &found);
}
