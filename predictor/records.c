#include "predictor/records.h"

#include "predictor/known.h"
#include "vm/object/names.h"
#include "vm/object/table.h"

#include <stdlib.h>

enum {
    /* Methods are mostly inherited, so a table that has one of that name says less. */
    METHOD_WEIGHT = 1,
    FIELD_WEIGHT = 2,
    /* One field in common is chance, unless the receiver is `self`. */
    CONVINCING_SCORE = 2 * FIELD_WEIGHT,
    /* Every receiver is compared with every record. */
    RECORD_LIMIT = 256,
};

static bool has_key(const Record *record, const char *key) {
    for (uint32_t i = 0; i < record->keys.count; i++)
        if (strcmp(record->keys.items[i], key) == 0)
            return true;
    return false;
}

static void add_key(Record *record, const Constant *key) {
    if (record->keys.count == SHAPE_FIELD_LIMIT || has_key(record, key->bytes))
        return;
    record->shape = name_with_bytes(record->shape, key->bytes, key->length);
    VECTOR_PUSH(record->keys, key->bytes);
}

static Record new_record(const Prototype *prototype, const TableTemplate *template) {
    size_t items = 0;
    for (unsigned i = 0; i < template->count; i++)
        items += template->keys[i] == TEMPLATE_POSITIONAL;
    Record record = {.shape =
                         shape_root_name(table_initial_fields(items, template->expected_fields))};
    for (unsigned i = 0; i < template->count; i++)
        if (template->keys[i] != TEMPLATE_POSITIONAL)
            add_key(&record, &prototype->constants[template->keys[i]]);
    return record;
}

static const Term *variable_of(const Term *term) {
    return term->place ? term->place : term;
}

void records_collect(Records *records, const Terms *terms) {
    const Prototype *prototype = terms->prototype;
    uint32_t *numbers = memory_zeroed(terms->all.count, sizeof *numbers); /* from 1, by term */
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        Instruction instruction = operation->instruction;
        if (instruction.opcode == OP_NEW_TABLE && records->count < RECORD_LIMIT) {
            VECTOR_PUSH(*records, new_record(prototype, &prototype->templates[instruction.b]));
            numbers[operation->result->index] = records->count;
        } else if (known_role(terms, operation) == ROLE_RETURNS_TABLE && operation->result &&
                   operation->operand_count > FIRST_ARGUMENT) {
            numbers[operation->result->index] =
                numbers[variable_of(operation->operands[FIRST_ARGUMENT])->index];
        } else if (instruction.opcode == OP_SET_FIELD) {
            uint32_t number = numbers[variable_of(operation->operands[0])->index];
            if (number && !term_comes_from(operation->operands[1], OP_NIL))
                add_key(&records->items[number - 1], &prototype->constants[instruction.b]);
        }
    }
    free(numbers);
}

void records_release(Records *records) {
    for (uint32_t i = 0; i < records->count; i++)
        free(records->items[i].keys.items);
    free(records->items);
}

static bool has_receiver(const Operation *operation) {
    return opcode_info[operation->instruction.opcode].site == SITE_RECEIVER &&
           operation->operand_count > (operation->instruction.opcode == OP_SET_GLOBAL);
}

/* The operations on one variable. */
typedef VECTOR(const Operation *) Accesses;

static unsigned score_of(const Record *record, const Terms *terms, const Accesses *accesses) {
    unsigned score = 0;
    for (uint32_t i = 0; i < record->keys.count; i++) {
        for (uint32_t j = 0; j < accesses->count; j++) {
            const Operation *access = accesses->items[j];
            if (strcmp(operation_name(terms, access), record->keys.items[i]) == 0) {
                score += access->instruction.opcode == OP_GET_METHOD ? METHOD_WEIGHT : FIELD_WEIGHT;
                break;
            }
        }
    }
    return score;
}

/* Zero unless one shape stands out. */
static LayoutName likeliest_shape(const Records *records, const Terms *terms,
                                  const Accesses *accesses) {
    unsigned best_score =
        term_is_self(terms, accesses->items[0]->operands[0]) ? 0 : CONVINCING_SCORE - 1;
    LayoutName best = 0;
    for (uint32_t i = 0; i < records->count; i++) {
        const Record *record = &records->items[i];
        unsigned score = score_of(record, terms, accesses);
        if (score > best_score) {
            best_score = score;
            best = record->shape;
        } else if (score == best_score && record->shape != best) {
            best = 0;
        }
    }
    return best;
}

static void predict_receivers(const Terms *terms, const Accesses *accesses, LayoutName shape,
                              Profile *profile) {
    for (uint32_t i = 0; i < accesses->count; i++) {
        uint32_t pc = (uint32_t)(accesses->items[i] - terms->operations);
        SiteProfile *site = &profile->sites[terms->prototype->site_of[pc]];
        site->evidence = EVIDENCE_PREDICTED;
        profile_add_case(site, observe_receiver(shape, 0), 1);
    }
}

void records_predict(const Records *records, const Terms *terms, Profile *profile) {
    Accesses *by_term = memory_zeroed(terms->all.count, sizeof *by_term);
    for (uint32_t pc = 0; pc < terms->prototype->length; pc++) {
        const Operation *operation = &terms->operations[pc];
        if (has_receiver(operation))
            VECTOR_PUSH(by_term[variable_of(operation->operands[0])->index], operation);
    }
    for (uint32_t i = 0; i < terms->all.count; i++) {
        LayoutName shape = by_term[i].count ? likeliest_shape(records, terms, &by_term[i]) : 0;
        if (shape)
            predict_receivers(terms, &by_term[i], shape, profile);
        free(by_term[i].items);
    }
    free(by_term);
}
