/* The account of failed guards and broken assumptions. */
#include "jit/account/events.h"
#include "vm/gc/collector.h"
#include "vm/runtime/inspect.h"

#include <inttypes.h>

enum { SHOWN_FRAMES = 8 };

/* The next compilation of the target is put down to the latest of these. */
static void blame(const Compiler *compiler, const Binding *binding, RowKey key, const char *code) {
    account_add(compiler->options.account, key, DEOPT_EVENTS, 1);
    const Row *row = account_remark(compiler->options.account, key, code);
    if (binding->target)
        binding->target->blamed = row;
}

static Words activation_words(const Vm *vm, const Activation *activation) {
    return activation->prototype
               ? words_for_line(activation->prototype,
                                activation->prototype->positions[activation->pc].line)
               : words_for_value(vm, activation->function);
}

static void print_stack(const Vm *vm, int rebuilt) {
    Activation activation;
    bool found = activation_first(&vm->execution, &activation);
    for (int level = 0; found && (level < SHOWN_FRAMES || level < rebuilt); level++) {
        Activation own = activation;
        found = activation_next(&activation);
        /* A native at the bottom is the host's. */
        if (found || own.prototype)
            fprintf(stderr, "      %s%s\n", activation_words(vm, &own).text,
                    level < rebuilt ? ", rebuilt" : "");
    }
    if (found)
        fputs("      ...\n", stderr);
}

static void print_operands(const Vm *vm, const UnitExit *exit, bool is_call) {
    const Value *base = vm->execution.base - exit->map.frames[exit->map.frame_count - 1].base;
    for (int i = 0; i < exit->cause.operand_count; i++) {
        const char *separator = is_call && i == 1 ? " of " : " and ";
        fprintf(stderr, "%s%s", i ? separator : "    seen:     ",
                words_for_value(vm, base[exit->cause.first_operand + i]).text);
    }
    if (exit->cause.operand_count)
        fputc('\n', stderr);
}

static void trace_failure(const Vm *vm, const Binding *binding, const UnitExit *exit, RowKey key,
                          const char *guard) {
    const Routine *site = value_as_pointer(binding->code.links[exit->cause.routine]);
    const Routine *root = value_as_pointer(binding->code.links[LINK_ROOT_ROUTINE]);
    const Notes *notes = binding->unit->notes;
    flockfile(stderr);
    fprintf(stderr, "tvm: deoptimized in %s", key.place);
    if (site != root)
        fprintf(stderr, ", inlined in %s", root->prototype->name);
    fprintf(stderr, ": %s\n    %s%s\n", key.subject, guard,
            exit->cause.was_hoisted ? ", tested before the loop" : "");
    if (notes && notes->expectations.items[exit->cause.number][0])
        fprintf(stderr, "    expected: %s\n", notes->expectations.items[exit->cause.number]);
    print_operands(vm, exit,
                   opcode_info[site->prototype->code[exit->cause.pc].opcode].site == SITE_CALL);
    fprintf(stderr, "    goes on with %d frame%s rebuilt:\n", exit->map.frame_count,
            exit->map.frame_count == 1 ? "" : "s");
    print_stack(vm, exit->map.frame_count);
    funlockfile(stderr);
}

void event_guard_failed(const Compiler *compiler, const Binding *binding, uint32_t exit_number,
                        bool is_first) {
    const JitOptions *options = &compiler->options;
    if (!options->account || (!is_first && !(options->report & REPORT_DEOPTS)))
        return;
    const UnitExit *exit = &binding->unit->exits.items[exit_number];
    const Routine *site = value_as_pointer(binding->code.links[exit->cause.routine]);
    Words place = words_for_site(site->prototype, exit->cause.pc);
    Words cause = {""};
    words_add(&cause, "%s at %s", exit->cause.reason,
              words_for_operation(site->prototype, exit->cause.pc).text);
    Words guard = {""};
    words_add(&guard, "guard %" PRIu32 " of %s", exit->cause.number, binding->unit->code.name);
    RowKey key = {SHEET_DEOPTS, place.text, .subject = cause.text};
    blame(compiler, binding, key, guard.text);
    if (!is_first)
        return;
    Routine *root = value_as_pointer(binding->code.links[LINK_ROOT_ROUTINE]);
    event_tally(compiler, SHEET_MEASURES, "deopts", policy_target(root, binding->unit->header));
    if (options->trace & TRACE_DEOPT)
        trace_failure(compiler->vm, binding, exit, key, guard.text);
}

/* Whatever can break an assumption makes vm->execution stand first. */
static Words find_writer(const Vm *vm) {
    if (gc_is_collecting(vm))
        return (Words){"a collection"};
    Activation activation;
    for (bool found = activation_first(&vm->execution, &activation); found;
         found = activation_next(&activation))
        if (activation.prototype)
            return activation_words(vm, &activation);
    return (Words){"tvm"};
}

void event_invalidated(const Compiler *compiler, const Binding *binding, LinkIndex broken,
                       const char *reason) {
    const JitOptions *options = &compiler->options;
    if (!options->account)
        return;
    event_tally(compiler, SHEET_MEASURES, "invalidations", binding->target);
    if (!options->trace && !options->report)
        return;
    Words cause = {""};
    if (broken == NO_LINK)
        words_add(&cause, "%s", reason);
    else
        cause = words_for_assumption(compiler->vm, &binding->unit->manifest, binding->code.links,
                                     broken);
    Words writer = find_writer(compiler->vm);
    Words code = {"invalidated "};
    words_add(&code, "%s", binding->unit->code.name);
    blame(compiler, binding, (RowKey){SHEET_DEOPTS, writer.text, .subject = cause.text}, code.text);
    event_trace(compiler, TRACE_ASSUMPTIONS | TRACE_DEOPT, "invalidated", binding->target,
                "%s, by %s", cause.text, writer.text);
}
