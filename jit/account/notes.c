#include "jit/account/notes.h"

#include <stdlib.h>

Notes *notes_new(unsigned trace, unsigned report) {
    Notes *notes = memory_zeroed(1, sizeof *notes);
    *notes = (Notes){.trace = trace, .report = report};
    return notes;
}

void notes_free(Notes *notes) {
    if (!notes)
        return;
    arena_release(&notes->texts);
    free(notes->decisions.items);
    free(notes->warnings.items);
    free(notes->counters.items);
    free(notes->expectations.items);
    free(notes->splits.items);
    free(notes);
}

const char *notes_keep(Notes *notes, const char *text) {
    if (!text)
        return NULL;
    size_t size = strlen(text) + 1;
    return memcpy(arena_allocate(&notes->texts, size), text, size);
}

LinkIndex notes_add_counter(Notes *notes, Manifest *manifest, RowKey key, unsigned column) {
    LinkIndex link = manifest_reserve(manifest, ASK_COUNTER, 0);
    RowKey kept = {key.sheet, notes_keep(notes, key.place), notes_keep(notes, key.subject),
                   notes_keep(notes, key.detail)};
    VECTOR_PUSH(notes->counters, (Counter){link, NO_LINK, kept, column});
    return link;
}

/* A counter passes events on only to a later one, which is not yet cleared. */
void notes_settle(const Notes *notes, uint64_t *links, Account *account) {
    for (uint32_t i = 0; notes && i < notes->counters.count; i++) {
        const Counter *counter = &notes->counters.items[i];
        uint64_t passed_on = counter->passed_on == NO_LINK ? 0 : links[counter->passed_on];
        if (links[counter->link] > passed_on)
            account_add(account, counter->key, counter->column,
                        (double)(links[counter->link] - passed_on));
        links[counter->link] = 0;
    }
}
