/* The counters that tier 1 writes, one Feedback per site. profiler/ gives them meaning.
 *
 * A branch counts its two sides. Every other site keeps a small histogram of observations: 64-bit
 * keys, made below, that hold no address. Decimated counters count their first events
 * exactly and then add the ratio for each sample, so a count is zero only for what never happened.
 */
#ifndef TVM_VM_BYTECODE_FEEDBACK_H
#define TVM_VM_BYTECODE_FEEDBACK_H

#include "vm/bytecode/counter.h"
#include "vm/bytecode/prototype.h"
#include "vm/object/shape.h"

enum { FEEDBACK_WAYS = 7, BRANCH_FELL = 0, BRANCH_JUMPED = 1 };

/* Never zero, which marks a free way. */
typedef uint64_t Observation;

typedef struct Feedback {
    struct {
        Observation key;
        uint64_t count;
    } ways[FEEDBACK_WAYS]; /* in order of first sighting; a branch uses the counts of the first two
                            */
    uint64_t overflow_count; /* of what found no free way */
    Observation overflow;    /* those keys, or-ed together */
} Feedback;

/* The way of a branch that counts the times that its condition `held`, or did not. */
ALWAYS_INLINE int branch_way(Instruction branch, bool held) {
    return held == ((branch.flags & FLAG_HOLDS_ON_JUMP) != 0) ? BRANCH_JUMPED : BRANCH_FELL;
}

/* Counts stop here, so that a site's sum cannot overflow either. */
#define COUNT_LIMIT ((uint64_t)1 << 60)

ALWAYS_INLINE uint64_t count_add(uint64_t count, uint64_t more) {
    return count + more < COUNT_LIMIT ? count + more : COUNT_LIMIT;
}

/* A copy that stays as it is while other threads count on. */
static inline Feedback feedback_read(const Feedback *shared) {
    Feedback copy;
    for (size_t i = 0; i < sizeof copy / sizeof(uint64_t); i++)
        ((uint64_t *)&copy)[i] = counter_read((const uint64_t *)shared + i);
    return copy;
}

/* The lock profile: how often a call had to wait on a channel, and for how long in all. Exact, in
 * every tier and mode. */
typedef struct WaitCounts {
    uint64_t waits, nanoseconds;
} WaitCounts;

/* Bit k stands for Kind k. */
typedef uint16_t KindSet;

#define KINDS(kind) ((KindSet)(1U << (kind)))

/* SITE_TYPES: the operands' kinds. A unary operator gives its operand twice, CONCAT all its
 * operands twice, and FOR_PREPARE its start and step, then its limit. */
ALWAYS_INLINE Observation observe_types(KindSet left, KindSet right) {
    return left | (Observation)right << 16;
}

ALWAYS_INLINE KindSet observed_left(Observation observation) {
    return (KindSet)observation;
}

ALWAYS_INLINE KindSet observed_right(Observation observation) {
    return (KindSet)(observation >> 16);
}

/* SITE_INDEX: the kinds of receiver and key as above, with these bits. LENGTH has no key. */
#define INDEX_IN_ARRAY ((Observation)1 << 32) /* found or replaced an item, neither being nil */
#define INDEX_HOLE ((Observation)1 << 33)     /* the key is in the array; old or new item is nil */
#define INDEX_OUTSIDE_ARRAY ((Observation)1 << 34) /* any other key of a table */
#define INDEX_METAMETHOD ((Observation)1 << 35)    /* a metamethod applied */
#define INDEX_HAS_METATABLE ((Observation)1 << 36) /* a table with one, unless INDEX_IN_ARRAY */
/* Outside the array, one probe by the key's bits is all it takes: in a shape, in a dictionary. For
 * a store, that means that it overwrites a value on which nothing relies. */
#define INDEX_FIELD ((Observation)1 << 37)
#define INDEX_ENTRY ((Observation)1 << 38)

/* SITE_RECEIVER: the names of a table's shape and class. For any other value, its Kind plus one
 * stands for the shape. */
ALWAYS_INLINE Observation observe_receiver(LayoutName shape, LayoutName class_name) {
    return shape | (Observation)class_name << 32;
}

ALWAYS_INLINE LayoutName observed_shape(Observation observation) {
    return (LayoutName)observation;
}

ALWAYS_INLINE LayoutName observed_class(Observation observation) {
    return (LayoutName)(observation >> 32);
}

/* SITE_CALL: the callee's target, and the number of arguments up to 255. A target is a
 * Routine.target, TARGET_NATIVE plus a Builtin, or TARGET_OTHER for what is called through __call.
 */
enum { TARGET_OTHER = 1, TARGET_NATIVE = 2, TARGET_FIRST_ROUTINE = 256, TARGET_BITS = 56 };

ALWAYS_INLINE Observation observe_call(uint64_t target, int64_t arguments) {
    return target | (Observation)(arguments < UINT8_MAX ? arguments : UINT8_MAX) << TARGET_BITS;
}

/* A native's target leaves room for the kinds of its first two arguments. */
ALWAYS_INLINE Observation observe_argument_kinds(KindSet first, KindSet second) {
    return observe_types(first, second) << 16;
}

ALWAYS_INLINE KindSet observed_argument_kinds(Observation observation, int argument) {
    return (KindSet)(observation >> 16 * (argument + 1));
}

/* Every routine's target has the bit TARGET_FIRST_ROUTINE. */
ALWAYS_INLINE uint64_t observed_target(Observation observation) {
    return observation & (observation & TARGET_FIRST_ROUTINE ? ((Observation)1 << TARGET_BITS) - 1
                                                             : TARGET_FIRST_ROUTINE - 1);
}

ALWAYS_INLINE uint64_t target_of_identity(uint64_t identity) {
    return observed_target(identity | TARGET_FIRST_ROUTINE);
}

ALWAYS_INLINE unsigned observed_arguments(Observation observation) {
    return (unsigned)(observation >> TARGET_BITS);
}

#endif
