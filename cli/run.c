/* The life of a run. Outputs are checked before any Lua code runs, and written exactly once however
 * the script ends: by returning, by an error or Ctrl-C, or by os.exit. */
#include "cli/run.h"

#include "cli/dump.h"
#include "cli/log_page.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/page.h"
#include "cli/run_cpu.h"
#include "cli/run_predictor.h"
#include "cli/run_profiles.h"
#include "cli/script.h"
#include "cli/statistics.h"
#include "cli/worker_path.h"
#include "jit/account/account.h"
#include "predictor/predictor.h"
#include "predictor/program.h"
#include "profiler/coverage.h"
#include "profiler/recorder.h"
#include "profiler/summary.h"
#include "profiler/tuner.h"
#include "vm/gc/collector.h"
#include "vm/library/library.h"
#include "vm/runtime/coroutine.h"
#include "vm/thread/group.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Freeing the heap only delays the exit, unless a leak checker is watching. */
#ifdef __SANITIZE_ADDRESS__
enum { FREES_STATE = true };
#else
enum { FREES_STATE = false };
#endif

/* All that a mode is: what tier 1 does, and where profiles come from. */
static const struct {
    Counting counting;
    ProfileSource *profile;
} modes[MODE_COUNT] = {
    [MODE_RANDOM] = {COUNTING_DECIMATED, profile_from_counters},
    [MODE_DYNAMIC] = {COUNTING_EXACT, profile_from_counters},
    [MODE_STATIC] = {COUNTING_OFF, predictor_profile},
    [MODE_NONE] = {COUNTING_OFF, profile_without_evidence},
};

typedef struct Run {
    Options options;
    Options given;        /* to run_open */
    pthread_mutex_t lock; /* for what follows, since every thread's state calls back */
    json_t *totals;       /* of the states that have been added up */
    uint64_t samples;     /* likewise */
    Recorder *recorder;   /* NULL unless an output needs the counters at exit */
    CpuSampler *sampler;  /* NULL without --cpu-profile */
    RunProfiles profiles;
    RunPredictor predictor;
    Program *program; /* NULL unless the mode is static */
    unsigned chunks_loaded;
    bool outputs_written, output_failed;
    char worker_path[PATH_MAX];
    char first_folder[PATH_MAX]; /* where relative outputs go; empty if that is not known */
} Run;

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* The script's arguments, and the -e and -l options, which can stand in for them. */
static uint64_t hash_input(const Options *options) {
    uint64_t hash = 0;
    for (uint32_t i = 0; i < options->actions.count; i++)
        if (options->actions.items[i].letter != 'W')
            hash = hash_text(options->actions.items[i].text, hash);
    for (int i = options->script + 1; i < options->argc; i++)
        hash = hash_text(options->argv[i], hash);
    return hash;
}

static void print_log(FILE *out, const void *log) {
    log_write(log, out);
}

static bool write_log_page(const char *path, Log *log) {
    log_sort_by_site(log);
    Comparison alone = comparison_make(log, 1);
    bool written = log_page_write(path, &alone, &path);
    comparison_free(&alone);
    log_sort_by_impact(log);
    return written;
}

static void print_coverage(FILE *out, const void *recorder) {
    uint32_t count = 0;
    Prototype *const *functions = recorder_functions(recorder, &count);
    coverage_write(functions, count, out);
}

static bool write_log(const Run *run) {
    const Options *options = &run->options;
    char settings[64] = "";
    if (options->mode == MODE_RANDOM && options->tunes_ratio)
        snprintf(settings, sizeof settings, "ratio=auto seed=%" PRIu64 " ", options->seed);
    else if (options->mode == MODE_RANDOM)
        snprintf(settings, sizeof settings, "ratio=%" PRIu32 " seed=%" PRIu64 " ", options->ratio,
                 options->seed);
    if (options->mode == MODE_STATIC) {
        char model[JUDGE_NAME_SIZE];
        run_predictor_name(&run->predictor.judge, model);
        snprintf(settings, sizeof settings, "model=%s ", model);
    }
    char description[128];
    snprintf(description, sizeof description, "%s" LOG_INPUT_KEY "%016" PRIx64, settings,
             hash_input(options));

    Log log = {.mode = mode_names[options->mode], .run = description};
    recorder_fill_log(run->recorder, modes[options->mode].profile, &log);
    bool written = page_is_named(options->log_path)
                       ? write_log_page(options->log_path, &log)
                       : output_write(options->log_path, print_log, &log);
    if (written) {
        fprintf(stderr, "tvm: wrote %s (profile: %s)\n", options->log_path, log.mode);
        summary_print(&log, stderr);
    }
    log_free(&log);
    return written;
}

static uint64_t count_samples(const Vm *vm) {
    const Run *run = vm->host;
    return run->options.mode == MODE_DYNAMIC && run->recorder ? recorder_sum_counters(run->recorder)
                                                              : run->samples;
}

