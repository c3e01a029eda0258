/* Three sweeps: forward from literals and operators, backward from uses, and forward again once the
 * values from outside have been given the kinds that their uses suggest. Sets only ever grow. */
#include "predictor/inference.h"

#include "predictor/known.h"

/* Each round carries a fact around one more loop or against the order of the code once more. Few
 * facts need more than this, and a fixed number keeps the time linear. */
enum { ROUNDS = 3 };

typedef struct Inference {
    const Terms *terms;
    Guess *guesses;
} Inference;

static Guess *guess_of(const Inference *inference, const Term *term) {
    return &inference->guesses[term->index];
}

static Guess *operand_of(const Inference *inference, const Operation *operation, unsigned index) {
    return guess_of(inference, operation->operands[index]);
}

static Guess *last_operand_of(const Inference *inference, const Operation *operation) {
    return operand_of(inference, operation, operation->operand_count - 1);
}

/* Forward. */

static KindSet arithmetic_kinds(KindSet left, KindSet right) {
    return (left & right & INTEGERS) | ((left | right) & FLOATS);
}

static KindSet constant_kinds(const Constant *constant) {
    static const KindSet kinds[] = {
        [CONSTANT_INTEGER] = INTEGERS, [CONSTANT_FLOAT] = FLOATS, [CONSTANT_STRING] = STRINGS};
    return kinds[constant->kind];
}

static KindSet call_kinds(const Inference *inference, const Operation *call) {
    const KnownFunction *callee = known_callee(inference->terms, call);
    switch (callee ? callee->result : SORT_ANY) {
    case SORT_INTEGER: return INTEGERS;
    case SORT_FLOAT: return FLOATS;
    case SORT_STRING: return STRINGS;
    case SORT_TABLE: return TABLES;
    case SORT_NUMBER: {
        if (call->instruction.flags & FLAG_OPEN)
            return NUMBERS;
        /* Only math.random goes without arguments. */
        KindSet kinds = call->operand_count == FIRST_ARGUMENT ? FLOATS : 0;
        for (unsigned i = FIRST_ARGUMENT; i < call->operand_count; i++)
            kinds |= operand_of(inference, call, i)->kinds & NUMBERS;
        return kinds;
    }
    default: return 0;
    }
}

static KindSet result_kinds(const Inference *inference, const Operation *operation) {
    const Terms *terms = inference->terms;
    switch (operation->instruction.opcode) {
    case OP_CONSTANT: return constant_kinds(&terms->prototype->constants[operation->instruction.b]);
    case OP_NEW_TABLE: return TABLES;
    case OP_CLOSURE: return KINDS(KIND_CLOSURE);
    case OP_CONCAT: return STRINGS;
    case OP_DIV:
    case OP_POW: return FLOATS;
    case OP_BAND:
    case OP_BOR:
    case OP_BXOR:
    case OP_SHL:
    case OP_SHR:
    case OP_BNOT:
    case OP_LENGTH: return INTEGERS;
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_IDIV:
    case OP_MOD:
    case OP_NEGATE:
    case OP_FOR_ENTER: /* whose variable is start + step */
        return arithmetic_kinds(operand_of(inference, operation, 0)->kinds,
                                last_operand_of(inference, operation)->kinds);
    case OP_CALL: return call_kinds(inference, operation);
    case OP_ITERATE_CALL:
        return known_role(terms, term_origin(operation->operands[0])) == ROLE_COUNTS_UP ? INTEGERS
                                                                                        : 0;
    default: return 0;
    }
}

static unsigned result_history(const Terms *terms, const Operation *operation) {
    if (operation->instruction.opcode == OP_NEW_TABLE)
        return HISTORY_NEW_TABLE;
    if (operation->instruction.opcode == OP_ADD && term_constant(terms, operation->operands[1]))
        return HISTORY_INCREMENTED;
    return 0;
}

static void sweep_forward(const Inference *inference) {
    const Terms *terms = inference->terms;
    uint32_t next_move = 0;
    for (uint32_t pc = 0; pc < terms->prototype->length; pc++) {
        for (; next_move < terms->moves.count && terms->moves.items[next_move].pc == pc;
             next_move++) {
            const Guess *from = guess_of(inference, terms->moves.items[next_move].from);
            Guess *to = guess_of(inference, terms->moves.items[next_move].to);
            to->kinds |= from->kinds;
            to->history |= from->history;
        }
        const Operation *operation = &terms->operations[pc];
        if (operation->result) {
            Guess *result = guess_of(inference, operation->result);
            result->kinds |= result_kinds(inference, operation);
            result->history |= result_history(terms, operation);
        }
    }
}

/* Backward. */

static bool must_be_integer(const Guess *guess) {
    return guess->uses & (USE_INTEGER | USE_KEY) && guess->kinds != FLOATS;
}

static unsigned float_company(const Guess *guess) {
    bool is_floaty = guess->kinds & FLOATS || guess->uses & USE_WITH_FLOATS;
    return is_floaty && !must_be_integer(guess) ? USE_WITH_FLOATS : 0;
}

static void use_operands(const Inference *inference, const Operation *operation, unsigned uses) {
    for (unsigned i = 0; i < operation->operand_count; i++)
        operand_of(inference, operation, i)->uses |= uses;
}

