/* Metamethods that are Lua functions, inlined like any other callee.
 *
 * An operator's profile only says that it met a table. The state knows which classes have that
 * metamethod, and mostly there is just one. The inlined frame lies above the instruction's
 * operands, so that the interpreter can finish the instruction if the frame is left to it. */
#include "jit/build/builder.h"
#include "vm/object/class.h"

/* With more classes than this to choose from, the runtime does the call. */
enum { CLASS_CASE_LIMIT = 3 };

static Metamethod current_metamethod(const Builder *builder) {
    return opcode_metamethod(builder->instruction.opcode);
}

/* As the call that the instruction comes to. */
static Instruction call_of(unsigned count) {
    return (Instruction){.opcode = OP_CALL, .a = (uint16_t)count, .b = 1};
}

Node *inlinable_metamethod(Builder *builder, const Node *class_node, double share) {
    Node *handler = ask(builder, ASK_METAMETHOD, class_node, current_metamethod(builder));
    if (!handler || !value_is(known_object(builder, handler), KIND_CLOSURE))
        return NULL;
    Instruction instruction = builder->instruction;
    builder->instruction = call_of(0);
    bool inlines =
        should_inline(builder, value_as_closure(known_object(builder, handler))->routine, share);
    builder->instruction = instruction;
    return inlines ? handler : NULL;
}

void inline_metamethod(Builder *builder, Node *handler, Node **arguments, uint32_t count) {
    if (!is_reachable(builder))
        return;
    push(builder, handler);
    push(builder, NULL);
    for (uint32_t i = 0; i < count; i++)
        push(builder, arguments[i]);
    builder->instruction = call_of(count);
    inline_call(builder, ask(builder, ASK_ROUTINE_OF, handler, 0), NULL, NULL);
}

/* As the interpreter's finish_operation does. */
void finish_metamethod(Builder *builder, Instruction instruction) {
    Node *result = peek(builder, 0);
    if (instruction.opcode >= OP_EQUAL) {
        result = is_truthy(builder, result);
        if (instruction.opcode == OP_NOT_EQUAL)
            result = negation(builder, result);
    }
    replace(builder, 1, NULL);
    finish_instruction(builder, instruction, result);
}

/* The current instruction's operands, in the order that its metamethod takes them. */
static uint32_t get_arguments(const Builder *builder, Node *arguments[3]) {
    Instruction instruction = builder->instruction;
    uint32_t count = instruction_pops(instruction);
    bool is_reversed = instruction.opcode >= OP_GREATER;
    for (uint32_t i = 0; i < count; i++)
        arguments[i] = peek(builder, (int)(is_reversed ? i : count - 1 - i));
    if (count == 1)
        arguments[count++] = arguments[0];
    return count;
}

static void require_class(Builder *builder, Node *table, Node *class_node) {
    if (known_layout(builder, table))
        return;
    Node *found = machine(builder, LOW_SHIFT_RIGHT, load_layout(builder, table), word(builder, 16));
    Node *proof = require(builder, machine(builder, LOW_EQUAL, found, class_node), "another class");
    learn(builder, table, KINDS(KIND_TABLE), NULL, proof);
}

/* The case's key is the number of the argument whose class it is for. */
static void with_metamethod(Builder *builder, const Case *self) {
    Node *arguments[3];
    uint32_t count = get_arguments(builder, arguments);
    Node *table = arguments[self->key];
    require_class(builder, table, self->node);
    Metamethod metamethod = current_metamethod(builder);
    if (self->key == 1) {
        require_kinds(builder, arguments[0], KINDS_NUMBER);
    } else if (metamethod == META_EQ) {
        require_kinds(builder, arguments[1], KINDS(KIND_TABLE));
        require(
            builder,
            machine(builder, LOW_NOT_EQUAL, boxed(builder, table), boxed(builder, arguments[1])),
            "the same table");
    } else if (metamethod == META_INDEX || metamethod == META_NEWINDEX) {
        require_kinds(builder, raw_get(builder, table, arguments[1]), KINDS(KIND_NIL));
    }
    inline_metamethod(builder, self->second_node, arguments, count);
}

/* Fills in the classes that the table may have; none if there are too many. */
static unsigned find_classes(Builder *builder, Node *table, Metamethod metamethod,
                             Node *classes[CLASS_CASE_LIMIT]) {
    const Node *layout = known_layout(builder, table);
    if (layout) {
        classes[0] = layout_class(builder, layout);
        return 1;
    }
    Vm *vm = builder->vm;
    unsigned count = 0;
    ClassId found[CLASS_CASE_LIMIT];
    for (ClassId id = CLASS_NONE; (id = class_next_with(vm, id, metamethod));) {
        if (count == CLASS_CASE_LIMIT)
            return 0;
        found[count++] = id;
    }
    for (unsigned i = 0; i < count; i++)
        classes[i] = ask(builder, ASK_CLASS, NULL, vm->class_names[found[i]]);
    return count;
}

bool add_metamethod_cases(Builder *builder, Cases *cases, KindSet first, KindSet second,
                          double share) {
    unsigned which = first != KINDS(KIND_TABLE);
    if (which && !(kinds_within(first, KINDS_NUMBER) && second == KINDS(KIND_TABLE) &&
                   ask(builder, ASK_BARE_NUMBERS, NULL, 0)))
        return false;
    Node *classes[CLASS_CASE_LIMIT];
    Node *arguments[3] = {0};
    get_arguments(builder, arguments);
    unsigned count = find_classes(builder, arguments[which], current_metamethod(builder), classes);
    bool is_covered = count > 0;
    for (unsigned i = 0; i < count; i++) {
        Node *handler = inlinable_metamethod(builder, classes[i], share);
        if (handler)
            add_case(cases, (Case){with_metamethod, share / count, which, classes[i], handler,
                                   .name = "metamethod"});
        is_covered &= handler != NULL;
    }
    return is_covered;
}

/* As call_resolve does: the table becomes the first argument of an ordinary call. */
static void call_handler(Builder *builder, const Case *self) {
    int function = current_call(builder).callee_base + FRAME_FUNCTION;
    Node *table = builder->path.slots[function].value;
    require_class(builder, table, self->node);
    if (!is_reachable(builder))
        return;
    push(builder, table);
    for (int slot = builder->path.top - 1; slot > function + FRAME_HEADER; slot--)
        set_slot(builder, slot, builder->path.slots[slot - 1].value);
    set_slot(builder, function + FRAME_HEADER, table);
    set_slot(builder, function, self->second_node);
    builder->instruction.a++;
    build_call(builder);
}

bool add_callable_cases(Builder *builder, Cases *cases, Node *table, double share) {
    if (builder->instruction.opcode == OP_ITERATE_CALL || builder->path.open == OPEN_UNCOUNTED)
        return false;
    Node *classes[CLASS_CASE_LIMIT];
    unsigned count = find_classes(builder, table, META_CALL, classes);
    bool is_covered = count > 0;
    for (unsigned i = 0; i < count; i++) {
        Node *handler = ask(builder, ASK_METAMETHOD, classes[i], META_CALL);
        if (handler && value_is(known_object(builder, handler), KIND_CLOSURE))
            add_case(cases, (Case){call_handler, share / count, .node = classes[i],
                                   .second_node = handler, .name = "__call"});
        else
            is_covered = false;
    }
    return is_covered;
}
