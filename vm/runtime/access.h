/* The full meaning of indexing, and the lookup cache that all tiers share.
 *
 * The cache maps a shape, a class and a constant key to where the table keeps that field, and to
 * what it inherits if the field is absent or nil. Sites that see many shapes stay fast through it.
 */
#ifndef TVM_VM_RUNTIME_ACCESS_H
#define TVM_VM_RUNTIME_ACCESS_H

#include "vm/vm.h"

/* `object[key]` and `object[key] = value`. In an error, `object` is the instruction's operand 0. */
Value access_get(Vm *vm, Value object, Value key);
void access_set(Vm *vm, Value object, Value key, Value value);

/* The same for a short string that stands in the source. They use and fill the cache, and refresh
 * the table's class. */
Value access_get_field(Vm *vm, Value object, String *key);
void access_set_field(Vm *vm, Value object, String *key, Value value);

/* Shortcuts that never run Lua code, raise an error other than for memory, or break an assumption:
 * where that would be needed they do nothing, and return VALUE_UNKNOWN or false. The getters change
 * no table. The setters change only `object`, and not its class. All take any value as `object`. */
Value access_try_get(Vm *vm, Value object, Value key);
Value access_try_get_field(Vm *vm, Value object, String *key);
bool access_try_set(Vm *vm, Value object, Value key, Value value);
bool access_try_set_field(Vm *vm, Value object, String *key, Value value);

/* Lookup.location: a positive byte offset into the Table, a negated one into its Fields, or absent.
 * Lookup.inherited is VALUE_UNKNOWN where the class does not tell. Only shaped tables are cached.
 */
enum { LOCATION_ABSENT = 0 };

ALWAYS_INLINE Value *table_at_location(Table *table, int32_t location) {
    return (Value *)(location > 0 ? (char *)table + location : (char *)table->fields - location);
}

static inline int32_t shape_location(const Shape *shape, int slot) {
    if (slot < 0)
        return LOCATION_ABSENT;
    int beyond = slot - shape->inline_capacity;
    return beyond < 0 ? (int32_t)(offsetof(Table, slots) + (size_t)slot * sizeof(Value))
                      : -(int32_t)(offsetof(Fields, slots) + (size_t)beyond * sizeof(Value));
}

/* How many slots the Fields of a table of that shape has. */
static inline unsigned shape_fields_capacity(const Shape *shape) {
    int beyond = shape->field_count - shape->inline_capacity;
    return fields_capacity(beyond > 0 ? (unsigned)beyond : 0);
}

ALWAYS_INLINE uint32_t object_layout(const Object *object) {
    return object->shape | (uint32_t)object->class_id << 16;
}

#define LOOKUP_MULTIPLIER 0x9E3779B1U

/* The one entry that can hold the answer; it does if its key and layout match. */
ALWAYS_INLINE Lookup *lookup_entry(Vm *vm, uint32_t layout, const String *key) {
    uint32_t mixed = (layout + (uint32_t)(uintptr_t)key) * LOOKUP_MULTIPLIER;
    return &vm->lookups[mixed / (UINT32_MAX / LOOKUP_CACHE_SIZE + 1)];
}

/* The field according to the cache alone, or VALUE_UNKNOWN. */
ALWAYS_INLINE Value lookup_cached(Vm *vm, Object *object, const String *key) {
    uint32_t layout = object_layout(object);
    const Lookup *lookup = lookup_entry(vm, layout, key);
    if (UNLIKELY(lookup->key != key || lookup->layout != layout))
        return VALUE_UNKNOWN;
    if (lookup->location == LOCATION_ABSENT)
        return lookup->inherited;
    Value own = *table_at_location((Table *)object, lookup->location);
    return own != VALUE_NIL ? own : lookup->inherited;
}

/* The methods of strings are cached under a layout that no object has. */
enum { LAYOUT_OF_STRINGS = SHAPE_NEVER };

/* What indexing any string with `key` yields according to the cache alone, or VALUE_UNKNOWN. */
ALWAYS_INLINE Value lookup_string_method(Vm *vm, const String *key) {
    const Lookup *lookup = lookup_entry(vm, LAYOUT_OF_STRINGS, key);
    return lookup->key == key && lookup->layout == LAYOUT_OF_STRINGS ? lookup->inherited
                                                                     : VALUE_UNKNOWN;
}

void lookup_cache_clear(Vm *vm);

#endif
