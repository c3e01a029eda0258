#include "cli/cache_command.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/run.h"
#include "jit/cache/folder.h"
#include "vm/gc/collector.h"
#include "vm/library/library.h"

#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

enum { PROCEED = -1 };

static const char cache_help[] = "usage: tvm cache info|clear [options]\n"
                                 "\n"
                                 "Tells how much is in the code cache, or empties it.\n"
                                 "\n"
                                 "  --cache=DIR  another folder than $XDG_CACHE_HOME/tvm\n"
                                 "  --json       print the figures as JSON\n"
                                 "  --help       print this\n";

static const char compile_help[] =
    "usage: tvm compile [options] SCRIPT...\n"
    "\n"
    "Compiles every function of the files into the code cache, without running them. Name the\n"
    "modules too: they are not looked for.\n"
    "\n"
    "  --cache=DIR         another folder than $XDG_CACHE_HOME/tvm\n"
    "  --use-profile=FILE  compile from a saved profile, not from predictions alone\n"
    "  --profile=MODE      for runs in this mode only (default: random, dynamic and static)\n"
    "  --json              print the figures as JSON\n"
    "  --help              print this\n";

typedef enum Option {
    OPTION_PROFILE = UCHAR_MAX + 1,
    OPTION_USE_PROFILE,
    OPTION_CACHE,
    OPTION_JSON,
    OPTION_HELP,
} Option;

/* `tvm cache` takes those from --cache on. */
static const struct option long_options[] = {
    {"profile", required_argument, NULL, OPTION_PROFILE},
    {"use-profile", required_argument, NULL, OPTION_USE_PROFILE},
    {"cache", required_argument, NULL, OPTION_CACHE},
    {"json", no_argument, NULL, OPTION_JSON},
    {"help", no_argument, NULL, OPTION_HELP},
    {0},
};

typedef struct Command {
    CacheChoice cache;
    const char *folder, *mode_name, *profile_path;
    bool json;
    char **words; /* what follows the options; ends with NULL */
} Command;

/* Returns PROCEED or the exit status. */
static int parse(Command *command, int argc, char **argv, bool compiles) {
    const struct option *accepted = &long_options[compiles ? 0 : OPTION_CACHE - OPTION_PROFILE];
    for (int option; (option = getopt_long(argc, argv, ":", accepted, NULL)) != -1;) {
        switch (option) {
        case OPTION_PROFILE: command->mode_name = optarg; break;
        case OPTION_USE_PROFILE: command->profile_path = optarg; break;
        case OPTION_CACHE: command->cache.named = optarg; break;
        case OPTION_JSON: command->json = true; break;
        case OPTION_HELP: fputs(compiles ? compile_help : cache_help, stdout); return EXIT_SUCCESS;
        default:
            message_bad_option(option, argv, compiles ? "tvm compile" : "tvm cache");
            return EXIT_USAGE;
        }
    }
    command->words = argv + optind;
    command->folder = cache_choice_folder(&command->cache);
    if (command->folder && command->folder[0])
        return PROCEED;
    message_error("there is no cache: name a folder with --cache=DIR");
    return EXIT_USAGE;
}

static void print_json(json_t *figures) {
    json_print(stdout, figures);
    json_decref(figures);
}

/* tvm cache */

static void print_usage(const Command *command, FolderUsage usage) {
    const char *obstacle = folder_obstacle(command->folder, false);
    if (command->json) {
        print_json(json_pack("{so sI sI si sb}", "folder", json_from_name(command->folder),
                             "entries", (json_int_t)usage.entries, "bytes", (json_int_t)usage.bytes,
                             "byte_limit", FOLDER_BYTE_LIMIT, "usable", !obstacle));
        return;
    }
    printf("folder   %s\n", command->folder);
    printf("entries  %" PRIu64 " of at most %d\n", usage.entries, FOLDER_ENTRY_LIMIT);
    printf("bytes    %" PRIu64 " of at most %d\n", usage.bytes, FOLDER_BYTE_LIMIT);
    if (obstacle)
        printf("not used: %s\n", obstacle);
}

