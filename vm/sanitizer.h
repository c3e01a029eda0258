/* What the heap and the stacks tell AddressSanitizer, which knows only malloc's blocks by itself.
 * In any other build these do nothing. */
#ifndef TVM_VM_SANITIZER_H
#define TVM_VM_SANITIZER_H

#include "vm/base.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#include <sanitizer/lsan_interface.h>
enum { SANITIZED = true };
#define TELL_SANITIZER(function, start, bytes) function(start, bytes)
#else
enum { SANITIZED = false };
#define TELL_SANITIZER(function, start, bytes) ((void)(start), (void)(bytes))
#endif

/* Any access to these bytes is a fault, until they are allowed again. */
ALWAYS_INLINE void sanitizer_forbid(const void *start, size_t bytes) {
    TELL_SANITIZER(__asan_poison_memory_region, start, bytes);
}

ALWAYS_INLINE void sanitizer_allow(const void *start, size_t bytes) {
    TELL_SANITIZER(__asan_unpoison_memory_region, start, bytes);
}

/* What a mapping points to has not leaked. */
ALWAYS_INLINE void sanitizer_note_mapped(const void *start, size_t bytes) {
    TELL_SANITIZER(__lsan_register_root_region, start, bytes);
}

ALWAYS_INLINE void sanitizer_note_unmapped(const void *start, size_t bytes) {
    TELL_SANITIZER(__lsan_unregister_root_region, start, bytes);
    sanitizer_allow(start, bytes);
}

#endif
