/* tvm's end of the worker: see worker.h, and protocol.h for what is said.
 *
 * The process that is started here owns nothing: tvm-jit hands its work to a descendant in another
 * process group, which cleans up when the connection closes. So our own child may be killed and
 * reaped at any moment, which also disposes of a foreign program that was started by mistake. */
#include "jit/worker.h"

#include "jit/protocol.h"

#include <ctype.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the worker may stay silent. Both are about a hundred times what a job takes, since a
 * false alarm on a busy machine costs the rest of the run its compiler. */
static const double PATIENCE_SECONDS = 20;
static const double PATIENCE_SECONDS_PER_STATEMENT = 0.005;

enum {
    GREETING_BYTES = sizeof PROTOCOL_GREETING - 1,
    RECEIVE_BYTES = 64 * 1024, /* most replies fit in one read */
    QUOTE_LIMIT = 200,         /* of the worker's own words in a failure */
    FAILURE_LIMIT = 1024,
};

/* Bytes on their way; those before `start` have been dealt with. */
typedef struct Queue {
    char *bytes;
    size_t start, end, capacity;
} Queue;

struct Worker {
    char *path;
    const char *object_directory; /* NULL to load from memory */
    int connection;               /* -1 if there is none */
    pid_t child;                  /* 0 if there is none to reap */
    pid_t owner;                  /* the process that made the connection */
    bool greeted;
    Queue outgoing, incoming;
    double patience, deadline;
    char failure[FAILURE_LIMIT]; /* empty until there is one */
};

static size_t queue_length(const Queue *queue) {
    return queue->end - queue->start;
}

/* Returns room for `count` more bytes at the end. */
static char *queue_reserve(Queue *queue, size_t count) {
    if (queue->start == queue->end)
        queue->start = queue->end = 0;
    if (queue->end + count > queue->capacity) {
        queue->capacity = 2 * queue->end + count;
        queue->bytes = memory_resize(queue->bytes, queue->capacity, 1);
    }
    return queue->bytes + queue->end;
}

static void queue_append(Queue *queue, const void *bytes, size_t count) {
    if (count == 0)
        return;
    memcpy(queue_reserve(queue, count), bytes, count);
    queue->end += count;
}

/* The process. */

/* Only ever waits for our own child, so os.execute and pclose keep theirs. */
static void reap_if_ended(Worker *worker) {
    if (worker->child && waitpid(worker->child, NULL, WNOHANG) != 0)
        worker->child = 0;
}

