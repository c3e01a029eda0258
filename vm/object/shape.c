/* The trees of shapes. One hash table holds every edge, keyed by the parent and the added key. */
#include "vm/object/shape.h"

#include "vm/gc/collector.h"
#include "vm/object/fields.h"
#include "vm/object/names.h"

#include <stdlib.h>

enum {
    /* The budget of computed keys: enough for decoded records and copied classes, while a table
     * with ever new keys soon runs out of it and becomes a dictionary. */
    COMPUTED_CHILD_LIMIT = 8,
    COMPUTED_ROOT_CHILD_LIMIT = 64, /* every `{}` starts from the same root */
    COMPUTED_FIELD_LIMIT = 32,
    COMPUTED_SHAPE_LIMIT = 4096,

    /* A quarter full at most, so that most misses end at the first probe. */
    INDEX_BYTES_PER_KEY = 4,
    FIRST_KEY_CAPACITY = 8,
    /* They double whenever there are as many shapes, so that a short script touches few pages. */
    FIRST_BUCKET_COUNT = 2048,
};

typedef struct ShapeTable {
    Arena arena;
    uint32_t count;
    uint32_t traced_count; /* the keys of shapes below this id are old */
    uint32_t approved_count;
    uint8_t empty_index;
    uint32_t bucket_count;
    ShapeId transitions[NAME_ID_COUNT];
    Names names;
    Shape *shapes[NAME_ID_COUNT];
} ShapeTable;

static Shape *register_shape(ShapeTable *table, LayoutName name) {
    Shape *shape = arena_allocate(&table->arena, sizeof *shape);
    shape->id = (ShapeId)table->count++;
    shape->index = &table->empty_index;
    table->shapes[shape->id] = shape;
    if (shape->id != SHAPE_NONE)
        names_add(&table->names, shape->id, name);
    return shape;
}

static unsigned root_capacity(unsigned fields) {
    return fields < SHAPE_FIELD_LIMIT ? fields + fields % 2 : SHAPE_FIELD_LIMIT;
}

LayoutName shape_root_name(unsigned fields) {
    return name_with_number(SHAPE_FIRST_ROOT, root_capacity(fields));
}

void shapes_open(Vm *vm) {
    ShapeTable *table = memory_zeroed(1, sizeof *table);
    table->empty_index = UINT8_MAX;
    table->bucket_count = FIRST_BUCKET_COUNT;
    vm->shape_table = table;
    vm->shapes = (const Shape **)table->shapes;
    vm->shape_names = table->names.by_id;
    vm->empty_array = arena_allocate(&table->arena, sizeof(Array));
    vm->empty_array->header.kind = KIND_ARRAY;

    while (table->count < SHAPE_FIRST_ROOT)
        register_shape(table, name_with_number(table->count, 0));
    for (unsigned capacity = 0; capacity <= SHAPE_FIELD_LIMIT; capacity += 2)
        register_shape(table, shape_root_name(capacity))->inline_capacity = (uint8_t)capacity;
}

void shapes_close(Vm *vm) {
    if (!vm->shape_table)
        return;
    arena_release(&vm->shape_table->arena);
    free(vm->shape_table);
    vm->shape_table = NULL;
}

static String *last_key(const Shape *shape) {
    return shape->keys[shape->field_count - 1];
}

void shapes_trace(Vm *vm, bool full) {
    ShapeTable *table = vm->shape_table;
    for (uint32_t id = full ? 0 : table->traced_count; id < table->count; id++)
        if (table->shapes[id]->field_count > 0)
            gc_mark(vm, value_from_object(last_key(table->shapes[id])));
    table->traced_count = table->count;
}

const Shape *shape_root(Vm *vm, unsigned fields) {
    return vm->shapes[SHAPE_FIRST_ROOT + root_capacity(fields) / 2];
}

const Shape *shape_find(const Vm *vm, LayoutName name) {
    ShapeId id = names_find(&vm->shape_table->names, name);
    return id == SHAPE_NONE ? NULL : vm->shapes[id];
}

static void append_key(Shape *shape, String *key) {
    uint32_t probe = key->hash;
    while (shape->index[probe & shape->index_mask] != UINT8_MAX)
        probe++;
    shape->index[probe & shape->index_mask] = shape->field_count;
    shape->keys[shape->field_count++] = key;
}

