/* Reads a profile file: see docs/profile-format.md.
 *
 * What is malformed is an error. What is well formed but unknown, a member, a kind of site or a
 * word, may come from another release: it is passed over, or counted among a site's others. */
#include "profiler/layouts.h"
#include "profiler/profile_file.h"
#include "profiler/vocabulary.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

enum { IDENTITY_DIGITS = 16, FIRST_BUFFER_BYTES = 1 << 16 };

typedef struct Reader {
    ProfileFile *file;
    VECTOR(Observation) layouts; /* by position in the file's list; zero if not understood */
    size_t function;             /* the one being read, from 1 */
    bool met_unknown_word;
    char *error; /* empty until the first fault, after which the values read do not matter */
} Reader;

static PRINTF_LIKE(2) bool refuse(char *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error, PROFILE_ERROR_SIZE, format, arguments);
    va_end(arguments);
    return false;
}

static bool expect(Reader *reader, bool holds, const char *name, const char *expected) {
    if (holds || reader->error[0])
        return holds;
    char place[48] = "";
    if (reader->function)
        snprintf(place, sizeof place, " in function %zu", reader->function);
    return refuse(reader->error, "damaged profile: \"%s\"%s must be %s", name, place, expected);
}

static uint64_t read_number(Reader *reader, const json_t *object, const char *name,
                            uint64_t limit) {
    const json_t *json = json_object_get(object, name);
    json_int_t number = json_integer_value(json);
    expect(reader, json_is_integer(json) && number >= 0, name, "a whole number, not negative");
    return (uint64_t)number < limit ? (uint64_t)number : limit;
}

static const json_t *read_list(Reader *reader, const json_t *object, const char *name) {
    const json_t *json = json_object_get(object, name);
    expect(reader, json_is_array(json), name, "a list");
    return json;
}

static const char *read_text(Reader *reader, const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return expect(reader, text != NULL, name, "a string") ? text : "";
}

static bool has(const json_t *object, const char *name) {
    const json_t *json = json_object_get(object, name);
    return json && !json_is_null(json);
}

static uint64_t read_identity(Reader *reader, const json_t *object, const char *name) {
    const char *text = read_text(reader, object, name);
    expect(reader, strspn(text, "0123456789abcdef") == IDENTITY_DIGITS && !text[IDENTITY_DIGITS],
           name, "16 hexadecimal digits");
    return strtoull(text, NULL, 16);
}

/* An unknown word could stand for any of them. */
static uint64_t read_words(Reader *reader, const json_t *object, const char *name,
                           const Vocabulary *words) {
    const json_t *list = has(object, name) ? read_list(reader, object, name) : NULL;
    uint64_t bits = 0;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *word = json_string_value(json_array_get(list, i));
        expect(reader, word != NULL, name, "a list of strings");
        int number = vocabulary_number(words, word);
        reader->met_unknown_word |= number < 0;
        bits |= number < 0 ? (1U << words->count) - 1 : 1U << number;
    }
    return bits;
}

static Observation read_kinds(Reader *reader, const json_t *json) {
    KindSet left = (KindSet)read_words(reader, json, "left", &kind_words);
    return observe_types(left, (KindSet)read_words(reader, json, "right", &kind_words));
}

static Observation read_layout(Reader *reader, const json_t *json, const char *name) {
    if (!has(json, name))
        return 0;
    uint64_t position = read_number(reader, json, name, UINT32_MAX);
    return expect(reader, position < reader->layouts.count, name, "a position in \"layouts\"")
               ? reader->layouts.items[position]
               : 0;
}

static Observation read_receiver(Reader *reader, const json_t *json) {
    if (has(json, "value")) {
        int kind = vocabulary_number(&kind_words, read_text(reader, json, "value"));
        reader->met_unknown_word |= kind < 0;
        return observe_receiver(kind < 0 ? UNNAMED_SHAPE : (LayoutName)kind + 1, 0);
    }
    LayoutName shape = observed_shape(read_layout(reader, json, "shape"));
    LayoutName class_name = observed_class(read_layout(reader, json, "class"));
    if (!class_name && json_object_get(json, "class"))
        class_name = UNNAMED_CLASS;
    return observe_receiver(shape ? shape : UNNAMED_SHAPE, class_name);
}

