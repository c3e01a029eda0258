/* What makes objects, and the variables that live in cells: constructors, closures and upvalues. */
#include "jit/build/builder.h"
#include "vm/interpreter/interpreter.h"

/* A longer list is filled by the runtime, which takes less code. */
enum { INLINE_ITEM_LIMIT = 8 };

static Node *make_array(Builder *builder, Node *const *items, uint32_t count) {
    uint32_t capacity = array_initial_capacity(count);
    Node *length = word(builder, 0);
    for (uint32_t i = 0; i < count; i++) {
        /* The border is the last item that is not nil. */
        Node *is_present = is_kind(builder, items[i], KINDS_BUT(KINDS(KIND_NIL)));
        Node *key = word(builder, i + 1);
        if (node_is_constant(is_present))
            length = is_present->immediate ? key : length;
        else
            length =
                machine(builder, LOW_ADD, length,
                        machine(builder, LOW_MULTIPLY, machine(builder, LOW_SUBTRACT, key, length),
                                convert(builder, is_present, REP_WORD)));
    }
    Node *array = allocate(builder, KIND_ARRAY, sizeof(Array) + capacity * sizeof(Value), 0);
    store(builder, MEMBER(array, Array, length, REGION_LENGTH), length);
    store(builder, MEMBER(array, Array, capacity, REGION_ARRAY_POINTER), word(builder, capacity));
    for (uint32_t i = 0; i < capacity; i++)
        store_value(builder, item_place(array, word(builder, i)),
                    i < count ? items[i] : immediate(builder, VALUE_NIL), array);
    return array;
}

static Node *make_table(Builder *builder, const Constructor *constructor, const Slot *values) {
    const TableTemplate *template = constructor->template;
    const Shape *shape = constructor->shape;
    Node *items[INLINE_ITEM_LIMIT];
    uint32_t item_count = 0;
    for (unsigned i = 0; i < template->count; i++)
        if (template->keys[i] == TEMPLATE_POSITIONAL)
            items[item_count++] = values[i].value;
    Node *array = item_count ? make_array(builder, items, item_count)
                             : ask(builder, ASK_EMPTY_ARRAY, NULL, 0);

    Node *table =
        allocate(builder, KIND_TABLE, sizeof(Table) + shape->inline_capacity * sizeof(Value),
                 KINDS(KIND_TABLE));
    store(builder, layout_of(table), layout_node(builder, shape, NULL));
    store(builder, MEMBER(table, Table, metatable, REGION_METATABLE), word(builder, 0));
    store(builder, MEMBER(table, Table, array, REGION_ARRAY_POINTER), array);
    store(builder, MEMBER(table, Table, fields, REGION_FIELDS_POINTER), word(builder, 0));
    int slot = 0;
    for (unsigned i = 0; i < template->count; i++) {
        if (template->keys[i] != TEMPLATE_POSITIONAL)
            store_value(builder,
                        field_place(builder, table, shape, slot++,
                                    constant_node(builder, template->keys[i]), NULL),
                        values[i].value, table);
    }
    return table;
}

static void build_new_table(Builder *builder) {
    Instruction instruction = builder->instruction;
    const Constructor *constructor = &builder->frame->routine->details->constructors[instruction.b];
    int first = builder->path.top - instruction.a;
    Node *table = NULL;
    if (constructor->shape && constructor->item_count <= INLINE_ITEM_LIMIT) {
        table = make_table(builder, constructor, &builder->path.slots[first]);
    } else {
        spill_from(builder, first);
        Node *resolved =
            ask(builder, ASK_CONSTRUCTOR, link_node(builder, builder->frame->link), instruction.b);
        table = call_leaf(builder, HELPER_CONSTRUCT, REP_VALUE, 0,
                          ARGUMENTS(builder->vm_node, resolved, slot_address(builder, first)));
        table->kinds = KINDS(KIND_TABLE);
    }
    replace(builder, instruction.a, table);
}

/* The table is new, so nothing is assumed of it, and no check of validity has to follow. */
void build_constructor(Builder *builder) {
    Instruction instruction = builder->instruction;
    if (instruction.opcode == OP_NEW_TABLE) {
        build_new_table(builder);
    } else if (instruction.opcode == OP_INIT_INDEX) {
        Node *table = builder->path.slots[builder->frame->base + instruction.a].value;
        call_runtime(
            builder, HELPER_INIT_INDEX, REP_NONE,
            ARGUMENTS(table, boxed(builder, peek(builder, 1)), boxed(builder, peek(builder, 0))));
        replace(builder, 2, NULL);
    } else {
        int count = instruction.a + counted_open_values(builder);
        int table = builder->path.top - count - 1;
        spill_from(builder, table);
        call_runtime(builder, HELPER_INIT_LIST, REP_NONE,
                     ARGUMENTS(word(builder, table), word(builder, instruction.b),
                               count_with_open(builder, count)));
        replace(builder, count, NULL);
        builder->path.open = OPEN_NONE;
    }
}

static Place upvalue_place(Node *closure, unsigned index) {
    return (Place){.object = closure,
                   .offset = (int32_t)(offsetof(Closure, upvalues) + index * sizeof(Cell *)),
                   .width = sizeof(Cell *),
                   .region = REGION_UPVALUES};
}

