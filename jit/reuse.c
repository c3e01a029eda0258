/* Using a unit that another state has made, in this run or an earlier one. */
#include "jit/account/events.h"
#include "vm/bytecode/chunk.h"

enum {
    /* A unit passes on no more compilations than this, or a target would wait ever longer. */
    INHERITED_COMPILATION_LIMIT = 5,
    GENERATED_CODE_VISITS = 4, /* some hundreds of calls or iterations */
};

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

static bool adopt(Compiler *compiler, Target *target, Unit *unit, bool explains) {
    LinkIndex misfit = NO_LINK;
    Binding *binding =
        binding_new(compiler->vm, &compiler->store->jobs, unit, target->routine, &misfit);
    if (explains && misfit != NO_LINK)
        event_trace(compiler, TRACE_COMPILE, "passed over code for", target,
                    "it was made for another %s",
                    question_text(unit->manifest.entries.items[misfit].question));
    if (!binding)
        return false;
    reuse_note_tried(target, unit);
    while (target->compilations < unit->generation &&
           target->compilations < INHERITED_COMPILATION_LIMIT)
        target->compilations++;
    target->heat = 0;
    lessons_learn(compiler->vm, binding);
    if (unit->generation == GENERATION_AHEAD && !compiler->ahead_since)
        compiler->ahead_since = clock_seconds();
    pipeline_map(compiler, binding);
    compiler_install(compiler, target, binding);
    ++*(unit->is_from_cache ? &compiler->statistics.cache_hits : &compiler->statistics.reused);
    event_trace(compiler, TRACE_COMPILE, "reused", target, "%s",
                unit->is_from_cache ? "from the cache" : "compiled earlier in this run");
    announce(compiler, target, binding);
    return true;
}

/* Code whose guards fail gives way only to code that was made later, and so knows more. */
static bool is_worth_trying(const Compiler *compiler, const Target *target, const Unit *unit) {
    for (size_t i = 0; i < COUNT_OF(target->tried); i++)
        if (target->tried[i] == unit->serial)
            return false;
    if (unit->is_outgrown && runs_can_compile(compiler))
        return false;
    return !target->binding || unit->generation > target->binding->unit->generation;
}

bool reuse_stored(Compiler *compiler, Target *target, Unit **unfinished) {
    if (!compiler->store->is_shared || compiler->is_ahead)
        return false;
    cache_load(compiler->store, target->routine->prototype);
    Unit *found[STORE_VERSION_LIMIT];
    unsigned count =
        store_find(compiler->store, target->routine->prototype->identity, target->header, found);
    bool is_adopted = false;
    for (unsigned i = 0; i < count && !is_adopted; i++) {
        if (!is_worth_trying(compiler, target, found[i]))
            continue;
        if (found[i]->library)
            is_adopted = adopt(compiler, target, found[i], unfinished != NULL);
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
    /* Looking in the cache costs as much as loading a small chunk. So the one call of a file's main
     * function does not, nor does code from `load` while it is cold. */
    const Prototype *prototype = target->routine->prototype;
    bool is_main = target->header == WHOLE_FUNCTION && prototype->first_line == 0;
    if (prototype->chunk->file_hash ? is_main && visits == 1 : visits < GENERATED_CODE_VISITS)
        return false;
    runs_review_ahead_code(compiler);
    return (visits & (visits - 1)) == 0 && reuse_stored(compiler, target, NULL);
}
