/* The layout of a binary chunk, for dump.c and undump.c.
 *
 *   BinaryHeader, the source's name, the function
 *   function:  name, FunctionHeader, code, depths, positions unless stripped,
 *              constants, templates, upvalues, locals, children
 *
 * A string is its length and its bytes. Numbers are in the machine's own byte order. Site numbers,
 * hashes and identities are not stored: the loader works them out again. */
#ifndef TVM_VM_BYTECODE_BINARY_FORMAT_H
#define TVM_VM_BYTECODE_BINARY_FORMAT_H

#include "vm/bytecode/binary.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    BINARY_LUA_VERSION = 0x54,
    BINARY_FORMAT = 'T', /* lua5.4 has 0 here, and so refuses these chunks as tvm does its own */
    BINARY_REVISION = 1, /* of this layout, and of the meaning of the opcodes */
};

typedef struct BinaryHeader {
    char signature[sizeof BINARY_SIGNATURE - 1];
    uint8_t lua_version, format, revision, opcode_count;
    uint64_t length, checksum; /* of all that follows */
} BinaryHeader;

typedef struct FunctionHeader {
    uint32_t first_line, last_line;
    uint32_t length, constant_count, template_count, upvalue_count, local_count, child_count;
    uint16_t frame_size, parameter_count, is_vararg, has_positions;
} FunctionHeader;

typedef struct StoredUpvalue {
    uint16_t index;
    uint8_t from_slot, is_immutable;
} StoredUpvalue;

typedef struct StoredLocal {
    uint32_t first_pc, end_pc, slot;
} StoredLocal;

static inline BinaryHeader binary_header(const char *body, size_t length) {
    return (BinaryHeader){BINARY_SIGNATURE,         BINARY_LUA_VERSION, BINARY_FORMAT,
                          BINARY_REVISION,          OPCODE_COUNT,       length,
                          XXH3_64bits(body, length)};
}

#endif
