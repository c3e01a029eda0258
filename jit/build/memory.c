/* Loads and stores. Each region of memory has a chain of versions, one for each store. A load walks
 * back past the stores that cannot touch its place: it then either meets one that wrote the place,
 * and takes that value, or is numbered under the version that it reached. */
#include "jit/build/builder.h"

/* A longer walk is rarely repaid. */
enum { WALK_LIMIT = 48 };

Place layout_of(Node *table) {
    return (Place){.object = table,
                   .offset = offsetof(Object, shape),
                   .width = sizeof(uint32_t),
                   .region = REGION_LAYOUT};
}

Region field_region(const Node *key) {
    return REGION_FIRST_FIELD + key->immediate % (REGION_COUNT - REGION_FIRST_FIELD);
}

const Version *unknown_version(Builder *builder, const Block *block) {
    Version *version = arena_allocate(&builder->graph->arena, sizeof *version);
    version->block = block;
    return version;
}

void clobber(Builder *builder, RegionSet regions) {
    const Version *version = unknown_version(builder, builder->path.block);
    for (Region region = 0; region < REGION_COUNT; region++)
        if (regions & REGIONS(region))
            builder->path.memory[region] = version;
    builder->path.checkpoint = NULL;
}

/* A new object is no constant, no other new object, and nothing that was computed before it. */
static bool is_newer_object(const Node *a, const Node *b) {
    return a->kind == NODE_ALLOCATE &&
           (b->kind == NODE_ALLOCATE || b->kind == NODE_LINK || b->id < a->id);
}

static Node *stored_index(const Node *store) {
    return store->input_count == 3 ? store->inputs[1] : NULL;
}

static bool may_overlap(const Node *store, Place place) {
    const Node *object = store->inputs[0];
    if (object != place.object &&
        (is_newer_object(object, place.object) || is_newer_object(place.object, object) ||
         (object->kind == NODE_LINK && place.object->kind == NODE_LINK)))
        return false;
    return stored_index(store) != place.index || store->immediate == place.offset ||
           (place.index && object != place.object);
}

/* Moves a constant part of the index into the offset. */
static Place normalized(Place place) {
    enum { OFFSET_LIMIT = 1 << 20 };
    Node *index = place.index;
    bool is_sum = index && index->kind == NODE_MACHINE && index->operation == LOW_ADD;
    const Node *constant = is_sum ? index->inputs[1] : index;
    if (constant && node_is_constant(constant) && constant->immediate > -OFFSET_LIMIT &&
        constant->immediate < OFFSET_LIMIT) {
        place.offset += (int32_t)constant->immediate * (int32_t)sizeof(Value);
        place.index = is_sum ? index->inputs[0] : NULL;
    }
    return place;
}

static Node *load(Builder *builder, Place place, Node model) {
    place = normalized(place);
    place.object->is_read = true;
    if (place.region == REGION_UNTRACKED) {
        model.is_pinned = true;
    } else {
        const Version *version = builder->path.memory[place.region];
        for (int steps = 0;
             version->store && steps < WALK_LIMIT && !may_overlap(version->store, place); steps++)
            version = version->previous;
        const Node *store = version->store;
        if (store && store->inputs[0] == place.object && stored_index(store) == place.index &&
            store->immediate == place.offset) {
            Node *stored = store->inputs[store->input_count - 1];
            if (stored->kind == NODE_BOX)
                return stored->inputs[0];
            return node_is_constant(stored) && stored->representation == REP_VALUE
                       ? immediate(builder, (Value)stored->immediate)
                       : stored;
        }
        model.memory = version;
    }
    model.kind = NODE_LOAD;
    model.inputs = (Node *[]){place.object, place.index};
    model.input_count = place.index ? 2 : 1;
    model.immediate = place.offset;
    model.width = place.width;
    return emit(builder, model);
}

Node *load_value(Builder *builder, Place place, KindSet kinds, Node *proof) {
    return load(builder, place,
                (Node){.representation = REP_VALUE, .kinds = kinds, .proof = proof});
}

Node *load_word(Builder *builder, Place place, Node *proof) {
    Node model = {.representation = REP_WORD, .proof = proof};
    if (place.width < sizeof(uint64_t))
        set_range(&model, 0, ((int64_t)1 << place.width * 8) - 1);
    return load(builder, place, model);
}

bool is_fresh(const Builder *builder, const Node *object) {
    return object->kind == NODE_ALLOCATE &&
           object->memory == builder->path.memory[REGION_SAFEPOINT];
}

void store(Builder *builder, Place place, Node *value) {
    place = normalized(place);
    Node *node =
        emit(builder,
             (Node){.kind = NODE_STORE,
                    .inputs = (Node *[]){place.object, place.index ? place.index : value, value},
                    .input_count = place.index ? 3 : 2,
                    .immediate = place.offset,
                    .width = place.width,
                    .has_effect = true});
    if (place.region == REGION_UNTRACKED)
        return;
    Version *version = arena_allocate(&builder->graph->arena, sizeof *version);
    *version = (Version){builder->path.memory[place.region], node, builder->path.block};
    builder->path.memory[place.region] = version;
    /* Going back to a checkpoint from before an allocation undoes the stores into it. */
    const State *state = builder->path.checkpoint;
    if (place.object->kind != NODE_ALLOCATE || place.object->state != state)
        builder->path.checkpoint = NULL;
}

/* The collector knows of such a value already, so moving it about, as a swap does, is no news. */
static bool is_item_of(const Node *value, const Node *table) {
    const Node *array = value->kind == NODE_LOAD ? value->inputs[0] : NULL;
    return array && array->kind == NODE_LOAD && array->inputs[0] == table &&
           array->representation == REP_WORD && array->immediate == offsetof(Table, array);
}

void store_value(Builder *builder, Place place, Node *value, Node *holder) {
    bool needs_barrier = !is_fresh(builder, holder) && !is_item_of(value, holder);
    KindSet kinds = known_kinds(builder, value);
    if (needs_barrier && value->representation == REP_WORD && !node_is_small(value)) {
        /* Only the rare path, which makes a box, has an object to report. */
        builder->allocations++;
        store(builder, place,
              emit(builder, (Node){.kind = NODE_BOX,
                                   .representation = REP_VALUE,
                                   .inputs = (Node *[]){value, holder},
                                   .input_count = 2,
                                   .kinds = value->kinds,
                                   .is_pinned = true}));
        return;
    }
    value = boxed(builder, value);
    store(builder, place, value);
    if (needs_barrier && (kinds & KINDS_OBJECT))
        emit(builder, (Node){.kind = NODE_BARRIER,
                             .inputs = (Node *[]){holder, value},
                             .input_count = 2,
                             .possible = kinds,
                             .has_effect = true});
}

/* The caller stores the layout of a table, and all else after the header. */
Node *allocate(Builder *builder, Kind kind, size_t bytes, KindSet kinds) {
    builder->allocations++;
    Node *object = emit(builder, (Node){.kind = NODE_ALLOCATE,
                                        .representation = kinds ? REP_VALUE : REP_WORD,
                                        .immediate = (int64_t)bytes,
                                        .kinds = kinds,
                                        .memory = builder->path.memory[REGION_SAFEPOINT],
                                        .state = builder->path.checkpoint,
                                        .is_pinned = true});
    uint8_t width = kind == KIND_TABLE ? offsetof(Object, shape) : sizeof(Object);
    store(builder, (Place){.object = object, .width = width, .region = REGION_UNTRACKED},
          word(builder, kind));
    return object;
}