static void stop(Worker *worker) {
    if (worker->connection >= 0)
        close(worker->connection);
    worker->connection = -1;
    /* Until it is reaped, the child's number cannot have passed to another process. */
    siginfo_t ignored;
    if (worker->child && waitid(P_PID, worker->child, &ignored, WEXITED | WNOHANG | WNOWAIT) == 0) {
        kill(-worker->child, SIGKILL);
        kill(worker->child, SIGKILL);
        while (waitpid(worker->child, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    worker->child = 0;
}

PRINTF_LIKE(2) static WorkerStatus fail(Worker *worker, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(worker->failure, sizeof worker->failure, format, arguments);
    va_end(arguments);
    stop(worker);
    return WORKER_FAILED;
}

/* Returns 0 or an error number. The child gets `connection` and nothing else of ours: no file, no
 * signal mask, and not the terminal's Ctrl-C. */
static int spawn(Worker *worker, int connection) {
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    for (int standard = STDIN_FILENO; standard <= STDERR_FILENO; standard++)
        posix_spawn_file_actions_adddup2(&files, connection, standard);
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF |
                                              POSIX_SPAWN_SETSIGMASK);

    char *arguments[] = {worker->path, NULL};
    int error = posix_spawn(&worker->child, worker->path, &files, &attributes, arguments, environ);
    if (error)
        worker->child = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return error;
}

/* Returns 0 or an error number. */
static int start(Worker *worker) {
    int ends[2];
    worker->owner = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return errno;
    /* If tvm was started with its output closed, print must not end up in the socket. */
    worker->connection = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int error = worker->connection < 0 ? errno : spawn(worker, ends[1]);
    close(ends[0]);
    close(ends[1]);
    return error;
}

/* After a fork the worker is still the parent's. Returns whether that was so. */
static bool disown_if_inherited(Worker *worker) {
    if (worker->connection < 0 || worker->owner == getpid())
        return false;
    close(worker->connection);
    worker->connection = -1;
    worker->child = 0;
    worker->greeted = false;
    worker->incoming.start = worker->incoming.end = 0;
    return true;
}

static void start_or_fail(Worker *worker) {
    int error = start(worker);
    if (error)
        fail(worker, "cannot start %s: %s", worker->path, strerror(error));
}

/* Loading. */

/* dlopen takes a path that it has seen before for the same library, and descriptor numbers repeat.
 * The inode's number does not while the library is mapped, so the path spells it out in steps that
 * lead nowhere: "/." for a one, "/" for a zero. A debugger opens the path too, hence no "self". */
static bool name_uniquely(int file, char path[PATH_MAX]) {
    struct stat status;
    if (fstat(file, &status) < 0 || !realpath("/proc/self/fd", path))
        return false;
    char *end = path + strlen(path);
    for (ino_t bits = status.st_ino; bits; bits >>= 1)
        end = stpcpy(end, bits & 1 ? "/." : "/");
    snprintf(end, PATH_MAX - (size_t)(end - path), "/%d", file);
    return true;
}

/* Both return an open file and its name, or a negative number. */
static int create_in_memory(char path[PATH_MAX]) {
    int file = memfd_create("tvm-unit", MFD_CLOEXEC);
    if (file < 0 || name_uniquely(file, path))
        return file;
    close(file);
    return -1;
}

static int create_in_directory(const char *directory, char path[PATH_MAX]) {
    static const char name[] = "/code-XXXXXX.so";
    if (!realpath(directory, path) || strlen(path) + sizeof name > PATH_MAX)
        return -1;
    memcpy(path + strlen(path), name, sizeof name);
    return mkostemps(path, strlen(".so"), O_CLOEXEC);
}

/* Usually from memory, since the temporary folder may forbid execution. */
void *worker_load(Worker *worker, const char *object, size_t size) {
    void *library = NULL;
    char path[PATH_MAX];
    const char *directory = worker->object_directory;
    int file = directory ? create_in_directory(directory, path) : create_in_memory(path);
    if (file < 0 || !descriptor_write(file, object, size)) {
        fail(worker, "cannot load compiled code through %s: %s",
             directory ? directory : "/proc/self/fd", strerror(errno));
    } else {
        library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            const char *reason = dlerror();
            size_t skipped = strncmp(reason, path, strlen(path)) ? 0 : strlen(path) + strlen(": ");
            fail(worker, "cannot load compiled code: %s", reason + skipped);
        }
    }
    if (file >= 0)
        close(file);
    return library;
}

/* The conversation. */

/* How much of `text` can be quoted in a one-line message. */
static int quotable_length(const char *text, size_t length) {
    size_t count = 0;
    while (count < length && count < QUOTE_LIMIT && !iscntrl((unsigned char)text[count]))
        count++;
    return (int)count;
}

static void note_progress(Worker *worker) {
    worker->deadline = clock_seconds() + worker->patience;
}

static void send_some(Worker *worker) {
    Queue *queue = &worker->outgoing;
    ssize_t count = send(worker->connection, queue->bytes + queue->start, queue_length(queue),
                         MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count > 0) {
        queue->start += (size_t)count;
        note_progress(worker);
    } else if (errno != EAGAIN && errno != EINTR) {
        queue->start = queue->end; /* nobody listens; reading will tell why */
    }
}

/* NULL if it is empty. */
static char *copy_part(const char *text, size_t length) {
    return length ? memcpy(memory_zeroed(length + 1, 1), text, length) : NULL;
}

static WorkerStatus take_reply(Worker *worker, WorkerResult *result) {
    Queue *queue = &worker->incoming;
    ReplyHeader header;
    if (queue_length(queue) < sizeof header)
        return WORKER_BUSY;
    memcpy(&header, queue->bytes + queue->start, sizeof header);
    size_t size = sizeof header + header.object_bytes + header.text_bytes + header.gimple_bytes;
    if (header.object_bytes > PROTOCOL_PART_LIMIT || header.text_bytes > PROTOCOL_PART_LIMIT ||
        header.gimple_bytes > PROTOCOL_PART_LIMIT)
        return fail(worker, "%s sent a damaged reply", worker->path);
    if (queue_length(queue) < size)
        return WORKER_BUSY;

    const char *object = queue->bytes + queue->start + sizeof header;
    const char *text = object + header.object_bytes;
    queue->start += size;
    if (header.object_bytes == 0)
        return fail(worker, "%s failed: %.*s", worker->path,
                    quotable_length(text, header.text_bytes), text);
    void *library = worker_load(worker, object, header.object_bytes);
    if (!library)
        return WORKER_FAILED;
    *result = (WorkerResult){library,
                             copy_part(text, header.text_bytes),
                             header.seconds,
                             header.peak_bytes,
                             copy_part(text + header.text_bytes, header.gimple_bytes),
                             object,
                             header.object_bytes};
    reap_if_ended(worker);
    return WORKER_DONE;
}

/* What comes in place of the greeting is worth quoting: it may be the dynamic loader, saying that
 * libgccjit is not installed. */
static WorkerStatus take_greeting(Worker *worker, WorkerResult *result) {
    Queue *queue = &worker->incoming;
    size_t length = queue_length(queue);
    size_t compared = length < GREETING_BYTES ? length : GREETING_BYTES;
    if (memcmp(queue->bytes, PROTOCOL_GREETING, compared) != 0)
        return fail(worker, "%s is not a worker for this tvm: it said \"%.*s\"", worker->path,
                    quotable_length(queue->bytes, length), queue->bytes);
    if (length < GREETING_BYTES)
        return WORKER_BUSY;
    queue->start = GREETING_BYTES;
    worker->greeted = true;
    return take_reply(worker, result);
}

static WorkerStatus receive_some(Worker *worker, WorkerResult *result) {
    char *room = queue_reserve(&worker->incoming, RECEIVE_BYTES);
    ssize_t count = recv(worker->connection, room, RECEIVE_BYTES, MSG_DONTWAIT);
    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return WORKER_BUSY;
    if (count <= 0)
        return fail(worker, "%s ended without an answer", worker->path);
    worker->incoming.end += (size_t)count;
    note_progress(worker);
    return worker->greeted ? take_reply(worker, result) : take_greeting(worker, result);
}

static double patience_for(size_t statement_count) {
    const char *setting = getenv("TVM_JIT_TIMEOUT");
    double seconds = setting ? strtod(setting, NULL) : 0;
    if (seconds > 0)
        return seconds;
    return PATIENCE_SECONDS + PATIENCE_SECONDS_PER_STATEMENT * (double)statement_count;
}

static int milliseconds_left(const Worker *worker) {
    double left = (worker->deadline - clock_seconds()) * 1000 + 1;
    if (left < 0)
        return 0;
    return left < INT_MAX ? (int)left : INT_MAX;
}

Worker *worker_new(const char *path) {
    Worker *worker = memory_zeroed(1, sizeof *worker);
    worker->path = memory_copy_text(path);
    worker->connection = -1;
    return worker;
}

void worker_free(Worker *worker) {
    if (!worker)
        return;
    disown_if_inherited(worker);
    stop(worker);
    free(worker->outgoing.bytes);
    free(worker->incoming.bytes);
    free(worker->path);
    free(worker);
}

void worker_keep_objects(Worker *worker, const char *directory) {
    worker->object_directory = directory;
}

void worker_submit(Worker *worker, const LowFunction *functions, size_t count, unsigned wants) {
    disown_if_inherited(worker);
    if (worker->connection < 0 && !worker->failure[0])
        start_or_fail(worker);
    if (worker->failure[0])
        return;
    Queue *queue = &worker->outgoing;
    queue_append(queue, &(JobHeader){(uint32_t)count, wants}, sizeof(JobHeader));
    size_t statement_count = 0;
    for (const LowFunction *function = functions; function < functions + count; function++) {
        FunctionHeader header = {.block_count = function->block_count,
                                 .variable_count = function->variables.count,
                                 .statement_count = function->statements.count};
        memcpy(header.name, function->name, strnlen(function->name, sizeof header.name - 1));
        queue_append(queue, &header, sizeof header);
        queue_append(queue, function->variables.items, header.variable_count * sizeof(LowVariable));
        queue_append(queue, function->statements.items,
                     header.statement_count * sizeof(LowStatement));
        statement_count += header.statement_count;
    }
    worker->patience = patience_for(statement_count);
    note_progress(worker);
    send_some(worker);
}

WorkerStatus worker_collect(Worker *worker, bool wait, WorkerResult *result) {
    if (disown_if_inherited(worker)) {
        /* The job is still in the queue, for a worker of this process's own. */
        worker->outgoing.start = 0;
        note_progress(worker);
        start_or_fail(worker);
    }
    WorkerStatus status = worker->failure[0] ? WORKER_FAILED : WORKER_BUSY;
    while (status == WORKER_BUSY) {
        struct pollfd watched = {.fd = worker->connection,
                                 .events =
                                     POLLIN | (queue_length(&worker->outgoing) ? POLLOUT : 0)};
        int ready = poll(&watched, 1, wait ? milliseconds_left(worker) : 0);
        /* The deadline comes second: an answer that lay waiting is not late. */
        if (ready == 0 && clock_seconds() >= worker->deadline)
            return fail(worker, "%s did not answer within %.3g seconds", worker->path,
                        worker->patience);
        if (ready <= 0)
            break;
        if (watched.revents & POLLOUT)
            send_some(worker);
        if (watched.revents & ~POLLOUT)
            status = receive_some(worker, result);
    }
    return status;
}

const char *worker_failure(const Worker *worker) {
    return worker->failure;
}
