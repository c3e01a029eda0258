/* How features are named, and those of the question and of its surroundings. */
#include "predictor/describe.h"

#include "predictor/heuristics.h"
#include "predictor/lexicon.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* How many dominators are searched for the branch that leads here. */
enum { DOMINATOR_WINDOW = 12 };

static const char *const test_names[TEST_COUNT] = {
    "truth", "call",     "never_false", "nil",       "type",     "equal_literal",
    "equal", "negative", "order",       "for_enter", "for_loop", "iterate"};
static const char *const idiom_names[IDIOM_COUNT] = {NULL, "default", "selection", "asserted"};

uint64_t feature_key(const char *name) {
    return XXH3_64bits(name, strlen(name));
}

/* Anything but printable ASCII becomes '?', so that a name can be shown anywhere. */
static size_t append(char *name, size_t length, const char *text) {
    for (; *text && length < FEATURE_NAME_SIZE - 1; text++)
        name[length++] = *text >= ' ' && *text <= '~' ? *text : '?';
    return length;
}

static void add_feature(const Description *description, const char *fact, const char *word,
                        double value) {
    Feature feature = {.value = (float)value};
    size_t length = append(feature.name, 0, description->scope);
    length = append(feature.name, append(feature.name, length, "."), fact);
    if (word)
        length = append(feature.name, append(feature.name, length, "="), word);
    feature.key = XXH3_64bits(feature.name, length);
    VECTOR_PUSH(*description->features, feature);
}

void describe_number(const Description *description, const char *fact, double value) {
    static const double LARGEST = 1e30;
    if (value != 0 && !isnan(value))
        add_feature(description, fact, NULL, fmax(fmin(value, LARGEST), -LARGEST));
}

void describe_word(const Description *description, const char *fact, const char *word) {
    if (word)
        add_feature(description, fact, word, 1);
}

void describe_forms(const Description *description, const char *fact, FormSet forms) {
    for (; forms; forms &= forms - 1)
        describe_word(description, fact, form_names[__builtin_ctz(forms)]);
}

void describe_name(const Description *description, const char *fact, const char *name) {
    Words words = lexicon_read(name);
    for (unsigned i = 0; i < words.count; i++)
        describe_word(description, fact, words.texts[i]);
    for (uint32_t rest = words.meanings; rest; rest &= rest - 1) {
        char group[FEATURE_NAME_SIZE] = "~";
        append(group, 1, lexicon_meaning_name(__builtin_ctz(rest)));
        describe_word(description, fact, group);
    }
}

void describe_neighbour(const Description *description, const Branch *neighbour) {
    if (!neighbour)
        return;
    const Term *subject = description->branch->subject;
    describe_word(description, "asks", test_names[neighbour->test]);
    describe_number(description, "same_subject", subject && neighbour->subject == subject);
}

static const char *comparison_name(const Branch *branch) {
    static const char *const names[][2] = {{"==", "=="}, {"~=", "~="}, {"<", ">"},
                                           {"<=", ">="}, {">", "<"},   {">=", "<="}};
    if (!branch->comparison)
        return NULL;
    return names[branch->comparison->instruction.opcode - OP_EQUAL][branch->is_swapped];
}

/* What the operands of a comparison have in common. */
static void describe_likeness(const Description *description) {
    const Survey *survey = description->survey;
    const Branch *branch = description->branch;
    const Term *left = survey_definition(survey, branch->left);
    const Term *right = survey_definition(survey, branch->right);
    const char *names[] = {survey_name(survey, branch->left), survey_name(survey, branch->right)};
    bool is_one_place = branch->left->place && branch->left->place == branch->right->place;
    if (survey_form(survey, left) == survey_form(survey, right))
        describe_word(description, is_one_place ? "same_place" : "both",
                      form_names[survey_form(survey, left)]);
    describe_number(description, "like_names",
                    names[0] && names[1] && strlen(names[0]) == strlen(names[1]));
}

