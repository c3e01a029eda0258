/* The command line of a run: lua's options and tvm's own. Parsing touches no file. */
#ifndef TVM_CLI_OPTIONS_H
#define TVM_CLI_OPTIONS_H

#include "cli/cache_choice.h"
#include "jit/jit.h"
#include "profiler/sites.h"

/* Gaps between samples must fit a 32-bit countdown, with room to spare. */
enum { RATIO_LIMIT = 1 << 20 };

typedef enum Mode { MODE_RANDOM, MODE_DYNAMIC, MODE_STATIC, MODE_NONE, MODE_COUNT } Mode;

/* As --profile spells them; ends with NULL. */
extern const char *const mode_names[MODE_COUNT + 1];

/* -e, -l or -W, which act in the order given. */
typedef struct Action {
    char letter;
    const char *text;
} Action;

/* --override */
typedef struct Override {
    const char *text;
    SitePattern site;
    double probability; /* of the site's outcome in logs */
} Override;

typedef struct Options {
    char **argv;
    int argc;
    int script; /* its index in argv, or argc if there is none */
    VECTOR(Action) actions;
    bool script_is_stdin, interactive, shows_version, ignores_environment;

    Mode mode;
    uint32_t ratio;
    bool tunes_ratio;
    uint64_t seed;
    bool by_heuristics, branches_only;
    const char *model_path;
    VECTOR(Override) overrides;
    JitOptions jit; /* all but what follows from the mode, the worker and the callback */
    CacheChoice cache;
    size_t max_memory;
    uint64_t fail_allocation; /* zero for none */
    bool gc_stress;

    bool wants_statistics;
    const char *log_path, *coverage_path;
    bool samples_cpu;
    const char *cpu_profile_path; /* NULL for stderr */
    uint32_t cpu_profile_delay;   /* in milliseconds */
    const char *save_profile_path, *use_profile_path;
    const char *statistics_path; /* NULL for stderr */
} Options;

typedef enum OptionsResult {
    OPTIONS_RUN,
    OPTIONS_ANSWERED, /* --help or --version was printed */
    OPTIONS_WRONG,    /* and the user has been told why */
} OptionsResult;

Options options_default(void);

/* Whatever the result, release `options` with options_free. */
OptionsResult options_parse(Options *options, int argc, char **argv);
void options_free(Options *options);

void options_print_version(void);

#endif
