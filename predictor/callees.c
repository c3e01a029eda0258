#include "predictor/callees.h"

#include "predictor/known.h"
#include "vm/bytecode/chunk.h"
#include "vm/object/function.h"
#include "vm/object/names.h"

/* With more candidates than this, testing for each costs more than it is likely to gain. */
enum { CANDIDATE_LIMIT = 4 };

/* What speaks for a candidate. Each outweighs those before it. */
enum { FIT_NAME = 1, FIT_ARITY = 2, FIT_CHUNK = 4, FIT_OWNER = 8 };

static uint32_t hash_name(const char *name) {
    return name_with_bytes(0, name, strlen(name));
}

void directory_add(Directory *directory, const Chunk *chunk) {
    for (uint32_t i = 1; i < chunk->prototypes.count; i++) {
        const Prototype *prototype = chunk->prototypes.items[i];
        VECTOR_PUSH(*directory, (Definition){hash_name(function_own_name(prototype)), prototype});
    }
}

static void predict_target(SiteProfile *site, const Operation *call, uint64_t target,
                           double share) {
    site->evidence = EVIDENCE_PREDICTED;
    profile_add_case(site, observe_call(target, call->instruction.a), share);
}

/* BUILTIN_NONE for the rest of the library. */
static Builtin builtin_of(const KnownFunction *function) {
    static const char *const names[BUILTIN_COUNT] = {
#define X(name, text) [BUILTIN_##name] = (text),
        BUILTINS(X)
#undef X
    };
    char name[32];
    snprintf(name, sizeof name, "%s%s%s", function->library ? function->library : "",
             function->library ? "." : "", function->name);
    for (Builtin builtin = BUILTIN_NONE + 1; builtin < BUILTIN_COUNT; builtin++)
        if (strcmp(names[builtin], name) == 0)
            return builtin;
    return BUILTIN_NONE;
}

/* How much of a function's name is the table that it was defined in: "Class:" of "Class:method". */
static size_t owner_length(const Prototype *prototype) {
    return (size_t)(function_own_name(prototype) - prototype->name);
}

/* `Class.f()` means the `f` of Class, and `self:f()` that of the caller's own class. */
static bool has_expected_owner(const Terms *terms, const Operation *load,
                               const Prototype *candidate) {
    size_t length = owner_length(candidate);
    if (load->operand_count == 0 || length == 0)
        return load->operand_count == 0 && length == 0;
    const Term *receiver = load->operands[0];
    const char *owner = operation_name(terms, term_origin(receiver));
    size_t expected = strlen(owner) + 1;
    if (term_is_self(terms, receiver)) {
        owner = terms->prototype->name;
        expected = owner_length(terms->prototype);
    }
    return expected == length && memcmp(owner, candidate->name, length - 1) == 0;
}

static unsigned fit_of(const Terms *terms, const Operation *call, const Operation *load,
                       const Prototype *candidate) {
    bool is_neighbour = candidate->chunk == terms->prototype->chunk;
    if (load->instruction.opcode == OP_GET_UPVALUE && owner_length(candidate) == 0 && !is_neighbour)
        return 0;
    unsigned arguments = call->instruction.a + ((call->instruction.flags & FLAG_OPEN) != 0);
    return FIT_NAME | (candidate->parameter_count == arguments ? FIT_ARITY : 0) |
           (is_neighbour ? FIT_CHUNK : 0) |
           (has_expected_owner(terms, load, candidate) ? FIT_OWNER : 0);
}

static void predict_by_name(const Directory *directory, const Terms *terms, const Operation *call,
                            const Operation *load, SiteProfile *site) {
    uint32_t hash = hash_name(operation_name(terms, load));
    const Prototype *best[CANDIDATE_LIMIT];
    unsigned best_fit = FIT_NAME;
    unsigned count = 0;
    for (uint32_t i = 0; i < directory->count; i++) {
        const Definition *definition = &directory->items[i];
        unsigned fit =
            definition->name_hash == hash ? fit_of(terms, call, load, definition->prototype) : 0;
        if (fit > best_fit) {
            best_fit = fit;
            count = 0;
        }
        if (fit == best_fit && count++ < CANDIDATE_LIMIT)
            best[count - 1] = definition->prototype;
    }
    for (unsigned i = 0; count <= CANDIDATE_LIMIT && i < count; i++)
        predict_target(site, call, target_of_identity(best[i]->identity), 1.0 / count);
}

static void predict_call(const Directory *directory, const Terms *terms, const Operation *call,
                         SiteProfile *site) {
    const KnownFunction *known = known_callee(terms, call);
    const Operation *load = term_origin(call->operands[0]);
    if (known)
        predict_target(site, call, TARGET_NATIVE + builtin_of(known), 1);
    else if (load && load->instruction.opcode == OP_CLOSURE)
        predict_target(
            site, call,
            target_of_identity(terms->prototype->children[load->instruction.b]->identity), 1);
    else if (load && operation_name(terms, load)[0])
        predict_by_name(directory, terms, call, load, site);
}

static void predict_iterator(const Terms *terms, const Operation *call, SiteProfile *site) {
    const KnownFunction *maker = known_callee(terms, term_origin(call->operands[0]));
    Builtin builtin = maker ? builtin_of(maker) : BUILTIN_NONE;
    if (builtin == BUILTIN_PAIRS || builtin == BUILTIN_IPAIRS)
        builtin = builtin == BUILTIN_PAIRS ? BUILTIN_NEXT : BUILTIN_IPAIRS_STEP;
    if (maker)
        predict_target(site, call, TARGET_NATIVE + builtin, 1);
}

void callees_predict(const Directory *directory, const Terms *terms, Profile *profile) {
    const Prototype *prototype = terms->prototype;
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        if (opcode_info[operation->instruction.opcode].site != SITE_CALL)
            continue;
        SiteProfile *site = &profile->sites[prototype->site_of[pc]];
        if (operation->instruction.opcode == OP_ITERATE_CALL)
            predict_iterator(terms, operation, site);
        else
            predict_call(directory, terms, operation, site);
    }
}