int cache_main(int argc, char **argv) {
    Command command = {0};
    int status = parse(&command, argc, argv, false);
    if (status != PROCEED)
        return status;
    const char *action = command.words[0] && !command.words[1] ? command.words[0] : "";
    bool clears = strcmp(action, "clear") == 0;
    if (!clears && strcmp(action, "info") != 0) {
        message_error("'tvm cache' takes either info or clear (see 'tvm cache --help')");
        return EXIT_USAGE;
    }
    uint64_t kept = clears ? 0 : UINT64_MAX;
    FolderUsage usage;
    if (!folder_trim(command.folder, (FolderUsage){kept, kept}, &usage)) {
        message_error("cannot %s %s: %s", clears ? "clear" : "read", command.folder,
                      strerror(errno));
        return EXIT_FAILURE;
    }
    print_usage(&command, usage);
    return EXIT_SUCCESS;
}

/* tvm compile */

typedef struct Compilation {
    const Command *command;
    Mode first_mode, last_mode; /* of the runs that it is for */
    int script_count;
    Value *chunks;
} Compilation;

/* All first, so that a wrong file is found at once, and the predictor knows the whole program. */
static bool load_scripts(Vm *vm, void *context) {
    Compilation *compilation = context;
    compilation->chunks = table_new(vm, (size_t)compilation->script_count, 0)->array->items;
    gc_set_running(vm, false);
    for (int i = 0; i < compilation->script_count; i++) {
        compilation->chunks[i] = library_load_file(vm, compilation->command->words[i], "bt");
        if (compilation->chunks[i] == VALUE_NIL)
            return false;
    }
    return true;
}

static bool compile_script(Vm *vm, const Compilation *compilation, Closure *chunk) {
    if (!jit_compile_ahead(vm, chunk))
        return false;
    const Command *command = compilation->command;
    for (Mode mode = compilation->first_mode; mode <= compilation->last_mode; mode++) {
        if (!jit_save_ahead(vm, chunk, cache_choice_settings(&command->cache, mode_names[mode]))) {
            message_error("cannot write to %s: %s", command->folder, strerror(errno));
            return false;
        }
    }
    return true;
}

static bool compile_scripts(const Host *host, void *context) {
    Compilation *compilation = context;
    if (!host_run(host, load_scripts, compilation))
        return false;
    for (int i = 0; i < compilation->script_count; i++)
        if (!compile_script(host->vm, compilation, value_as_closure(compilation->chunks[i])))
            return false;
    uint64_t compiled = jit_statistics(host->vm).compiled;
    if (compilation->command->json)
        print_json(json_pack("{so sI}", "folder", json_from_name(compilation->command->folder),
                             "compiled", (json_int_t)compiled));
    else
        printf("compiled %" PRIu64 " functions and loops into %s\n", compiled,
               compilation->command->folder);
    return true;
}

static bool choose_modes(Compilation *compilation, const char *name) {
    compilation->first_mode = MODE_RANDOM;
    compilation->last_mode = MODE_STATIC;
    for (Mode mode = 0; name && mode < MODE_COUNT; mode++) {
        if (strcmp(name, mode_names[mode]) == 0) {
            compilation->first_mode = compilation->last_mode = mode;
            return true;
        }
    }
    if (name)
        message_error("--profile takes random, dynamic, static or none, not '%s'", name);
    return !name;
}

int compile_main(int argc, char **argv) {
    Command command = {0};
    int status = parse(&command, argc, argv, true);
    if (status != PROCEED)
        return status;
    Compilation compilation = {.command = &command, .script_count = argc - optind};
    if (!choose_modes(&compilation, command.mode_name))
        return EXIT_USAGE;
    if (compilation.script_count == 0) {
        message_error("'tvm compile' needs a script (see 'tvm compile --help')");
        return EXIT_USAGE;
    }
    const char *obstacle = folder_obstacle(command.folder, true);
    if (obstacle) {
        message_error("cannot use %s as the cache: %s", command.folder, obstacle);
        return EXIT_FAILURE;
    }
    Options options = options_default();
    options.mode = compilation.first_mode == MODE_NONE ? MODE_NONE : MODE_STATIC;
    options.use_profile_path = command.profile_path;
    options.cache.named = command.folder;
    return run_instead(&options, compile_scripts, &compilation);
}
