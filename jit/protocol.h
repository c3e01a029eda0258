/* What tvm and its worker say to each other. The worker's standard input, output and error are one
 * stream socket. Both ends run on the same machine, so structures travel as they lie in memory.
 *
 *   worker:  PROTOCOL_GREETING, once
 *   tvm:     JobHeader, then per function a FunctionHeader, its variables and its statements
 *   worker:  ReplyHeader, a shared object, a text, GIMPLE if that was asked for
 *
 * A reply without an object is a failure, and its text says why. Otherwise the text is the
 * assembly, if that was asked for. tvm sends its first job without waiting for the greeting. */
#ifndef TVM_JIT_PROTOCOL_H
#define TVM_JIT_PROTOCOL_H

#include "jit/low.h"

#define PROTOCOL_GREETING "tvm-jit protocol 3\n"

_Static_assert(LOW_TAIL_CALL == 36 && sizeof(LowStatement) == 24 && sizeof(LowVariable) == 16,
               "low-level code has changed: give PROTOCOL_GREETING a new number");

/* Far beyond any real job. It keeps a damaged header from claiming all memory. */
enum { PROTOCOL_PART_LIMIT = 1 << 26 };

typedef struct JobHeader {
    uint32_t function_count;
    uint32_t wants; /* of LowWant */
} JobHeader;

typedef struct FunctionHeader {
    char name[sizeof((LowFunction *)NULL)->name];
    uint32_t block_count, variable_count, statement_count;
} FunctionHeader;

typedef struct ReplyHeader {
    uint32_t object_bytes, text_bytes;
    double seconds;
    uint64_t peak_bytes;
    uint64_t gimple_bytes;
} ReplyHeader;

#endif