static void use_in_arithmetic(const Inference *inference, const Operation *operation) {
    Guess *result = guess_of(inference, operation->result);
    unsigned company = float_company(result) | float_company(operand_of(inference, operation, 0)) |
                       float_company(last_operand_of(inference, operation));
    result->uses |= company;
    use_operands(inference, operation,
                 USE_NUMBER | (must_be_integer(result) ? USE_INTEGER : company));
}

/* A value is likely of the same type as what it is compared with. */
static unsigned uses_like(const Guess *other) {
    if (other->kinds & NUMBERS || other->uses & USE_NUMBER)
        return USE_NUMBER | float_company(other);
    return other->kinds == STRINGS ? USE_STRING : 0;
}

static void use_in_comparison(const Inference *inference, const Operation *operation,
                              unsigned uses) {
    Guess *left = operand_of(inference, operation, 0);
    Guess *right = operand_of(inference, operation, 1);
    left->uses |= uses | uses_like(right);
    right->uses |= uses | uses_like(left);
}

static unsigned uses_of_sort(Sort sort) {
    switch (sort) {
    case SORT_INTEGER: return USE_NUMBER | USE_INTEGER;
    case SORT_FLOAT: return USE_NUMBER | USE_WITH_FLOATS;
    case SORT_NUMBER: return USE_NUMBER;
    case SORT_STRING: return USE_STRING;
    case SORT_TABLE: return USE_TABLE;
    default: return 0;
    }
}

static void use_as_arguments(const Inference *inference, const Operation *call) {
    const KnownFunction *callee = known_callee(inference->terms, call);
    for (unsigned i = 0; callee && callee->arguments[i] && FIRST_ARGUMENT + i < call->operand_count;
         i++)
        operand_of(inference, call, FIRST_ARGUMENT + i)->uses |=
            uses_of_sort((Sort)callee->arguments[i]);
}

static void note_uses(const Inference *inference, const Operation *operation) {
    switch (operation->instruction.opcode) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_DIV:
    case OP_IDIV:
    case OP_MOD:
    case OP_POW:
    case OP_NEGATE: use_in_arithmetic(inference, operation); break;
    case OP_BAND:
    case OP_BOR:
    case OP_BXOR:
    case OP_SHL:
    case OP_SHR:
    case OP_BNOT:
    case OP_FOR_PREPARE: use_operands(inference, operation, USE_NUMBER | USE_INTEGER); break;
    case OP_EQUAL:
    case OP_NOT_EQUAL: use_in_comparison(inference, operation, 0); break;
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL: use_in_comparison(inference, operation, USE_ORDERED); break;
    case OP_GET_INDEX:
    case OP_SET_INDEX:
        operand_of(inference, operation, 0)->uses |= USE_TABLE;
        operand_of(inference, operation, 1)->uses |= USE_KEY;
        break;
    case OP_GET_FIELD:
    case OP_SET_FIELD: operand_of(inference, operation, 0)->uses |= USE_TABLE; break;
    case OP_CALL:
    case OP_TAIL_CALL: use_as_arguments(inference, operation); break;
    default: break;
    }
}

static void sweep_backward(const Inference *inference) {
    const Terms *terms = inference->terms;
    uint32_t moves_left = terms->moves.count;
    for (uint32_t pc = terms->prototype->length; pc-- > 0;) {
        note_uses(inference, &terms->operations[pc]);
        for (; moves_left > 0 && terms->moves.items[moves_left - 1].pc == pc; moves_left--) {
            Guess *from = guess_of(inference, terms->moves.items[moves_left - 1].from);
            Guess *to = guess_of(inference, terms->moves.items[moves_left - 1].to);
            from->uses |= to->uses;
            to->uses |= float_company(from);
        }
    }
}

/* In between. */

static KindSet kinds_from_uses(const Guess *guess) {
    if (guess->uses & USE_NUMBER)
        return must_be_integer(guess) ? INTEGERS : NUMBERS;
    if (guess->uses & USE_STRING)
        return STRINGS;
    if (guess->uses & USE_TABLE)
        return TABLES;
    if (guess->uses & USE_ORDERED)
        return must_be_integer(guess) ? INTEGERS : NUMBERS;
    return 0;
}

/* What is seen to be stored in a place is evidence of the rest, but not proof: `self.x = 0` is how
 * floats are reset too. */
static void guess_foreign_values(const Inference *inference) {
    const Terms *terms = inference->terms;
    for (uint32_t i = 0; i < terms->all.count; i++) {
        const Term *term = terms->all.items[i];
        Guess *guess = &inference->guesses[i];
        if (!term->is_foreign)
            continue;
        bool is_first_result = term->producer && term->producer->result == term;
        const KnownFunction *callee = is_first_result ? known_callee(terms, term->producer) : NULL;
        bool is_known = (callee && callee->result != SORT_ANY) ||
                        (term->producer && term->producer->instruction.opcode == OP_ITERATE_CALL &&
                         guess->kinds);
        KindSet used = kinds_from_uses(guess);
        if (!is_known && (guess->kinds == 0 || ((used & NUMBERS) && !(guess->kinds & FLOATS))))
            guess->kinds |= used;
    }
}

void inference_follow_values(const Terms *terms, Guess *guesses) {
    for (int round = 0; round < ROUNDS; round++)
        sweep_forward(&(Inference){terms, guesses});
}

void inference_complete(const Terms *terms, Guess *guesses) {
    Inference inference = {terms, guesses};
    inference_follow_values(terms, guesses);
    for (int round = 0; round < ROUNDS; round++)
        sweep_backward(&inference);
    guess_foreign_values(&inference);
    inference_follow_values(terms, guesses);
}
