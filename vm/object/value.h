/* A Lua value in 64 bits, and the header that every heap object starts with.
 *
 *   0, 1, 2                        nil, false, true
 *   3 .. 7                         markers that scripts never see
 *   8 .. 2^48 - 1                  the address of an object, as it is
 *   2^48 .. 0xFFF9 << 48           a float: its bits plus 2^48
 *   0xFFFC << 48 .. 2^64 - 1       an integer in [-2^49, 2^49): itself minus 2^49
 *
 * Other integers live in a BigInteger object. An integer that fits is never boxed, so a small and
 * a big integer are never equal. Encoded small integers keep their order. */
#ifndef TVM_VM_OBJECT_VALUE_H
#define TVM_VM_OBJECT_VALUE_H

#include "vm/base.h"

#include <string.h>

typedef uint64_t Value;

#define VALUE_NIL ((Value)0)
#define VALUE_FALSE ((Value)1)
#define VALUE_TRUE ((Value)2)
#define VALUE_MULTIPLE ((Value)3) /* returned for any number of results but one: see call.h */
#define VALUE_UNKNOWN ((Value)4)  /* returned by a shortcut that could not answer */
#define VALUE_FIRST_OBJECT ((Value)8)
#define VALUE_FLOAT_OFFSET ((Value)1 << 48)
#define VALUE_FIRST_SMALL ((Value)0xFFFC << 48)
#define VALUE_SMALL_ZERO ((Value)0xFFFE << 48)

typedef enum Kind {
    KIND_NIL,
    KIND_FALSE,
    KIND_TRUE,
    KIND_SMALL_INTEGER,
    KIND_FLOAT,
    KIND_BIG_INTEGER,
    KIND_STRING,
    KIND_TABLE,
    KIND_CLOSURE,
    KIND_NATIVE,
    KIND_USERDATA,
    KIND_COROUTINE,
    /* Objects that scripts never see. */
    KIND_CELL,
    KIND_ROUTINE,
    KIND_ARRAY,
    KIND_FIELDS,
    KIND_DICTIONARY,
    KIND_COUNT
} Kind;

typedef uint16_t ShapeId;
typedef uint16_t ClassId;

/* Bits of Object.barrier. A store into an object with any of them set takes a slow path. */
enum {
    BARRIER_OLD = 1,     /* survived a collection, and not yet in the remembered set */
    BARRIER_ASSUMED = 2, /* a cell whose value compiled code takes for constant */
};

/* A new object's header is zero but for `kind`, and a table's `shape`. Only tables have a shape or
 * class other than zero, so one test of the shape also proves that an object is a table. */
typedef struct Object {
    uint8_t kind;
    uint8_t mark; /* the collector's */
    uint8_t barrier;
    uint8_t flags; /* each kind has its own, but for OBJECT_* */
    ShapeId shape;
    ClassId class_id;
} Object;

enum {
    OBJECT_LARGE = 0x80,      /* allocated on its own, outside the blocks */
    OBJECT_FINALIZABLE = 0x40 /* registered for its __gc metamethod */
};

typedef struct BigInteger {
    Object header;
    int64_t value;
} BigInteger;

typedef struct String String;
typedef struct Table Table;
typedef struct Closure Closure;
typedef struct Routine Routine;
typedef struct Coroutine Coroutine;

ALWAYS_INLINE bool value_is_truthy(Value value) {
    return value > VALUE_FALSE;
}

ALWAYS_INLINE Value value_from_boolean(bool truth) {
    return VALUE_FALSE + truth;
}

ALWAYS_INLINE bool value_is_object(Value value) {
    return value - VALUE_FIRST_OBJECT < VALUE_FLOAT_OFFSET - VALUE_FIRST_OBJECT;
}

ALWAYS_INLINE Value value_from_object(const void *object) {
    return (uintptr_t)object;
}

ALWAYS_INLINE void *value_as_pointer(Value value) {
    return (void *)(uintptr_t)value;
}

ALWAYS_INLINE Object *value_as_object(Value value) {
    return value_as_pointer(value);
}

/* For the kinds that are objects. */
ALWAYS_INLINE bool value_is(Value value, Kind kind) {
    return value_is_object(value) && value_as_object(value)->kind == kind;
}

ALWAYS_INLINE bool value_is_function(Value value) {
    return value_is(value, KIND_CLOSURE) || value_is(value, KIND_NATIVE);
}

ALWAYS_INLINE bool value_is_small(Value value) {
    return value >= VALUE_FIRST_SMALL;
}

ALWAYS_INLINE int64_t value_as_small(Value value) {
    return (int64_t)(value - VALUE_SMALL_ZERO);
}

/* The result passes value_is_small exactly when `integer` fits. */
ALWAYS_INLINE Value value_from_small(int64_t integer) {
    return (Value)integer + VALUE_SMALL_ZERO;
}

/* Boxes an integer that does not fit. */
Value value_from_big(Vm *vm, int64_t integer);

ALWAYS_INLINE Value value_from_integer(Vm *vm, int64_t integer) {
    Value small = value_from_small(integer);
    return LIKELY(value_is_small(small)) ? small : value_from_big(vm, integer);
}

ALWAYS_INLINE bool value_is_integer(Value value) {
    return value_is_small(value) || value_is(value, KIND_BIG_INTEGER);
}

ALWAYS_INLINE int64_t value_as_integer(Value value) {
    return LIKELY(value_is_small(value)) ? value_as_small(value)
                                         : ((const BigInteger *)value_as_pointer(value))->value;
}

ALWAYS_INLINE bool value_is_float(Value value) {
    return value - VALUE_FLOAT_OFFSET < VALUE_FIRST_SMALL - VALUE_FLOAT_OFFSET;
}

ALWAYS_INLINE double value_as_float(Value value) {
    double number;
    value -= VALUE_FLOAT_OFFSET;
    memcpy(&number, &value, sizeof number);
    return number;
}

/* Arithmetic only makes NaNs without a payload, and those fit. A double made from outside bytes
 * goes through value_from_foreign_float. */
ALWAYS_INLINE Value value_from_float(double number) {
    Value bits;
    memcpy(&bits, &number, sizeof bits);
    return bits + VALUE_FLOAT_OFFSET;
}

static inline Value value_from_foreign_float(double number) {
    return value_from_float(__builtin_isnan(number) ? __builtin_copysign(__builtin_nan(""), number)
                                                    : number);
}

ALWAYS_INLINE bool value_is_number(Value value) {
    return value >= VALUE_FLOAT_OFFSET || value_is(value, KIND_BIG_INTEGER);
}

/* Any number, as a float. */
ALWAYS_INLINE double value_as_number(Value value) {
    return value_is_float(value) ? value_as_float(value) : (double)value_as_integer(value);
}

ALWAYS_INLINE Kind value_kind(Value value) {
    if (value >= VALUE_FLOAT_OFFSET)
        return value_is_small(value) ? KIND_SMALL_INTEGER : KIND_FLOAT;
    return (Kind)(value < VALUE_FIRST_OBJECT ? value : value_as_object(value)->kind);
}

/* As Lua's type() names it. */
const char *kind_type_name(Kind kind);

#endif
