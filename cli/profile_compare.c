/* The commands of `tvm profile` that take several files. Only `overlap` holds two at a time. */
#include "cli/message.h"
#include "cli/output.h"
#include "cli/profile_command.h"
#include "profiler/classifier.h"

#include <inttypes.h>

static void warn_of_groups(const ProfileRequest *request, Groups groups) {
    uint32_t stranger = 0;
    while (groups.of_run[stranger] == 0)
        stranger++;
    message_error("warning: these runs fall in %" PRIu32
                  " different groups, for example %s and %s. "
                  "Their sum may fit none of them (see 'tvm profile classify').",
                  groups.count, request->paths[0], request->paths[stranger]);
}

json_t *profile_merge(const ProfileRequest *request) {
    ProfileFile sum = {0};
    Classifier *classifier = classifier_new(BY_OVERLAP_AND_ENTROPY);
    bool succeeded = output_check(request->output);
    for (uint32_t i = 0; succeeded && i < request->path_count; i++) {
        ProfileFile file = {0};
        succeeded = profile_io_read(&file, request->paths[i]);
        if (succeeded) {
            classifier_add(classifier, &file);
            profile_file_merge(&sum, &file);
        }
        profile_file_free(&file);
    }
    Groups groups = classifier_finish(classifier);
    json_t *report = NULL;
    if (succeeded && profile_io_write(&sum, request->output)) {
        if (groups.count > 1)
            warn_of_groups(request, groups);
        report = json_object();
        summary_set_count(report, "runs", sum.runs);
        summary_set_count(report, "functions", sum.functions.count);
        summary_set_count(report, "group_count", groups.count);
    }
    free(groups.of_run);
    profile_file_free(&sum);
    return report;
}

/* stdout may be the output file. */
void profile_print_merge(const json_t *report) {
    fprintf(stderr, "runs merged: %.0f, functions: %.0f\n", summary_number(report, "runs"),
            summary_number(report, "functions"));
}

json_t *profile_overlap(const ProfileRequest *request) {
    ProfileFile files[2] = {0};
    json_t *report = NULL;
    if (profile_io_read(&files[0], request->paths[0]) &&
        profile_io_read(&files[1], request->paths[1])) {
        Likeness likeness = likeness_of_files(&files[0], &files[1]);
        json_t *functions = json_array();
        for (uint32_t i = 0; i < likeness.hot.count && i < request->top; i++) {
            const HotOverlap *hot = &likeness.hot.items[i];
            json_t *row = summary_row(hot->function, hot->function->line);
            summary_set_real(row, "share", hot->share);
            summary_set_real(row, "overlap", hot->overlap);
            json_array_append_new(functions, row);
        }
        report = json_pack("{sf s[ff] sf so}", "overlap", likeness.overlap, "entropy",
                           likeness.entropies[0], likeness.entropies[1], "lowest_hot_overlap",
                           likeness.lowest_hot_overlap, "functions", functions);
        free(likeness.hot.items);
    }
    profile_file_free(&files[0]);
    profile_file_free(&files[1]);
    return report;
}

void profile_print_overlap(const json_t *report) {
    const json_t *entropy = json_object_get(report, "entropy");
    printf("overlap %.2f%%, entropy %.2f and %.2f bits\n", summary_number(report, "overlap") * 100,
           json_number_value(json_array_get(entropy, 0)),
           json_number_value(json_array_get(entropy, 1)));
    const json_t *rows = json_object_get(report, "functions");
    if (json_array_size(rows) == 0)
        return;
    printf("\n%7s %8s  %s\n", "share", "overlap", "within each hot function of the first profile");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        printf("%6.1f%% %7.2f%%  ", summary_number(row, "share") * 100,
               summary_number(row, "overlap") * 100);
        summary_print_row(row);
        putchar('\n');
    }
    printf("The lowest of all hot functions is %.2f%%.\n",
           summary_number(report, "lowest_hot_overlap") * 100);
}

/* Lists of file names. Frees the classifier. */
static json_t *groups_to_json(Classifier *classifier, const json_t *runs) {
    Groups groups = classifier_finish(classifier);
    json_t *lists = json_array();
    for (uint32_t i = 0; i < groups.count; i++)
        json_array_append_new(lists, json_array());
    for (size_t i = 0; i < json_array_size(runs); i++)
        json_array_append(json_array_get(lists, groups.of_run[i]), json_array_get(runs, i));
    free(groups.of_run);
    return lists;
}

json_t *profile_classify(const ProfileRequest *request) {
    Classifier *by_both = classifier_new(BY_OVERLAP_AND_ENTROPY);
    Classifier *by_entropy = classifier_new(BY_ENTROPY_ALONE);
    json_t *runs = json_array();
    json_t *entropies = json_object();
    ProfileFile file = {0};
    for (uint32_t i = 0; i < request->path_count && profile_io_read(&file, request->paths[i]);
         i++) {
        json_t *name = json_from_name(request->paths[i]);
        classifier_add(by_both, &file);
        summary_set_real(entropies, json_string_value(name), classifier_add(by_entropy, &file));
        json_array_append_new(runs, name);
        profile_file_free(&file);
    }
    json_t *report =
        json_pack("{so so so}", "groups", groups_to_json(by_both, runs), "groups_by_entropy",
                  groups_to_json(by_entropy, runs), "entropy", entropies);
    if (json_array_size(runs) < request->path_count) {
        json_decref(report);
        report = NULL;
    }
    json_decref(runs);
    return report;
}

static void print_groups(const json_t *groups, const json_t *entropies) {
    for (size_t i = 0; i < json_array_size(groups); i++) {
        const json_t *names = json_array_get(groups, i);
        printf("group %zu\n", i + 1);
        for (size_t j = 0; j < json_array_size(names); j++) {
            const json_t *name = json_array_get(names, j);
            printf("  %5.2f bits  ", summary_number(entropies, json_string_value(name)));
            summary_print_text(name);
            putchar('\n');
        }
    }
}

void profile_print_classify(const json_t *report) {
    const json_t *groups = json_object_get(report, "groups");
    const json_t *by_entropy = json_object_get(report, "groups_by_entropy");
    print_groups(groups, json_object_get(report, "entropy"));
    if (json_equal(groups, by_entropy))
        puts("\nEntropy alone gives the same groups.");
    else
        printf("\nEntropy alone gives other groups: %zu, not %zu. --json lists them.\n",
               json_array_size(by_entropy), json_array_size(groups));
}
