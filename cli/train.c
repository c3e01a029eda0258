/* `tvm train`: reads the profiles, trains, writes the model and prints the trials. */
#include "cli/train.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/profile_io.h"
#include "cli/train_report.h"

#include <dirent.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

static const char help[] =
    "usage: tvm train -o MODEL [options] PROFILE...\n"
    "\n"
    "Trains a branch model for --model on exact profiles of whole runs, which this writes:\n"
    "  tvm --max-tier=1 --profile=dynamic --save-profile=PROFILE SCRIPT\n"
    "The sources must still be where they were. A folder stands for the .json files in it, which\n"
    "are never split between training and testing. Prints miss rates on what was left out.\n"
    "\n"
    "  -o MODEL           the file to write\n"
    "  --test=PROFILE     test on this profile or folder, not by cross-validation; may be "
    "repeated\n"
    "  --exclude=PATTERN  leave out sources whose absolute path matches; may be repeated\n"
    "  --seed=N           default 1; the same seed and profiles give the same model\n"
    "  --json             print the figures as JSON\n"
    "  --help\n";

/* Each path is a group: first those to learn from, then the tests. */
typedef struct Training {
    const char *model_path;
    VECTOR(const char *) paths, tests;
    bool as_json;
    Dataset dataset;
    Trainer trainer;
} Training;

