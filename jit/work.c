/* The work that the predictor expects of a target, which orders the queue where nothing is counted.
 *
 * Heat takes each instruction to run once for each call or iteration. Predicted frequencies tell
 * which are skipped, and carry over to the callees that the target's code is likely to inline. */
#include "jit/compiler.h"

/* Of Target.work: nothing is predicted, or it is being worked out. */
static const double NO_WORK = -1;

static double predicted_work(const Compiler *compiler, Target *target);

/* Only callees that are hot themselves are looked into, so that cold code is never predicted. */
static double work_of_callees(const Compiler *compiler, const SiteProfile *site) {
    double work = 0;
    for (uint32_t i = 0; i < compiler->queue.count; i++) {
        Target *callee = compiler->queue.items[i];
        for (unsigned j = 0; j < site->case_count && callee->header == WHOLE_FUNCTION; j++)
            if (observed_target(site->cases[j].key) == callee->routine->target &&
                predicted_work(compiler, callee) > 0)
                work += site->cases[j].share * callee->work;
    }
    return work;
}

static double predicted_work(const Compiler *compiler, Target *target) {
    if (target->work != 0)
        return target->work;
    target->work = NO_WORK;
    Prototype *prototype = target->routine->prototype;
    Profile *profile = profile_make(compiler->options.profile, prototype);
    bool is_predicted = false;
    double work = 0;
    for (uint32_t pc = target_first_pc(target); pc < target->end; pc++) {
        work += profile->frequencies[pc];
        if (prototype->site_of[pc] == NO_SITE)
            continue;
        const SiteProfile *site = profile_site(profile, pc);
        is_predicted |= site->evidence == EVIDENCE_PREDICTED;
        if (opcode_info[prototype->code[pc].opcode].site == SITE_CALL)
            work += profile->frequencies[pc] * work_of_callees(compiler, site);
    }
    double entries = profile->frequencies[target_first_pc(target)];
    profile_free(profile);
    if (is_predicted && entries > 0)
        target->work = work / entries;
    return target->work;
}

double work_weigh_heat(Compiler *compiler, Target *target) {
    if (compiler->vm->counting == COUNTING_OFF && target->work == 0) {
        double start = clock_seconds();
        predicted_work(compiler, target);
        compiler->statistics.profile_seconds += clock_seconds() - start;
    }
    /* Callees have heat of their own, so they only make up for what is skipped. Otherwise large
     * units would hold up the small ones that they call. */
    double weight = target->work / (target->end - target_first_pc(target));
    return (double)target->heat * (weight > 0 && weight < 1 ? weight : 1);
}
