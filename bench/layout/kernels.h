/* The kernels, written once. The file that includes this defines the type Slot, its slot_*
 * functions, and KERNELS, the name for the table. Every read of a slot checks its type. */

enum { HASH_STEPS = 20 * 1000 * 1000, TREE_NODES = 1 << 23 };

static const uint64_t HASH_SEED = 0xCBF29CE484222325, HASH_MULTIPLIER = 0x9E3779B97F4A7C15;

/* ---- Objects: build trees of four-field nodes, and walk each twice. ---- */

typedef struct __attribute__((aligned(16))) Node {
    uint64_t header;
    Slot left, right, count, weight;
} Node;

static Slot build_tree(Region *region, int depth) {
    if (depth == 0)
        return slot_nil();
    Slot left = build_tree(region, depth - 1), right = build_tree(region, depth - 1);
    Node *node = (Node *)region->cursor;
    region->cursor += sizeof *node;
    *node = (Node){1, left, right, slot_from_integer(region, depth), slot_from_float(depth * 0.5)};
    return slot_from_object(node);
}

static double weigh_tree(const Slot *tree) {
    if (!slot_is_object(*tree))
        return 0;
    const Node *node = slot_object(*tree);
    return (double)slot_integer(node->count) * slot_float(node->weight) + weigh_tree(&node->right) +
           weigh_tree(&node->left);
}

static uint64_t trees(Region *region, int depth) {
    double total = 0;
    for (int i = 0; i < TREE_NODES >> depth; i++) {
        region->cursor = region->start;
        Slot tree = build_tree(region, depth);
        for (int walk = 0; walk < 2; walk++) {
            forget(&tree);
            total += weigh_tree(&tree);
        }
    }
    return (uint64_t)total;
}

static uint64_t small_trees(Region *region) {
    return trees(region, 10);
}

static uint64_t large_trees(Region *region) {
    return trees(region, 19);
}

/* ---- Hashing: nearly every intermediate result needs all 64 bits. ---- */

ALWAYS_INLINE uint64_t hash_step(uint64_t hash, uint64_t item) {
    hash = (hash ^ item) * HASH_MULTIPLIER;
    return hash ^ (hash >> 7);
}

/* As compiled code does it: only the items are values. */
static uint64_t hash_in_locals(Region *region) {
    Slot items[256];
    for (int i = 0; i < 256; i++)
        items[i] = slot_from_integer(region, i);
    forget(items);
    uint64_t hash = HASH_SEED;
    for (int i = 0; i < HASH_STEPS; i++)
        hash = hash_step(hash, slot_integer(items[i % 256]));
    return hash;
}

/* Compiled code again, with the state stored in an object after each step. */
static uint64_t hash_in_field(Region *region) {
    Slot state = slot_from_integer(region, (int64_t)HASH_SEED);
    for (int i = 0; i < HASH_STEPS; i++) {
        forget(&state);
        state = slot_from_integer(region, (int64_t)hash_step(slot_integer(state), i % 256));
    }
    return slot_integer(state);
}

/* As an interpreter does it, less the dispatch: each operation's result is a value. */
static uint64_t hash_in_frame(Region *region) {
    Slot frame[2] = {slot_from_integer(region, (int64_t)HASH_SEED)};
    for (int i = 0; i < HASH_STEPS; i++) {
        forget(frame);
        frame[0] = slot_from_integer(region, slot_integer(frame[0]) ^ (i % 256));
        forget(frame);
        frame[0] = slot_from_integer(region, (int64_t)(slot_integer(frame[0]) * HASH_MULTIPLIER));
        forget(frame);
        frame[1] = slot_from_integer(region, (int64_t)((uint64_t)slot_integer(frame[0]) >> 7));
        forget(frame);
        frame[0] = slot_from_integer(region, slot_integer(frame[0]) ^ slot_integer(frame[1]));
    }
    return slot_integer(frame[0]);
}

/* ---- Arrays of numbers: each element of one is updated from the other. ---- */

static uint64_t float_arrays(Region *region) {
    Slot *x = (Slot *)region->start, *y = x + ARRAY_LENGTH;
    for (int i = 0; i < ARRAY_LENGTH; i++)
        x[i] = y[i] = slot_from_float(i);
    for (int pass = 0; pass < ARRAY_PASSES; pass++) {
        forget(x);
        for (int i = 0; i < ARRAY_LENGTH; i++)
            y[i] = slot_from_float(slot_float(y[i]) * 0.75 + slot_float(x[i]));
    }
    return (uint64_t)slot_float(y[ARRAY_LENGTH - 1]);
}

static uint64_t integer_arrays(Region *region) {
    Slot *x = (Slot *)(region->start + NURSERY_BYTES), *y = x + ARRAY_LENGTH;
    for (int i = 0; i < ARRAY_LENGTH; i++)
        x[i] = y[i] = slot_from_integer(region, i);
    for (int pass = 0; pass < ARRAY_PASSES; pass++) {
        forget(x);
        for (int i = 0; i < ARRAY_LENGTH; i++)
            y[i] = slot_from_integer(region, slot_integer(y[i]) + slot_integer(x[i]));
    }
    return slot_integer(y[ARRAY_LENGTH - 1]);
}

Kernel *const KERNELS[KERNEL_COUNT] = {
    [KERNEL_SMALL_TREES] = small_trees,       [KERNEL_LARGE_TREES] = large_trees,
    [KERNEL_HASH_IN_LOCALS] = hash_in_locals, [KERNEL_HASH_IN_FIELD] = hash_in_field,
    [KERNEL_HASH_IN_FRAME] = hash_in_frame,   [KERNEL_FLOAT_ARRAYS] = float_arrays,
    [KERNEL_INTEGER_ARRAYS] = integer_arrays,
};
