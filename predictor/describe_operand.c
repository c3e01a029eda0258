/* The features of a tested value: what holds it, what made it, and what it is called. */
#include "predictor/describe.h"

#include "predictor/known.h"

#include <string.h>

/* Longer literals are messages and data, which do not recur in other programs. */
enum { SHORT_LITERAL_LENGTH = 8 };

static Opcode opcode_of(const Term *term) {
    return term->producer ? term->producer->instruction.opcode : OPCODE_COUNT;
}

/* Which of its producer's results the term is. */
static unsigned result_position(const Term *term) {
    return term->index - term->producer->result->index;
}

/* A word for what a value is in the end, behind any locals. */
static const char *source_of(const Survey *survey, const Term *term) {
    term = survey_definition(survey, term);
    if (survey_is_parameter(survey, term))
        return "parameter";
    switch (opcode_of(term)) {
    case OPCODE_COUNT: return "logic";
    case OP_GET_UPVALUE: return "upvalue";
    case OP_GET_GLOBAL: return "global";
    case OP_FOR_ENTER: return "counter";
    case OP_ITERATE_CALL: return result_position(term) == 0 ? "loop_key" : "loop_value";
    case OP_VARARG: return "vararg";
    default: return form_names[survey_form(survey, term)];
    }
}

static void describe_string(const Description *description, const Constant *string) {
    const char *bytes = string->bytes;
    describe_number(description, "length", string->length + 1);
    if (string->length <= SHORT_LITERAL_LENGTH)
        describe_word(description, "text", bytes);
    char first = (char)(bytes[0] | 0x20);
    describe_number(description, "starts_with_letter", first >= 'a' && first <= 'z');
}

/* The ranges that numbers in tests come from: counts, characters, and limits. */
static const char *magnitude_of(double value) {
    static const struct {
        double below;
        const char *word;
    } ranges[] = {{0, "negative"}, {1e-30, "0"},  {1, "fraction"},  {2, "1"},         {3, "2"},
                  {9, "3..8"},     {33, "9..32"}, {127, "33..126"}, {257, "127..256"}};
    for (size_t i = 0; i < COUNT_OF(ranges); i++)
        if (value < ranges[i].below)
            return ranges[i].word;
    return "large";
}

static void describe_literal(const Description *description, const Constant *constant) {
    if (constant->kind == CONSTANT_STRING) {
        describe_string(description, constant);
        return;
    }
    bool is_float = constant->kind == CONSTANT_FLOAT;
    double value = is_float ? constant->number : (double)constant->integer;
    describe_number(description, "is_float", is_float);
    describe_word(description, "value", magnitude_of(value));
}

/* What the chunk does with a field or a captured local. */
static void describe_uses(const Description *description, const NameFacts *facts) {
    describe_number(description, "chunk_stores", facts->stores + 1);
    describe_number(description, "chunk_loads", facts->loads);
    describe_number(description, "chunk_tested_share", (double)facts->tests / facts->loads);
    describe_forms(description, "chunk_stores", facts->stored);
}

static void describe_parameter(const Description *description, const Term *parameter) {
    const Prototype *prototype = description->survey->prototype;
    const NameFacts *facts = outline_find(prototype, NAME_FUNCTION, function_own_name(prototype));
    describe_number(description, "parameter", parameter->index + 1);
    describe_number(description, "parameter_from_end",
                    prototype->parameter_count - parameter->index);
    if (parameter->index < OUTLINED_ARGUMENTS)
        describe_forms(description, "passed", facts->passed[parameter->index]);
    describe_number(description, "is_never_passed", facts->calls == 0);
}

/* The table of a field or element, or the first argument of a call. */
static void describe_holder(const Description *description, const Term *holder) {
    const Survey *survey = description->survey;
    describe_word(description, "of", source_of(survey, holder));
    describe_name(description, "of_name", survey_name(survey, holder));
}

static void describe_pattern(const Description *description, const Operation *call) {
    const Constant *pattern =
        call->operand_count > FIRST_ARGUMENT + 1
            ? term_constant(description->survey->terms, call->operands[FIRST_ARGUMENT + 1])
            : NULL;
    if (!pattern || pattern->kind != CONSTANT_STRING || pattern->length == 0)
        return;
    describe_number(description, "pattern_length", pattern->length);
    describe_number(description, "pattern_is_anchored", pattern->bytes[0] == '^');
    describe_number(description, "pattern_reaches_end", pattern->bytes[pattern->length - 1] == '$');
    describe_number(description, "pattern_repeats", strpbrk(pattern->bytes, "*+") != NULL);
    describe_number(description, "pattern_captures", strchr(pattern->bytes, '(') != NULL);
}

