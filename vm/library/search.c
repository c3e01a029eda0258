/* string.find, match, gmatch and gsub. They share a cache of compiled patterns as their upvalue. */
#include "vm/gc/collector.h"
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/library/pattern.h"
#include "vm/runtime/access.h"

enum {
    /* A large program uses a few hundred patterns. Each may sit in one of two neighbouring slots.
     */
    CACHE_SLOTS = 512,
    /* Longer patterns are compiled for each call, so that the cache holds little memory. */
    CACHED_PATTERN_BYTES = 512,
    /* After this many false starts, memmem's set-up is worth its guarantee of linear time. */
    FALSE_START_LIMIT = 8,
};

static bool is_compiled_from(Value holder, const String *source) {
    return holder != VALUE_NIL &&
           string_equal(value_as_string(value_as_userdata(holder)->user_value), source);
}

/* The newer of the two patterns is in the first slot, and the older one makes way. */
static Userdata *compile_into(Vm *vm, Table *cache, Value slots[2], String *source) {
    if (is_compiled_from(slots[1], source))
        return value_as_userdata(slots[1]);
    Userdata *holder = pattern_compile(vm, source, true);
    slots[1] = slots[0];
    slots[0] = value_from_object(holder);
    gc_barrier(vm, &cache->header, slots[0]);
    return holder;
}

ALWAYS_INLINE Userdata *compiled_pattern(Vm *vm, const Value *arguments, String *source) {
    if (UNLIKELY(source->length > CACHED_PATTERN_BYTES))
        return pattern_compile(vm, source, true);
    Table *cache = value_as_table(native_self(arguments)->upvalues[0]);
    Value *slots = &cache->array->items[(size_t)string_hash(vm, source) * 2 % CACHE_SLOTS];
    return LIKELY(is_compiled_from(slots[0], source)) ? value_as_userdata(slots[0])
                                                      : compile_into(vm, cache, slots, source);
}

ALWAYS_INLINE void match_start(Match *match, const String *subject) {
    match->subject = subject->bytes;
    match->subject_end = subject->bytes + subject->length;
}

/* Capture `index`, from 0. In a pattern without captures, the whole match is the first. */
ALWAYS_INLINE Value capture(Vm *vm, const Pattern *pattern, const Match *match, size_t index) {
    if (pattern->capture_count == 0)
        return value_from_bytes(vm, match->start, (size_t)(match->end - match->start));
    const char *start = match->marks[2 * index];
    if (pattern->position_captures >> index & 1)
        return value_from_small(start - match->subject + 1);
    if (UNLIKELY(pattern->unfinished_captures >> index & 1))
        vm_error(vm, "unfinished capture");
    return value_from_bytes(vm, start, (size_t)(match->marks[2 * index + 1] - start));
}

/* Writes the captures, or else the whole match, and returns how many that is. */
ALWAYS_INLINE size_t write_captures(Vm *vm, const Pattern *pattern, const Match *match, Value *to) {
    size_t count = 0;
    do
        to[count] = capture(vm, pattern, match, count);
    while (++count < pattern->capture_count);
    return count;
}

_Static_assert((int)PATTERN_CAPTURE_LIMIT <= (int)NATIVE_FREE_SLOTS, "captures need no reserving");

ALWAYS_INLINE Value return_captures(Vm *vm, const Pattern *pattern, const Match *match) {
    Value captures[PATTERN_CAPTURE_LIMIT];
    return vm_return(vm, captures, write_captures(vm, pattern, match, captures));
}

/* Where the third argument says to start, from 0. It may be past the end. */
ALWAYS_INLINE int64_t start_offset(Vm *vm, const Value *arguments, int count,
                                   const String *subject) {
    return position_as_start(argument_integer_or(vm, arguments, count, 3, 1), subject->length) - 1;
}

static bool has_special_bytes(const String *source) {
    for (size_t i = 0; i < source->length; i++)
        if (pattern_is_special(source->bytes[i]))
            return true;
    return false;
}

static const char *find_text(const char *at, const char *end, const String *wanted) {
    size_t length = wanted->length;
    if (length == 0)
        return at;
    for (int tries = 0; length <= (size_t)(end - at); tries++, at++) {
        if (tries == FALSE_START_LIMIT)
            return memmem(at, (size_t)(end - at), wanted->bytes, length);
        at = memchr(at, wanted->bytes[0], (size_t)(end - at) - length + 1);
        if (!at || length == 1 || memcmp(at, wanted->bytes, length) == 0)
            return at;
    }
    return NULL;
}

