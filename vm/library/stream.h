/* Lua's file handles: a userdata around a stdio stream, and reading and writing through it. */
#ifndef TVM_VM_LIBRARY_STREAM_H
#define TVM_VM_LIBRARY_STREAM_H

#include "vm/api/native.h"
#include "vm/library/buffer.h"
#include "vm/object/userdata.h"

#include <stdio.h>

/* A bit of a userdata's header.flags. Unlike a metatable, no script can forge it. */
enum { USERDATA_IS_STREAM = 1 };

typedef enum StreamOrigin { STREAM_FILE, STREAM_COMMAND, STREAM_STANDARD } StreamOrigin;

/* It begins as a luaL_Stream, and one that a C module has made has no more than that. */
typedef struct Stream {
    FILE *file;
    ForeignFunction *close; /* NULL unless it is open; api_close_file for the library's own */
    StreamOrigin origin;
} Stream;

ALWAYS_INLINE bool stream_is_open(const Stream *stream) {
    return stream->close != NULL;
}

/* NULL for any other value. */
ALWAYS_INLINE Stream *value_to_stream(Value value) {
    return value_is(value, KIND_USERDATA) && value_as_object(value)->flags & USERDATA_IS_STREAM
               ? (Stream *)value_as_userdata(value)->bytes
               : NULL;
}

/* A handle that counts as closed until the caller sets `file` and `close`. It is made before the
 * file is opened, so that running out of memory leaks no descriptor. */
Value stream_new(Vm *vm, Table *metatable, StreamOrigin origin);

/* Returns as file:close does. */
Value stream_close(Vm *vm, Stream *stream);

/* Reads by the formats from position `first` on, or else a line, and pushes the results. Returns
 * their number, or -1 with the reason in errno. */
int stream_read(Vm *vm, Stream *stream, Value *arguments, int count, int first);

/* Appends up to `limit` bytes. */
void stream_read_into(Buffer *buffer, FILE *file, size_t limit);

/* Writes the arguments from position `first` on. If that fails, the reason is in errno. */
bool stream_write(Vm *vm, Stream *stream, Value *arguments, int count, int first);

#endif
