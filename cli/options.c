/* Parses the options of a run. Each wrong one gets a single message that says what would be right.
 */
#include "cli/options.h"

#include "cli/message.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <strings.h>

enum {
    /* Sparse enough for counting to cost little, dense enough to rank a hot function's paths. */
    DEFAULT_RATIO = 64,
    /* Fixed, so that runs repeat unless the user asks otherwise. */
    DEFAULT_SEED = 1,
    HIGHEST_TIER = 2,
};

const char *const mode_names[MODE_COUNT + 1] = {
    [MODE_RANDOM] = "random",
    [MODE_DYNAMIC] = "dynamic",
    [MODE_STATIC] = "static",
    [MODE_NONE] = "none",
};

static const char help[] =
    "usage: tvm [options] [script [args]]\n"
    "       tvm bench SCRIPT [ARGS]     time a script in each tier and profile mode\n"
    "       tvm compare A.csv B.csv ... put prediction logs side by side\n"
    "       tvm predict SCRIPT          show the predicted probability of each branch\n"
    "       tvm train -o MODEL FILE...  train a branch model on saved profiles\n"
    "       tvm profile COMMAND FILE... show, merge, overlap or classify saved profiles\n"
    "       tvm compile SCRIPT...       fill the code cache ahead of time\n"
    "       tvm cache info|clear        look after the code cache\n"
    "\n"
    "As in lua:\n"
    "  -e CODE                run CODE\n"
    "  -l [NAME=]MODULE       require MODULE into the global NAME\n"
    "  -i                     go on interactively after the script\n"
    "  -v                     show the version\n"
    "  -E                     ignore LUA_INIT, LUA_PATH and LUA_CPATH\n"
    "  -W                     turn warnings on\n"
    "  --                     end the options\n"
    "  -                      end the options and run stdin\n"
    "\n"
    "Profiles:\n"
    "  --profile=MODE         what the compiler is told about the program:\n"
    "                           random   decimated counters (default)\n"
    "                           dynamic  exact counters\n"
    "                           static   predictions from the code alone\n"
    "                           none     nothing\n"
    "  --ratio=N|auto         in random mode, record one event in N (default 64),\n"
    "                         or let the profile's entropy choose\n"
    "  --seed=N               the sampler's seed (default 1)\n"
    "  --predictor=NAME       in static mode: model (default), heuristics, or branches,\n"
    "                         which is the model without types, shapes and callees\n"
    "  --model=FILE           in static mode, a model made by tvm train\n"
    "  --override=SITE=P      force the probability of a log's site, or at FILE:LINE[:COLUMN]\n"
    "  --save-profile=FILE    write the counters at exit; the whole run under --max-tier=1\n"
    "  --use-profile=FILE     compile from a saved profile, without counting first\n"
    "  --log=FILE.csv|.html   write what was predicted at each site, and what happened\n"
    "\n"
    "Compilation:\n"
    "  --max-tier=0|1|2       interpret; also count; also compile (default)\n"
    "  --cache=DIR|off        where compiled code is kept (default $XDG_CACHE_HOME/tvm)\n"
    "  --compile-immediately  compile each function before its first call\n"
    "  --compile-after=N      compile after N calls or iterations, and wait for it\n"
    "  --compile-only=WHICH   compile only the function with that NAME, or at FILE:LINE\n"
    "  --no-background        wait for each compilation\n"
    "  --no-inline            inline no calls\n"
    "  --no-split             give a function the same profile wherever it is inlined\n"
    "  --no-osr               never enter compiled code from a running loop\n"
    "  --fail-guard=N         make every Nth guard fail, to find faults in tvm\n"
    "\n"
    "Memory:\n"
    "  --max-memory=SIZE      raise Lua's memory error past SIZE, such as 64M or 2G\n"
    "  --gc-stress            collect as often as possible, to find faults in tvm\n"
    "  --fail-allocation=N    have the Nth allocation raise the memory error, likewise\n"
    "\n"
    "Looking inside:\n"
    "  --trace=LIST           events as they happen: compile, queue, inline, split, deopt,\n"
    "                         assumptions, warnings\n"
    "  --report=LIST          tables at exit: deopts, branches, boundaries,\n"
    "                         specializations, expansion\n"
    "  --dump=LIST            stages of translation: ast, bytecode, ir, cfg, gimple, asm;\n"
    "                         object keeps the native code in --dump-dir, for perf and gdb\n"
    "  --dump-dir=DIR         write the dumps to files in DIR, not to stderr\n"
    "  --cpu-profile[=FILE]   sample where time goes: a table, FILE.folded or FILE.html\n"
    "  --cpu-profile-delay=MS take no sample for the first MS milliseconds\n"
    "  --coverage=FILE.info   count lines, functions and branches, in lcov's format\n"
    "  --stats[=FILE.json]    totals at exit\n"
    "  --help, --version\n";

