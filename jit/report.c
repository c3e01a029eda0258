/* Where --dump writes, and the stages of a graph. */
#include "jit/account/words.h"
#include "jit/compiler.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>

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

void report_stage(const Compiler *compiler, Stages *stages, const Graph *graph, const char *pass,
                  bool is_last) {
    unsigned dump = compiler->options.dump;
    if ((dump & DUMP_IR) && !stages->ir)
        stages->ir = open_memstream(&stages->ir_text, &stages->ir_length);
    if (stages->ir) {
        fprintf(stages->ir, "-- %s, after %s\n",
                words_for_unit(graph->prototype, graph->header).text, pass);
        graph_dump(graph, stages->ir);
    }
    if ((dump & DUMP_CFG) && is_last)
        stages->cfg = open_memstream(&stages->cfg_text, &stages->cfg_length);
    if (stages->cfg)
        graph_draw(graph, stages->cfg);
}

static void write_stage(const Compiler *compiler, FILE *stage, char **text, const char *name,
                        const char *extension, const char *comment) {
    if (!stage)
        return;
    fclose(stage);
    FILE *out = report_open(compiler, name, extension);
    if (out) {
        fprintf(out, "%s %s\n%s", comment, name, *text);
        report_close(out);
    }
    free(*text);
}

void report_stages(const Compiler *compiler, Stages *stages, const char *name) {
    write_stage(compiler, stages->ir, &stages->ir_text, name, "ir", "--");
    write_stage(compiler, stages->cfg, &stages->cfg_text, name, "dot", "//");
}
