/* From the text of a pattern to its items: parsing goes forward, then analysis goes backward. */
#include "vm/library/pattern.h"

/* Sets. */

static const ByteSet all_bytes = {{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};

static void set_add_range(ByteSet *set, uint8_t first, uint8_t last) {
    for (unsigned word = first / 64U; first <= last && word <= last / 64U; word++) {
        uint64_t from_first = word == first / 64U ? UINT64_MAX << first % 64 : UINT64_MAX;
        uint64_t up_to_last = word == last / 64U ? UINT64_MAX >> (63 - last % 64) : UINT64_MAX;
        set->words[word] |= from_first & up_to_last;
    }
}

static ByteSet set_of_byte(char byte) {
    ByteSet set = {0};
    set.words[(uint8_t)byte / 64] = (uint64_t)1 << (uint8_t)byte % 64;
    return set;
}

static ByteSet set_union(ByteSet a, ByteSet b) {
    for (size_t i = 0; i < COUNT_OF(a.words); i++)
        a.words[i] |= b.words[i];
    return a;
}

static ByteSet set_without(ByteSet a, ByteSet b) {
    for (size_t i = 0; i < COUNT_OF(a.words); i++)
        a.words[i] &= ~b.words[i];
    return a;
}

static bool set_equal(ByteSet a, ByteSet b) {
    return memcmp(&a, &b, sizeof a) == 0;
}

static Span span_of(ByteSet set) {
    Span span = {set, SPAN_NEVER_STOPS};
    for (size_t i = 0; i < COUNT_OF(set.words); i++) {
        uint64_t missing = ~set.words[i];
        if (missing == 0)
            continue;
        if (span.stop != SPAN_NEVER_STOPS || (missing & (missing - 1)) != 0)
            return (Span){set, SPAN_STOPS_AT_SEVERAL};
        span.stop = (int16_t)(i * 64 + (size_t)__builtin_ctzll(missing));
    }
    return span;
}

/* The first and last bytes of the ranges in a class of the C locale; NULL if there is no such
 * class. The zero byte cannot stand in these strings, so it is added by hand. */
static const char *class_ranges(char letter) {
    switch (letter) {
    case 'a': return "AZaz";
    case 'c': return "\x01\x1F\x7F\x7F";
    case 'd': return "09";
    case 'g': return "!~";
    case 'l': return "az";
    case 'p': return "!/:@[`{~";
    case 's': return "\t\r  ";
    case 'u': return "AZ";
    case 'w': return "09AZaz";
    case 'x': return "09AFaf";
    case 'z': return "";
    default: return NULL;
    }
}

static char lower_case(char byte) {
    return (char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

/* What '%' and then `byte` stands for. */
static ByteSet set_of_escape(char byte) {
    char letter = lower_case(byte);
    const char *ranges = class_ranges(letter);
    if (!ranges)
        return set_of_byte(byte);
    ByteSet set = {{letter == 'c' || letter == 'z'}};
    for (; *ranges; ranges += 2)
        set_add_range(&set, (uint8_t)ranges[0], (uint8_t)ranges[1]);
    return letter == byte ? set : set_without(all_bytes, set);
}

/* Parsing. */

typedef struct Parser {
    const char *at, *end; /* the source has a zero at `end`, so one byte ahead can always be read */
    Pattern *pattern;
    PatternItem *next_item;
    bool has_references;
    bool is_malformed;
    const char *literal_end; /* where the last item ends in the source, if it is a literal */
} Parser;

ALWAYS_INLINE void emit(Parser *parser, PatternItem item) {
    *parser->next_item++ = item;
    parser->literal_end = NULL;
}

static void emit_malformed(Parser *parser, const char *message) {
    emit(parser, (PatternItem){.kind = ITEM_MALFORMED, .text = message});
    parser->is_malformed = true;
}

static void emit_literal(Parser *parser, const char *byte) {
    if (parser->literal_end == byte) {
        parser->next_item[-1].kind = ITEM_LITERAL;
        parser->next_item[-1].length++;
    } else {
        emit(parser,
             (PatternItem){
                 .kind = ITEM_BYTE, .length = 1, .text = byte, .span.set = set_of_byte(*byte)});
    }
    parser->literal_end = byte + 1;
}

/* The ']' that ends a set whose members start at `first`, or NULL. The first member may be one. */
static const char *closing_bracket(const char *first, const char *end) {
    for (const char *at = first; at < end; at += *at == '%' ? 2 : 1)
        if (*at == ']' && at > first)
            return at;
    return NULL;
}

/* Parses from '[' to ']'. */
static bool parse_set(Parser *parser, ByteSet *set) {
    bool negated = parser->at[1] == '^';
    const char *at = parser->at + 1 + negated;
    const char *close = closing_bracket(at, parser->end);
    if (!close) {
        emit_malformed(parser, "malformed pattern (missing ']')");
        return false;
    }
    *set = (ByteSet){0};
    while (at < close) {
        if (at[0] == '%') {
            *set = set_union(*set, set_of_escape(at[1]));
            at += 2;
        } else {
            const char *last = at[1] == '-' && at + 2 < close ? at + 2 : at;
            set_add_range(set, (uint8_t)*at, (uint8_t)*last);
            at = last + 1;
        }
    }
    if (negated)
        *set = set_without(all_bytes, *set);
    parser->at = close + 1;
    return true;
}

/* Emits `set` with the repetition that follows it, if any. `literal` is its one byte, or NULL. */
static void parse_repetition(Parser *parser, ByteSet set, const char *literal) {
    PatternItem item = {.kind = ITEM_BYTE, .span.set = set};
    switch (*parser->at) {
    case '?': item.kind = ITEM_OPTIONAL; break;
    case '-': item.kind = ITEM_LAZY; break;
    case '*':
    case '+':
        item.kind = ITEM_GREEDY;
        item.length = *parser->at == '+';
        break;
    default: break;
    }
    parser->at += item.kind != ITEM_BYTE;
    if (item.kind == ITEM_BYTE && literal)
        emit_literal(parser, literal);
    else
        emit(parser, item);
}

static void parse_capture_start(Parser *parser) {
    Pattern *pattern = parser->pattern;
    if (pattern->capture_count == PATTERN_CAPTURE_LIMIT) {
        emit_malformed(parser, "too many captures");
        return;
    }
    unsigned capture = pattern->capture_count++;
    bool is_position = parser->at[1] == ')';
    *(is_position ? &pattern->position_captures : &pattern->unfinished_captures) |= 1U << capture;
    parser->at += 1 + is_position;
    emit(parser, (PatternItem){.kind = ITEM_MARK, .mark = (uint8_t)(2 * capture)});
}

static void parse_capture_end(Parser *parser) {
    uint32_t *unfinished = &parser->pattern->unfinished_captures;
    if (*unfinished == 0) {
        emit_malformed(parser, "invalid pattern capture");
        return;
    }
    int innermost = 31 - __builtin_clz(*unfinished);
    *unfinished ^= 1U << innermost;
    parser->at++;
    emit(parser, (PatternItem){.kind = ITEM_MARK, .mark = (uint8_t)(2 * innermost + 1)});
}

static void parse_reference(Parser *parser, unsigned digit) {
    const Pattern *pattern = parser->pattern;
    unsigned capture = digit - 1;
    if (capture >= pattern->capture_count || pattern->unfinished_captures >> capture & 1) {
        emit_malformed(parser, "invalid capture index %%%u");
        parser->next_item[-1].length = digit;
    } else if (pattern->position_captures >> capture & 1) {
        emit(parser, (PatternItem){.kind = ITEM_BYTE}); /* a position equals no text */
    } else {
        emit(parser, (PatternItem){.kind = ITEM_REFERENCE, .mark = (uint8_t)(2 * capture)});
        parser->has_references = true;
    }
}

static void parse_escape(Parser *parser) {
    const char *escaped = parser->at + 1;
    if (escaped == parser->end) {
        emit_malformed(parser, "malformed pattern (ends with '%%')");
        return;
    }
    parser->at += 2;
    ByteSet set;
    if (*escaped >= '0' && *escaped <= '9') {
        parse_reference(parser, (unsigned)(*escaped - '0'));
    } else if (*escaped == 'b') {
        if (parser->end - parser->at < 2) {
            emit_malformed(parser, "malformed pattern (missing arguments to '%%b')");
            return;
        }
        emit(parser, (PatternItem){.kind = ITEM_BALANCED, .text = parser->at});
        parser->at += 2;
    } else if (*escaped == 'f') {
        if (*parser->at != '[')
            emit_malformed(parser, "missing '[' after '%%f' in pattern");
        else if (parse_set(parser, &set))
            emit(parser, (PatternItem){.kind = ITEM_FRONTIER, .span.set = set});
    } else {
        parse_repetition(parser, set_of_escape(*escaped),
                         class_ranges(lower_case(*escaped)) ? NULL : escaped);
    }
}

static void parse_item(Parser *parser) {
    const char *start = parser->at;
    ByteSet set;
    switch (*start) {
    case '(': parse_capture_start(parser); break;
    case ')': parse_capture_end(parser); break;
    case '%': parse_escape(parser); break;
    case '[':
        if (parse_set(parser, &set))
            parse_repetition(parser, set, NULL);
        break;
    case '.':
        parser->at++;
        parse_repetition(parser, all_bytes, NULL);
        break;
    default:
        parser->at++;
        if (*start == '$' && parser->at == parser->end)
            emit(parser, (PatternItem){.kind = ITEM_AT_END});
        else
            parse_repetition(parser, set_of_byte(*start), start);
    }
}

/* Analysis. */

/* The bytes in front of which the pattern from `item` on might match, or raise its error. */
static ByteSet first_bytes(const PatternItem *item) {
    switch ((ItemKind)item->kind) {
    case ITEM_BYTE:
    case ITEM_LITERAL:
    case ITEM_FRONTIER: return item->span.set;
    case ITEM_OPTIONAL:
    case ITEM_GREEDY:
    case ITEM_RUN:
    case ITEM_LAZY: return item->length ? item->span.set : set_union(item->span.set, item->follow);
    case ITEM_BALANCED: return set_of_byte(item->text[0]);
    case ITEM_MARK: return item->follow;
    case ITEM_AT_END: return (ByteSet){0};
    case ITEM_REFERENCE:
    case ITEM_MALFORMED:
    case ITEM_ACCEPT: break;
    }
    return all_bytes;
}

static bool can_fail(const PatternItem *item) {
    bool may_be_empty = item->kind >= ITEM_OPTIONAL && item->kind <= ITEM_LAZY && item->length == 0;
    return !may_be_empty && item->kind != ITEM_MARK && item->kind != ITEM_ACCEPT;
}

/* Returns the bytes in front of which the whole pattern might match. */
static ByteSet analyze(PatternItem *items, size_t count) {
    ByteSet follow = all_bytes;
    bool rest_can_fail = false;
    for (size_t i = count; i-- > 0;) {
        PatternItem *item = &items[i];
        item->follow = follow;
        follow = first_bytes(item);
        ByteSet not_followed = set_without(item->span.set, item->follow);
        bool leaves_no_choice = set_equal(not_followed, item->span.set);
        if (item->kind == ITEM_GREEDY && (leaves_no_choice || !rest_can_fail))
            item->kind = ITEM_RUN;
        item->span = span_of(item->span.set);
        if (item->kind == ITEM_LAZY)
            item->passed = span_of(not_followed);
        rest_can_fail = rest_can_fail || can_fail(item);
    }
    return follow;
}

/* A repetition at the start has tried the rest of the pattern at every place in its run, so a later
 * start within that run has nothing new to try. This keeps "%w+x" from taking quadratic time. */
static const Span *leading_run(const PatternItem *item) {
    while (item->kind == ITEM_MARK)
        item++;
    return item->kind == ITEM_GREEDY || item->kind == ITEM_RUN || item->kind == ITEM_LAZY
               ? &item->span
               : NULL;
}

/* Each special byte makes at most one item, and one literal may follow it. */
static size_t item_limit(const String *source) {
    size_t specials = 0;
    for (size_t i = 0; i < source->length; i++)
        specials += pattern_is_special(source->bytes[i]) || source->bytes[i] == ')';
    return 1 + (source->length < 2 * specials + 1 ? source->length : 2 * specials + 1);
}

Userdata *pattern_compile(Vm *vm, String *source, bool may_anchor) {
    Userdata *holder = userdata_new(vm, sizeof(Pattern) + item_limit(source) * sizeof(PatternItem));
    holder->user_value = value_from_object(source);
    Pattern *pattern = (Pattern *)holder->bytes;
    *pattern = (Pattern){.is_anchored = may_anchor && source->bytes[0] == '^'};

    Parser parser = {.at = source->bytes + pattern->is_anchored,
                     .end = source->bytes + source->length,
                     .pattern = pattern,
                     .next_item = pattern->items};
    while (parser.at < parser.end && !parser.is_malformed)
        parse_item(&parser);
    emit(&parser, (PatternItem){.kind = ITEM_ACCEPT});

    ByteSet first = analyze(pattern->items, (size_t)(parser.next_item - pattern->items));
    pattern->skipped = span_of(set_without(all_bytes, first));
    pattern->leading_run = parser.has_references ? NULL : leading_run(pattern->items);
    return holder;
}