static bool is_same_file(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static bool has_json_suffix(const char *name) {
    const char *suffix = strrchr(name, '.');
    return suffix && suffix != name && strcmp(suffix, ".json") == 0;
}

static void add_program(Dataset *dataset, const ProfileFile *file, const char *path,
                        uint32_t group) {
    char *name = memory_copy_text(basename(path));
    if (has_json_suffix(name))
        *strrchr(name, '.') = '\0';
    dataset_add_program(dataset, file, name, group);
    free(name);
    uint32_t stale = dataset->programs.items[dataset->programs.count - 1].stale_functions;
    if (stale > 0)
        message_error("%s: left out %" PRIu32 " function%s whose source is gone or has changed",
                      path, stale, stale == 1 ? "" : "s");
}

static bool add_profile(Training *training, const char *path, uint32_t group) {
    if (is_same_file(path, training->model_path)) {
        message_error("%s: the model would overwrite this profile", path);
        return false;
    }
    ProfileFile file = {0};
    if (!profile_io_read(&file, path))
        return false;
    bool is_fit = file.ratio == 1 && file.whole_run;
    if (is_fit)
        add_program(&training->dataset, &file, path, group);
    else
        message_error("%s: its counts are %s; make it with --max-tier=1 --profile=dynamic", path,
                      file.ratio == 1 ? "not of the whole run" : "not exact");
    profile_file_free(&file);
    return is_fit;
}

static int is_profile_entry(const struct dirent *entry) {
    return has_json_suffix(entry->d_name);
}

static bool add_group(Training *training, const char *path, uint32_t group) {
    struct dirent **entries = NULL;
    int count = scandir(path, &entries, is_profile_entry, alphasort);
    if (count < 0)
        return add_profile(training, path, group);
    if (count == 0)
        message_error("%s: this folder has no .json file", path);
    bool succeeded = count > 0;
    for (int i = 0; i < count; i++) {
        char *member = source_message("%s/%s", path, entries[i]->d_name);
        succeeded = succeeded && add_profile(training, member, group);
        free(member);
        free(entries[i]);
    }
    free(entries);
    return succeeded;
}

static bool read_profiles(Training *training) {
    for (uint32_t i = 0; i < training->paths.count; i++)
        if (!add_group(training, training->paths.items[i], i))
            return false;
    if (training->dataset.examples.count == 0) {
        message_error(
            "there is nothing to learn from: no branch ran in a source file that is still there");
        return false;
    }
    for (uint32_t i = 0; i < training->tests.count; i++)
        if (!add_group(training, training->tests.items[i], training->paths.count + i))
            return false;
    return true;
}

static void print_model(FILE *out, const void *header) {
    fwrite(header, 1, model_file_size(header), out);
}

static Trial make_trial(const Training *training, const Standing *standings, uint32_t number) {
    uint32_t group = training->paths.count + number;
    if (training->tests.count == 0)
        return (Trial){"cross-validation", &training->dataset, standings, 0, group};
    return (Trial){training->tests.items[number], &training->dataset, standings, group, group + 1};
}

static void report(const Training *training, const Model *model, const Standing *standings) {
    const ModelHeader *header = model->header;
    uint32_t trial_count = training->tests.count > 0 ? training->tests.count : 1;
    if (!training->as_json)
        printf("Wrote %s: %" PRIu32 " trees on %" PRIu32 " features, %zu bytes.\n",
               training->model_path, header->tree_count, header->feature_count,
               model_file_size(header));
    json_t *trials = json_array();
    for (uint32_t i = 0; i < trial_count; i++) {
        Trial trial = make_trial(training, standings, i);
        if (training->as_json)
            json_array_append_new(trials, trial_to_json(&trial));
        else
            trial_print(&trial);
    }
    json_t *json =
        json_pack("{so sI sI sI so}", "model", json_from_name(training->model_path), "trees",
                  (json_int_t)header->tree_count, "features", (json_int_t)header->feature_count,
                  "bytes", (json_int_t)model_file_size(header), "trials", trials);
    if (training->as_json)
        json_print(stdout, json);
    json_decref(json);
}

static bool train(Training *training) {
    const char *error = xgboost_load(&training->trainer.xgboost);
    if (error) {
        message_error("training needs XGBoost (Debian's libxgboost0): %s", error);
        return false;
    }
    if (!output_check(training->model_path) || !read_profiles(training))
        return false;
    Standing *standings = memory_zeroed(training->dataset.programs.count, sizeof *standings);
    Model model = {0};
    error = evaluation_train(&training->trainer, training->paths.count, &model, standings);
    if (!error && training->tests.count == 0)
        error = evaluation_cross_validate(&training->trainer, training->paths.count, standings);
    if (error)
        message_error("XGBoost failed: %.*s", (int)strcspn(error, "\n"), error);
    bool succeeded = !error && output_write(training->model_path, print_model, model.header);
    if (succeeded)
        report(training, &model, standings);
    model_free(&model);
    free(standings);
    return succeeded && output_flush("the miss rates");
}

static bool read_seed(const char *text, uint32_t *seed) {
    char *end = NULL;
    unsigned long long number = strtoull(text, &end, 10);
    *seed = (uint32_t)number;
    if (text[0] >= '0' && text[0] <= '9' && !*end && number <= INT32_MAX)
        return true;
    message_error("--seed takes a whole number from 0 to %d, not '%s'", INT32_MAX, text);
    return false;
}

static int parse_and_train(Training *training, int argc, char **argv) {
    enum { OPTION_TEST = UCHAR_MAX + 1, OPTION_EXCLUDE, OPTION_SEED, OPTION_JSON, OPTION_HELP };
    static const struct option long_options[] = {
        {"test", required_argument, NULL, OPTION_TEST},
        {"exclude", required_argument, NULL, OPTION_EXCLUDE},
        {"seed", required_argument, NULL, OPTION_SEED},
        {"json", no_argument, NULL, OPTION_JSON},
        {"help", no_argument, NULL, OPTION_HELP},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, ":o:", long_options, NULL)) != -1;) {
        switch (option) {
        case 'o': training->model_path = optarg; break;
        case OPTION_TEST: VECTOR_PUSH(training->tests, optarg); break;
        case OPTION_EXCLUDE: VECTOR_PUSH(training->dataset.exclusions, optarg); break;
        case OPTION_SEED:
            if (!read_seed(optarg, &training->trainer.seed))
                return EXIT_USAGE;
            break;
        case OPTION_JSON: training->as_json = true; break;
        case OPTION_HELP: fputs(help, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm train"); return EXIT_USAGE;
        }
    }
    for (int i = optind; i < argc; i++)
        VECTOR_PUSH(training->paths, argv[i]);
    if (!training->model_path || training->paths.count == 0) {
        message_error("train needs %s (see 'tvm train --help')",
                      training->model_path ? "profiles" : "-o MODEL");
        return EXIT_USAGE;
    }
    return train(training) ? EXIT_SUCCESS : EXIT_FAILURE;
}

int train_main(int argc, char **argv) {
    Training training = {.trainer = {.dataset = &training.dataset, .seed = 1}};
    int status = parse_and_train(&training, argc, argv);
    dataset_free(&training.dataset);
    free(training.paths.items);
    free(training.tests.items);
    return status;
}
