/* Immutable byte strings. Short ones are interned, so they are equal exactly when their addresses
 * are; long ones are compared by content and hashed on demand. The bytes end with a zero. */
#ifndef TVM_VM_OBJECT_STRING_H
#define TVM_VM_OBJECT_STRING_H

#include "vm/object/value.h"

#include <stdarg.h>

enum { STRING_SHORT_LIMIT = 40, STRING_LENGTH_LIMIT = INT32_MAX };

/* Bits of header.flags. */
enum {
    STRING_HASHED = 1,
    STRING_METAMETHOD = 2,     /* one of vm->metamethod_names */
    STRING_ASSUMED_ABSENT = 4, /* some watched table is taken not to have this key */
};

struct String {
    Object header;
    uint32_t hash; /* seeded per state; see string_hash */
    uint32_t length;
    char bytes[];
};

void strings_open(Vm *vm);
void strings_close(Vm *vm);
/* Drops unmarked strings from the intern table. After a minor collection it looks at new ones only.
 */
void strings_sweep(Vm *vm, bool full);

String *string_new(Vm *vm, const char *bytes, size_t length);
String *string_from_text(Vm *vm, const char *text);
String *string_format(Vm *vm, const char *format, ...) PRINTF_LIKE(2);
String *string_format_list(Vm *vm, const char *format, va_list arguments);

/* A string longer than STRING_SHORT_LIMIT, for the caller to fill in. */
String *string_new_long(Vm *vm, size_t length);

uint32_t string_hash_long(const Vm *vm, String *string);

ALWAYS_INLINE String *value_as_string(Value value) {
    return value_as_pointer(value);
}

ALWAYS_INLINE bool string_is_short(const String *string) {
    return string->length <= STRING_SHORT_LIMIT;
}

ALWAYS_INLINE uint32_t string_hash(const Vm *vm, String *string) {
    return string->header.flags & STRING_HASHED ? string->hash : string_hash_long(vm, string);
}

ALWAYS_INLINE bool string_equal(const String *a, const String *b) {
    return a == b || (!string_is_short(a) && a->length == b->length &&
                      memcmp(a->bytes, b->bytes, a->length) == 0);
}

/* Negative, zero or positive, as Lua's `<` orders strings in the C locale. */
int string_compare(const String *a, const String *b);

#endif
