/* A message: copies of some values, outside any heap, on their way from one state to another.
 *
 * Each object is copied once however often it occurs, so cycles and shared tables arrive as they
 * were. Packing and unpacking both work through a list, not by recursion: any depth will do. */
#ifndef TVM_VM_THREAD_MESSAGE_H
#define TVM_VM_THREAD_MESSAGE_H

#include "vm/vm.h"

/* Memory that grows with a script's data. */
typedef struct Bytes {
    char *start;
    size_t size, capacity;
} Bytes;

/* One object. Its content is in the message's `data`:
 *     a string     its bytes
 *     an integer, function or channel     one word: itself, a Prototype or a Channel, retained
 *     a table      a TableContent
 * A value in the data that is an object is a reference to a part instead. */
typedef struct Part {
    Kind kind;
    size_t offset, size;
    /* While packing: the object, and for error messages how it was first reached. */
    Value original, key;
    size_t holder; /* a part, or NO_HOLDER */
} Part;

#define NO_HOLDER SIZE_MAX

typedef struct TableContent {
    Value metatable;
    size_t item_count;
    Value values[]; /* the items up to the border, then keys and values in turn */
} TableContent;

typedef struct Message {
    struct Message *next; /* in a channel */
    int count;            /* of the values, with which `data` starts */
    Bytes parts, data;
} Message;

static inline size_t message_part_count(const Message *message) {
    return message->parts.size / sizeof(Part);
}

static inline Part *message_part(const Message *message, size_t index) {
    return (Part *)message->parts.start + index;
}

static inline void *message_content(const Message *message, const Part *part) {
    return message->data.start + part->offset;
}

static inline Value message_reference(size_t index) {
    return VALUE_FIRST_OBJECT + index;
}

/* Raises an error that names what cannot be copied and where it is; `role` says what the values
 * are, such as "argument". */
Message *message_pack(Vm *vm, const char *role, const Value *values, int count);

/* Pushes the values. The message stays as it is. */
void message_unpack(Vm *vm, const Message *message);

/* The same, and frees the message, also after an error. */
void message_consume(Vm *vm, Message *message);

/* Frees a message and those that follow it; NULL is none. */
void message_free(Message *message);

#endif
