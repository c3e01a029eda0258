/* The loops of hash lookups, as instructions. */
#include "jit/lower/lowering.h"

#define LOAD(address, Type, member)                                                                \
    low_load(lowering, address, offsetof(Type, member), sizeof(((Type *)0)->member))

/* Of the steps of a probe: that there is a key to compare; that it is the right one. */
static const float OCCUPIED = 0.8F;
static const float MATCHES = 0.8F;

static Variable sum(Lowering *lowering, Variable a, Variable b) {
    return low_compute(lowering, LOW_WORD, LOW_ADD, a, b);
}

static Variable item_address(Lowering *lowering, Variable array, Variable index, size_t size) {
    return sum(lowering, array, low_with(lowering, LOW_MULTIPLY, index, size));
}

/* Opens a loop over a variable that starts as `first`. */
static Variable start_loop(Lowering *lowering, Variable first, Label again) {
    Variable cursor = low_compute(lowering, LOW_WORD, LOW_MOVE, first, LOW_NO_VARIABLE);
    low_jump(lowering, again);
    low_label(lowering, again);
    return cursor;
}

static void give(Lowering *lowering, Variable target, Variable address, ptrdiff_t offset,
                 Label done) {
    low_assign(lowering, target, LOW_ADD, address, low_word(lowering, (uint64_t)offset));
    low_jump(lowering, done);
}

static void finish(Lowering *lowering, Variable target, Label absent, Label done) {
    low_label(lowering, absent);
    give(lowering, target, PARAMETER_VM, offsetof(Vm, absent), done);
    low_label(lowering, done);
}

/* As dictionary_find_identical does. */
void lower_find_entry(Lowering *lowering, Variable target, const Node *node) {
    Variable dictionary = lower_operand(lowering, node->inputs[0]);
    Variable key = lower_operand(lowering, node->inputs[2]);
    Label again = low_new_label(lowering);
    Label other = low_new_label(lowering);
    Label absent = low_new_label(lowering);
    Label done = low_new_label(lowering);
    Variable link = start_loop(lowering, lower_operand(lowering, node->inputs[1]), again);
    low_branch_unless(lowering, low_with(lowering, LOW_NOT_EQUAL, link, 0), true, OCCUPIED, absent);
    Variable entry =
        low_with(lowering, LOW_ADD, item_address(lowering, dictionary, link, sizeof(Entry)),
                 offsetof(Dictionary, entries) - sizeof(Entry));
    low_branch_unless(lowering,
                      low_compute(lowering, LOW_BOOL, LOW_EQUAL, LOAD(entry, Entry, key), key),
                      true, MATCHES, other);
    give(lowering, target, entry, offsetof(Entry, value), done);
    low_label(lowering, other);
    low_assign(lowering, link, LOW_MOVE, LOAD(entry, Entry, next), LOW_NO_VARIABLE);
    low_jump(lowering, again);
    finish(lowering, target, absent, done);
}

/* As table_slot does. */
static void give_slot(Lowering *lowering, Variable target, Variable table, Variable shape,
                      Variable slot, Label done) {
    Label outside = low_new_label(lowering);
    Variable capacity = LOAD(shape, Shape, inline_capacity);
    low_branch_unless(lowering, low_compute(lowering, LOW_BOOL, LOW_BELOW, slot, capacity), true,
                      UNKNOWN, outside);
    give(lowering, target, item_address(lowering, table, slot, sizeof(Value)),
         offsetof(Table, slots), done);
    low_label(lowering, outside);
    Variable beyond = low_compute(lowering, LOW_WORD, LOW_SUBTRACT, slot, capacity);
    give(lowering, target,
         item_address(lowering, LOAD(table, Table, fields), beyond, sizeof(Value)),
         offsetof(Fields, slots), done);
}

/* As shape_slot does. */
void lower_find_field(Lowering *lowering, Variable target, const Node *node) {
    Variable table = lower_operand(lowering, node->inputs[0]);
    Variable key = lower_operand(lowering, node->inputs[2]);
    Variable shapes = LOAD(PARAMETER_VM, Vm, shapes);
    Variable id = lower_operand(lowering, node->inputs[1]);
    Variable shape =
        low_load(lowering, item_address(lowering, shapes, id, sizeof(Shape *)), 0, sizeof(Shape *));
    Label again = low_new_label(lowering);
    Label other = low_new_label(lowering);
    Label absent = low_new_label(lowering);
    Label done = low_new_label(lowering);
    Variable cursor = start_loop(lowering, lower_operand(lowering, node->inputs[3]), again);
    Variable place =
        low_compute(lowering, LOW_WORD, LOW_AND, cursor, LOAD(shape, Shape, index_mask));
    Variable slot =
        low_load(lowering, sum(lowering, LOAD(shape, Shape, index), place), 0, sizeof(uint8_t));
    low_branch_unless(
        lowering, low_compute(lowering, LOW_BOOL, LOW_BELOW, slot, LOAD(shape, Shape, field_count)),
        true, OCCUPIED, absent);
    Variable found =
        low_load(lowering, item_address(lowering, LOAD(shape, Shape, keys), slot, sizeof(String *)),
                 0, sizeof(String *));
    low_branch_unless(lowering, low_compute(lowering, LOW_BOOL, LOW_EQUAL, found, key), true,
                      MATCHES, other);
    give_slot(lowering, target, table, shape, slot, done);
    low_label(lowering, other);
    low_assign(lowering, cursor, LOW_ADD, cursor, low_word(lowering, 1));
    low_jump(lowering, again);
    finish(lowering, target, absent, done);
}
