/* Using a unit that another state has made.
 *
 * Such code skips the interpreter, so this state lacks what its maker had learned. The unit brings
 * that along. Otherwise the next compilation would make the same mistakes again. */
#include "jit/compiler.h"
#include "vm/interpreter/interpreter.h"

/* A unit passes on no more compilations than this, or a target would wait ever longer. */
enum { INHERITED_COMPILATION_LIMIT = 5 };

void reuse_note_lessons(Unit *unit, const uint64_t *answers) {
    static const SiteHistory blank;
    for (LinkIndex link = 0; link < unit->manifest.entries.count; link++) {
        const Routine *routine = unit_routine(unit, answers, link);
        for (uint32_t pc = 0; routine && pc < routine->prototype->length; pc++) {
            SiteHistory history = policy_history(routine, pc);
            if (memcmp(&history, &blank, sizeof history) != 0)
                VECTOR_PUSH(unit->lessons, (Lesson){link, pc, history});
        }
    }
}

static void learn_lessons(const Binding *binding) {
    const Unit *unit = binding->unit;
    for (uint32_t i = 0; i < unit->lessons.count; i++) {
        const Lesson *lesson = &unit->lessons.items[i];
        SiteHistory *own = policy_history_place(
            value_as_pointer(binding->code.links[lesson->routine]), lesson->pc);
        if (own->failures <= lesson->history.failures)
            *own = lesson->history;
    }
}

/* When a guard fails, the interpreter has to record what it met. */
static void start_profiling(Vm *vm, const Binding *binding) {
    for (LinkIndex link = 0; link < binding->unit->manifest.entries.count; link++) {
        Routine *routine = unit_routine(binding->unit, binding->code.links, link);
        if (routine && COUNTERS_IF_ANY(routine->prototype->feedback))
            routine_start_profiling(vm, routine);
    }
}

/* The log is told the profiles as they are now. */
static void announce(const Compiler *compiler, const Target *target, const Binding *binding) {
    const Unit *unit = binding->unit;
    for (uint32_t i = 0; compiler->options.compiled && i < unit->positions.count; i++) {
        LinkIndex link = unit->positions.items[i].routine;
        bool is_first = true;
        for (uint32_t j = i; is_first && j-- > 0;)
            is_first = unit->positions.items[j].routine != link;
        if (!is_first)
            continue;
        const Routine *routine = value_as_pointer(binding->code.links[link]);
        Profile *profile = compiler->options.profile(routine->prototype);
        pipeline_announce(compiler, link == LINK_ROOT_ROUTINE ? target : NULL, profile);
        profile_free(profile);
    }
}

void reuse_note_tried(Target *target, const Unit *unit) {
    target->tried[target->tried_count++ % COUNT_OF(target->tried)] = unit->serial;
    if (target->generation < unit->generation)
        target->generation = unit->generation;
}

static bool adopt(Compiler *compiler, Target *target, Unit *unit) {
    Binding *binding = binding_new(compiler->vm, unit, target->routine);
    if (!binding)
        return false;
    reuse_note_tried(target, unit);
    while (target->compilations < unit->generation &&
           target->compilations < INHERITED_COMPILATION_LIMIT)
        target->compilations++;
    target->heat = 0;
    learn_lessons(binding);
    start_profiling(compiler->vm, binding);
    pipeline_map(compiler, binding);
    compiler_install(compiler, target, binding);
    compiler->statistics.reused++;
    pipeline_trace(compiler, "reused", target, "compiled for another thread");
    announce(compiler, target, binding);
    return true;
}

/* Code whose guards fail gives way only to code that was made later, and so knows more. */
static bool is_worth_trying(const Target *target, const Unit *unit) {
    for (size_t i = 0; i < COUNT_OF(target->tried); i++)
        if (target->tried[i] == unit->serial)
            return false;
    return !target->binding || unit->generation > target->binding->unit->generation;
}

bool reuse_stored(Compiler *compiler, Target *target, Unit **unfinished) {
    if (!compiler->store->is_shared)
        return false;
    Unit *found[STORE_VERSION_LIMIT];
    unsigned count =
        store_find(compiler->store, target->routine->prototype->identity, target->header, found);
    bool is_adopted = false;
    for (unsigned i = 0; i < count && !is_adopted; i++) {
        if (!is_worth_trying(target, found[i]))
            continue;
        if (found[i]->library)
            is_adopted = adopt(compiler, target, found[i]);
        else if (unfinished && !*unfinished)
            *unfinished = unit_retain(found[i]);
    }
    for (unsigned i = 0; i < count; i++)
        unit_release(found[i]);
    return is_adopted;
}

/* A unit often fits only once the program has made its shapes and closures, so this keeps trying,
 * ever more rarely. */
bool reuse_on_visit(Compiler *compiler, Target *target) {
    uint32_t visits = ++target->visits;
    return (visits & (visits - 1)) == 0 && reuse_stored(compiler, target, NULL);
}