typedef enum LongOption {
    OPTION_PROFILE = UCHAR_MAX + 1,
    OPTION_RATIO,
    OPTION_SEED,
    OPTION_PREDICTOR,
    OPTION_MODEL,
    OPTION_OVERRIDE,
    OPTION_SAVE_PROFILE,
    OPTION_USE_PROFILE,
    OPTION_LOG,
    OPTION_MAX_TIER,
    OPTION_CACHE,
    OPTION_COMPILE_IMMEDIATELY,
    OPTION_COMPILE_AFTER,
    OPTION_COMPILE_ONLY,
    OPTION_NO_BACKGROUND,
    OPTION_NO_INLINE,
    OPTION_NO_SPLIT,
    OPTION_NO_OSR,
    OPTION_FAIL_GUARD,
    OPTION_MAX_MEMORY,
    OPTION_GC_STRESS,
    OPTION_FAIL_ALLOCATION,
    OPTION_TRACE,
    OPTION_REPORT,
    OPTION_DUMP,
    OPTION_DUMP_DIRECTORY,
    OPTION_CPU_PROFILE,
    OPTION_CPU_PROFILE_DELAY,
    OPTION_COVERAGE,
    OPTION_STATISTICS,
    OPTION_HELP,
    OPTION_VERSION,
} LongOption;

static const struct option long_options[] = {
    {"profile", required_argument, NULL, OPTION_PROFILE},
    {"ratio", required_argument, NULL, OPTION_RATIO},
    {"seed", required_argument, NULL, OPTION_SEED},
    {"predictor", required_argument, NULL, OPTION_PREDICTOR},
    {"model", required_argument, NULL, OPTION_MODEL},
    {"override", required_argument, NULL, OPTION_OVERRIDE},
    {"save-profile", required_argument, NULL, OPTION_SAVE_PROFILE},
    {"use-profile", required_argument, NULL, OPTION_USE_PROFILE},
    {"log", required_argument, NULL, OPTION_LOG},
    {"max-tier", required_argument, NULL, OPTION_MAX_TIER},
    {"cache", required_argument, NULL, OPTION_CACHE},
    {"compile-immediately", no_argument, NULL, OPTION_COMPILE_IMMEDIATELY},
    {"compile-after", required_argument, NULL, OPTION_COMPILE_AFTER},
    {"compile-only", required_argument, NULL, OPTION_COMPILE_ONLY},
    {"no-background", no_argument, NULL, OPTION_NO_BACKGROUND},
    {"no-inline", no_argument, NULL, OPTION_NO_INLINE},
    {"no-split", no_argument, NULL, OPTION_NO_SPLIT},
    {"no-osr", no_argument, NULL, OPTION_NO_OSR},
    {"fail-guard", required_argument, NULL, OPTION_FAIL_GUARD},
    {"max-memory", required_argument, NULL, OPTION_MAX_MEMORY},
    {"gc-stress", no_argument, NULL, OPTION_GC_STRESS},
    {"fail-allocation", required_argument, NULL, OPTION_FAIL_ALLOCATION},
    {"trace", required_argument, NULL, OPTION_TRACE},
    {"report", required_argument, NULL, OPTION_REPORT},
    {"dump", required_argument, NULL, OPTION_DUMP},
    {"dump-dir", required_argument, NULL, OPTION_DUMP_DIRECTORY},
    {"cpu-profile", optional_argument, NULL, OPTION_CPU_PROFILE},
    {"cpu-profile-delay", required_argument, NULL, OPTION_CPU_PROFILE_DELAY},
    {"coverage", required_argument, NULL, OPTION_COVERAGE},
    {"stats", optional_argument, NULL, OPTION_STATISTICS},
    {"help", no_argument, NULL, OPTION_HELP},
    {"version", no_argument, NULL, OPTION_VERSION},
    {0},
};

