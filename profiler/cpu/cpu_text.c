/* A CPU profile as tables for a terminal, and as folded stacks. */
#include "profiler/cpu/cpu_profile.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* As many as fit a screen; the page has them all. */
enum { FUNCTIONS_SHOWN = 25, LINES_SHOWN = 10 };

static double percent(uint64_t part, uint64_t whole) {
    return whole ? 100 * (double)part / (double)whole : 0;
}

/* A script chooses its names, and they must not add lines or frames. */
static void write_name(const char *name, FILE *out) {
    for (; *name; name++)
        fputc(iscntrl((unsigned char)*name) || *name == ';' ? '_' : *name, out);
}

static void print_function(const CpuProfile *profile, const CpuFunction *function, FILE *out) {
    fprintf(out, "%6.1f%% %6.1f%% %8" PRIu64, percent(function->self, profile->samples),
            percent(function->total, profile->samples), function->self);
    for (Activity activity = 0; activity <= ACTIVITY_RUNTIME; activity++) {
        if (function->self_by_activity[activity] && function->prototype)
            fprintf(out, " %6.0f%%", percent(function->self_by_activity[activity], function->self));
        else
            fprintf(out, " %7s", "-");
    }
    fputs("  ", out);
    write_name(function->label, out);
    fputc('\n', out);
}

static void print_line(const CpuProfile *profile, const CpuLine *line, FILE *out) {
    const Prototype *prototype = line->function->prototype;
    fprintf(out, "%6.1f%% %8" PRIu64 "  ", percent(line->samples, profile->samples), line->samples);
    write_name(prototype->short_source, out);
    fprintf(out, ":%" PRIu32 " in ", line->line);
    write_name(prototype->name, out);
    fputc('\n', out);
}

void cpu_profile_print(const CpuProfile *profile, FILE *out) {
    fprintf(out, "tvm: %" PRIu64 " samples, one for each millisecond of CPU time\n",
            profile->samples);
    if (profile->samples == 0)
        return;
    for (Activity activity = 0; activity < ACTIVITY_COUNT; activity++)
        fprintf(out, "%s%s %.1f%%", activity ? ", " : "", activity_names[activity],
                percent(profile->by_activity[activity], profile->samples));

    fprintf(out, "\n\n%7s %7s %8s", "self", "total", "samples");
    for (Activity activity = 0; activity <= ACTIVITY_RUNTIME; activity++)
        fprintf(out, " %7s", activity_names[activity]);
    fputs("  function\n", out);
    /* One that takes much time in all is shown however little is its own. */
    for (uint32_t i = 0, shown = 0; i < profile->functions.count; i++) {
        const CpuFunction *function = profile->functions.items[i];
        bool is_major = percent(function->total, profile->samples) >= 20;
        if (shown < (is_major ? 2 : 1) * FUNCTIONS_SHOWN) {
            print_function(profile, function, out);
            shown++;
        }
    }

    if (profile->lines.count)
        fprintf(out, "\n%7s %8s  line, with its library calls and collections\n", "self",
                "samples");
    for (uint32_t i = 0; i < profile->lines.count && i < LINES_SHOWN; i++)
        print_line(profile, &profile->lines.items[i], out);
}

static void write_stack(const CpuCall *calls, uint32_t call, FILE *out) {
    if (calls[call].parent) {
        write_stack(calls, calls[call].parent, out);
        fputc(';', out);
    }
    write_name(calls[call].function->label, out);
}

void cpu_profile_write_folded(const CpuProfile *profile, FILE *out) {
    for (uint32_t call = 1; call < profile->calls.count; call++) {
        if (profile->calls.items[call].self == 0)
            continue;
        write_stack(profile->calls.items, call, out);
        fprintf(out, " %" PRIu64 "\n", profile->calls.items[call].self);
    }
}
