/* From values to a message. Parts are added as they are met, and filled in later in that order. */
#include "vm/thread/message.h"

#include "vm/gc/heap.h"
#include "vm/runtime/error.h"
#include "vm/runtime/operators.h"
#include "vm/thread/channel.h"

#include <stdlib.h>

/* An error shows this many of the keys that lead to a value, and this much of each. */
enum { SHOWN_KEYS = 6, SHOWN_KEY_BYTES = 40 };

/* In place of a key, for what a table holds otherwise than as a value. */
#define AS_METATABLE VALUE_MULTIPLE
#define AS_KEY VALUE_UNKNOWN

typedef struct Packer {
    Vm *vm;
    const char *role;
    Message *message;
    Table *references; /* by an object's address; nothing collects while packing */
} Packer;

static void *extend(Vm *vm, Bytes *bytes, size_t size) {
    size_t needed = bytes->size + (size + sizeof(Value) - 1) / sizeof(Value) * sizeof(Value);
    if (needed > bytes->capacity || !bytes->start) {
        size_t capacity = needed + bytes->size + sizeof(Value);
        char *start = realloc(bytes->start, capacity);
        if (!start)
            vm_raise_memory_error(vm);
        bytes->start = start;
        bytes->capacity = capacity;
    }
    void *room = bytes->start + bytes->size;
    bytes->size = needed;
    return room;
}

static void append(const Packer *packer, uint64_t word) {
    *(uint64_t *)extend(packer->vm, &packer->message->data, sizeof word) = word;
}

static Value refer_to_object(Packer *packer, Value object, size_t holder, Value key) {
    Vm *vm = packer->vm;
    if (!packer->references)
        packer->references = table_new_dictionary(vm);
    Value address = value_from_small((int64_t)object);
    Value known = table_get(vm, packer->references, address);
    if (known != VALUE_NIL)
        return (Value)value_as_small(known);
    Value reference = message_reference(message_part_count(packer->message));
    table_set(vm, packer->references, address, value_from_small((int64_t)reference));
    *(Part *)extend(vm, &packer->message->parts, sizeof(Part)) =
        (Part){.kind = value_kind(object), .original = object, .key = key, .holder = holder};
    return reference;
}

static void append_value(Packer *packer, Value value, size_t holder, Value key) {
    append(packer, value_is_object(value) ? refer_to_object(packer, value, holder, key) : value);
}

/* Refusals. */

static const char *describe_key(Vm *vm, Value key) {
    if (key == AS_METATABLE || key == AS_KEY)
        return key == AS_KEY ? ".(a key)" : ".(metatable)";
    if (value_is(key, KIND_STRING))
        return string_format(vm, ".%.*s", SHOWN_KEY_BYTES, value_as_string(key)->bytes)->bytes;
    return string_format(vm, "[%s]",
                         value_is_number(key) ? number_to_string(vm, key)->bytes
                                              : kind_type_name(value_kind(key)))
        ->bytes;
}

static _Noreturn void refuse(const Packer *packer, const Part *part, const char *what) {
    Vm *vm = packer->vm;
    const char *path = "";
    for (int depth = 0; part->holder != NO_HOLDER; depth++) {
        if (depth <= SHOWN_KEYS)
            path = string_format(vm, "%s%s",
                                 depth < SHOWN_KEYS ? describe_key(vm, part->key) : "..", path)
                       ->bytes;
        part = message_part(packer->message, part->holder);
    }
    const char *number = packer->message->count > 1
                             ? string_format(vm, " #%d", (int)value_as_small(part->key))->bytes
                             : "";
    vm_error(vm, "cannot copy %s to another thread (%s%s%s%s)", what, packer->role, number,
             path[0] ? ", at " : "", path);
}

/* Contents. */

static void pack_table(Packer *packer, size_t index, Table *table) {
    int64_t length = table_length(table);
    append_value(packer, value_from_object(table->metatable), index, AS_METATABLE);
    append(packer, (uint64_t)length);
    for (int64_t i = 0; i < length; i++)
        append_value(packer, table->array->items[i], index, value_from_small(i + 1));
    Value pair[2];
    for (int64_t position = length;
         (position = table_iterate(packer->vm, table, position, pair));) {
        append_value(packer, pair[0], index, AS_KEY);
        append_value(packer, pair[1], index, pair[0]);
    }
}

/* The globals are the one thing that a function may capture: the other thread has its own. */
static void pack_function(const Packer *packer, const Part *part, const Closure *closure) {
    Vm *vm = packer->vm;
    Prototype *prototype = closure->routine->prototype;
    for (uint32_t i = 0; i < prototype->upvalue_count; i++) {
        const char *name = prototype->upvalues[i].name;
        bool may_be_globals =
            strcmp(name, "_ENV") == 0 || (i == 0 && strcmp(name, STRIPPED_UPVALUE_NAME) == 0);
        if (!may_be_globals || closure->upvalues[i]->value != value_from_object(vm->globals))
            refuse(packer, part,
                   string_format(vm, "a function that captures the local '%s'", name)->bytes);
    }
    append(packer, (uintptr_t)prototype);
    prototype_retain(prototype);
}

static void pack_content(Packer *packer, size_t index) {
    Vm *vm = packer->vm;
    const Part *part = message_part(packer->message, index);
    Value object = part->original;
    Channel *channel = channel_of_value(object);
    if (part->kind == KIND_STRING) {
        const String *string = value_as_string(object);
        memcpy(extend(vm, &packer->message->data, string->length), string->bytes, string->length);
    } else if (part->kind == KIND_BIG_INTEGER) {
        append(packer, (uint64_t)value_as_integer(object));
    } else if (part->kind == KIND_TABLE) {
        pack_table(packer, index, value_as_table(object));
    } else if (part->kind == KIND_CLOSURE) {
        pack_function(packer, part, value_as_closure(object));
    } else if (channel) {
        append(packer, (uintptr_t)channel);
        channel_retain(channel);
    } else if (part->kind == KIND_USERDATA) {
        refuse(packer, part, string_format(vm, "a %s value", value_type_name(vm, object))->bytes);
    } else {
        refuse(packer, part, part->kind == KIND_NATIVE ? "a C function" : "a coroutine");
    }
}

Message *message_pack(Vm *vm, const char *role, const Value *values, int count) {
    Member *self = group_member_of(vm);
    message_free(self->in_hand);
    Message *message = self->in_hand = memory_zeroed(1, sizeof *message);
    message->count = count;
    Packer packer = {.vm = vm, .role = role, .message = message};
    for (int i = 0; i < count; i++)
        append_value(&packer, values[i], NO_HOLDER, value_from_small(i + 1));
    for (size_t i = 0; i < message_part_count(message); i++) {
        size_t offset = message->data.size;
        pack_content(&packer, i);
        Part *part = message_part(message, i);
        part->offset = offset;
        part->size = part->kind == KIND_STRING ? value_as_string(part->original)->length
                                               : message->data.size - offset;
    }
    self->in_hand = NULL;
    /* Whatever holds the message may be freed only by a collection. */
    heap_note_external(vm, message->parts.size + message->data.size);
    return message;
}