/* The words of --trace, --report and --dump, each at the position of its bit in jit.h. */
static const char *const trace_names[] = {"compile", "queue",       "inline",   "split",
                                          "deopt",   "assumptions", "warnings", NULL};
static const char *const report_names[] = {"deopts",          "branches",  "boundaries",
                                           "specializations", "expansion", NULL};
static const char *const dump_names[] = {"ast",    "bytecode", "ir",     "cfg",
                                         "gimple", "asm",      "object", NULL};

void options_print_version(void) {
    puts("tvm 0.1.0 (Lua 5.4)");
    fflush(stdout);
}

/* One option as the user gave it. The readers below set `wrong` once they have complained. */
typedef struct Given {
    const char *name, *value;
    bool has_value, wrong;
} Given;

static void reject(Given *given, const char *expected) {
    message_error("--%s takes %s, not '%s'", given->name, expected, given->value);
    given->wrong = true;
}

/* Returns where the digits end, or NULL if there are none or too many. */
static const char *scan_digits(const char *text, uint64_t *number) {
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && errno == 0 ? end : NULL;
}

static uint64_t read_number(Given *given, uint64_t lowest, uint64_t highest) {
    uint64_t number = 0;
    const char *end = scan_digits(given->value, &number);
    if (!end || *end || number < lowest || number > highest) {
        char expected[80];
        snprintf(expected, sizeof expected, "a whole number from %" PRIu64 " to %" PRIu64, lowest,
                 highest);
        reject(given, expected);
    }
    return number;
}

static size_t read_size(Given *given) {
    static const char units[] = "KMGT";
    uint64_t number = 0;
    const char *end = scan_digits(given->value, &number);
    const char *unit = end && *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    if (unit)
        end++;
    if (!end || (*end && strcasecmp(end, "B") != 0 && strcasecmp(end, "iB") != 0) || number == 0 ||
        number > SIZE_MAX >> shift)
        reject(given, "a size such as 65536, 512K, 64M or 2G");
    return number << shift;
}

static int find_word(const char *const *words, const char *text, size_t length) {
    for (int i = 0; words[i]; i++)
        if (strlen(words[i]) == length && memcmp(words[i], text, length) == 0)
            return i;
    return -1;
}

static Mode read_mode(Given *given) {
    int mode = find_word(mode_names, given->value, strlen(given->value));
    if (mode >= 0)
        return (Mode)mode;
    reject(given, "random, dynamic, static or none");
    return MODE_NONE;
}

static void reject_list(Given *given, const char *const *words) {
    char expected[128] = "a list of ";
    for (; *words; words++) {
        const char *separator = words[1] && words[2] ? ", " : " and ";
        size_t length = strlen(expected);
        snprintf(expected + length, sizeof expected - length, "%s%s", *words,
                 words[1] ? separator : "");
    }
    reject(given, expected);
}

static unsigned read_list(Given *given, const char *const *words) {
    unsigned bits = 0;
    const char *next = given->value;
    do {
        size_t length = strcspn(next, ",");
        int position = find_word(words, next, length);
        if (position < 0) {
            reject_list(given, words);
            break;
        }
        bits |= 1U << position;
        next += length;
    } while (*next++ == ',');
    return bits;
}

static const char *read_path(Given *given) {
    if (!given->value[0])
        reject(given, "a path");
    return given->value;
}

/* A page, if there is a `page_suffix`, or else the plain form. The suffix also keeps
 * `tvm --log script.lua` from overwriting the script. */
static const char *read_report_path(Given *given, const char *plain_suffix,
                                    const char *page_suffix) {
    const char *suffix = strrchr(given->value, '.');
    if (strncmp(given->value, "/dev/", strlen("/dev/")) == 0 ||
        (suffix && (strcasecmp(suffix, plain_suffix) == 0 ||
                    (page_suffix && strcasecmp(suffix, page_suffix) == 0))))
        return given->value;
    char expected[64];
    snprintf(expected, sizeof expected, "a file name that ends in %s%s%s", plain_suffix,
             page_suffix ? " or " : "", page_suffix ? page_suffix : "");
    reject(given, expected);
    return given->value;
}

