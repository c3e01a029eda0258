/* A child process whose standard streams are files in memory, so that no pipe can fill up. */
#include "tests/support/run.h"

#include "vm/base.h"

#include <criterion/criterion.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    /* Only so that a hung tvm fails its test and does not outlive it. */
    DEADLINE_SECONDS = 300,
    POLL_MICROSECONDS = 2000,
    OPEN_FOLDER_LIMIT = 8,
    SIGNAL_STATUS_BASE = 128,
    STREAM_COUNT = 3,
};

static char scratch_folder[PATH_MAX];
static Arena texts;

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void clean_up(void) {
    nftw(scratch_folder, remove_entry, OPEN_FOLDER_LIMIT, FTW_DEPTH | FTW_PHYS);
    arena_release(&texts);
}

const char *scratch_path(const char *name) {
    if (!scratch_folder[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(scratch_folder, sizeof scratch_folder, "%s/tvm-test-XXXXXX",
                 parent ? parent : "/tmp");
        cr_assert_not_null(mkdtemp(scratch_folder));
        atexit(clean_up);
    }
    size_t size = strlen(scratch_folder) + strlen(name) + 2;
    char *path = arena_allocate(&texts, size);
    snprintf(path, size, "%s/%s", scratch_folder, name);
    return path;
}

static const char *read_whole(int descriptor) {
    struct stat status;
    cr_assert_eq(fstat(descriptor, &status), 0);
    char *text = arena_allocate(&texts, (size_t)status.st_size + 1);
    cr_assert_eq(pread(descriptor, text, (size_t)status.st_size, 0), status.st_size);
    return text;
}

static void write_whole(int descriptor, const char *text) {
    cr_assert_eq(pwrite(descriptor, text, strlen(text), 0), (ssize_t)strlen(text));
}

void scratch_write(const char *name, const char *text) {
    int descriptor = creat(scratch_path(name), S_IRWXU);
    cr_assert_geq(descriptor, 0, "cannot create %s", name);
    write_whole(descriptor, text);
    close(descriptor);
}

const char *scratch_read(const char *name) {
    int descriptor = open(scratch_path(name), O_RDONLY);
    if (descriptor < 0)
        return NULL;
    const char *text = read_whole(descriptor);
    close(descriptor);
    return text;
}

int scratch_count(const char *pattern) {
    glob_t matches = {0};
    glob(scratch_path(pattern), 0, NULL, &matches);
    int count = (int)matches.gl_pathc;
    globfree(&matches);
    return count;
}

double scratch_json_number(const char *name, const char *key) {
    json_error_t error;
    json_t *object = json_load_file(scratch_path(name), 0, &error);
    cr_assert_not_null(object, "%s: %s", name, error.text);
    const json_t *value = json_object_get(object, key);
    cr_assert(json_is_number(value), "%s has no number '%s'", name, key);
    double number = json_number_value(value);
    json_decref(object);
    return number;
}

bool text_contains(const char *text, const char *part) {
    return text && strstr(text, part);
}

static _Noreturn void become_tvm(const RunRequest *request, char *program, const char *folder,
                                 const int streams[STREAM_COUNT]) {
    VECTOR(char *) argv = {0};
    VECTOR_PUSH(argv, program);
    for (size_t i = 0; request->arguments && request->arguments[i]; i++)
        VECTOR_PUSH(argv, memory_copy_text(request->arguments[i]));
    VECTOR_PUSH(argv, NULL);
    unsetenv("LUA_INIT");
    unsetenv("LUA_INIT_5_4");
    /* A test that wants a default cache sets one of these. */
    unsetenv("TVM_CACHE");
    unsetenv("XDG_CACHE_HOME");
    unsetenv("HOME");
    for (size_t i = 0; request->environment && request->environment[i]; i++)
        putenv(memory_copy_text(request->environment[i]));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        dup2(streams[stream], stream);
    rlim_t bytes = (rlim_t)request->address_space_megabytes << 20;
    if (bytes)
        setrlimit(RLIMIT_AS, &(struct rlimit){bytes, bytes});
    alarm(DEADLINE_SECONDS);
    if (chdir(folder) == 0)
        execv(program, argv.items);
    perror(program);
    _exit(EXIT_FAILURE);
}

static bool has_ended(pid_t child) {
    siginfo_t ending = {0};
    return waitid(P_PID, (id_t)child, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 ||
           ending.si_pid == child;
}

RunResult run_tvm(RunRequest request) {
    const char *given = getenv("TVM");
    char program[PATH_MAX];
    cr_assert(given && realpath(given, program), "TVM must be the path of the built tvm");
    const char *folder = scratch_path(".");
    int streams[STREAM_COUNT];
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        streams[stream] = memfd_create("stream", MFD_CLOEXEC);
        cr_assert_geq(streams[stream], 0);
    }
    write_whole(streams[STDIN_FILENO], request.input ? request.input : "");

    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0)
        become_tvm(&request, program, folder, streams);
    if (request.interrupt_after) {
        while (!has_ended(child) &&
               !text_contains(read_whole(streams[STDOUT_FILENO]), request.interrupt_after))
            usleep(POLL_MICROSECONDS);
        kill(child, SIGINT);
    }
    int status = 0;
    cr_assert_eq(waitpid(child, &status, 0), child);

    RunResult result = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNAL_STATUS_BASE + WTERMSIG(status),
        .out = read_whole(streams[STDOUT_FILENO]),
        .err = read_whole(streams[STDERR_FILENO]),
    };
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        close(streams[stream]);
    return result;
}
