#include "cli/cache_command.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/run.h"
#include "jit/cache/folder.h"
#include "jit/cache/history.h"
#include "jit/cache/keys.h"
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
    "Compiles every function of the files into the code cache, without running them. If a\n"
    "script has run before, its profiles are used, and what it has used of its modules is "
    "compiled\n"
    "too. Otherwise, name the modules.\n"
    "\n"
    "  --cache=DIR         another folder than $XDG_CACHE_HOME/tvm\n"
    "  --use-profile=FILE  compile from a saved profile, not from those in the cache\n"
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
} Compilation;

/* One profile, and all that is compiled from it. */
typedef struct Pass {
    const Compilation *compilation;
    unsigned modes; /* as bits */
    ProfileFile recalled;
    VECTOR(Closure *) chunks; /* the scripts, and then the modules that their runs have used */
} Pass;

static bool has_file(const Pass *pass, const char *path) {
    for (uint32_t i = 0; i < pass->chunks.count; i++)
        if (key_of_chunk(pass->chunks.items[i]->routine->prototype->chunk) == key_of_file(path))
            return true;
    return false;
}

static bool load_file(Vm *vm, Pass *pass, const char *path) {
    Value chunk = library_load_file(vm, path, "bt");
    if (chunk == VALUE_NIL)
        return false;
    VECTOR_PUSH(pass->chunks, value_as_closure(chunk));
    profile_file_apply(&pass->recalled, value_as_closure(chunk)->routine->prototype);
    return true;
}

/* All first, so that a wrong file is found at once, and the predictor knows the whole program. */
static bool load_scripts(Vm *vm, void *context) {
    Pass *pass = context;
    gc_set_running(vm, false);
    for (int i = 0; i < pass->compilation->script_count; i++)
        if (!load_file(vm, pass, pass->compilation->command->words[i]))
            return false;
    const char *previous = "";
    for (uint32_t i = 0; i < pass->recalled.functions.count; i++) {
        const char *path = pass->recalled.functions.items[i]->path;
        if (strcmp(path, previous) != 0 && !has_file(pass, path))
            load_file(vm, pass, path); /* one that has gone since is no error */
        previous = path;
    }
    return true;
}

static uint64_t settings_for(const Command *command, Mode mode) {
    return cache_choice_settings(&command->cache, mode_names[mode]);
}

static bool compile_chunk(Vm *vm, const Pass *pass, uint32_t index) {
    Closure *chunk = pass->chunks.items[index];
    if (!jit_compile_ahead(vm, chunk, (int)index >= pass->compilation->script_count))
        return false;
    const Command *command = pass->compilation->command;
    for (Mode mode = 0; mode < MODE_COUNT; mode++) {
        if ((pass->modes >> mode & 1) && !jit_save_ahead(vm, chunk, settings_for(command, mode))) {
            message_error("cannot write to %s: %s", command->folder, strerror(errno));
            return false;
        }
    }
    return true;
}

static bool run_pass(const Host *host, Pass *pass) {
    bool succeeded = host_run(host, load_scripts, pass);
    for (uint32_t i = 0; succeeded && i < pass->chunks.count; i++)
        succeeded = compile_chunk(host->vm, pass, i);
    free(pass->chunks.items);
    profile_file_free(&pass->recalled);
    return succeeded;
}

static ProfileFile recall(const Compilation *compilation, Mode mode) {
    const Command *command = compilation->command;
    ProfileFile sum = {0};
    for (int i = 0; !command->profile_path && i < compilation->script_count; i++) {
        ProfileFile group = history_recall(
            history_place(command->folder, command->words[i], settings_for(command, mode)));
        profile_file_merge(&sum, &group);
        profile_file_free(&group);
    }
    return sum;
}

static void print_totals(const Command *command, uint64_t compiled, uint64_t runs) {
    if (command->json) {
        print_json(json_pack("{so sI sI}", "folder", json_from_name(command->folder), "compiled",
                             (json_int_t)compiled, "recalled_runs", (json_int_t)runs));
        return;
    }
    printf("compiled %" PRIu64 " functions and loops into %s", compiled, command->folder);
    if (runs)
        printf(", from the profiles of %" PRIu64 " earlier run%s", runs, runs == 1 ? "" : "s");
    putchar('\n');
}

/* A mode in which the scripts have run gets code of its own. The others share theirs. */
static bool compile_scripts(const Host *host, void *context) {
    const Compilation *compilation = context;
    Pass shared = {.compilation = compilation};
    uint64_t runs = 0;
    for (Mode mode = compilation->first_mode; mode <= compilation->last_mode; mode++) {
        Pass own = {compilation, 1U << mode, .recalled = recall(compilation, mode)};
        runs += own.recalled.runs;
        if (own.recalled.runs == 0) {
            shared.modes |= own.modes;
            profile_file_free(&own.recalled);
        } else if (!run_pass(host, &own)) {
            return false;
        }
    }
    if (shared.modes && !run_pass(host, &shared))
        return false;
    print_totals(compilation->command, jit_statistics(host->vm).compiled, runs);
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
