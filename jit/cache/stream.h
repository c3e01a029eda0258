/* The bytes of a cache entry. One function for each structure both writes and reads it, so that the
 * two cannot disagree.
 *
 * Only the build of tvm that wrote an entry ever reads it, and only after its checksum has held. So
 * structures are stored as they lie in memory, but for their zero bytes. */
#ifndef TVM_JIT_CACHE_STREAM_H
#define TVM_JIT_CACHE_STREAM_H

#include "vm/base.h"

/* For writing when zeroed. The user frees `bytes`. */
typedef struct Stream {
    bool is_reading;
    uint8_t *bytes;
    size_t position, capacity;
    Arena *arena; /* for the blocks that are read */
} Stream;

/* What is read must start as zeros. */
void transfer(Stream *stream, void *data, size_t size);

#define TRANSFER(stream, field) transfer(stream, &(field), sizeof(field))

#define TRANSFER_VECTOR(stream, vector)                                                            \
    do {                                                                                           \
        TRANSFER(stream, (vector).count);                                                          \
        if ((stream)->is_reading) {                                                                \
            (vector).items = memory_zeroed((vector).count, sizeof *(vector).items);                \
            (vector).capacity = (vector).count;                                                    \
        }                                                                                          \
        transfer(stream, (vector).items, (vector).count * sizeof *(vector).items);                 \
    } while (0)

/* For what a structure points to, `offset` bytes into a block. Reading sets the pointer. */
void transfer_block(Stream *stream, void *pointer, size_t offset, size_t size);

/* The text may be NULL. */
void transfer_text(Stream *stream, const char **text);

#endif