static void describe_call(const Description *description, const Term *result) {
    const Survey *survey = description->survey;
    const Operation *call = result->producer;
    const char *name = survey_name(survey, call->operands[0]);
    const NameFacts *facts = outline_find(survey->prototype, NAME_FUNCTION, name);
    describe_name(description, "callee", name);
    describe_word(description, "callee_is", source_of(survey, call->operands[0]));
    describe_number(description, "result", result_position(result));
    describe_number(description, "results", instruction_pushes(call->instruction));
    describe_number(description, "arguments", call->instruction.a);
    describe_number(description, "callee_instructions", facts->length);
    describe_number(description, "callee_false_share",
                    (double)facts->false_returns / facts->returns);
    describe_forms(description, "callee_returns", facts->returned);
    if (call->operand_count > FIRST_ARGUMENT)
        describe_holder(description, call->operands[FIRST_ARGUMENT]);
    describe_pattern(description, call);
}

static void describe_element(const Description *description, const Operation *load) {
    const Survey *survey = description->survey;
    const NameFacts *table = survey_uses(survey, survey_definition(survey, load->operands[0]));
    describe_holder(description, load->operands[0]);
    describe_word(description, "key", source_of(survey, load->operands[1]));
    describe_forms(description, "chunk_stores", table->stored_in_elements);
    describe_forms(description, "table_is", table->stored);
}

static void describe_arithmetic(const Description *description, const Operation *operation) {
    const Constant *constant = term_constant(description->survey->terms,
                                             operation->operands[operation->operand_count - 1]);
    describe_word(description, "operator", opcode_info[operation->instruction.opcode].name);
    describe_holder(description, operation->operands[0]);
    if (constant && constant->kind == CONSTANT_INTEGER)
        describe_number(description, "operand", (double)constant->integer);
}

static void describe_definition(const Description *description, const Term *value) {
    const Survey *survey = description->survey;
    const Operation *producer = value->producer;
    if (survey_is_parameter(survey, value))
        describe_parameter(description, value);
    if (!producer)
        return;
    switch (producer->instruction.opcode) {
    case OP_CONSTANT:
        describe_literal(description, &survey->prototype->constants[producer->instruction.b]);
        break;
    case OP_GET_FIELD:
        describe_holder(description, producer->operands[0]);
        describe_uses(description, survey_uses(survey, value));
        break;
    case OP_GET_GLOBAL:
    case OP_GET_UPVALUE: describe_uses(description, survey_uses(survey, value)); break;
    case OP_GET_INDEX: describe_element(description, producer); break;
    case OP_LENGTH: describe_holder(description, producer->operands[0]); break;
    case OP_ADD ... OP_BNOT: describe_arithmetic(description, producer); break;
    case OP_CALL: describe_call(description, value); break;
    default: break;
    }
}

static void describe_place(const Description *description, const Term *place) {
    const Survey *survey = description->survey;
    const TermFacts *facts = &survey->facts[place->index];
    describe_number(description, "loads", facts->loads);
    describe_number(description, "stores", facts->stores);
    describe_forms(description, "stores", facts->stored);
    if (place->is_assigned && place->producer)
        describe_word(description, "starts_as", form_names[survey_form(survey, place)]);
    if (description->loop == NO_BLOCK)
        return;
    const BlockFacts *loop = &survey->blocks[description->loop];
    bool is_declared =
        place->producer && survey_pc(survey, place->producer) + 1 >= loop->loop_first_pc;
    const Operation *store =
        survey_store_between(survey, place, loop->loop_first_pc, loop->loop_end_pc);
    describe_number(description, "declared_in_loop", is_declared);
    describe_number(description, "is_invariant", !is_declared && !store);
    if (store)
        describe_word(description, "loop_stores",
                      form_names[survey_form(survey, store->operands[store->operand_count - 1])]);
}

void describe_operand(Description description, const char *scope, const Term *term) {
    const Survey *survey = description.survey;
    const Term *value = survey_definition(survey, term);
    description.scope = scope;
    describe_word(&description, "is", source_of(survey, term));
    describe_name(&description, "name", survey_name(survey, term));
    if (value != term) {
        describe_number(&description, "is_local", 1);
        describe_name(&description, "name", survey_name(survey, value));
    }
    if (value != term && value->place)
        describe_forms(&description, "source_stores", survey->facts[value->place->index].stored);
    if (term->place)
        describe_place(&description, term->place);
    describe_definition(&description, value);
}