/* `tvm --save-profile script.lua` must not overwrite the script. */
static const char *read_profile_path(Given *given) {
    const char *suffix = strrchr(given->value, '.');
    if (suffix && strcasecmp(suffix, ".lua") == 0)
        reject(given, "the name of a profile, such as run.json");
    return read_path(given);
}

static Override read_override(Given *given) {
    Override override = {.text = given->value};
    const char *sign = strrchr(given->value, '=');
    char *end = NULL;
    if (sign)
        override.probability = strtod(sign + 1, &end);
    if (!sign || end == sign + 1 || *end ||
        !(override.probability >= 0 && override.probability <= 1) ||
        !site_pattern_parse(&override.site, given->value, (size_t)(sign - given->value)))
        reject(given, "SITE=P, with a log's site or FILE:LINE[:COLUMN], and P from 0 to 1");
    return override;
}

static void apply_long_option(Options *options, LongOption option, Given *given) {
    JitOptions *jit = &options->jit;
    switch (option) {
    case OPTION_PROFILE: options->mode = read_mode(given); break;
    case OPTION_RATIO:
        options->tunes_ratio = strcmp(given->value, "auto") == 0;
        if (!options->tunes_ratio)
            options->ratio = (uint32_t)read_number(given, 1, RATIO_LIMIT);
        break;
    case OPTION_SEED: options->seed = read_number(given, 0, UINT64_MAX); break;
    case OPTION_SAVE_PROFILE: options->save_profile_path = read_profile_path(given); break;
    case OPTION_USE_PROFILE: options->use_profile_path = read_profile_path(given); break;
    case OPTION_PREDICTOR:
        options->by_heuristics = strcmp(given->value, "heuristics") == 0;
        options->branches_only = strcmp(given->value, "branches") == 0;
        if (!options->by_heuristics && !options->branches_only &&
            strcmp(given->value, "model") != 0)
            reject(given, "model, heuristics or branches");
        break;
    case OPTION_MODEL: options->model_path = read_path(given); break;
    case OPTION_OVERRIDE: VECTOR_PUSH(options->overrides, read_override(given)); break;
    case OPTION_LOG: options->log_path = read_report_path(given, ".csv", ".html"); break;
    case OPTION_MAX_TIER: jit->max_tier = (int)read_number(given, 0, HIGHEST_TIER); break;
    case OPTION_CACHE: options->cache.named = read_path(given); break;
    case OPTION_COMPILE_IMMEDIATELY: jit->compile_immediately = true; break;
    case OPTION_COMPILE_AFTER:
        jit->compile_after = (int32_t)read_number(given, 1, INT32_MAX);
        break;
    case OPTION_COMPILE_ONLY:
        jit->compile_only = given->value;
        if (!given->value[0])
            reject(given, "a function's name, or FILE:LINE");
        break;
    case OPTION_NO_BACKGROUND: jit->no_background = true; break;
    case OPTION_NO_INLINE: jit->no_inline = true; break;
    case OPTION_NO_SPLIT: jit->no_split = true; break;
    case OPTION_NO_OSR: jit->no_osr = true; break;
    case OPTION_FAIL_GUARD: jit->fail_guard = (int64_t)read_number(given, 1, INT64_MAX); break;
    case OPTION_MAX_MEMORY: options->max_memory = read_size(given); break;
    case OPTION_GC_STRESS: options->gc_stress = true; break;
    case OPTION_FAIL_ALLOCATION:
        options->fail_allocation = read_number(given, 1, UINT64_MAX);
        break;
    case OPTION_TRACE: jit->trace |= read_list(given, trace_names); break;
    case OPTION_REPORT: jit->report |= read_list(given, report_names); break;
    case OPTION_DUMP: jit->dump |= read_list(given, dump_names); break;
    case OPTION_DUMP_DIRECTORY: jit->dump_directory = read_path(given); break;
    case OPTION_CPU_PROFILE:
        options->samples_cpu = true;
        options->cpu_profile_path =
            given->has_value ? read_report_path(given, ".folded", ".html") : NULL;
        break;
    case OPTION_CPU_PROFILE_DELAY:
        options->cpu_profile_delay = (uint32_t)read_number(given, 0, UINT32_MAX);
        break;
    case OPTION_COVERAGE: options->coverage_path = read_report_path(given, ".info", NULL); break;
    case OPTION_STATISTICS:
        options->wants_statistics = true;
        options->statistics_path = given->has_value ? read_path(given) : NULL;
        break;
    case OPTION_HELP: fputs(help, stdout); break;
    case OPTION_VERSION: options_print_version(); break;
    }
}

