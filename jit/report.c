/* What --trace and --dump write, in the user's names and lines. */
#include "jit/compiler.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

static void report_place(const Prototype *prototype, uint32_t line, FILE *out) {
    fprintf(out, "%s (%s:%" PRIu32 ")", prototype->name, prototype->short_source, line);
}

void report_target(const Target *target, FILE *out) {
    const Prototype *prototype = target->routine->prototype;
    bool is_loop = target->header != WHOLE_FUNCTION;
    if (is_loop)
        fputs("a loop of ", out);
    report_place(prototype,
                 is_loop ? prototype->positions[target->header].line : prototype->first_line, out);
}

void report_failure(const Binding *binding, uint32_t exit_number) {
    const ExitCause *cause = &binding->unit->exits.items[exit_number].cause;
    const Routine *site = value_as_pointer(binding->code.links[cause->routine]);
    const Routine *root = value_as_pointer(binding->code.links[LINK_ROOT_ROUTINE]);
    fputs("tvm: deoptimized in ", stderr);
    report_place(site->prototype, site->prototype->positions[cause->pc].line, stderr);
    if (site != root)
        fprintf(stderr, ", inlined in %s", root->prototype->name);
    fprintf(stderr, ": %s at %s%s\n", cause->reason,
            opcode_info[site->prototype->code[cause->pc].opcode].name,
            cause->was_hoisted ? ", tested before the loop" : "");
}

FILE *report_open(const Compiler *compiler, const char *name, const char *extension) {
    if (!compiler->options.dump_directory)
        return stderr;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.%s", compiler->options.dump_directory, name, extension);
    FILE *out = fopen(path, "we");
    if (!out)
        fprintf(stderr, "tvm: cannot write %s: %s\n", path, strerror(errno));
    return out;
}

void report_close(FILE *out) {
    if (out != stderr)
        fclose(out);
}
