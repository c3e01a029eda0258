/* Reads jobs and writes replies. */
#include "jit/gccjit/job.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { FAILURE_LIMIT = 512 };

static void send_bytes(const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = send(JOB_CONNECTION, (const char *)bytes + done, size - done, MSG_NOSIGNAL);
        if (count <= 0)
            return;
        done += (size_t)count;
    }
}

static bool receive_bytes(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = recv(JOB_CONNECTION, (char *)bytes + done, size - done, 0);
        if (count <= 0)
            return false;
        done += (size_t)count;
    }
    return true;
}

static bool receive_function(Job *job) {
    FunctionHeader header;
    if (!receive_bytes(&header, sizeof header))
        return false;
    size_t variable_bytes = header.variable_count * sizeof(LowVariable);
    size_t statement_bytes = header.statement_count * sizeof(LowStatement);
    if (variable_bytes > PROTOCOL_PART_LIMIT || statement_bytes > PROTOCOL_PART_LIMIT ||
        header.block_count * sizeof(void *) > PROTOCOL_PART_LIMIT)
        return false;
    LowFunction function = {
        .block_count = header.block_count,
        .variables = {.items = memory_zeroed(variable_bytes, 1), .count = header.variable_count},
        .statements = {.items = memory_zeroed(statement_bytes, 1), .count = header.statement_count},
    };
    memcpy(function.name, header.name, sizeof function.name - 1);
    VECTOR_PUSH(job->functions, function);
    return receive_bytes(function.variables.items, variable_bytes) &&
           receive_bytes(function.statements.items, statement_bytes);
}

void job_greet(void) {
    send_bytes(PROTOCOL_GREETING, strlen(PROTOCOL_GREETING));
}

bool job_receive(Job *job) {
    *job = (Job){0};
    JobHeader header;
    if (!receive_bytes(&header, sizeof header))
        return false;
    job->wants = header.wants;
    for (uint32_t i = 0; i < header.function_count; i++)
        if (!receive_function(job))
            return false;
    return true;
}

void job_release(Job *job) {
    for (uint32_t i = 0; i < job->functions.count; i++) {
        free(job->functions.items[i].variables.items);
        free(job->functions.items[i].statements.items);
    }
    free(job->functions.items);
}

void job_reply(const ReplyHeader *header, const void *object, const char *text,
               const char *gimple) {
    send_bytes(header, sizeof *header);
    send_bytes(object, header->object_bytes);
    send_bytes(text, header->text_bytes);
    send_bytes(gimple, header->gimple_bytes);
}

void job_fail(const char *format, ...) {
    char text[FAILURE_LIMIT];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    job_reply(&(ReplyHeader){.text_bytes = (uint32_t)strlen(text)}, NULL, text, NULL);
}
