/* A site gets one case, or two where both are plausible: integers and floats, an array and a
 * dictionary. A missing case sends the program down the generic path and a spare one costs only a
 * test, so a case is left out only on evidence. */
#include "predictor/operands.h"

/* The share of the likelier of two cases. It is there to order them. */
static const double LIKELIER_SHARE = 0.75;

static void predict_one(SiteProfile *site, Observation key) {
    site->evidence = EVIDENCE_PREDICTED;
    profile_add_case(site, key, 1);
}

static void predict_two(SiteProfile *site, Observation likelier, Observation other) {
    site->evidence = EVIDENCE_PREDICTED;
    profile_add_case(site, likelier, LIKELIER_SHARE);
    profile_add_case(site, other, 1 - LIKELIER_SHARE);
}

static KindSet narrowed(KindSet kinds, KindSet allowed) {
    return kinds & allowed ? kinds & allowed : allowed;
}

static void predict_numbers(SiteProfile *site, Guess left, Guess right) {
    KindSet a = narrowed(left.kinds, NUMBERS);
    KindSet b = narrowed(right.kinds, NUMBERS);
    if (!(a & b & INTEGERS) || !((a | b) & FLOATS)) {
        predict_one(site, observe_types(a, b));
        return;
    }
    Observation integers = observe_types(INTEGERS, INTEGERS);
    /* Beside an integer, only a float makes the other case. */
    Observation floats = observe_types(b == INTEGERS ? FLOATS : a, a == INTEGERS ? FLOATS : b);
    if ((left.uses | right.uses) & USE_WITH_FLOATS)
        predict_two(site, floats, integers);
    else
        predict_two(site, integers, floats);
}

static void predict_order(SiteProfile *site, Guess left, Guess right) {
    KindSet either = left.kinds | right.kinds;
    if (either & STRINGS && !(either & NUMBERS))
        predict_one(site, observe_types(STRINGS, STRINGS));
    else
        predict_numbers(site, left, right);
}

/* The kind of a literal that is no number or string; else empty. */
static KindSet literal_kind(const Term *term) {
    if (term_comes_from(term, OP_NIL))
        return KINDS(KIND_NIL);
    if (term_comes_from(term, OP_FALSE) || term_comes_from(term, OP_TRUE))
        return KINDS(KIND_FALSE) | KINDS(KIND_TRUE);
    return 0;
}

/* The one kind to bet on for what is compared for equality. */
static KindSet likeliest_kind(KindSet kinds, KindSet otherwise) {
    static const KindSet order[] = {STRINGS, TABLES, INTEGERS, FLOATS, KINDS(KIND_CLOSURE)};
    for (size_t i = 0; i < COUNT_OF(order); i++)
        if (kinds & order[i])
            return order[i];
    return otherwise;
}

static void predict_equality(SiteProfile *site, const Operation *operation, Guess left,
                             Guess right) {
    KindSet left_literal = literal_kind(operation->operands[0]);
    KindSet literal = left_literal | literal_kind(operation->operands[1]);
    KindSet likely = left.kinds & right.kinds ? left.kinds & right.kinds : left.kinds | right.kinds;
    if (literal) {
        KindSet other = likeliest_kind(likely, TABLES);
        predict_two(site,
                    left_literal ? observe_types(literal, other) : observe_types(other, literal),
                    observe_types(literal, literal));
    } else if (likely && !(likely & ~NUMBERS)) {
        predict_numbers(site, left, right);
    } else {
        /* Of values about which nothing is known, those compared are mostly names and tokens. */
        KindSet kind = likeliest_kind(likely & ~NUMBERS, STRINGS);
        if (likely == kind)
            predict_one(site, observe_types(kind, kind));
        else
            predict_two(site, observe_types(kind, kind), observe_types(INTEGERS, INTEGERS));
    }
}

static void predict_concat(SiteProfile *site, const Operation *operation, const Guess *guesses) {
    KindSet all = 0;
    for (unsigned i = 0; i < operation->operand_count; i++) {
        KindSet kinds = guesses[operation->operands[i]->index].kinds & (STRINGS | NUMBERS);
        all |= kinds ? kinds : STRINGS;
    }
    predict_one(site, observe_types(all, all));
}

static void predict_for(SiteProfile *site, const Operation *operation, const Guess *guesses) {
    KindSet kinds[3];
    for (int i = 0; i < 3; i++)
        kinds[i] = narrowed(guesses[operation->operands[i]->index].kinds, NUMBERS);
    predict_one(site, observe_types(kinds[0] | kinds[2], kinds[1]));
}

static void predict_length(SiteProfile *site, Guess operand) {
    KindSet kinds = operand.kinds & (TABLES | STRINGS);
    if (kinds == TABLES || kinds == STRINGS)
        predict_one(site, observe_types(kinds, 0));
    else
        predict_two(site, observe_types(TABLES, 0), observe_types(STRINGS, 0));
}

/* Whether the program itself expects that the value may be nil. */
static bool is_tested_for_nil(const Term *term) {
    const Operation *test = term->consumer;
    if (!test)
        return false;
    Opcode opcode = test->instruction.opcode;
    if (opcode == OP_EQUAL || opcode == OP_NOT_EQUAL)
        return term_comes_from(test->operands[1], OP_NIL);
    return opcode == OP_NOT || opcode_info[opcode].site == SITE_BRANCH;
}

static bool may_meet_hole(const Operation *access, Guess table, Guess key) {
    if (access->instruction.opcode == OP_GET_INDEX)
        return is_tested_for_nil(access->result);
    return table.history & HISTORY_NEW_TABLE || key.history & HISTORY_INCREMENTED ||
           term_comes_from(access->operands[2], OP_NIL);
}

static void predict_element(SiteProfile *site, const Operation *access, Guess table, Guess key) {
    Observation item = observe_types(TABLES, INTEGERS) | INDEX_IN_ARRAY |
                       (may_meet_hole(access, table, key) ? INDEX_HOLE : 0);
    KindSet others = key.kinds ? key.kinds & ~NUMBERS : STRINGS;
    Observation entry = observe_types(TABLES, others) | INDEX_OUTSIDE_ARRAY;
    if (!others)
        predict_one(site, item);
    else if (key.kinds == others)
        predict_one(site, entry);
    else
        predict_two(site, item, entry);
}

static void predict_site(SiteProfile *site, const Operation *operation, const Guess *guesses) {
    Guess left = guesses[operation->operands[0]->index];
    Guess right = guesses[operation->operands[operation->operand_count > 1]->index];
    switch (operation->instruction.opcode) {
    case OP_GET_INDEX:
    case OP_SET_INDEX: predict_element(site, operation, left, right); break;
    case OP_LENGTH: predict_length(site, left); break;
    case OP_CONCAT: predict_concat(site, operation, guesses); break;
    case OP_FOR_PREPARE: predict_for(site, operation, guesses); break;
    case OP_EQUAL:
    case OP_NOT_EQUAL: predict_equality(site, operation, left, right); break;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL: predict_order(site, left, right); break;
    default: predict_numbers(site, left, right); break;
    }
}

void operands_predict(const Terms *terms, const Guess *guesses, Profile *profile) {
    const Prototype *prototype = terms->prototype;

    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        SiteKind kind = opcode_info[operation->instruction.opcode].site;
        if ((kind == SITE_TYPES || kind == SITE_INDEX) && operation->operand_count > 0)
            predict_site(&profile->sites[prototype->site_of[pc]], operation, guesses);
    }
}
