/* The worker as a process: it serves, fails with a reason, and leaves nothing behind. */
#include "jit/protocol.h"
#include "tests/jit/worker_support.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each test has a process, and this folder for its mocks and as the worker's TMPDIR. */
static char folder[] = "/tmp/tvm-worker-test-XXXXXX";

static void make_folder(void) {
    cr_assert_not_null(mkdtemp(folder));
    setenv("TMPDIR", folder, true);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* whatever a worker leaves running becomes our child */
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_folder(void) {
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

TestSuite(worker, .init = make_folder, .fini = remove_folder, .timeout = 120);

static size_t count_files(const char *parent, const char *name) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/%s", parent, name);
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

/* A process that lives on makes the test time out. */
static void expect_no_leftovers(void) {
    while (wait(NULL) > 0 || errno == EINTR)
        continue;
    cr_assert_eq(count_files(folder, "tvm-jit-*"), 0);
}

static void write_script(const char *name, const char *body, char path[PATH_MAX]) {
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRWXU);
    cr_assert_geq(file, 0);
    dprintf(file, "#!/bin/sh\n%s\n", body);
    close(file);
}

static Worker *mock_worker(const char *body) {
    char path[PATH_MAX];
    write_script("mock", body, path);
    return worker_new(path);
}

static void mock_assembler(const char *body) {
    char path[PATH_MAX];
    write_script("as", body, path);
    snprintf(path, sizeof path, "%s:/usr/bin:/bin", folder);
    setenv("PATH", path, true);
}

static void submit_constant(Worker *worker, uint64_t constant) {
    LowFunction function = build_function("constant");
    build_effect(&function, LOW_RETURN, build_word(&function, constant));
    submit(worker, &function, 1, false);
}

static void submit_more_than_a_socket_holds(Worker *worker) {
    LowFunction function = build_function("large");
    for (int i = 0; i < 200000; i++)
        build_move(&function, 0, 1);
    build_effect(&function, LOW_RETURN, 0);
    submit(worker, &function, 1, false);
}

/* Frees the worker. */
static void expect_failure(Worker *worker, const char *phrase) {
    WorkerResult result;
    cr_assert_eq(await(worker, &result), WORKER_FAILED);
    cr_assert_not_null(strstr(worker_failure(worker), phrase), "%s", worker_failure(worker));
    cr_assert_null(strchr(worker_failure(worker), '\n'));
    submit_constant(worker, 1);
    cr_assert_eq(worker_collect(worker, false, &result), WORKER_FAILED, "a failure is final");
    worker_free(worker);
    expect_no_leftovers();
}

static void expect_first_job_to_fail(Worker *worker, const char *phrase) {
    submit_constant(worker, 1);
    expect_failure(worker, phrase);
}

static Worker *started_worker(void) {
    Worker *worker = real_worker();
    submit_constant(worker, 1);
    WorkerResult result = expect_done(worker);
    release_result(&result);
    return worker;
}

/* Serving. */

Test(worker, each_job_gets_its_own_library_and_keeps_no_descriptor) {
    Worker *workers[] = {started_worker(), started_worker()};
    size_t descriptors = count_files("/proc/self/fd", "*");
    WorkerResult results[8];
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        submit_constant(workers[i % 2], i);
        results[i] = expect_done(workers[i % 2]);
        cr_assert(results[i].seconds > 0 && results[i].peak_bytes > 0 && !results[i].assembly);
    }
    cr_assert_eq(count_files("/proc/self/fd", "*"), descriptors);
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        cr_assert_eq(find_compiled(&results[i], "constant")(0, 0, 0, 0), i);
        release_result(&results[i]);
    }
    worker_free(workers[0]);
    worker_free(workers[1]);
    expect_no_leftovers();
}

Test(worker, a_large_job_gets_through_without_waiting_and_its_memory_is_given_back) {
    Worker *worker = real_worker();
    submit_more_than_a_socket_holds(worker);
    WorkerResult result;
    WorkerStatus status = WORKER_BUSY;
    while ((status = worker_collect(worker, false, &result)) == WORKER_BUSY)
        usleep(1000);
    cr_assert_eq(status, WORKER_DONE, "%s", worker_failure(worker));
    cr_assert_eq(find_compiled(&result, "large")(1, 2, 3, 4), 2);
    release_result(&result);
    size_t large_peak = result.peak_bytes;
    submit_constant(worker, 7);
    result = expect_done(worker);
    cr_assert_lt(result.peak_bytes, large_peak);
    release_result(&result);
    worker_free(worker);
    expect_no_leftovers();
}

Test(worker, does_without_a_usable_tmpdir) {
    setenv("TMPDIR", "/no/such/folder", true);
    worker_free(started_worker());
    expect_no_leftovers();
}

static void ignore_signal(int number) {
    (void)number;
}

Test(worker, a_signal_ends_the_wait) {
    Worker *worker = mock_worker("sleep 1000");
    submit_constant(worker, 1);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = ignore_signal, .sa_flags = SA_RESTART},
              NULL);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 10000}, {0, 10000}}, NULL);
    WorkerResult result;
    cr_assert_eq(worker_collect(worker, true, &result), WORKER_BUSY);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    worker_free(worker);
    expect_no_leftovers();
}

/* Failing. */

Test(worker, missing) {
    expect_first_job_to_fail(worker_new("/no/such/tvm-jit"),
                             "cannot start /no/such/tvm-jit: No such file or directory");
}

