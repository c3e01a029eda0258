/* Shapes: which short-string keys a table has, in insertion order, and in which slot each lives.
 *
 * Shapes form trees, one per inline capacity, whose edges add one key. A field whose value is nil
 * stays in the shape. Shapes and their keys live as long as the state; their number is bounded, and
 * a table that would need one past the bound becomes a dictionary. Keys computed at run time draw
 * on a much smaller budget than keys written in the source. */
#ifndef TVM_VM_OBJECT_SHAPE_H
#define TVM_VM_OBJECT_SHAPE_H

#include "vm/object/string.h"

enum {
    SHAPE_NONE = 0,       /* not a table */
    SHAPE_DICTIONARY = 1, /* a table whose keys are in its Dictionary */
    SHAPE_FIRST_ROOT = 2,
    SHAPE_NEVER = 0xFFFF, /* no object has it: the content of an empty inline cache */
    SHAPE_FIELD_LIMIT = 64,
};

/* Stands for a shape or class outside its state: in profiles and manifests. It follows from keys
 * and capacities, never from an address, and is unique within a state. Names up to KIND_COUNT are
 * never used, so that a Kind can stand in the same place. */
typedef uint32_t LayoutName;

typedef struct Shape {
    /* A shape shares these two with its first child, which only adds to them. */
    String **keys;  /* by slot */
    uint8_t *index; /* slots by the hash of their keys, probed linearly; UINT8_MAX where free */
    uint32_t metamethods; /* bit m: the key of Metamethod m is among them */
    ShapeId id, parent;
    uint8_t field_count;
    uint8_t inline_capacity; /* even; later slots are in the table's Fields */
    uint8_t index_mask;
    uint8_t computed_children; /* how many of its children are `approved` */
    bool approved;             /* a computed key may lead here */
    bool has_several_children;
    ShapeId first_child;
    ShapeId next_transition; /* in the chain of those whose parent and last key hash alike */
} Shape;

void shapes_open(Vm *vm);
void shapes_close(Vm *vm);
/* Marks the keys. A minor collection needs only those of new shapes. */
void shapes_trace(Vm *vm, bool full);

/* The empty shape with room for at least `fields` inline, up to SHAPE_FIELD_LIMIT. */
const Shape *shape_root(Vm *vm, unsigned fields);
LayoutName shape_root_name(unsigned fields);

typedef enum KeyOrigin { KEY_FROM_SOURCE, KEY_COMPUTED } KeyOrigin;

/* `shape` plus `key`, which it lacks. NULL when the table has to become a dictionary. */
const Shape *shape_add(Vm *vm, const Shape *shape, String *key, KeyOrigin origin);

/* The slot of `key`, or -1. */
ALWAYS_INLINE int shape_slot(const Shape *shape, const String *key) {
    for (uint32_t probe = key->hash;; probe++) {
        unsigned slot = shape->index[probe & shape->index_mask];
        /* What a descendant has filled was still free when this shape was made. */
        if (slot >= shape->field_count)
            return -1;
        if (LIKELY(shape->keys[slot] == key))
            return (int)slot;
    }
}

/* NULL if this state has no shape of that name. */
const Shape *shape_find(const Vm *vm, LayoutName name);

#endif