/* A builtin that this release does not know by heart is a native like any other. */
static Observation read_callee(Reader *reader, const json_t *json) {
    int64_t arguments = (int64_t)read_number(reader, json, "arguments", UINT8_MAX);
    if (has(json, "function"))
        return observe_call(target_of_identity(read_identity(reader, json, "function")), arguments);
    int target = vocabulary_number(&callee_words, read_text(reader, json, "builtin"));
    Observation kinds = read_kinds(reader, json);
    if (target < 0)
        return observe_call(TARGET_NATIVE, arguments);
    return observe_call((uint64_t)target, arguments) |
           observe_argument_kinds(observed_left(kinds), observed_right(kinds));
}

static void read_case(Reader *reader, const json_t *json, StoredSite *site, bool is_union) {
    StoredCase item = {.count = read_number(reader, json, "count", COUNT_LIMIT)};
    reader->met_unknown_word = false;
    if (site->kind == SITE_TYPES || site->kind == SITE_INDEX) {
        item.key = read_kinds(reader, json);
        expect(reader, observed_left(item.key) != 0, "left", "a list of at least one type");
        item.key |= read_words(reader, json, "facts", &fact_words) << INDEX_FACT_SHIFT;
    } else if (is_union) {
        item.key = site->kind == SITE_CALL ? TARGET_OTHER : UNNAMED_SHAPE;
    } else {
        item.key = (site->kind == SITE_CALL ? read_callee : read_receiver)(reader, json);
    }
    if (item.count == 0)
        return;
    (is_union || reader->met_unknown_word ? stored_site_add_others : stored_site_add_case)(site,
                                                                                           item);
}

static StoredSite read_place(Reader *reader, const json_t *json, SiteKind kind,
                             const StoredSites *earlier) {
    StoredSite site = {.kind = kind};
    site.pc = (uint32_t)read_number(reader, json, "offset", UINT32_MAX);
    site.position.line = (uint32_t)read_number(reader, json, "line", UINT32_MAX);
    site.position.column = (uint32_t)read_number(reader, json, "column", UINT32_MAX);
    uint32_t count = earlier->count;
    expect(reader, count == 0 || earlier->items[count - 1].pc < site.pc, "offset",
           "greater than the one before");
    return site;
}

static void read_lock(Reader *reader, const json_t *json, StoredFunction *function) {
    StoredSite site = read_place(reader, json, SITE_NONE, &function->locks);
    site.lock.waits = read_number(reader, json, "waits", COUNT_LIMIT);
    site.lock.nanoseconds = read_number(reader, json, "nanoseconds", COUNT_LIMIT);
    VECTOR_PUSH(function->locks, site);
}

static void read_site(Reader *reader, const json_t *json, StoredFunction *function) {
    int kind = vocabulary_number(&site_words, read_text(reader, json, "kind"));
    if (kind < 0)
        return;
    StoredSite site = read_place(reader, json, (SiteKind)kind, &function->sites);
    if (site.kind == SITE_BRANCH) {
        site.sides[true] = read_number(reader, json, "true", COUNT_LIMIT);
        site.sides[false] = read_number(reader, json, "false", COUNT_LIMIT);
    } else {
        const json_t *cases = read_list(reader, json, "cases");
        for (size_t i = 0; i < json_array_size(cases); i++)
            read_case(reader, json_array_get(cases, i), &site, false);
        if (has(json, "others"))
            read_case(reader, json_object_get(json, "others"), &site, true);
    }
    if (stored_site_events(&site) > 0)
        VECTOR_PUSH(function->sites, site);
}

static void read_function(Reader *reader, const json_t *json) {
    StoredFunction function = {.identity = read_identity(reader, json, "identity")};
    expect(reader, !profile_file_find(reader->file, function.identity), "identity", "unique");
    function.name = memory_copy_text(has(json, "name") ? read_text(reader, json, "name") : "?");
    function.path = has(json, "path") ? memory_copy_text(read_text(reader, json, "path")) : NULL;
    function.line = (uint32_t)read_number(reader, json, "line", UINT32_MAX);
    const json_t *sites = read_list(reader, json, "sites");
    for (size_t i = 0; !reader->error[0] && i < json_array_size(sites); i++)
        read_site(reader, json_array_get(sites, i), &function);
    const json_t *locks = has(json, "locks") ? read_list(reader, json, "locks") : NULL;
    for (size_t i = 0; !reader->error[0] && i < json_array_size(locks); i++)
        read_lock(reader, json_array_get(locks, i), &function);
    if (!reader->error[0])
        profile_file_add(reader->file, &function);
    stored_function_release(&function);
}