static Value native_find(Vm *vm, Value *arguments, int count) {
    const String *subject = argument_string(vm, arguments, count, 1);
    String *source = argument_string(vm, arguments, count, 2);
    int64_t offset = start_offset(vm, arguments, count, subject);
    if (offset > subject->length)
        return VALUE_NIL;
    Match match;
    match_start(&match, subject);

    if (argument_is_truthy(arguments, count, 4) || !has_special_bytes(source)) {
        const char *found = find_text(match.subject + offset, match.subject_end, source);
        if (!found)
            return VALUE_NIL;
        offset = found - match.subject;
        return vm_return_pair(vm, value_from_small(offset + 1),
                              value_from_small(offset + source->length));
    }

    const Pattern *pattern = pattern_in(compiled_pattern(vm, arguments, source));
    if (!pattern_search(vm, pattern, &match, match.subject + offset, NULL))
        return VALUE_NIL;
    Value results[2 + PATTERN_CAPTURE_LIMIT];
    results[0] = value_from_small(match.start - match.subject + 1);
    results[1] = value_from_small(match.end - match.subject);
    if (pattern->capture_count == 0)
        return vm_return(vm, results, 2);
    return vm_return(vm, results, 2 + write_captures(vm, pattern, &match, results + 2));
}

static Value native_match(Vm *vm, Value *arguments, int count) {
    const String *subject = argument_string(vm, arguments, count, 1);
    String *source = argument_string(vm, arguments, count, 2);
    int64_t offset = start_offset(vm, arguments, count, subject);
    if (offset > subject->length)
        return VALUE_NIL;
    Match match;
    match_start(&match, subject);
    const Pattern *pattern = pattern_in(compiled_pattern(vm, arguments, source));
    return pattern_search(vm, pattern, &match, match.subject + offset, NULL)
               ? return_captures(vm, pattern, &match)
               : VALUE_NIL;
}

/* The upvalues of gmatch's iterator. */
enum { SCAN_SUBJECT, SCAN_PATTERN, SCAN_OFFSET, SCAN_HAS_MATCHED, SCAN_UPVALUES };

static Value next_match(Vm *vm, Value *arguments, UNUSED int count) {
    Value *scan = native_self(arguments)->upvalues;
    const String *subject = value_as_string(scan[SCAN_SUBJECT]);
    const Pattern *pattern = pattern_in(value_as_userdata(scan[SCAN_PATTERN]));
    int64_t offset = value_as_small(scan[SCAN_OFFSET]);
    if (offset > subject->length)
        return vm_return_nothing(vm);
    Match match;
    match_start(&match, subject);
    const char *from = match.subject + offset;
    if (!pattern_search(vm, pattern, &match, from, scan[SCAN_HAS_MATCHED] ? from : NULL))
        return vm_return_nothing(vm);
    scan[SCAN_OFFSET] = value_from_small(match.end - match.subject);
    scan[SCAN_HAS_MATCHED] = VALUE_TRUE;
    return return_captures(vm, pattern, &match);
}

static Value native_gmatch(Vm *vm, Value *arguments, int count) {
    const String *subject = argument_string(vm, arguments, count, 1);
    String *source = argument_string(vm, arguments, count, 2);
    int64_t offset = start_offset(vm, arguments, count, subject);
    const Userdata *pattern = source->bytes[0] == '^' ? pattern_compile(vm, source, false)
                                                      : compiled_pattern(vm, arguments, source);
    Native *iterator = native_new(vm, next_match, SCAN_UPVALUES);
    iterator->upvalues[SCAN_SUBJECT] = arguments[0];
    iterator->upvalues[SCAN_PATTERN] = value_from_object(pattern);
    iterator->upvalues[SCAN_OFFSET] = value_from_small(offset < UINT32_MAX ? offset : UINT32_MAX);
    return value_from_object(iterator);
}

static void add_between(Buffer *result, const char *start, const char *end) {
    buffer_add(result, start, (size_t)(end - start));
}

