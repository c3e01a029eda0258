/* From a message to values, and the end of a message. */
#include "vm/thread/message.h"

#include "vm/object/class.h"
#include "vm/runtime/call.h"
#include "vm/runtime/error.h"
#include "vm/thread/channel.h"

#include <stdlib.h>

static size_t pair_count(const Part *part, const TableContent *content) {
    return ((part->size - sizeof *content) / sizeof(Value) - content->item_count) / 2;
}

static Value make_empty_table(Vm *vm, const Message *message, const Part *part) {
    const TableContent *content = message_content(message, part);
    size_t pairs = pair_count(part, content);
    return value_from_object(
        table_new(vm, content->item_count, pairs <= SHAPE_FIELD_LIMIT ? (unsigned)pairs : 0));
}

static Value make_object(Vm *vm, const Message *message, const Part *part) {
    void *content = message_content(message, part);
    switch (part->kind) {
    case KIND_STRING: return value_from_object(string_new(vm, content, part->size));
    case KIND_BIG_INTEGER: return value_from_integer(vm, *(int64_t *)content);
    case KIND_TABLE: return make_empty_table(vm, message, part);
    case KIND_CLOSURE:
        prototype_retain(*(Prototype **)content);
        return value_from_object(
            closure_from_chunk(vm, *(Prototype **)content, value_from_object(vm->globals)));
    default: return channel_as_value(vm, *(Channel **)content);
    }
}

static Value resolve(const Value *objects, Value value) {
    return value_is_object(value) ? objects[value - message_reference(0)] : value;
}

static void fill_table(Vm *vm, Table *table, const Part *part, const TableContent *content,
                       const Value *objects) {
    /* As a constructor does, so that the border is the original's even among holes. */
    for (size_t i = 0; i < content->item_count; i++)
        if (content->values[i] != VALUE_NIL)
            table_set_list(vm, table, i + 1, (Value[]){resolve(objects, content->values[i])}, 1);
    const Value *pair = content->values + content->item_count;
    for (size_t left = pair_count(part, content); left > 0; left--, pair += 2)
        table_set(vm, table, resolve(objects, pair[0]), resolve(objects, pair[1]));
}

/* Returns the objects by part. They are all new, and nothing collects, so none needs a root. */
static const Value *make_objects(Vm *vm, const Message *message) {
    size_t count = message_part_count(message);
    if (count == 0)
        return NULL;
    Value *objects = table_new(vm, count, 0)->array->items;
    for (size_t i = 0; i < count; i++)
        objects[i] = make_object(vm, message, message_part(message, i));
    for (size_t i = 0; i < count; i++) {
        const Part *part = message_part(message, i);
        if (part->kind == KIND_TABLE)
            fill_table(vm, value_as_table(objects[i]), part, message_content(message, part),
                       objects);
    }
    /* Last, since what a metatable holds when it is set decides about finalizers. */
    for (size_t i = 0; i < count; i++) {
        const Part *part = message_part(message, i);
        const TableContent *content = message_content(message, part);
        if (part->kind == KIND_TABLE && content->metatable != VALUE_NIL)
            table_set_metatable(vm, value_as_table(objects[i]),
                                value_as_table(resolve(objects, content->metatable)));
    }
    return objects;
}

void message_unpack(Vm *vm, const Message *message) {
    if (!vm_reserve(vm, (size_t)message->count))
        vm_error(vm, "too many values from another thread");
    const Value *objects = make_objects(vm, message);
    const Value *values = (const Value *)message->data.start;
    for (int i = 0; i < message->count; i++)
        vm_push(vm, objects ? resolve(objects, values[i]) : values[i]);
}

void message_consume(Vm *vm, Message *message) {
    Member *self = group_member_of(vm);
    message_free(self->in_hand);
    self->in_hand = message;
    message_unpack(vm, message);
    self->in_hand = NULL;
    message_free(message);
}

void message_free(Message *message) {
    while (message) {
        for (size_t i = 0; i < message_part_count(message); i++) {
            const Part *part = message_part(message, i);
            if (part->size == 0) /* packing may have failed before it came here */
                continue;
            /* The messages of a channel that dies join the list, which spares a recursion. */
            if (part->kind == KIND_USERDATA)
                message->next =
                    channel_release(*(Channel **)message_content(message, part), message->next);
            else if (part->kind == KIND_CLOSURE)
                prototype_release(*(Prototype **)message_content(message, part));
        }
        Message *next = message->next;
        free(message->parts.start);
        free(message->data.start);
        free(message);
        message = next;
    }
}
