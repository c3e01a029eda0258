/* Binary chunks, as string.dump writes and load reads them. They are tvm's own format: checksummed
 * against damage, and verified before any of their code can run. */
#ifndef TVM_VM_BYTECODE_BINARY_H
#define TVM_VM_BYTECODE_BINARY_H

#include "vm/bytecode/prototype.h"

/* How every binary chunk begins. Its first byte cannot begin source text. */
#define BINARY_SIGNATURE "\x1bLua"

/* The bytes of a function and its children, for the caller to free. Stripping leaves out names and
 * positions: the function then has the source "=?" and line 0, which means unknown. */
char *prototype_dump(const Prototype *prototype, bool strip, size_t *length);

/* Their number, without stripping. */
size_t prototype_dump_size(const Prototype *prototype);

/* The function in a binary chunk, with one reference. If the chunk is damaged, truncated or
 * foreign, returns NULL and sets `*error` to a message that says so, for the caller to free. */
Prototype *prototype_undump(const char *bytes, size_t length, const char *chunk_name, char **error);

#endif
