/* The three forms of a CPU profile. */
#include "cli/run_cpu.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/page.h"
#include "profiler/cpu/cpu_profile.h"
#include "profiler/source_text.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* Those that the page lists, each with its text. */
enum { PAGE_LINE_LIMIT = 100 };

void run_cpu_attach(CpuSampler *sampler, const Vm *vm, uint32_t thread) {
    if (sampler && !sampler_attach(sampler, vm, thread ? "(thread)" : NULL))
        message_error("--cpu-profile gets no timer for thread %" PRIu32 ": %s", thread,
                      strerror(errno));
}

static json_t *activities_to_json(const uint64_t samples[ACTIVITY_COUNT]) {
    json_t *json = json_object();
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        json_object_set_new(json, activity_names[activity],
                            json_integer((json_int_t)samples[activity]));
    return json;
}

static json_t *line_to_json(const CpuLine *line) {
    const Prototype *prototype = line->function->prototype;
    SourceText text = source_text_read(prototype->source);
    json_t *json = json_pack("{so so sI sI so}", "name", json_from_name(prototype->name), "file",
                             json_from_name(prototype->short_source), "line",
                             (json_int_t)line->line, "samples", (json_int_t)line->samples, "text",
                             json_from_name(source_text_line(&text, line->line)));
    source_text_free(&text);
    return json;
}

static json_t *profile_to_json(const CpuProfile *profile) {
    json_t *functions = json_array();
    for (uint32_t i = 0; i < profile->functions.count; i++) {
        const CpuFunction *function = profile->functions.items[i];
        json_array_append_new(
            functions, json_pack("{so sI sI so}", "label", json_from_name(function->label), "self",
                                 (json_int_t)function->self, "total", (json_int_t)function->total,
                                 "activities", activities_to_json(function->self_by_activity)));
    }
    json_t *calls = json_array();
    for (uint32_t i = 1; i < profile->calls.count; i++) {
        const CpuCall *call = &profile->calls.items[i];
        json_array_append_new(calls, json_pack("[IIII]", (json_int_t)call->parent,
                                               (json_int_t)call->function->number,
                                               (json_int_t)call->self, (json_int_t)call->total));
    }
    json_t *lines = json_array();
    for (uint32_t i = 0; i < profile->lines.count && i < PAGE_LINE_LIMIT; i++)
        json_array_append_new(lines, line_to_json(&profile->lines.items[i]));
    return json_pack("{sI so so so so}", "samples", (json_int_t)profile->samples, "activities",
                     activities_to_json(profile->by_activity), "functions", functions, "calls",
                     calls, "lines", lines);
}

static void print_folded(FILE *out, const void *profile) {
    cpu_profile_write_folded(profile, out);
}

bool run_cpu_write(CpuSampler *sampler, const Recorder *recorder, const Vm *vm, const char *path) {
    uint32_t count = 0;
    Prototype *const *functions = recorder_functions(recorder, &count);
    CpuProfile profile = cpu_profile_make(sampler_stop(sampler), functions, count, vm);
    bool written = true;
    if (!path)
        cpu_profile_print(&profile, stderr);
    else if (page_is_named(path))
        written = page_write(path, PAGE_CPU, profile_to_json(&profile));
    else
        written = output_write(path, print_folded, &profile);
    if (path && written)
        fprintf(stderr, "tvm: wrote %s (%" PRIu64 " samples)\n", path, profile.samples);
    cpu_profile_free(&profile);
    return written;
}