static void apply_letter(Options *options, char letter) {
    switch (letter) {
    case 'i': options->interactive = options->shows_version = true; break;
    case 'v': options->shows_version = true; break;
    case 'E': options->ignores_environment = true; break;
    default: VECTOR_PUSH(options->actions, (Action){letter, optarg}); break;
    }
}

static bool same_path(const char *first, const char *second) {
    return first && second && strcmp(first, second) == 0;
}

/* What is wrong with the options taken together, or NULL. */
static const char *find_conflict(const Options *options) {
    const JitOptions *jit = &options->jit;
    if (jit->compile_immediately && jit->compile_after)
        return "--compile-immediately and --compile-after exclude each other";
    if (options->by_heuristics && options->model_path)
        return "--model and --predictor=heuristics exclude each other";
    if (jit->dump_directory && !jit->dump)
        return "--dump-dir needs --dump to say what to write";
    if ((jit->dump & DUMP_OBJECT) && !jit->dump_directory)
        return "--dump=object needs --dump-dir to say where";
    if (options->cpu_profile_delay && !options->samples_cpu)
        return "--cpu-profile-delay needs --cpu-profile";
    const char *others[] = {options->log_path, options->statistics_path,
                            options->save_profile_path};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (same_path(options->cpu_profile_path, others[i]) ||
            same_path(options->coverage_path, others[i]))
            return "--cpu-profile or --coverage names the same file as another output";
    if (same_path(options->log_path, options->statistics_path))
        return "--log and --stats name the same file";
    if (same_path(options->save_profile_path, options->log_path) ||
        same_path(options->save_profile_path, options->statistics_path))
        return "--save-profile names the same file as another output";
    if (options->save_profile_path && (options->mode >= MODE_STATIC || jit->max_tier == 0))
        return "--save-profile needs counters: --profile=random or dynamic, and tier 1";
    return NULL;
}

Options options_default(void) {
    return (Options){.ratio = DEFAULT_RATIO, .seed = DEFAULT_SEED, .jit.max_tier = HIGHEST_TIER};
}

OptionsResult options_parse(Options *options, int argc, char **argv) {
    *options = options_default();
    options->argc = argc;
    options->argv = argv;
    int after_options = optind;
    for (;; after_options = optind) {
        int index = 0;
        int option = getopt_long(argc, argv, "+:e:l:ivEW", long_options, &index);
        if (option == -1)
            break;
        if (option == '?' || option == ':') {
            message_bad_option(option, argv, "tvm");
            return OPTIONS_WRONG;
        }
        if (option <= UCHAR_MAX) {
            apply_letter(options, (char)option);
            continue;
        }
        Given given = {.name = long_options[index].name,
                       .value = optarg ? optarg : "",
                       .has_value = optarg != NULL};
        apply_long_option(options, (LongOption)option, &given);
        cache_choice_note_option(&options->cache, given.name, given.value);
        if (given.wrong)
            return OPTIONS_WRONG;
        if (option == OPTION_HELP || option == OPTION_VERSION)
            return OPTIONS_ANSWERED;
    }
    options->script = optind;
    /* After "--", a dash is a file's name. */
    options->script_is_stdin =
        optind == after_options && optind < argc && strcmp(argv[optind], "-") == 0;

    const char *conflict = find_conflict(options);
    if (conflict)
        message_error("%s", conflict);
    return conflict ? OPTIONS_WRONG : OPTIONS_RUN;
}

void options_free(Options *options) {
    free(options->actions.items);
    free(options->overrides.items);
}
