/* Each clue is a question to the survey, the outline or the lexicon. */
#include "predictor/clues.h"

#include "predictor/lexicon.h"

/* Of the variable, and of what was put in it. */
static uint32_t meanings_of(const Survey *survey, const Term *term) {
    const Term *value = survey_definition(survey, term);
    return lexicon_read(survey_name(survey, term)).meanings |
           (value != term ? lexicon_read(survey_name(survey, value)).meanings : 0);
}

static bool is_limit(const Survey *survey, const Term *term) {
    return survey_form(survey, survey_definition(survey, term)) == FORM_LENGTH ||
           meanings_of(survey, term) & MEANINGS(MEANING_LIMIT);
}

static unsigned clues_in_source(const Survey *survey, const Term *value) {
    const Prototype *prototype = survey->prototype;
    if (survey_is_parameter(survey, value) && value->index < OUTLINED_ARGUMENTS) {
        const NameFacts *facts =
            outline_find(prototype, NAME_FUNCTION, function_own_name(prototype));
        return facts->passed[value->index] == FORMS(FORM_NIL) ? CLUE_LEFT_OUT : 0;
    }
    if (survey_form(survey, value) == FORM_CALL) {
        uint32_t meanings =
            lexicon_read(survey_name(survey, value->producer->operands[0])).meanings;
        return meanings & MEANINGS(MEANING_SEARCH) ? CLUE_SEARCH : 0;
    }
    const NameFacts *uses = survey_uses(survey, value);
    if (uses->loads == 0)
        return 0;
    return CLUE_STATE |
           (uses->stored & ~(FORMS(FORM_NIL) | FORMS(FORM_FALSE)) ? 0 : CLUE_NEVER_SET);
}

unsigned clues_in_operands(const Survey *survey, const Branch *branch) {
    if (branch->test == TEST_ORDER)
        return (is_limit(survey, branch->left) ? CLUE_LEFT_IS_LIMIT : 0) |
               (is_limit(survey, branch->right) ? CLUE_RIGHT_IS_LIMIT : 0);
    if (branch->test != TEST_TRUTH && branch->test != TEST_NIL && branch->test != TEST_CALL)
        return 0;
    uint32_t rare =
        MEANINGS(MEANING_TROUBLE) | MEANINGS(MEANING_TRACING) | MEANINGS(MEANING_EXCEPTION);
    uint32_t usual = MEANINGS(MEANING_SUCCESS) | MEANINGS(MEANING_LINK);
    uint32_t meanings = meanings_of(survey, branch->left);
    return clues_in_source(survey, survey_definition(survey, branch->left)) |
           (meanings & rare ? CLUE_RARE_NAME : 0) | (meanings & usual ? CLUE_USUAL_NAME : 0);
}

static bool gives_up(const Survey *survey, const FlowBlock *block) {
    const Operation *last = &survey->terms->operations[block->end_pc - 1];
    if (last->instruction.opcode != OP_RETURN)
        return false;
    return last->operand_count == 0 ? !(last->instruction.flags & FLAG_OPEN)
                                    : survey_form(survey, last->operands[0]) == FORM_NIL;
}

static bool copies(const Survey *survey, const FlowBlock *block, const Term *from, const Term *to) {
    const Operation *store =
        survey_store_between(survey, to->place, block->first_pc, block->end_pc);
    return store && from->place && store->operands[store->operand_count - 1]->place == from->place;
}

unsigned clues_on_side(const Survey *survey, const Branch *branch, int side) {
    uint32_t index = branch->destinations[side];
    const FlowBlock *block = &survey->graph.blocks[index];
    if (branches_rejoin_at(survey, index))
        return 0;
    bool records = branch->comparison && (copies(survey, block, branch->left, branch->right) ||
                                          copies(survey, block, branch->right, branch->left));
    return (gives_up(survey, block) ? TRAIT_GIVES_UP : 0) |
           (survey->blocks[index].region[DEED_MESSAGE] > 0 ? TRAIT_COMPLAINS : 0) |
           (records ? TRAIT_RECORDS : 0);
}