static void read_contents(Reader *reader, const json_t *json) {
    ProfileFile *file = reader->file;
    file->runs = read_number(reader, json, "runs", COUNT_LIMIT);
    file->samples = read_number(reader, json, "samples", COUNT_LIMIT);
    file->ratio = (uint32_t)read_number(reader, json, "ratio", UINT32_MAX);
    expect(reader, file->runs > 0, "runs", "at least 1");
    expect(reader, file->ratio > 0, "ratio", "at least 1");
    const json_t *whole_run = json_object_get(json, "whole_run");
    expect(reader, json_is_boolean(whole_run), "whole_run", "true or false");
    file->whole_run = json_is_true(whole_run);

    file->layouts = json_object();
    const json_t *layouts = read_list(reader, json, "layouts");
    for (size_t i = 0; i < json_array_size(layouts); i++) {
        json_t *description = json_array_get(layouts, i);
        Observation key = layout_key(description);
        VECTOR_PUSH(reader->layouts, key);
        if (key)
            layouts_add(file->layouts, key, json_incref(description));
    }
    const json_t *functions = read_list(reader, json, "functions");
    while (!reader->error[0] && reader->function < json_array_size(functions))
        read_function(reader, json_array_get(functions, reader->function++));
}

/* A later format may differ in anything but these two members. */
static bool check_format(const json_t *json, char *error) {
    const char *type = json_string_value(json_object_get(json, "type"));
    json_int_t format = json_integer_value(json_object_get(json, "format"));
    bool is_ours = type && strcmp(type, PROFILE_TYPE) == 0;
    if (format > PROFILE_FORMAT && (is_ours || !type))
        return refuse(error,
                      "the profile has format %lld, which needs a newer tvm; this one reads up to "
                      "format %d",
                      format, PROFILE_FORMAT);
    if (!is_ours)
        return refuse(error, "not a tvm profile: it is JSON of some other kind");
    return format >= 1 || refuse(error, "damaged profile: \"format\" must be a number from 1 up");
}

static bool refuse_syntax(const char *text, size_t length, const json_error_t *syntax,
                          char *error) {
    if (length == 0)
        return refuse(error, "not a tvm profile: the file is empty");
    if (text[0] == '{' && (json_error_code(syntax) == json_error_premature_end_of_input ||
                           ((size_t)syntax->position >= length && text[length - 1] != '\n')))
        return refuse(error, "the profile is truncated: it breaks off after %zu bytes", length);
    bool is_ours = memmem(text, length, "\"" PROFILE_TYPE "\"", strlen(PROFILE_TYPE) + 2) != NULL;
    return refuse(error, "%s: invalid JSON at line %d, column %d",
                  is_ours ? "damaged profile" : "not a tvm profile", syntax->line, syntax->column);
}

bool profile_file_parse(ProfileFile *file, const char *text, size_t length,
                        char error[PROFILE_ERROR_SIZE]) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t mark_length = strlen(byte_order_mark);
    if (length > PROFILE_BYTE_LIMIT)
        return refuse(error, "too large for a profile: the limit is %d MB",
                      PROFILE_BYTE_LIMIT >> 20);
    if (length >= mark_length && memcmp(text, byte_order_mark, mark_length) == 0) {
        text += mark_length;
        length -= mark_length;
    }
    json_error_t syntax;
    json_t *json = json_loadb(text, length, JSON_REJECT_DUPLICATES, &syntax);
    if (!json)
        return refuse_syntax(text, length, &syntax, error);
    error[0] = '\0';
    Reader reader = {.file = file, .error = error};
    if (check_format(json, error))
        read_contents(&reader, json);
    free(reader.layouts.items);
    json_decref(json);
    if (error[0])
        profile_file_free(file);
    return !error[0];
}

/* Stops soon after the limit, since a pipe has no size to ask for. */
static char *read_stream(FILE *in, size_t *length) {
    char *text = NULL;
    for (size_t capacity = FIRST_BUFFER_BYTES;; capacity *= 2) {
        if (capacity > PROFILE_BYTE_LIMIT)
            capacity = PROFILE_BYTE_LIMIT + 1;
        text = memory_resize(text, capacity, 1);
        *length += fread(text + *length, 1, capacity - *length, in);
        if (*length < capacity || *length > PROFILE_BYTE_LIMIT)
            return text;
    }
}

bool profile_file_read(ProfileFile *file, const char *path, char error[PROFILE_ERROR_SIZE]) {
    FILE *in = fopen(path, "rb");
    if (!in)
        return refuse(error, "cannot open the profile: %s", strerror(errno));
    size_t length = 0;
    char *text = read_stream(in, &length);
    bool succeeded = ferror(in) ? refuse(error, "cannot read the profile: %s", strerror(errno))
                                : profile_file_parse(file, text, length, error);
    free(text);
    fclose(in);
    return succeeded;
}
