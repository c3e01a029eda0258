/* Code for table constructors. As many items as possible are evaluated first and handed to
 * NEW_TABLE, which can then make the table in its final shape; the rest are stored into it. */
#include "vm/bytecode/generator/generator.h"

enum {
    /* lua5.4 stores positional items in batches of this many, which shows in {1, [1] = 2}. */
    LIST_BATCH = 50,
    /* From this depth on no item waits on the stack, so that nested tables cannot fill a frame. */
    CROWDED_DEPTH = PROTOTYPE_SLOT_LIMIT / 4,
    /* An empty table that is given a metatable is an object, and some `init` will fill it. */
    FIELDS_OF_BLANK_OBJECT = 6,
};

typedef struct NameSet {
    const Symbol *names[EXPECTED_FIELD_LIMIT];
    unsigned count;
} NameSet;

/* False if the name was there, or the set is full. */
static bool add_name(NameSet *set, const Symbol *name) {
    if (set->count == EXPECTED_FIELD_LIMIT)
        return false;
    for (unsigned i = 0; i < set->count; i++)
        if (set->names[i] == name)
            return false;
    set->names[set->count++] = name;
    return true;
}

static bool is_open(const Expression *item) {
    return !item->next && expression_is_multiple(item);
}

static bool has_keyed_item(const Expression *table) {
    for (const Expression *item = table->items; item; item = item->next)
        if (item->kind == EXPRESSION_KEYED_ITEM)
            return true;
    return false;
}

/* Adds the template of a constructor. Its set of names would be a burden on each level of nested
 * tables, so this is never inlined. */
__attribute__((noinline)) static TableTemplate add_template(Generator *generator,
                                                            const Expression *table) {
    /* A computed key may be that of a positional item, and then the order of the stores matters. */
    bool takes_positional = !has_keyed_item(table);
    unsigned limit = generator->depth < CROWDED_DEPTH ? TEMPLATE_ITEM_LIMIT : 0;
    TableTemplate template = {0};
    NameSet fields;
    fields.count = 0;
    const Expression *item = table->items;
    for (; item && template.count < limit; item = item->next, template.count++) {
        bool is_named = item->kind == EXPRESSION_NAMED_ITEM;
        if (is_named ? !add_name(&fields, item->name) : !takes_positional || is_open(item))
            break;
        uint32_t key = is_named ? constant_of_string(generator, item->name) : TEMPLATE_POSITIONAL;
        VECTOR_PUSH(generator->template_keys, key);
    }

    for (; item; item = item->next)
        if (item->kind == EXPRESSION_NAMED_ITEM)
            add_name(&fields, item->name);
    for (const FieldName *field = table->later_fields; field; field = field->next)
        add_name(&fields, field->name);
    bool is_blank_object = table->gets_metatable && !table->items && fields.count == 0;
    template.expected_fields = (uint16_t)(is_blank_object ? FIELDS_OF_BLANK_OBJECT : fields.count);
    VECTOR_PUSH(generator->templates, template);
    return template;
}

/* Stores the positional items that wait above the table, and returns the key after them. */
static uint32_t store_batch(Generator *generator, unsigned table_slot, uint32_t key, unsigned flags,
                            SourcePosition position) {
    unsigned count = generator->depth - table_slot - 1;
    if (count > 0 || flags)
        emit_instruction(generator, OP_INIT_LIST, count, key, position)->flags = (uint8_t)flags;
    return key + count;
}

static void generate_later_items(Generator *generator, const Expression *item, uint32_t key) {
    unsigned table_slot = generator->depth - 1;
    unsigned batch = generator->depth < CROWDED_DEPTH ? LIST_BATCH : 1;
    for (; item; item = item->next) {
        unsigned flags = 0;
        if (item->kind == EXPRESSION_NAMED_ITEM) {
            uint32_t name = constant_of_string(generator, item->name);
            emit_instruction(generator, OP_CONSTANT, 0, name, POSITION_OF_NEXT);
            generate_value(generator, item->left);
            emit_instruction(generator, OP_INIT_INDEX, table_slot, 0, item->position);
        } else if (item->kind == EXPRESSION_KEYED_ITEM) {
            generate_operands(generator, item->left, item->right);
            emit_instruction(generator, OP_INIT_INDEX, table_slot, 0, item->position);
        } else if (is_open(item)) {
            generate_results(generator, item, RESULTS_OPEN);
            flags = FLAG_OPEN;
        } else {
            generate_value(generator, item);
        }
        if (!item->next || generator->depth - table_slot > batch)
            key = store_batch(generator, table_slot, key, flags, item->position);
    }
}

void generate_table(Generator *generator, const Expression *table) {
    uint32_t index = generator->templates.count;
    unsigned count = add_template(generator, table).count;
    uint32_t key = 1;
    const Expression *item = table->items;
    for (unsigned i = 0; i < count; i++, item = item->next) {
        bool is_named = item->kind == EXPRESSION_NAMED_ITEM;
        generate_value(generator, is_named ? item->left : item);
        key += !is_named;
    }
    emit_instruction(generator, OP_NEW_TABLE, count, index, table->position);
    generate_later_items(generator, item, key);
}
