/* tvm-jit: the processes around the compiler.
 *
 *   launcher     tvm's child. Exits at once, so that tvm has nobody to wait for.
 *   supervisor   Owns a temporary folder and only ever waits, so it sees at once when tvm is gone.
 *   compiler     Runs libgccjit, `as` and `ld`, in a process group that the supervisor can kill.
 *
 * However the conversation ends, the supervisor kills that group and removes the folder. If it was
 * the compiler that ended, the supervisor tells tvm its last words. */
#include "jit/gccjit/job.h"
#include "jit/gccjit/server.h"
#include "jit/protocol.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_USAGE = 2, FOLDER_DEPTH = 4 };

/* Makes a private folder the working directory, and the place of libgccjit's own files. */
static bool enter_new_folder(char path[PATH_MAX]) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    for (size_t i = 0; i < COUNT_OF(parents); i++) {
        if (!parents[i] || parents[i][0] != '/')
            continue;
        snprintf(path, PATH_MAX, "%s/tvm-jit-XXXXXX", parents[i]);
        if (mkdtemp(path))
            return chdir(path) == 0 && setenv("TMPDIR", path, true) == 0;
    }
    return false;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static pid_t start_compiler(void) {
    pid_t compiler = fork();
    if (compiler != 0) {
        if (compiler > 0)
            setpgid(compiler, compiler); /* both do it, since either may run first */
        return compiler;
    }
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    _exit(server_run());
}

/* Returns when tvm is gone, a signal asks us to end, or the compiler has ended; true for the last.
 */
static bool watch(int signals, pid_t compiler) {
    for (;;) {
        struct pollfd watched[] = {{.fd = JOB_CONNECTION, .events = POLLRDHUP},
                                   {.fd = signals, .events = POLLIN}};
        if (poll(watched, COUNT_OF(watched), -1) < 0 && errno == EINTR)
            continue;
        struct signalfd_siginfo event;
        if (watched[0].revents || read(signals, &event, sizeof event) != sizeof event ||
            event.ssi_signo != SIGCHLD)
            return false;
        siginfo_t end = {0};
        if (waitid(P_PID, compiler, &end, WEXITED | WNOHANG | WNOWAIT) < 0 || end.si_pid)
            return true;
    }
}

/* Also waits for `as` and `ld`, which could otherwise write into the folder while it is removed. */
static int end_compiler(pid_t compiler) {
    int status = 0;
    kill(-compiler, SIGKILL);
    waitpid(compiler, &status, 0);
    while (waitpid(-compiler, NULL, 0) > 0)
        continue;
    return status;
}

static void report_end(int status) {
    char *last_words = server_last_words();
    if (last_words)
        job_fail("%s", last_words);
    else if (WIFSIGNALED(status))
        job_fail("the compiler died: %s", strsignal(WTERMSIG(status)));
    else
        job_fail("the compiler exited with status %d", WEXITSTATUS(status));
    free(last_words);
}

static void run_compilers(int signals) {
    for (;;) {
        pid_t compiler = start_compiler();
        if (compiler < 0) {
            job_fail("cannot start the compiler: %s", strerror(errno));
            return;
        }
        bool ended_by_itself = watch(signals, compiler);
        int status = end_compiler(compiler);
        if (!ended_by_itself)
            return;
        if (!WIFEXITED(status) || WEXITSTATUS(status) != SERVER_RETIRED) {
            report_end(status);
            return;
        }
    }
}

static int supervise(void) {
    sigset_t handled;
    sigemptyset(&handled);
    const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        sigaddset(&handled, numbers[i]);
    sigprocmask(SIG_BLOCK, &handled, NULL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    /* tvm may kill the launcher's group at any time: leave it before there is anything to remove.
     */
    setpgid(0, 0);
    job_greet();
    char folder[PATH_MAX];
    int signals = signalfd(-1, &handled, SFD_CLOEXEC);
    if (signals < 0 || !enter_new_folder(folder)) {
        job_fail("cannot make a temporary folder: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    run_compilers(signals);
    nftw(folder, remove_entry, FOLDER_DEPTH, FTW_DEPTH | FTW_PHYS);
    return EXIT_SUCCESS;
}

int main(void) {
    struct stat input;
    if (fstat(JOB_CONNECTION, &input) < 0 || !S_ISSOCK(input.st_mode)) {
        fputs("tvm-jit compiles for tvm, which starts it when needed\n", stderr);
        return EXIT_USAGE;
    }
    pid_t supervisor = fork();
    if (supervisor < 0) {
        job_greet();
        job_fail("cannot start the supervisor: %s", strerror(errno));
    }
    /* No destructors: they would only page in parts of libgccjit. */
    _exit(supervisor == 0 ? supervise() : EXIT_SUCCESS);
}