static void add_to_totals(const Vm *vm, void *context) {
    Run *run = context;
    run->samples += vm->samples;
    jit_settle_account(vm);
    if (vm->audits_flow)
        coroutines_abandon((Vm *)vm);
    if (run->options.wants_statistics)
        statistics_add(&run->totals, vm);
}

static bool has_outputs(const Run *run) {
    const Options *options = &run->options;
    return run->recorder || options->jit.account || options->use_profile_path ||
           options->overrides.count > 0;
}

/* Returns the folder that was left, open; or -1 if none was. */
static int enter_folder(const char *path) {
    int left = open(".", O_PATH | O_CLOEXEC);
    if (left < 0 || chdir(path) == 0)
        return left;
    close(left);
    return -1;
}

static void return_to_folder(int folder) {
    if (folder < 0)
        return;
    if (fchdir(folder) != 0)
        message_error("cannot return to the working folder");
    close(folder);
}

/* The other threads have been stopped. */
static void write_outputs(Vm *vm) {
    Run *run = vm->host;
    const Options *options = &run->options;
    if (run->outputs_written || !has_outputs(run))
        return;
    pthread_mutex_lock(&run->lock);
    run->outputs_written = true;
    group_each_state(vm, add_to_totals, run);
    fflush(stdout);
    /* The script may have chosen a locale with decimal commas, or another folder. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL);
    locale_t locale = uselocale(plain);
    int folder = enter_folder(run->first_folder);
    if (run->sampler)
        run->output_failed |=
            !run_cpu_write(run->sampler, run->recorder, vm, options->cpu_profile_path);
    if (options->coverage_path)
        run->output_failed |= !output_write(options->coverage_path, print_coverage, run->recorder);
    run_predictor_close(&run->predictor);
    if (options->log_path)
        run->output_failed |= !write_log(run);
    run->output_failed |=
        !run_profiles_close(&run->profiles, vm, run->recorder, count_samples(vm), run->totals);
    account_print_reports(options->jit.account, options->jit.report, stderr);
    if (options->wants_statistics)
        run->output_failed |= !statistics_write(run->totals, options->jit.account,
                                                count_samples(vm), options->statistics_path);
    return_to_folder(folder);
    uselocale(locale);
    freelocale(plain);
    pthread_mutex_unlock(&run->lock);
}

static void finish(Vm *vm) {
    write_outputs(vm);
    jit_finish(vm);
    run_profiles_remember(&((Run *)vm->host)->profiles, vm);
}

static void on_exiting(Vm *vm) {
    const Run *run = vm->host;
    finish(vm);
    if (run->output_failed)
        exit(EXIT_FAILURE);
}

static void on_chunk_loaded(Vm *vm, Prototype *main, const char *text, size_t length) {
    Run *run = vm->host;
    pthread_mutex_lock(&run->lock);
    run->chunks_loaded++;
    run_predictor_add_chunk(&run->predictor, main);
    run_profiles_add_chunk(&run->profiles, main);
    if (run->program)
        program_add_chunk(run->program, main);
    if (run->recorder)
        recorder_add_chunk(run->recorder, main);
    run->output_failed |=
        !dump_chunk(&(LoadedChunk){main, text, length, run->chunks_loaded}, &run->options.jit);
    pthread_mutex_unlock(&run->lock);
}

static void on_compiled(void *context, const Profile *profile, uint32_t first_pc, uint32_t end_pc) {
    Run *run = context;
    pthread_mutex_lock(&run->lock);
    recorder_note_compiled(run->recorder, profile, first_pc, end_pc);
    pthread_mutex_unlock(&run->lock);
}

static void on_mapped(Vm *vm, CodeMap *map) {
    sampler_add_code(((Run *)vm->host)->sampler, map);
}

static bool check_outputs(const Options *options) {
    return (!options->log_path || output_check(options->log_path)) &&
           (!options->coverage_path || output_check(options->coverage_path)) &&
           (!options->cpu_profile_path || output_check(options->cpu_profile_path)) &&
           (!options->statistics_path || output_check(options->statistics_path)) &&
           (!options->jit.dump_directory || output_prepare_directory(options->jit.dump_directory));
}

static void close_thread(Vm *vm) {
    Run *run = vm->host;
    sampler_detach();
    pthread_mutex_lock(&run->lock);
    add_to_totals(vm, run);
    run_profiles_leave_state(&run->profiles, vm, run->recorder);
    pthread_mutex_unlock(&run->lock);
    jit_detach(vm);
    vm_free(vm);
}

static Vm *open_thread(void *run, uint32_t number);

/* `number` is that of the state's thread. */
static Vm *open_state(Run *run, uint32_t number) {
    const Options *options = &run->options;
    Vm *vm = vm_new();
    vm->host = run;
    vm->audits_outcomes = options->log_path != NULL;
    vm->audits_flow = options->coverage_path != NULL;
    vm->audits_branches = vm->audits_outcomes || vm->audits_flow;
    library_open(vm, options->ignores_environment);
    jit_attach(vm, &options->jit);
    run_profiles_enter_state(&run->profiles, vm, number);
    vm->callbacks.chunk_loaded = on_chunk_loaded;
    vm->callbacks.exiting = on_exiting;
    vm->callbacks.open_thread = open_thread;
    vm->callbacks.close_thread = close_thread;
    run_cpu_attach(run->sampler, vm, number);
    return vm;
}

/* Comes last, since only protected code may run into the memory error. */
static Vm *restrict_heap(Vm *vm, const Options *options) {
    heap_set_limit(vm, options->max_memory);
    gc_set_stress(vm, options->gc_stress);
    return vm;
}

static Vm *open_thread(void *run, uint32_t number) {
    return restrict_heap(open_state(run, number), &((Run *)run)->options);
}

/* What all states have in common. */
static void prepare(Run *run) {
    Options *options = &run->options;
    if (options->samples_cpu)
        run->sampler = sampler_new(options->cpu_profile_delay);
    if (options->log_path || options->save_profile_path || options->coverage_path ||
        options->samples_cpu || (options->wants_statistics && options->mode == MODE_DYNAMIC))
        run->recorder = recorder_new();
    if (options->mode == MODE_STATIC)
        run->program = program_new();

    JitOptions *jit = &options->jit;
    jit->counting = modes[options->mode].counting;
    jit->profile = modes[options->mode].profile;
    if (!jit->worker_path)
        jit->worker_path = worker_path_find(run->worker_path);
    jit->compiled = options->log_path ? on_compiled : NULL;
    jit->context = run;
    if (jit->trace || jit->report || options->wants_statistics)
        jit->account = account_new();
    jit->cache_folder = jit->max_tier > 1 ? cache_choice_for_run(&options->cache) : NULL;
    /* A model may be trained again under the same name. */
    if (options->model_path && run->predictor.judge.model.header)
        options->cache.settings += run->predictor.judge.model.header->checksum;
    jit->cache_settings = cache_choice_settings(&options->cache, mode_names[options->mode]);
    jit->mapped = options->samples_cpu ? on_mapped : NULL;
    jit->store = jit_store_new(jit);
}

/* NULL if an input or output will not do, which has then been said. */
static Vm *begin(Run *run) {
    if (!check_outputs(&run->options) || !run_profiles_open(&run->profiles, &run->options) ||
        !run_predictor_open(&run->predictor, &run->options))
        return NULL;
    prepare(run);
    run_profiles_recall(&run->profiles);
    if (has_outputs(run) && !getcwd(run->first_folder, sizeof run->first_folder))
        run->first_folder[0] = '\0';
    return open_state(run, 0);
}

static void end(Vm *vm, bool frees) {
    Run *run = vm->host;
    vm_finalize(vm);
    group_stop(vm);
    finish(vm);
    if (frees) {
        tuner_detach(vm);
        jit_detach(vm);
        vm_free(vm);
        jit_store_release(run->options.jit.store);
        account_free(run->options.jit.account);
        recorder_free(run->recorder);
        program_free(run->program);
    }
}

static int execute(Run *run, RunBody *body, void *context) {
    Vm *vm = begin(run);
    if (!vm)
        return EXIT_FAILURE;
    Host host = host_new(vm);
    restrict_heap(vm, &run->options);
    if (run->options.fail_allocation)
        heap_fail_allocation(vm, run->options.fail_allocation);

    bool succeeded = body(&host, context);
    end(vm, FREES_STATE);
    return succeeded && !run->output_failed ? EXIT_SUCCESS : EXIT_FAILURE;
}

Vm *run_open(const Options *options) {
    Run *run = memory_zeroed(1, sizeof *run);
    pthread_mutex_init(&run->lock, NULL);
    run->options = run->given = *options;
    Vm *vm = begin(run);
    if (!vm)
        free(run);
    return vm;
}

const Options *run_options(const Vm *vm) {
    return &((const Run *)vm->host)->given;
}

void run_close(Vm *vm) {
    Run *run = vm->host;
    bool had_threads = vm->member;
    end(vm, true);
    /* A thread that is stuck in a system call may yet look at the run. */
    if (!had_threads)
        free(run);
}

int run_instead(const Options *options, RunBody *body, void *context) {
    /* A thread that is stuck in a system call can outlive this function. */
    static Run run = {.lock = PTHREAD_MUTEX_INITIALIZER};
    run.options = *options;
    return execute(&run, body, context);
}

static bool run_script(const Host *host, void *options) {
    return script_run(host, options);
}

int run_main(int argc, char **argv) {
    Options options;
    OptionsResult result = options_parse(&options, argc, argv);
    int status = result == OPTIONS_WRONG ? EXIT_USAGE : EXIT_SUCCESS;
    if (result == OPTIONS_RUN)
        status = run_instead(&options, run_script, &options);
    options_free(&options);
    return status;
}
