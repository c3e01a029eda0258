/* --dump=ast and --dump=bytecode. The compiler writes its own stages. */
#ifndef TVM_CLI_DUMP_H
#define TVM_CLI_DUMP_H

#include "jit/jit.h"

typedef struct LoadedChunk {
    const Prototype *main;
    const char *text; /* NULL if it was binary */
    size_t length;
    unsigned number; /* in order of loading, from 1 */
} LoadedChunk;

/* Writes the stages that the options ask for. False if a file could not be written, which has then
 * been said. */
bool dump_chunk(const LoadedChunk *chunk, const JitOptions *options);

#endif
