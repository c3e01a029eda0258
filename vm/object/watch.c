/* Making promises about a dictionary's fields. The stores that break them are in fields.c. */
#include "vm/object/watch.h"

#include "vm/object/fields.h"
#include "vm/runtime/access.h"

/* The collector clears the entries of a weak table without telling anyone. */
static bool is_watchable(const Vm *vm, const Table *table) {
    return table_is_dictionary(table) &&
           field_get_metamethod(vm, table->metatable, META_MODE) == VALUE_NIL;
}

Value watch_field(Vm *vm, Table *table, String *key, Watch watch) {
    if (!is_watchable(vm, table))
        return VALUE_UNKNOWN;
    Entry *entry = dictionary_find_field(table->dictionary, key);
    if (entry && entry->watch == WATCH_VOLATILE)
        return VALUE_UNKNOWN;
    Value value = entry ? entry->value : VALUE_NIL;
    if (watch < WATCH_BY_CACHE)
        return value;
    table->header.flags |= watch == WATCH_BY_CODE ? TABLE_WATCHED_BY_CODE : TABLE_WATCHED_BY_CACHE;
    if (entry && entry->watch < watch)
        entry->watch = (uint8_t)watch;
    /* Also if there is an entry, which a rebuild may drop. */
    if (value == VALUE_NIL)
        key->header.flags |= STRING_ASSUMED_ABSENT;
    return value;
}

Entry *watch_variable(Vm *vm, Table *table, String *key) {
    if (!is_watchable(vm, table) || (key->header.flags & STRING_METAMETHOD))
        return NULL;
    Dictionary *dictionary = table->dictionary;
    Entry *entry = dictionary_find_field(dictionary, key);
    if (!entry || entry->watch == WATCH_BY_CODE)
        return NULL;
    bool promised = entry->watch == WATCH_BY_CACHE;
    entry->watch = WATCH_VOLATILE;
    table->header.flags |= TABLE_WATCHED_BY_CODE;
    dictionary->first_live = 0;
    if (promised)
        lookup_cache_clear(vm);
    return entry;
}

void watch_broken(Vm *vm, Watch watch) {
    if (watch >= WATCH_BY_CACHE)
        lookup_cache_clear(vm);
    if (watch == WATCH_BY_CODE && vm->callbacks.assumption_broken)
        vm->callbacks.assumption_broken(vm);
}
