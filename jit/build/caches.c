/* Fields at sites whose layouts were not observed: the code then finds them through caches. */
#include "jit/build/builder.h"
#include "vm/runtime/access.h"

Node *cache_address(Builder *builder) {
    const Frame *frame = builder->frame;
    LinkIndex index =
        manifest_ask(&builder->graph->manifest, builder->vm, ASK_CACHE, frame->link, frame->pc);
    return address_in(builder, builder->links_node, index * (int64_t)sizeof(uint64_t));
}

static Node *require_equal(Builder *builder, Node *found, Place expected) {
    return require(builder, machine(builder, LOW_EQUAL, found, load_word(builder, expected, NULL)),
                   "not in the cache");
}

/* The site's own cache remembers one shape. */
Node *require_cached(Builder *builder, Node *table, Place *place) {
    Node *shape = machine(builder, LOW_AND, load_layout(builder, table), word(builder, SHAPE_MASK));
    Node *cache = cache_address(builder);
    Node *proof =
        require_equal(builder, shape, MEMBER(cache, InlineCache, shape, REGION_UNTRACKED));
    learn(builder, table, KINDS(KIND_TABLE), NULL, proof);
    table = boxed(builder, table);

    /* Without a branch, since nothing tells which of the two holds the field. */
    Node *fields = load_word(builder, MEMBER(table, Table, fields, REGION_FIELDS_POINTER), proof);
    Node *distance =
        machine(builder, LOW_MULTIPLY,
                load_word(builder, MEMBER(cache, InlineCache, is_outside, REGION_UNTRACKED), NULL),
                machine(builder, LOW_SUBTRACT, fields, table));
    Node *offset = load_word(builder, MEMBER(cache, InlineCache, offset, REGION_UNTRACKED), NULL);
    *place = (Place){
        .object = machine(builder, LOW_ADD, machine(builder, LOW_ADD, offset, table), distance),
        .width = sizeof(Value),
        .region = REGION_UNTRACKED};
    Node *value = load_value(builder, *place, KINDS_ANY, NULL);
    require_kinds(builder, value, KINDS_BUT(KINDS(KIND_NIL)));
    return value;
}

/* As lookup_cached does, in the cache that all sites share. */
Node *require_inherited(Builder *builder, Node *object, Node *key) {
    Node *layout = load_layout(builder, object);
    Node *mixed = machine(builder, LOW_MULTIPLY, machine(builder, LOW_ADD, layout, key),
                          word(builder, LOOKUP_MULTIPLIER));
    Node *index = machine(builder, LOW_AND,
                          machine(builder, LOW_SHIFT_RIGHT, mixed,
                                  word(builder, 32 - __builtin_ctz(LOOKUP_CACHE_SIZE))),
                          word(builder, LOOKUP_CACHE_SIZE - 1));
    Node *entry = machine(builder, LOW_ADD, builder->vm_node,
                          machine(builder, LOW_MULTIPLY, index, word(builder, sizeof(Lookup))));
    require_equal(builder, layout, MEMBER(entry, Vm, lookups[0].layout, REGION_UNTRACKED));
    require_equal(builder, key, MEMBER(entry, Vm, lookups[0].key, REGION_UNTRACKED));
    require_equal(builder, word(builder, LOCATION_ABSENT),
                  MEMBER(entry, Vm, lookups[0].location, REGION_UNTRACKED));
    return require_known(
        builder, load_value(builder, MEMBER(entry, Vm, lookups[0].inherited, REGION_UNTRACKED),
                            KINDS_ANY, NULL));
}