static void describe_question(Description description) {
    const Branch *branch = description.branch;
    const Operation *operation = &description.survey->terms->operations[branch->pc];
    Instruction instruction = operation->instruction;
    description.scope = "branch";
    describe_word(&description, "asks", test_names[branch->test]);
    describe_word(&description, "idiom", idiom_names[branch->idiom]);
    describe_word(&description, "operator", comparison_name(branch));
    describe_number(&description, "is_loop", (instruction.flags & FLAG_LOOP) != 0);
    describe_number(&description, "is_logic", (instruction.flags & FLAG_LOGIC) != 0);
    describe_number(&description, "keeps_value",
                    instruction.opcode == OP_AND || instruction.opcode == OP_OR);
    describe_number(&description, "yes_jumps", branch->yes_side == BRANCH_JUMPED);
    describe_number(&description, "is_negated", branch->is_negated);
    describe_number(&description, "trips", branch->trips + 1);
    describe_number(&description, "alternatives", branch->alternatives);
    describe_number(&description, "later_cases", branch->later_cases);
    describe_number(&description, "earlier_cases", branch->earlier_cases);
    describe_number(&description, "last_resort_raises",
                    description.survey->blocks[branch->last_resort].must_raise);
    if (operation->result && operation->result->consumer && instruction.opcode != OP_FOR_ENTER)
        describe_word(&description, "value_goes_to",
                      opcode_info[operation->result->consumer->instruction.opcode].name);
    if (branch->comparison)
        describe_likeness(&description);
}

static double log_odds_of_yes(const Branch *branch, double jump_probability) {
    double yes = branch_orient(branch, jump_probability);
    return log(yes / (1 - yes));
}

/* The heuristics are the knowledge that a small corpus cannot supply. */
static void describe_votes(Description description) {
    const Branch *branch = description.branch;
    BranchPrediction prediction = heuristics_predict(branch);
    description.scope = "heuristics";
    describe_number(&description, "all", log_odds_of_yes(branch, prediction.jump_probability));
    for (unsigned i = 0; i < prediction.reason_count; i++) {
        const Reason *reason = &prediction.reasons[i];
        describe_word(&description,
                      log_odds_of_yes(branch, reason->jump_probability) > 0 ? "yes" : "no",
                      reason->heuristic);
    }
}

static void describe_loop(Description description) {
    if (description.loop == NO_BLOCK)
        return;
    const Survey *survey = description.survey;
    const BlockFacts *loop = &survey->blocks[description.loop];
    bool is_numeric = survey->prototype->code[loop->loop_end_pc - 1].opcode == OP_FOR_LOOP;
    bool is_generic = survey->prototype->code[loop->loop_first_pc].opcode == OP_ITERATE_CALL;
    description.scope = "loop";
    describe_number(&description, "is_numeric", is_numeric);
    describe_number(&description, "is_generic", is_generic);
    describe_number(&description, "instructions", loop->loop_end_pc - loop->loop_first_pc);
    describe_number(&description, "exits", loop->loop_exits);
}

/* The nearest branch of which only one side leads here, and whether the subject was tested before.
 */
static void describe_way_here(Description description) {
    const Survey *survey = description.survey;
    const FlowBlock *blocks = survey->graph.blocks;
    bool has_nearest = false;
    uint32_t below = description.block;
    for (int i = 0; i < DOMINATOR_WINDOW && below != 0; i++, below = blocks[below].dominator) {
        uint32_t above = blocks[below].dominator;
        const Branch *earlier = branches_at_end(survey, description.branches, above);
        if (!earlier)
            continue;
        const char *answer = blocks[above].successors[earlier->yes_side] == below ? "yes" : "no";
        if (blocks[below].predecessor_count > 1)
            answer = "either";
        else if (!has_nearest) {
            has_nearest = true;
            description.scope = "before";
            describe_neighbour(&description, earlier);
            describe_word(&description, "answer", answer);
            describe_number(&description, "same_condition",
                            i == 0 && survey->prototype->code[earlier->pc].flags & FLAG_LOGIC);
        }
        if (earlier->subject && earlier->subject == description.branch->subject) {
            description.scope = "subject_before";
            describe_word(&description, "asks", test_names[earlier->test]);
            describe_word(&description, "answer", answer);
            return;
        }
    }
}

Extractor extractor_open(const Terms *terms) {
    Extractor extractor = {.survey = survey_make(terms)};
    extractor.branches = branches_classify(&extractor.survey);
    return extractor;
}

void extractor_close(Extractor *extractor) {
    free(extractor->features.items);
    free(extractor->branches);
    survey_free(&extractor->survey);
}

void extractor_describe(Extractor *extractor, const Branch *branch) {
    const Survey *survey = &extractor->survey;
    uint32_t block = survey->graph.block_of[branch->pc];
    Description description = {.features = &extractor->features,
                               .survey = survey,
                               .branches = extractor->branches,
                               .branch = branch,
                               .block = block,
                               .loop = survey_loop_of(survey, block)};
    extractor->features.count = 0;
    describe_question(description);
    describe_votes(description);
    describe_operand(description, "left", branch->left);
    if (branch->right)
        describe_operand(description, "right", branch->right);
    describe_side(description, "yes", branch->yes_side);
    describe_side(description, "no", !branch->yes_side);
    describe_loop(description);
    describe_way_here(description);
}
