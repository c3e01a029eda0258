/* --use-profile and --save-profile: see run_profiles.h. */
#include "cli/run_profiles.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/profile_io.h"
#include "profiler/tuner.h"

bool run_profiles_open(RunProfiles *profiles, const Options *options) {
    profiles->options = options;
    return (!options->save_profile_path || output_check(options->save_profile_path)) &&
           (!options->use_profile_path ||
            profile_io_read(&profiles->used, options->use_profile_path));
}

static bool is_tuned(const Options *options) {
    return options->tunes_ratio && options->mode == MODE_RANDOM;
}

void run_profiles_recall(RunProfiles *profiles) {
    const Options *options = profiles->options;
    if (options->script == options->argc || options->script_is_stdin ||
        options->jit.counting == COUNTING_OFF)
        return;
    profiles->history = history_place(options->jit.cache_folder, options->argv[options->script],
                                      options->jit.cache_settings);
    if (is_tuned(options) && !options->use_profile_path)
        profiles->recalled = history_recall(profiles->history);
}

void run_profiles_remember(RunProfiles *profiles, const Vm *vm) {
    ProfileFile run = {0};
    if (profiles->history.key && profile_file_capture_warm(&run, vm))
        history_add(profiles->history, &run);
    profiles->history.key = 0;
    profile_file_free(&run);
}

void run_profiles_enter_state(const RunProfiles *profiles, Vm *vm, uint32_t number) {
    const Options *options = profiles->options;
    /* Threads must not repeat the samples of a run with the next seed. */
    vm_set_sampling(vm, options->ratio, options->seed + ((uint64_t)number << 32));
    if (is_tuned(options))
        tuner_attach(vm, options->use_profile_path ? &profiles->used : &profiles->recalled,
                     options->jit.max_tier > 1);
}

void run_profiles_add_chunk(RunProfiles *profiles, Prototype *main) {
    if (!profiles->options->use_profile_path)
        return;
    profiles->functions_used += profile_file_apply(&profiles->used, main);
    if (main->source[0] == '@')
        staleness_see(&profiles->staleness, main);
}

void run_profiles_leave_state(RunProfiles *profiles, Vm *vm, const Recorder *recorder) {
    tuner_detach(vm);
    if (!profiles->options->save_profile_path)
        return;
    uint32_t count = 0;
    Prototype *const *functions = recorder_functions(recorder, &count);
    profile_file_capture_layouts(&profiles->saved, vm, functions, count);
}

static bool save(RunProfiles *profiles, const Vm *vm, const Recorder *recorder, uint64_t samples) {
    const Options *options = profiles->options;
    ProfileFile *file = &profiles->saved;
    file->runs = 1;
    file->samples = samples;
    file->ratio = options->mode == MODE_DYNAMIC ? 1 : (uint32_t)vm->decimation.ratio;
    file->whole_run = options->jit.max_tier == 1;
    uint32_t count = 0;
    Prototype *const *functions = recorder_functions(recorder, &count);
    profile_file_capture(file, vm, functions, count);
    /* What was compiled from the used profile was not counted again. */
    if (!file->whole_run)
        profile_file_merge(file, &profiles->used);
    return profile_io_write(file, options->save_profile_path);
}

bool run_profiles_close(RunProfiles *profiles, const Vm *vm, const Recorder *recorder,
                        uint64_t samples, json_t *totals) {
    const Options *options = profiles->options;
    if (options->use_profile_path && profiles->functions_used == 0)
        message_error("warning: %s describes none of the functions that were loaded",
                      options->use_profile_path);
    if (options->use_profile_path && totals) {
        json_object_set_new(totals, "saved_functions",
                            json_integer((json_int_t)profiles->functions_used));
        json_object_set_new(
            totals, "stale_functions",
            json_integer(staleness_count(&profiles->staleness, &profiles->used, FRESHNESS_STALE)));
    }
    if (is_tuned(options) && totals) {
        json_object_set_new(totals, "ratio", json_integer((json_int_t)vm->decimation.ratio));
        json_object_set_new(totals, "shifts", json_integer(tuner_shifts(vm)));
        json_object_set_new(totals, "recalled_runs",
                            json_integer((json_int_t)profiles->recalled.runs));
    }
    return !options->save_profile_path || save(profiles, vm, recorder, samples);
}
