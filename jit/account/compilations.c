/* The account of a compilation, from the queue to installed code. */
#include "jit/account/events.h"

#include <dlfcn.h>
#include <elf.h>
#include <inttypes.h>
#include <stdarg.h>

/* A second and third compilation are normal while a program warms up. */
enum { WORRYING_COMPILATIONS = 4 };

static const struct {
    const char *reason, *advice;
} verdicts[] = {
#define X(name, reason, advice) {reason, advice},
    VERDICTS(X)
#undef X
};

Words target_words(const Target *target) {
    return words_for_unit(target->routine->prototype, target->header);
}

void event_trace(const Compiler *compiler, unsigned kinds, const char *event, const Target *target,
                 const char *format, ...) {
    if (!(compiler->options.trace & kinds))
        return;
    char detail[2 * sizeof(Words)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    fprintf(stderr, "tvm: %s %s: %s\n", event, target_words(target).text, detail);
}

void event_warning(const Compiler *compiler, Warning warning) {
    RowKey key = {SHEET_WARNINGS, warning.place, .subject = warning.advice};
    if ((compiler->options.trace & TRACE_WARNINGS) &&
        account_add(compiler->options.account, key, 0, 1) == 1)
        fprintf(stderr, "tvm: warning: %s: %s\n    %s.\n", warning.place, warning.problem,
                warning.advice);
}

void event_tally(const Compiler *compiler, Sheet sheet, const char *subject, const Target *target) {
    if (compiler->options.account)
        account_add(compiler->options.account,
                    (RowKey){sheet, target_words(target).text, .subject = subject}, 0, 1);
}

/* The queue. */

void event_queued(const Compiler *compiler, Target *target, uint64_t threshold) {
    if (!compiler->options.account)
        return;
    target->queued_at = clock_seconds();
    Words source = {""};
    if (target->events)
        words_add(&source, "after %" PRIu64 " %s", target->events,
                  target->header == WHOLE_FUNCTION ? "calls" : "iterations");
    else
        words_add(&source, "from its loops or an earlier run");
    event_trace(compiler, TRACE_QUEUE, "queued", target,
                "heat %" PRIu64 " of %" PRIu64 " needed, %s; %" PRIu32 " in the queue",
                target->heat, threshold, source.text, compiler->queue.count);
}

void event_left_queue(const Compiler *compiler, Target *target, uint64_t threshold) {
    if (target->queued_at)
        event_trace(compiler, TRACE_QUEUE, "dropped", target,
                    "heat %" PRIu64 " of %" PRIu64 " needed: %s", target->heat, threshold,
                    target->heat ? "it has cooled" : "other code covers it");
    target->queued_at = 0;
}

void event_started(const Compiler *compiler, Target *target) {
    if (!compiler->options.account)
        return;
    target->waited = target->queued_at ? clock_seconds() - target->queued_at : 0;
    if (target->queued_at)
        event_trace(compiler, TRACE_QUEUE, "started", target, "heat %" PRIu64 ", waited %.1f ms",
                    target->heat, target->waited * 1e3);
    else
        event_trace(compiler, TRACE_QUEUE, "started", target, "at once");
    target->queued_at = 0;
}

void event_bailout(const Compiler *compiler, const char *event, const Target *target,
                   const char *reason) {
    event_trace(compiler, TRACE_COMPILE, event, target, "%s", reason);
    event_tally(compiler, SHEET_BAILOUTS, reason, target);
}

/* Inlining. */

static bool is_shown(const Decision *decision) {
    return decision->verdict != VERDICT_INLINED || decision->was_built;
}

/* The decisions made in the copy of a function that `parent` inlined, or in the root. */
static void trace_decisions(const Graph *graph, const Notes *notes, const Unit *unit,
                            const Decision *parent, int depth) {
    for (uint32_t i = 0; i < notes->decisions.count; i++) {
        const Decision *decision = &notes->decisions.items[i];
        Position position = unit->positions.items[decision->position];
        const Routine *caller = manifest_pointer(&graph->manifest, position.routine);
        if (!is_shown(decision) || position.caller != (parent ? parent->position : NO_POSITION) ||
            (parent && parent->callee != caller))
            continue;
        fprintf(stderr, "%*s%s at line %" PRIu32 ": %s%s; frequency %.3g", 4 * depth, "",
                words_for_unit(decision->callee->prototype, WHOLE_FUNCTION).text,
                caller->prototype->positions[position.pc].line,
                decision->was_built ? "" : "not inlined, ", verdicts[decision->verdict].reason,
                decision->frequency);
        if (decision->size)
            fprintf(stderr, ", size %" PRIu32 ", limit %" PRIu32, decision->size, decision->limit);
        if (decision->has_base_case)
            fputs("; its base case is inlined", stderr);
        fputc('\n', stderr);
        if (decision->was_built)
            trace_decisions(graph, notes, unit, decision, depth + 1);
    }
}

static void warn_of_refusal(const Compiler *compiler, const Graph *graph, const Unit *unit,
                            const Decision *decision) {
    const char *advice = verdicts[decision->verdict].advice;
    if (!advice || !decision->is_hot)
        return;
    Position position = unit->positions.items[decision->position];
    const Routine *caller = manifest_pointer(&graph->manifest, position.routine);
    Words problem = {""};
    words_add(&problem, "the call of %s is not inlined: %s", decision->callee->prototype->name,
              verdicts[decision->verdict].reason);
    event_warning(compiler, (Warning){words_for_site(caller->prototype, position.pc).text,
                                      problem.text, advice});
}

void event_built(const Compiler *compiler, const Target *target, const Graph *graph,
                 const Unit *unit) {
    const Notes *notes = unit->notes;
    if (!notes)
        return;
    expansion_add(&compiler->options, graph, unit);
    if ((notes->trace & TRACE_INLINE) && unit->inlined_count + notes->refused_count > 0) {
        flockfile(stderr);
        event_trace(compiler, TRACE_INLINE, "inlining in", target,
                    "%" PRIu32 " calls inlined, %" PRIu32 " not", unit->inlined_count,
                    notes->refused_count);
        trace_decisions(graph, notes, unit, NULL, 1);
        funlockfile(stderr);
    }
    for (uint32_t i = 0; i < notes->splits.count; i++)
        event_trace(compiler, TRACE_SPLIT, "split for", target, "%s", notes->splits.items[i]);
    for (uint32_t i = 0; i < notes->warnings.count; i++)
        event_warning(compiler, notes->warnings.items[i]);
    for (uint32_t i = 0; i < notes->decisions.count; i++)
        warn_of_refusal(compiler, graph, unit, &notes->decisions.items[i]);
}

/* Installation. */

static size_t code_bytes(const Binding *binding) {
    Dl_info info;
    void *symbol = NULL;
    /* The first byte may also be the address of a label that ends what is before it. */
    return dladdr1((const char *)binding->code.entry + 1, &info, &symbol, RTLD_DL_SYMENT) && symbol
               ? ((const Elf64_Sym *)symbol)->st_size
               : 0;
}

static void blame_last_failure(const Compiler *compiler, Target *target, double seconds) {
    const Row *blamed = target->blamed;
    target->blamed = NULL;
    if (!blamed)
        return;
    account_add(compiler->options.account, blamed->key, DEOPT_RECOMPILATIONS, 1);
    account_add(compiler->options.account, blamed->key, DEOPT_SECONDS, seconds);
    if (target->compilations < WORRYING_COMPILATIONS)
        return;
    Words problem = {""};
    words_add(&problem, "compiled %" PRIu32 " times, the last because of %s in %s",
              target->compilations, blamed->key.subject, blamed->key.place);
    event_warning(compiler, (Warning){target_words(target).text, problem.text,
                                      "Keep the types, fields and functions that it uses the same "
                                      "throughout; --report=deopts lists the causes"});
}

void event_installed(const Compiler *compiler, Target *target) {
    const Unit *unit = target->binding->unit;
    const Notes *notes = unit->notes;
    if (!notes)
        return;
    const Library *library = unit->library;
    const double *seconds = notes->seconds;
    double own_seconds = seconds[PHASE_BUILD] + seconds[PHASE_OPTIMIZE] + seconds[PHASE_LOWER];
    /* GCC takes a job as a whole, so its units share the time by their sizes. */
    double gcc_seconds = library->seconds * unit->code.statements.count / library->statement_count;
    size_t bytes = code_bytes(target->binding);
    event_trace(compiler, TRACE_COMPILE, "compiled", target,
                "tier 2, %.1f ms in tvm + %.1f ms in GCC, %" PRIu32 " calls inlined, %" PRIu32
                " not, %" PRIu32 " nodes, %" PRIu32 " exits, %zu bytes, as %s",
                own_seconds * 1e3, gcc_seconds * 1e3, unit->inlined_count, notes->refused_count,
                notes->node_count, unit->exits.count, bytes, unit->code.name);
    const struct {
        const char *name;
        double value;
    } measures[] = {
        {"queue_wait_ms", target->waited * 1e3},
        {"phase_build_ms", seconds[PHASE_BUILD] * 1e3},
        {"phase_optimize_ms", seconds[PHASE_OPTIMIZE] * 1e3},
        {"phase_lower_ms", seconds[PHASE_LOWER] * 1e3},
        {"phase_gcc_ms", gcc_seconds * 1e3},
        {"ir_nodes", notes->node_count},
        {"code_bytes", (double)bytes},
        {"inlined_calls", unit->inlined_count},
    };
    Words place = target_words(target);
    for (size_t i = 0; i < COUNT_OF(measures); i++)
        account_add(compiler->options.account,
                    (RowKey){SHEET_MEASURES, place.text, measures[i].name, unit->code.name}, 0,
                    measures[i].value);
    event_tally(compiler, SHEET_MEASURES, "compilations", target);
    blame_last_failure(compiler, target, own_seconds + gcc_seconds);
}