/* Adds what '%' and `escaped` stand for in a replacement. */
static void add_escape(Buffer *result, const Pattern *pattern, const Match *match, char escaped) {
    size_t index = (size_t)(escaped - '1');
    if (escaped == '%')
        buffer_add_byte(result, '%');
    else if (escaped < '0' || escaped > '9')
        vm_error(result->vm, "invalid use of '%%' in replacement string");
    else if (escaped == '0' || (index == 0 && pattern->capture_count == 0))
        add_between(result, match->start, match->end);
    else if (index >= pattern->capture_count)
        vm_error(result->vm, "invalid capture index %%%c", escaped);
    else if ((pattern->position_captures | pattern->unfinished_captures) >> index & 1)
        buffer_add_value(result, capture(result->vm, pattern, match, index));
    else
        add_between(result, match->marks[2 * index], match->marks[2 * index + 1]);
}

static void add_template(Buffer *result, const Pattern *pattern, const Match *match,
                         const String *template) {
    for (size_t i = 0; i < template->length; i++) {
        if (template->bytes[i] == '%')
            add_escape(result, pattern, match, template->bytes[++i]);
        else
            buffer_add_byte(result, template->bytes[i]);
    }
}

/* What a table or function makes of the match. */
static Value compute_replacement(Vm *vm, const Pattern *pattern, const Match *match,
                                 Value replacement) {
    if (value_is(replacement, KIND_TABLE))
        return access_get(vm, replacement, capture(vm, pattern, match, 0));
    Value captures[PATTERN_CAPTURE_LIMIT];
    return vm_call(vm, replacement, captures, (int)write_captures(vm, pattern, match, captures));
}

/* The replacement if it is text, or NULL if it is a table or function. */
static const String *replacement_text(Vm *vm, Value *arguments, int count) {
    Value replacement = argument_at(arguments, count, 3);
    if (value_is(replacement, KIND_STRING) || value_is_number(replacement))
        return argument_string(vm, arguments, count, 3);
    if (!value_is_function(replacement) && !value_is(replacement, KIND_TABLE))
        argument_type_error(vm, arguments, count, 3, "string/function/table");
    return NULL;
}

static Value native_gsub(Vm *vm, Value *arguments, int count) {
    const String *subject = argument_string(vm, arguments, count, 1);
    String *source = argument_string(vm, arguments, count, 2);
    int64_t limit = argument_integer_or(vm, arguments, count, 4, INT64_MAX);
    const String *text = replacement_text(vm, arguments, count);
    const Userdata *holder = compiled_pattern(vm, arguments, source);
    const Pattern *pattern = pattern_in(holder);
    Match match;
    match_start(&match, subject);
    if (limit <= 0 || !pattern_search(vm, pattern, &match, match.subject, NULL))
        return vm_return_pair(vm, arguments[0], value_from_small(0));

    /* A callback may push the pattern out of the cache. */
    vm_push(vm, value_from_object(holder));
    Buffer result;
    buffer_start_rooted(&result, vm);
    bool is_template = text && memchr(text->bytes, '%', text->length);
    const char *copied = NULL; /* how far the subject has been dealt with, once it has to change */
    int64_t matches = 0;
    coroutine_forbid_yield(vm, 1);
    do {
        Value value = text ? arguments[2] : compute_replacement(vm, pattern, &match, arguments[2]);
        if (!value_is_truthy(value))
            continue;
        if (!copied) {
            buffer_reserve(&result, subject->length);
            copied = match.subject;
        }
        add_between(&result, copied, match.start);
        copied = match.end;
        if (is_template)
            add_template(&result, pattern, &match, text);
        else if (!buffer_add_value(&result, value))
            vm_error(vm, "invalid replacement value (a %s)", kind_type_name(value_kind(value)));
    } while (++matches < limit && !pattern->is_anchored &&
             pattern_search(vm, pattern, &match, match.end, match.end));
    coroutine_forbid_yield(vm, -1);
    if (!copied)
        return vm_return_pair(vm, arguments[0], value_from_small(matches));
    add_between(&result, copied, match.subject_end);
    return vm_return_pair(vm, buffer_finish(&result), value_from_small(matches));
}

void search_add(Vm *vm, Table *string) {
    static const LibraryFunction functions[] = {
        {"find", native_find},
        {"gmatch", native_gmatch},
        {"gsub", native_gsub},
        {"match", native_match},
        {0},
    };
    library_add(vm, string, functions, value_from_object(table_new(vm, CACHE_SLOTS, 0)));
}