static Node *upvalue_cell(Builder *builder, unsigned index) {
    const Frame *frame = builder->frame;
    Node *closure = builder->path.slots[frame->base + FRAME_FUNCTION].value;
    if (closure->kind == NODE_LINK)
        return ask(builder, ASK_UPVALUE, closure, index);
    /* Many closures may share the cell. If the closure that they have it from dies, so does the
     * code. */
    const Node *routine = link_node(builder, frame->link);
    if (ask(builder, ASK_OUTER_CLOSURE, routine, index))
        return ask(builder, ASK_OUTER_UPVALUE, routine, index);
    return load_value(builder, upvalue_place(closure, index), KINDS(KIND_CELL), frame->proof);
}

static Node *load_cell(Builder *builder, Node *cell) {
    return load_value(builder, MEMBER(cell, Cell, value, REGION_CELL), KINDS_ANY, NULL);
}

static bool assigns_upvalue(const Prototype *prototype, unsigned index) {
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (prototype->code[pc].opcode == OP_SET_UPVALUE && prototype->code[pc].a == index)
            return true;
    return false;
}

Node *upvalue_value(Builder *builder, unsigned index) {
    const Prototype *prototype = builder->frame->prototype;
    Node *cell = upvalue_cell(builder, index);
    Node *constant = NULL;
    if (cell->kind == NODE_LINK) {
        /* A variable that holds a function or table is often assigned only once. */
        Value value = value_as_cell(known_object(builder, cell))->value;
        if (prototype->upvalues[index].is_immutable ||
            ((value_is_function(value) || value_is(value, KIND_TABLE)) &&
             !assigns_upvalue(prototype, index)))
            constant = ask(builder, ASK_CELL_VALUE, cell, 0);
    }
    return constant ? constant : load_cell(builder, cell);
}

/* Leaves the instruction to the interpreter unless those bits of a header's byte are as `expected`.
 */
static void leave_unless_flags(Builder *builder, Place byte, int bits, int expected,
                               const char *reason) {
    Node *found = machine(builder, LOW_AND, load_word(builder, byte, NULL), word(builder, bits));
    guard(builder, machine(builder, LOW_EQUAL, found, word(builder, expected)), checkpoint(builder),
          exit_cause(builder, EXIT_ROUTINE, reason));
}

static void store_in_cell(Builder *builder, Node *cell) {
    if (!is_fresh(builder, cell) &&
        !(cell->kind == NODE_LINK && ask(builder, ASK_VOLATILE_CELL, cell, 0)))
        leave_unless_flags(builder, MEMBER(cell, Object, barrier, REGION_UNTRACKED),
                           BARRIER_ASSUMED, 0, "a store that breaks an assumption");
    store_value(builder, MEMBER(cell, Cell, value, REGION_CELL), peek(builder, 0), cell);
    replace(builder, 1, NULL);
}

static void build_closure(Builder *builder) {
    const Frame *frame = builder->frame;
    const Prototype *prototype = frame->prototype->children[builder->instruction.b];
    Node *routine =
        ask(builder, ASK_CHILD, link_node(builder, frame->link), builder->instruction.b);
    if (!ask(builder, ASK_MANY_CLOSURES, routine, 0))
        leave_unless_flags(builder, MEMBER(routine, Object, flags, REGION_UNTRACKED),
                           ROUTINE_MANY_CLOSURES, ROUTINE_MANY_CLOSURES,
                           "one of a function's first closures");
    Node *closure =
        allocate(builder, KIND_CLOSURE, sizeof(Closure) + prototype->upvalue_count * sizeof(Cell *),
                 KINDS(KIND_CLOSURE));
    store(builder, MEMBER(closure, Closure, routine, REGION_IMMUTABLE), routine);
    for (unsigned i = 0; i < prototype->upvalue_count; i++) {
        UpvalueInfo upvalue = prototype->upvalues[i];
        store(builder, upvalue_place(closure, i),
              upvalue.from_slot ? builder->path.slots[frame->base + upvalue.index].value
                                : upvalue_cell(builder, upvalue.index));
    }
    push(builder, closure);
}

void build_variable(Builder *builder) {
    Instruction instruction = builder->instruction;
    int slot = builder->frame->base + instruction.a;
    switch (instruction.opcode) {
    case OP_MAKE_CELL: {
        Node *cell = allocate(builder, KIND_CELL, sizeof(Cell), KINDS(KIND_CELL));
        store_value(builder, MEMBER(cell, Cell, value, REGION_CELL),
                    builder->path.slots[slot].value, cell);
        set_slot(builder, slot, cell);
        break;
    }
    case OP_GET_CELL: push(builder, load_cell(builder, builder->path.slots[slot].value)); break;
    case OP_SET_CELL: store_in_cell(builder, builder->path.slots[slot].value); break;
    case OP_GET_UPVALUE: push(builder, upvalue_value(builder, instruction.a)); break;
    case OP_SET_UPVALUE: store_in_cell(builder, upvalue_cell(builder, instruction.a)); break;
    default: build_closure(builder);
    }
}
