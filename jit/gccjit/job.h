/* The worker's end of the connection: see jit/protocol.h. Everything here blocks. A send to a tvm
 * that is gone is ignored, since the supervisor is then about to end the compiler anyway. */
#ifndef TVM_JIT_GCCJIT_JOB_H
#define TVM_JIT_GCCJIT_JOB_H

#include "jit/protocol.h"

enum { JOB_CONNECTION = 0 };

typedef struct Job {
    VECTOR(LowFunction) functions;
    unsigned wants;
} Job;

void job_greet(void);

/* False if the connection ended or the sizes are absurd. Release the job either way. */
bool job_receive(Job *job);
void job_release(Job *job);

void job_reply(const ReplyHeader *header, const void *object, const char *text, const char *gimple);
PRINTF_LIKE(1) void job_fail(const char *format, ...);

#endif