Test(worker, hanging_without_reading) {
    setenv("TVM_JIT_TIMEOUT", "0.1", true);
    Worker *worker = mock_worker("sleep 1000");
    submit_more_than_a_socket_holds(worker);
    expect_failure(worker, "did not answer within 0.1 seconds");
}

Test(worker, dying_without_reading) {
    Worker *worker = mock_worker("exit 3");
    submit_more_than_a_socket_holds(worker);
    expect_failure(worker, "ended without an answer");
}

Test(worker, dying_in_mid_reply) {
    expect_first_job_to_fail(mock_worker("printf '" PROTOCOL_GREETING "\\1\\0'"),
                             "ended without an answer");
}

Test(worker, of_another_version) {
    expect_first_job_to_fail(mock_worker("echo tvm-jit protocol 0; sleep 1000"),
                             "is not a worker for this tvm: it said \"tvm-jit protocol 0\"");
}

Test(worker, replying_with_garbage) {
    expect_first_job_to_fail(mock_worker("printf '" PROTOCOL_GREETING "'; yes"), "damaged reply");
}

Test(worker, replying_with_what_is_no_library) {
    expect_first_job_to_fail(
        mock_worker("printf '" PROTOCOL_GREETING "\\0\\1'; head -c 286 /dev/zero; sleep 1000"),
        "cannot load compiled code: invalid ELF header");
}

Test(worker, without_an_assembler) {
    setenv("PATH", folder, true);
    expect_first_job_to_fail(real_worker(), "cannot run as");
}

Test(worker, with_a_failing_assembler) {
    mock_assembler("echo 'unit.s: Assembler messages:'; echo 'Error: disk full' >&2; exit 1");
    expect_first_job_to_fail(real_worker(), "failed: Error: disk full");
}

Test(worker, whose_compiler_is_killed) {
    mock_assembler("kill -KILL $PPID; sleep 1000");
    expect_first_job_to_fail(real_worker(), "the compiler died: Killed");
}

Test(worker, passes_on_the_error_of_libgccjit) {
    LowFunction function = build_function("mistyped");
    build_effect(&function, LOW_RETURN, build_constant(&function, LOW_FLOAT, 0));
    Worker *worker = real_worker();
    submit(worker, &function, 1, false);
    expect_failure(worker, "libgccjit: gcc_jit_block_end_with_return: mismatching types");
}

Test(worker, refuses_malformed_code) {
    const struct {
        LowStatement statement;
        const char *phrase;
    } cases[] = {
        {{.operation = LOW_RETURN, .a = 99}, "bad, statement 1: no such variable or block"},
        {{.operation = LOW_JUMP, .a = 1}, "no such variable or block"},
        {{.operation = 999}, "unknown operation"},
        {{.operation = LOW_LOAD, .width = 3}, "the width does not suit the value"},
        {{.operation = LOW_LABEL}, "the block before has no end"},
        {{.operation = LOW_MOVE}, "the last block has no end"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        LowFunction function = build_function("bad");
        VECTOR_PUSH(function.statements, cases[i].statement);
        Worker *worker = real_worker();
        submit(worker, &function, 1, false);
        expect_failure(worker, cases[i].phrase);
    }
}

/* Keeping out of the way. */

Test(worker, freed_at_once_leaves_nothing) {
    for (int i = 0; i < 20; i++) {
        Worker *worker = real_worker();
        submit_constant(worker, 1);
        usleep(500 * i);
        worker_free(worker);
    }
    expect_no_leftovers();
}

Test(worker, ends_with_its_tools_when_tvm_is_killed) {
    mock_assembler("touch \"$TMPDIR/assembling\"; sleep 1000");
    pid_t tvm = fork();
    if (tvm == 0) {
        submit_constant(real_worker(), 1);
        pause();
    }
    cr_assert_gt(tvm, 0);
    while (count_files(folder, "tvm-jit-*/assembling") == 0)
        usleep(1000);
    kill(tvm, SIGKILL);
    expect_no_leftovers();
}

Test(worker, holds_none_of_our_pipes_open) {
    int ends[2];
    cr_assert_eq(pipe(ends), 0);
    int output = dup(STDOUT_FILENO);
    dup2(ends[1], STDOUT_FILENO);
    Worker *worker = started_worker();
    dup2(output, STDOUT_FILENO);
    close(ends[1]);
    struct pollfd reader = {.fd = ends[0]};
    cr_assert(poll(&reader, 1, 0) == 1 && (reader.revents & POLLHUP));
    worker_free(worker);
    expect_no_leftovers();
}

Test(worker, is_not_kept_alive_by_a_command_and_leaves_it_its_status) {
    Worker *worker = started_worker();
    FILE *command = popen("read line; exit 7", "w");
    cr_assert_not_null(command);
    cr_assert_eq(count_files(folder, "tvm-jit-*"), 1);
    worker_free(worker);
    while (count_files(folder, "tvm-jit-*") > 0)
        usleep(1000);
    int status = pclose(command);
    cr_assert_eq(WEXITSTATUS(status), 7);
    expect_no_leftovers();
}

Test(worker, survives_an_interrupt_of_our_process_group) {
    cr_assert(getpgrp() == getpid() || setpgid(0, 0) == 0);
    Worker *worker = started_worker();
    signal(SIGINT, SIG_IGN);
    kill(-getpid(), SIGINT);
    submit_constant(worker, 1);
    WorkerResult result = expect_done(worker);
    release_result(&result);
    worker_free(worker);
    expect_no_leftovers();
}