/* Leaves room for one more key. */
static void inherit_keys(Arena *arena, Shape *child, const Shape *parent) {
    unsigned capacity = (parent->index_mask + 1U) / INDEX_BYTES_PER_KEY;
    if (parent->first_child == SHAPE_NONE && parent->field_count < capacity) {
        child->keys = parent->keys;
        child->index = parent->index;
        child->index_mask = parent->index_mask;
        child->field_count = parent->field_count;
        return;
    }
    for (capacity = FIRST_KEY_CAPACITY; capacity <= parent->field_count;)
        capacity *= 2;
    size_t index_bytes = (size_t)capacity * INDEX_BYTES_PER_KEY;
    child->keys = arena_allocate(arena, capacity * sizeof(String *));
    child->index = memset(arena_allocate(arena, index_bytes), UINT8_MAX, index_bytes);
    child->index_mask = (uint8_t)(index_bytes - 1);
    for (unsigned slot = 0; slot < parent->field_count; slot++)
        append_key(child, parent->keys[slot]);
}

static ShapeId *transition_bucket(ShapeTable *table, const Shape *parent, const String *key) {
    return &table->transitions[(key->hash + parent->id) & (table->bucket_count - 1)];
}

static void link_transition(ShapeTable *table, Shape *child) {
    ShapeId *bucket = transition_bucket(table, table->shapes[child->parent], last_key(child));
    child->next_transition = *bucket;
    *bucket = child->id;
}

static void double_buckets(ShapeTable *table) {
    memset(table->transitions, 0, table->bucket_count * sizeof(ShapeId));
    table->bucket_count *= 2;
    for (uint32_t id = SHAPE_FIRST_ROOT; id < table->count; id++)
        if (table->shapes[id]->field_count > 0)
            link_transition(table, table->shapes[id]);
}

static Shape *new_child(Vm *vm, Shape *parent, String *key) {
    ShapeTable *table = vm->shape_table;
    Shape *child = register_shape(table, name_with_key(vm->shape_names[parent->id], key));
    child->parent = parent->id;
    child->inline_capacity = parent->inline_capacity;
    child->metamethods = parent->metamethods | metamethod_bit(vm, key);
    inherit_keys(&table->arena, child, parent);
    append_key(child, key);
    parent->has_several_children = parent->first_child != SHAPE_NONE;
    if (!parent->has_several_children)
        parent->first_child = child->id;

    link_transition(table, child);
    if (table->count == table->bucket_count)
        double_buckets(table);
    return child;
}

static bool can_approve_child(const ShapeTable *table, const Shape *parent) {
    unsigned limit = parent->field_count == 0 ? COMPUTED_ROOT_CHILD_LIMIT : COMPUTED_CHILD_LIMIT;
    return parent->computed_children < limit && parent->field_count < COMPUTED_FIELD_LIMIT &&
           table->approved_count < COMPUTED_SHAPE_LIMIT;
}

/* `child` is the shape that is asked for, if it exists but is not approved. */
static __attribute__((noinline)) const Shape *add_transition(Vm *vm, Shape *parent, Shape *child,
                                                             String *key, KeyOrigin origin) {
    ShapeTable *table = vm->shape_table;
    if (origin == KEY_COMPUTED && !can_approve_child(table, parent))
        return NULL;
    if (!child) {
        if (parent->field_count == SHAPE_FIELD_LIMIT || table->count == SHAPE_NEVER)
            return NULL;
        child = new_child(vm, parent, key);
    }
    if (origin == KEY_COMPUTED) {
        child->approved = true;
        parent->computed_children++;
        table->approved_count++;
    }
    return child;
}

const Shape *shape_add(Vm *vm, const Shape *shape, String *key, KeyOrigin origin) {
    ShapeTable *table = vm->shape_table;
    for (ShapeId id = *transition_bucket(table, shape, key); id != SHAPE_NONE;) {
        Shape *child = table->shapes[id];
        if (child->parent == shape->id && last_key(child) == key) {
            if (LIKELY(origin == KEY_FROM_SOURCE || child->approved))
                return child;
            return add_transition(vm, table->shapes[shape->id], child, key, origin);
        }
        id = child->next_transition;
    }
    return add_transition(vm, table->shapes[shape->id], NULL, key, origin);
}
