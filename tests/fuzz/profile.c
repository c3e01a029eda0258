/* Any bytes as a profile file. What the reader accepts must be fit to show, sum and write, and what
 * is written must read back as the same profile. */
#include "profiler/case_text.h"
#include "profiler/classifier.h"
#include "tests/fuzz/target.h"

static char *text_of(const ProfileFile *file) {
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    profile_file_write(file, out);
    fclose(out);
    return text;
}

static void describe_cases(const ProfileFile *file, const StoredFunction *function) {
    for (uint32_t i = 0; i < function->sites.count; i++) {
        const StoredSite *site = &function->sites.items[i];
        for (uint32_t j = 0; j < site->cases.count; j++)
            free(case_text(file, site->kind, site->cases.items[j].key));
    }
}

static void exercise(const ProfileFile *file) {
    ProfileFile sum = {0};
    profile_file_merge(&sum, file);
    profile_file_merge(&sum, file);
    for (uint32_t i = 0; i < sum.functions.count; i++)
        describe_cases(&sum, sum.functions.items[i]);
    Classifier *classifier = classifier_new(BY_OVERLAP_AND_ENTROPY);
    classifier_add(classifier, file);
    if (!(classifier_add(classifier, &sum) >= 0))
        target_fail("an entropy that is negative, or no number");
    free(classifier_finish(classifier).of_run);
    profile_file_free(&sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    ProfileFile file = {0};
    ProfileFile again = {0};
    char error[PROFILE_ERROR_SIZE];
    if (!profile_file_parse(&file, (const char *)data, size, error))
        return 0;
    exercise(&file);
    char *first = text_of(&file);
    if (!profile_file_parse(&again, first, strlen(first), error))
        target_fail("%s, in what was written: %s", error, first);
    char *second = text_of(&again);
    if (strcmp(first, second) != 0)
        target_fail("%s was read back as %s", first, second);
    free(first);
    free(second);
    profile_file_free(&file);
    profile_file_free(&again);
    return 0;
}
