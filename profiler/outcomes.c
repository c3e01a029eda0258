/* Tallies of outcomes: see outcomes.h. */
#include "profiler/outcomes.h"

#include "vm/bytecode/counter.h"

#include <stdlib.h>

static void add_count(Tally *tally, Observation outcome, uint64_t count) {
    for (uint32_t i = 0; i < tally->counts.count; i++) {
        if (tally->counts.items[i].outcome == outcome) {
            tally->counts.items[i].count += count;
            return;
        }
    }
    if (tally->counts.count < AUDIT_CASE_LIMIT)
        VECTOR_PUSH(tally->counts, (OutcomeCount){outcome, count});
}

void tally_add_site(Tally *tally, const Prototype *prototype, uint32_t pc) {
    bool is_branch = opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH;
    for (const Audit *audit = AUDIT_FOLLOW(prototype->audits); audit; audit = audit->next) {
        const AuditSite *site = &audit->sites[pc];
        for (const AuditCase *item = AUDIT_FOLLOW(site->cases); item;
             item = AUDIT_FOLLOW(item->next))
            add_count(tally, item->outcome, counter_read(&item->count));
        for (int side = BRANCH_FELL; side <= BRANCH_JUMPED; side++) {
            uint64_t count = counter_read(&site->sides[side]);
            tally->executions += count;
            if (is_branch)
                add_count(tally, (Observation)side, count);
        }
    }
}

void tally_free(Tally *tally) {
    free(tally->counts.items);
}

uint64_t tally_count(const Tally *tally, Observation outcome) {
    for (uint32_t i = 0; i < tally->counts.count; i++)
        if (tally->counts.items[i].outcome == outcome)
            return tally->counts.items[i].count;
    return 0;
}

Observation tally_commonest(const Tally *tally) {
    OutcomeCount best = {0};
    for (uint32_t i = 0; i < tally->counts.count; i++) {
        OutcomeCount item = tally->counts.items[i];
        if (item.count > best.count || (item.count == best.count && item.outcome < best.outcome))
            best = item;
    }
    return best.outcome;
}

double outcome_predicted_share(const SiteProfile *site, Opcode opcode, Observation outcome) {
    double share = 0;
    for (unsigned i = 0; i < site->case_count; i++)
        if (audit_outcome(opcode, site->cases[i].key) == outcome)
            share += site->cases[i].share;
    return share < 1 ? share : 1;
}

Observation outcome_expected(const SiteProfile *site, Opcode opcode) {
    Observation best = 0;
    double best_share = -1;
    for (unsigned i = 0; i < site->case_count; i++) {
        Observation outcome = audit_outcome(opcode, site->cases[i].key);
        double share = outcome_predicted_share(site, opcode, outcome);
        if (share > best_share) {
            best = outcome;
            best_share = share;
        }
    }
    return best;
}

static const char *type_name(KindSet type) {
    Kind kind = (Kind)__builtin_ctz(type);
    if (kind == KIND_SMALL_INTEGER)
        return "integer";
    return kind == KIND_FLOAT ? "float" : kind_type_name(kind);
}

void outcome_name_types(Observation outcome, char name[OUTCOME_NAME_SIZE]) {
    KindSet left = observed_left(outcome);
    KindSet right = observed_right(outcome);
    snprintf(name, OUTCOME_NAME_SIZE, "%s%s%s", type_name(left), left == right ? "" : "/",
             left == right ? "" : type_name(right));
}

const char *outcome_name_native(Observation target) {
    static const char *const builtin_names[BUILTIN_COUNT] = {"a library function",
#define X(name, text) text,
                                                             BUILTINS(X)
#undef X
    };
    uint64_t builtin = target - TARGET_NATIVE;
    return builtin < BUILTIN_COUNT ? builtin_names[builtin] : "no function";
}
