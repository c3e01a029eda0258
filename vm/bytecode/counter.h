/* Access to a prototype's counters, which the states of several threads may use at once.
 *
 * Every access goes through these functions, so that no count is lost. An addition is atomic only
 * if `is_shared`, which is Vm.shares_counters; reading is a plain load either way. */
#ifndef TVM_VM_BYTECODE_COUNTER_H
#define TVM_VM_BYTECODE_COUNTER_H

#include "vm/base.h"

#include <stdlib.h>

ALWAYS_INLINE uint64_t counter_read(const uint64_t *counter) {
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

// NOLINTBEGIN(readability-non-const-parameter): it overlooks what the builtins write

ALWAYS_INLINE void counter_add(uint64_t *counter, uint64_t amount, bool is_shared) {
    if (UNLIKELY(is_shared))
        __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
    else
        *counter += amount;
}

/* Adds one to a counter that only this thread writes, though others may read it. */
ALWAYS_INLINE void counter_add_own(uint64_t *counter) {
    __atomic_store_n(counter, counter_read(counter) + 1, __ATOMIC_RELAXED);
}

/* Puts `key` in a word that is still zero. Returns whether the word now holds `key`. */
ALWAYS_INLINE bool counter_claim(uint64_t *word, uint64_t key) {
    uint64_t found = counter_read(word);
    return (found == 0 && __atomic_compare_exchange_n(word, &found, key, false, __ATOMIC_RELAXED,
                                                      __ATOMIC_RELAXED)) ||
           found == key;
}

/* Returns what the word held. */
ALWAYS_INLINE uint64_t counter_replace(uint64_t *word, uint64_t value) {
    return __atomic_exchange_n(word, value, __ATOMIC_RELAXED);
}

ALWAYS_INLINE void counter_set_bits(uint64_t *word, uint64_t bits) {
    if (bits & ~counter_read(word))
        __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
}

// NOLINTEND(readability-non-const-parameter)

static inline void *counters_make(void **field, size_t count, size_t size) {
    void *found = __atomic_load_n(field, __ATOMIC_ACQUIRE);
    if (found)
        return found;
    void *made = memory_zeroed(count, size);
    if (__atomic_compare_exchange_n(field, &found, made, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
        return made;
    free(made);
    return found;
}

/* An array of counters in a prototype, such as `prototype->feedback`: as it is, possibly NULL; or
 * made with `count` items unless it exists. */
#define COUNTERS_IF_ANY(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define COUNTERS_MADE(field, count)                                                                \
    ((__typeof__(field))counters_make((void **)&(field), count, sizeof *(field)))

#endif
