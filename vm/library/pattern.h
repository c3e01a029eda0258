/* Lua patterns, compiled once and then matched without recursion.
 *
 * A pattern has no alternatives and no repeated groups, so it is a flat list of items. Hence:
 *   - each item has at most one open choice at a time, and the choices fit a small array;
 *   - every successful path passes every item, so going back never has to undo a capture;
 *   - which bytes can begin the rest of the pattern is known at each item. A repetition stops only
 *     in front of one of those, and most repetitions turn out to leave no choice at all.
 *
 * A malformed part becomes an item too: as in lua5.4, it is an error only once a match reaches it.
 */
#ifndef TVM_VM_LIBRARY_PATTERN_H
#define TVM_VM_LIBRARY_PATTERN_H

#include "vm/object/userdata.h"
#include "vm/vm.h"

/* As in lua5.4. */
enum { PATTERN_CAPTURE_LIMIT = 32, PATTERN_CHOICE_LIMIT = 200 };

typedef struct ByteSet {
    uint64_t words[4];
} ByteSet;

ALWAYS_INLINE bool byte_set_has(const ByteSet *set, char byte) {
    return set->words[(uint8_t)byte / 64] >> (uint8_t)byte % 64 & 1;
}

/* A set of bytes, with the quickest way to find the first byte that is not in it. */
typedef struct Span {
    ByteSet set;
    int16_t stop; /* the only byte not in the set, or one of these: */
} Span;

enum { SPAN_STOPS_AT_SEVERAL = -1, SPAN_NEVER_STOPS = -2 };

typedef enum ItemKind {
    ITEM_BYTE,      /* one of `span` */
    ITEM_LITERAL,   /* `length` bytes of `text` */
    ITEM_OPTIONAL,  /* ? */
    ITEM_GREEDY,    /* * and +: at least `length` of `span` */
    ITEM_RUN,       /* the same, where giving bytes back cannot help */
    ITEM_LAZY,      /* - */
    ITEM_BALANCED,  /* %b, between the two bytes of `text` */
    ITEM_FRONTIER,  /* %f */
    ITEM_REFERENCE, /* %1 to %9 */
    ITEM_MARK,      /* either parenthesis of a capture */
    ITEM_AT_END,    /* $ */
    ITEM_MALFORMED, /* `text` is the message, and `length` the digit that it may mention */
    ITEM_ACCEPT,
} ItemKind;

typedef struct PatternItem {
    uint8_t kind;
    uint8_t mark; /* its index in Match.marks */
    uint32_t length;
    const char *text;
    Span span;
    /* The items after this one cannot match in front of any other byte. */
    ByteSet follow;
    /* Where an ITEM_LAZY need not try them: its bytes that are not in `follow`. */
    Span passed;
} PatternItem;

/* The bytes of a Userdata, whose user value is the source. */
typedef struct Pattern {
    bool is_anchored;
    uint8_t capture_count;
    uint32_t position_captures, unfinished_captures; /* bit n is capture n, from 0 */
    Span skipped;                                    /* bytes at which no match starts */
    /* If a match fails, so does one that starts later within a run of these bytes; or NULL. */
    const Span *leading_run;
    PatternItem items[];
} Pattern;

typedef struct Match {
    const char *subject, *subject_end;
    const char *start, *end;
    const char *marks[2 * PATTERN_CAPTURE_LIMIT]; /* where each capture starts, and ends */
} Match;

ALWAYS_INLINE const Pattern *pattern_in(const Userdata *holder) {
    return (const Pattern *)holder->bytes;
}

/* find takes a pattern without any of these for plain text. That goes for a stray ')' too. */
ALWAYS_INLINE bool pattern_is_special(char byte) {
    static const bool is_special[UINT8_MAX + 1] = {
        ['^'] = true, ['$'] = true, ['*'] = true, ['+'] = true, ['?'] = true,
        ['.'] = true, ['('] = true, ['['] = true, ['%'] = true, ['-'] = true,
    };
    return is_special[(uint8_t)byte];
}

/* Without `may_anchor`, a leading '^' stands for itself. */
Userdata *pattern_compile(Vm *vm, String *source, bool may_anchor);

/* Finds the first match that starts at or after `from`, in the subject that `match` has been given.
 * A match that ends at `rejected_end` does not count. */
bool pattern_search(Vm *vm, const Pattern *pattern, Match *match, const char *from,
                    const char *rejected_end);

#endif
