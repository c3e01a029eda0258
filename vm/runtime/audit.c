/* Exact counts: see audit.h. */
#include "vm/runtime/audit.h"

#include "vm/interpreter/sighting.h"
#include "vm/runtime/inspect.h"

#include <stdlib.h>

Audit *audit_new(Prototype *prototype) {
    Audit *audit = memory_zeroed(1, sizeof *audit + prototype->length * sizeof(AuditSite));
    audit->next = AUDIT_FOLLOW(prototype->audits);
    while (!__atomic_compare_exchange_n(&prototype->audits, &audit->next, audit, true,
                                        __ATOMIC_RELEASE, __ATOMIC_ACQUIRE))
        continue;
    return audit;
}

void audit_free_all(Prototype *prototype) {
    for (Audit *audit; (audit = prototype->audits); free(audit)) {
        prototype->audits = audit->next;
        for (AuditSite *site = audit->sites; site < audit->sites + prototype->length; site++)
            for (AuditCase *item; (item = site->cases); free(item))
                site->cases = item->next;
    }
}

/* One kind stands for all those of a type. Of several types, the first is taken. */
static KindSet type_of(KindSet kinds) {
    Kind kind = kinds ? (Kind)__builtin_ctz(kinds) : KIND_NIL;
    switch (kind) {
    case KIND_TRUE: return KINDS(KIND_FALSE);
    case KIND_BIG_INTEGER: return KINDS(KIND_SMALL_INTEGER);
    case KIND_NATIVE: return KINDS(KIND_CLOSURE);
    default: return KINDS(kind);
    }
}

Observation audit_outcome(Opcode opcode, Observation key) {
    if (!audit_counts_types(opcode))
        return observed_target(key);
    const KindSet floats = KINDS(KIND_FLOAT);
    const KindSet numbers = floats | KINDS(KIND_SMALL_INTEGER) | KINDS(KIND_BIG_INTEGER);
    KindSet left = observed_left(key);
    KindSet right = observed_right(key);
    if ((left & numbers) && (right & numbers) && ((left | right) & floats))
        return observe_types(floats, floats);
    return observe_types(type_of(left), type_of(right));
}

static void count_outcome(AuditSite *site, Observation outcome) {
    counter_add_own(&site->sides[0]);
    AuditCase **link = &site->cases;
    for (int i = 0; i < AUDIT_CASE_LIMIT; i++, link = &(*link)->next) {
        if (!*link) {
            AuditCase *added = memory_zeroed(1, sizeof *added);
            added->outcome = outcome;
            __atomic_store_n(link, added, __ATOMIC_RELEASE);
        }
        if ((*link)->outcome == outcome) {
            counter_add_own(&(*link)->count);
            return;
        }
    }
}

void audit_observation(Vm *vm, AuditSite *site, Opcode opcode, Observation key) {
    if (site == vm->audited_already)
        vm->audited_already = NULL;
    else if (audit_counts_outcomes(opcode))
        count_outcome(site, audit_outcome(opcode, key));
}

void audit_operands(AuditSite *site, Value left, Value right) {
    count_outcome(site, audit_outcome(OP_ADD, sight_values(left, right).key));
}

void audit_callee(AuditSite *site, Value function) {
    count_outcome(site, audit_outcome(OP_CALL, sight_callee(function, 0, false).key));
}

void audit_abandon(const Execution *execution, const Value *survivor) {
    Activation activation;
    for (bool found = activation_first(execution, &activation);
         found && activation.physical_base > survivor; found = activation_next(&activation)) {
        if (!activation.prototype || !activation.position)
            continue;
        const Routine *routine =
            link_kind(activation.position) == LINK_COMPILED
                ? compiled_routine(link_pointer(activation.position), activation.inline_depth)
                : frame_routine(activation.base);
        routine->details->audit->sites[activation.pc].abandoned++;
    }
}
