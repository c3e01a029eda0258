/* Watching: how the lookup cache and compiled code may take a dictionary's field for constant.
 *
 * Asking for a field marks its entry, or, if it is absent or nil, marks the table and the key. A
 * store that changes a marked entry or adds a marked key, and a new metatable for a watched table,
 * call watch_broken once the change is made. A changed entry becomes volatile and is never
 * promised again, so a variable costs one invalidation.
 *
 * A fast path may overwrite an entry's value only if the old value is not nil, its watch is below
 * WATCH_BY_CACHE and its key is no metamethod. It may never store a metamethod key into a shaped
 * table that it has not just made. */
#ifndef TVM_VM_OBJECT_WATCH_H
#define TVM_VM_OBJECT_WATCH_H

#include "vm/object/table.h"

/* The raw value of short string `key`, nil included. VALUE_UNKNOWN if the table is no dictionary or
 * the entry is volatile. */
Value watch_field(Vm *vm, Table *table, String *key, Watch watch);

/* The entry of `key`, made volatile so that anyone may store into it; NULL if there is none, or if
 * compiled code takes it for constant. Moving the entries breaks an assumption. */
Entry *watch_variable(Vm *vm, Table *table, String *key);

/* The highest level at which anything in the table is watched. */
static inline Watch table_watch(const Table *table) {
    if (table->header.flags & TABLE_WATCHED_BY_CODE)
        return WATCH_BY_CODE;
    return table->header.flags & TABLE_WATCHED_BY_CACHE ? WATCH_BY_CACHE : WATCH_NONE;
}

/* Empties the lookup cache, and for WATCH_BY_CODE has the compiler check its assumptions.
 * Below WATCH_BY_CACHE it does nothing. */
void watch_broken(Vm *vm, Watch watch);

#endif
