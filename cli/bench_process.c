/* Child processes for `tvm bench`. Signals are blocked and awaited, so there are no handlers. */
#include "cli/bench_process.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A worker ends within milliseconds of tvm. A daemon that the script started is not waited for. */
static const struct timespec ORPHAN_PATIENCE = {.tv_nsec = 500L * 1000 * 1000};

void bench_launcher_open(BenchLauncher *launcher) {
    static const int interruptions[] = {SIGINT, SIGTERM, SIGHUP};
    launcher->interruption = 0;
    sigemptyset(&launcher->awaited);
    sigaddset(&launcher->awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(interruptions); i++) {
        struct sigaction action;
        if (sigaction(interruptions[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&launcher->awaited, interruptions[i]);
    }
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &launcher->awaited, &launcher->original_mask);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void bench_launcher_close(BenchLauncher *launcher) {
    sigprocmask(SIG_SETMASK, &launcher->original_mask, NULL);
    if (launcher->interruption)
        raise(launcher->interruption);
}

static int spawn(const BenchLauncher *launcher, const BenchLaunch *launch, pid_t *child) {
    const int writing = O_WRONLY | O_CREAT | O_TRUNC;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, launch->output_path, writing, 0600);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, launch->errors_path, writing, 0600);
    if (launch->directory)
        posix_spawn_file_actions_addchdir_np(&actions, launch->directory);

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &launcher->original_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    int error = posix_spawnp(child, launch->arguments[0], &actions, &attributes, launch->arguments,
                             environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

static double cpu_seconds(const struct rusage *resources) {
    return (double)(resources->ru_utime.tv_sec + resources->ru_stime.tv_sec) +
           (double)(resources->ru_utime.tv_usec + resources->ru_stime.tv_usec) * 1e-6;
}

/* Sleeps until a child ends or an interruption comes. Returns false if `patience` ran out first. */
static bool await_signal(BenchLauncher *launcher, const struct timespec *patience) {
    int received = sigtimedwait(&launcher->awaited, NULL, patience);
    if (received > 0 && received != SIGCHLD)
        launcher->interruption = received;
    return received > 0 || errno != EAGAIN;
}

static double orphans_cpu_seconds(BenchLauncher *launcher) {
    double total = 0;
    struct rusage resources;
    for (pid_t orphan; (orphan = wait4(-1, NULL, WNOHANG, &resources)) >= 0;) {
        if (orphan > 0)
            total += cpu_seconds(&resources);
        else if (!await_signal(launcher, &ORPHAN_PATIENCE))
            break;
    }
    return total;
}

int bench_launch(BenchLauncher *launcher, const BenchLaunch *launch, BenchUsage *usage) {
    double start = clock_seconds();
    pid_t child;
    int error = spawn(launcher, launch, &child);
    if (error)
        return error;

    struct rusage resources = {0};
    struct timespec patience = {.tv_sec = launch->timeout};
    while (wait4(child, &usage->status, WNOHANG, &resources) == 0) {
        bool is_late = !await_signal(launcher, launch->timeout ? &patience : NULL);
        if (is_late || launcher->interruption)
            kill(child, SIGKILL);
    }
    usage->seconds = clock_seconds() - start;
    usage->peak_bytes = (double)resources.ru_maxrss * 1024;
    usage->cpu_seconds = cpu_seconds(&resources) + orphans_cpu_seconds(launcher);
    return launcher->interruption ? EINTR : 0;
}
