/* Words for stored cases: see case_text.h. */
#include "profiler/case_text.h"

#include "profiler/layouts.h"
#include "profiler/vocabulary.h"

/* Enough to recognize a record. */
enum { KEYS_SHOWN = 4 };

static void print_words(FILE *out, const char *before, const Vocabulary *words, uint64_t bits) {
    for (unsigned i = 0; i < words->count; i++) {
        if (bits >> i & 1) {
            fprintf(out, "%s%s", before, words->words[i]);
            before = "|";
        }
    }
}

static void print_receiver(FILE *out, const ProfileFile *file, Observation key) {
    LayoutName shape = observed_shape(key);
    const json_t *layout = layouts_find(file->layouts, observe_receiver(shape, 0));
    const json_t *keys = json_object_get(layout, "keys");
    if (keys) {
        fputc('{', out);
        for (size_t i = 0; i < json_array_size(keys) && i <= KEYS_SHOWN; i++)
            fprintf(out, "%s%s", i ? ", " : "",
                    i < KEYS_SHOWN ? json_string_value(json_array_get(keys, i)) : "...");
        fputc('}', out);
    } else {
        fputs(layout ? "dictionary" : vocabulary_word(&kind_words, shape - 1), out);
    }
    if (observed_class(key))
        fputs(" with a metatable", out);
}

static const char *callee_name(const ProfileFile *file, uint64_t target) {
    if (target < TARGET_FIRST_ROUTINE)
        return vocabulary_word(&callee_words, target);
    const StoredFunction *callee = profile_file_find(file, target);
    return callee ? callee->name : "a function that was not profiled";
}

char *case_text(const ProfileFile *file, SiteKind kind, Observation key) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        return memory_copy_text("?");
    if (kind == SITE_RECEIVER) {
        print_receiver(out, file, key);
    } else if (kind == SITE_CALL) {
        fputs(callee_name(file, observed_target(key)), out);
    } else {
        print_words(out, "", &kind_words, observed_left(key));
        print_words(out, ", ", &kind_words, observed_right(key));
        print_words(out, ": ", &fact_words, key >> INDEX_FACT_SHIFT);
    }
    fclose(out);
    return text;
}
