/* Matching a compiled pattern: a loop over its items, with a stack of the choices left open. */
#include "vm/library/pattern.h"
#include "vm/runtime/error.h"

/* A repetition that could end somewhere else than `at`. */
typedef struct Choice {
    const PatternItem *item;
    const char *at;
    const char *earliest;
} Choice;

/* The first byte from `at` on that is not in the span, or `end`. */
ALWAYS_INLINE const char *span_end(const Span *span, const char *at, const char *end) {
    if (LIKELY(span->stop == SPAN_STOPS_AT_SEVERAL)) {
        while (at < end && byte_set_has(&span->set, *at))
            at++;
        return at;
    }
    const char *stop = span->stop >= 0 ? memchr(at, span->stop, (size_t)(end - at)) : NULL;
    return stop ? stop : end;
}

/* Each of these returns the position after the item, or NULL if it does not match. */

ALWAYS_INLINE const char *match_text(const char *text, size_t length, const char *at,
                                     const char *end) {
    if (length > (size_t)(end - at))
        return NULL;
    for (size_t i = 0; i < length; i++)
        if (at[i] != text[i])
            return NULL;
    return at + length;
}

static const char *match_balanced(char open, char close, const char *at, const char *end) {
    if (at == end || *at != open)
        return NULL;
    for (size_t depth = 1; ++at < end;) {
        if (*at != close)
            depth += *at == open;
        else if (--depth == 0)
            return at + 1;
    }
    return NULL;
}

/* The subject counts as having a zero before it, and does have one after it. */
static const char *match_frontier(const ByteSet *set, const char *subject, const char *at) {
    return !byte_set_has(set, at == subject ? '\0' : at[-1]) && byte_set_has(set, *at) ? at : NULL;
}

/* The next place, from `at` on, where a lazy item can hand over to the rest. */
ALWAYS_INLINE const char *lazy_stop(const PatternItem *item, const char *at, const char *end) {
    at = span_end(&item->passed, at, end);
    return at == end || byte_set_has(&item->follow, *at) ? at : NULL;
}

/* Moves a choice to its next candidate, or returns NULL if there is none. */
ALWAYS_INLINE const char *next_candidate(const Choice *choice, const char *end) {
    const PatternItem *item = choice->item;
    const char *at = choice->at;
    if (item->kind == ITEM_LAZY)
        return at < end && byte_set_has(&item->span.set, *at) ? lazy_stop(item, at + 1, end) : NULL;
    while (at > choice->earliest)
        if (byte_set_has(&item->follow, *--at))
            return at;
    return NULL;
}

/* The end of the match that starts at `at`, or NULL. */
ALWAYS_INLINE const char *match_here(Vm *vm, const PatternItem *item, Match *match,
                                     const char *at) {
    Choice choices[PATTERN_CHOICE_LIMIT];
    Choice *top = choices;
    const char *end = match->subject_end;
    for (;; item++) {
        const char *earliest = at;
        switch ((ItemKind)item->kind) {
        case ITEM_BYTE:
            if (at == end || !byte_set_has(&item->span.set, *at))
                goto fail;
            at++;
            continue;
        case ITEM_RUN:
            at = span_end(&item->span, at, end);
            if (at < earliest + item->length)
                goto fail;
            continue;
        case ITEM_MARK: match->marks[item->mark] = at; continue;
        case ITEM_ACCEPT: return at;
        case ITEM_OPTIONAL:
            if (at == end || !byte_set_has(&item->span.set, *at))
                continue;
            at++;
            goto choose;
        case ITEM_GREEDY:
            earliest += item->length;
            at = span_end(&item->span, at, end);
            if (at < earliest)
                goto fail;
            if (at == earliest)
                continue;
            goto choose;
        case ITEM_LAZY:
            at = lazy_stop(item, at, end);
            if (!at)
                goto fail;
            goto choose;
        case ITEM_LITERAL: at = match_text(item->text, item->length, at, end); break;
        case ITEM_REFERENCE: {
            const char *const *marks = &match->marks[item->mark];
            at = match_text(marks[0], (size_t)(marks[1] - marks[0]), at, end);
            break;
        }
        case ITEM_BALANCED: at = match_balanced(item->text[0], item->text[1], at, end); break;
        case ITEM_FRONTIER: at = match_frontier(&item->span.set, match->subject, at); break;
        case ITEM_AT_END: at = at == end ? at : NULL; break;
        case ITEM_MALFORMED: vm_error(vm, item->text, item->length);
        default: __builtin_unreachable();
        }
        if (at)
            continue;

fail:
        for (;; top--) {
            if (top == choices)
                return NULL;
            at = next_candidate(&top[-1], end);
            if (at)
                break;
        }
        top[-1].at = at;
        item = top[-1].item;
        continue;

choose:
        if (UNLIKELY(top == choices + PATTERN_CHOICE_LIMIT))
            vm_error(vm, "pattern too complex");
        *top++ = (Choice){item, at, earliest};
    }
}

bool pattern_search(Vm *vm, const Pattern *pattern, Match *match, const char *from,
                    const char *rejected_end) {
    const char *end = match->subject_end;
    for (;;) {
        if (!pattern->is_anchored)
            from = span_end(&pattern->skipped, from, end);
        const char *match_end = match_here(vm, pattern->items, match, from);
        if (match_end && match_end != rejected_end) {
            match->start = from;
            match->end = match_end;
            return true;
        }
        if (pattern->is_anchored || from == end)
            return false;
        const char *run_end =
            !match_end && pattern->leading_run ? span_end(pattern->leading_run, from, end) : from;
        from = run_end > from ? run_end : from + 1;
    }
}
