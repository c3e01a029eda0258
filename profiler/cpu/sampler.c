/* Timers and signals.
 *
 * The kernel looks at CPU-time timers only at its tick, often 4 ms apart. So a thread that is
 * running has a wall-clock timer, and each signal counts for the CPU time since the last. A thread
 * that turns out to be waiting is left alone until a CPU-time timer says that it runs again. */
#include "profiler/cpu/sampler.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    /* A coroutine's native stack has no room to spare for a handler. */
    SIGNAL_STACK_BYTES = 128 * 1024,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
};

static const int FAULTS[] = {SIGSEGV, SIGBUS};

struct CpuSampler {
    CallTree tree;
    CodeIndex maps;
    pthread_mutex_t maps_lock; /* for adding */
    int64_t start;             /* on the monotonic clock */
    bool is_locked, is_stopped;
};

typedef struct SampledThread {
    CpuSampler *sampler;
    const Vm *vm;
    const char *label;
    timer_t wall_timer, cpu_timer;
    bool has_begun, is_waiting;
    int64_t last_signal, sampled; /* on its CPU clock; the time up to which samples account */
    stack_t signal_stack, outer_signal_stack;
} SampledThread;

static _Thread_local SampledThread *volatile current;
static struct sigaction outer_fault_actions[COUNT_OF(FAULTS)];

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * NANOSECONDS_PER_SECOND + now.tv_nsec;
}

/* Zero stops it. */
static void set_timer(timer_t timer, int64_t first, bool repeats) {
    struct itimerspec times = {
        .it_value = {first / NANOSECONDS_PER_SECOND, first % NANOSECONDS_PER_SECOND},
        .it_interval.tv_nsec = repeats ? SAMPLER_PERIOD_NANOSECONDS : 0};
    timer_settime(timer, 0, &times, NULL);
}

/* Only handlers take it, and sampler_stop once its own thread has none. */
static void lock(CpuSampler *sampler) {
    while (__atomic_test_and_set(&sampler->is_locked, __ATOMIC_ACQUIRE))
        sched_yield();
}

static void unlock(CpuSampler *sampler) {
    __atomic_clear(&sampler->is_locked, __ATOMIC_RELEASE);
}

static void take_sample(const SampledThread *thread, const ucontext_t *interrupted,
                        uint32_t count) {
    CpuSampler *sampler = thread->sampler;
    SampledStack stack;
    stack_walk(&stack, thread->vm, &sampler->maps, interrupted);
    if (thread->label)
        stack.frames[stack.depth++] = SAMPLED_LABEL_FRAME(thread->label);
    lock(sampler);
    if (!sampler->is_stopped)
        call_tree_add(&sampler->tree, &stack, count);
    unlock(sampler);
}

static void set_waiting(SampledThread *thread, bool is_waiting) {
    if (thread->is_waiting != is_waiting)
        set_timer(thread->wall_timer, is_waiting ? 0 : SAMPLER_PERIOD_NANOSECONDS, true);
    if (is_waiting)
        set_timer(thread->cpu_timer, SAMPLER_PERIOD_NANOSECONDS, false);
    thread->is_waiting = is_waiting;
}

static void on_timer(int number, siginfo_t *information, void *interrupted) {
    (void)number, (void)information;
    SampledThread *thread = current;
    if (!thread)
        return;
    int saved_errno = errno;
    int64_t now = read_clock(CLOCK_THREAD_CPUTIME_ID);
    if (!thread->has_begun)
        thread->last_signal = thread->sampled = now - SAMPLER_PERIOD_NANOSECONDS;
    thread->has_begun = true;
    set_waiting(thread, now - thread->last_signal < SAMPLER_PERIOD_NANOSECONDS / 4);
    thread->last_signal = now;

    int64_t count =
        (now - thread->sampled + SAMPLER_PERIOD_NANOSECONDS / 2) / SAMPLER_PERIOD_NANOSECONDS;
    if (!thread->is_waiting && count > 0) {
        thread->sampled += count * SAMPLER_PERIOD_NANOSECONDS;
        take_sample(thread, interrupted, (uint32_t)count);
    }
    errno = saved_errno;
}

/* A fault that is not the walk's happens again on return, and then has its usual effect. */
static void on_fault(int number) {
    stack_walk_recover();
    sigaction(number, &outer_fault_actions[number != FAULTS[0]], NULL);
}

CpuSampler *sampler_new(uint32_t delay) {
    CpuSampler *sampler = memory_zeroed(1, sizeof *sampler);
    call_tree_start(&sampler->tree);
    pthread_mutex_init(&sampler->maps_lock, NULL);
    sampler->start = read_clock(CLOCK_MONOTONIC) + (int64_t)delay * (NANOSECONDS_PER_SECOND / 1000);
    struct sigaction fault = {.sa_handler = on_fault, .sa_flags = SA_NODEFER | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaction(FAULTS[i], &fault, &outer_fault_actions[i]);
    struct sigaction timer = {.sa_sigaction = on_timer,
                              .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    sigaction(SIGPROF, &timer, NULL);
    return sampler;
}

static bool create_timers(SampledThread *thread) {
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGPROF};
    event._sigev_un._tid = gettid();
    if (timer_create(CLOCK_MONOTONIC, &event, &thread->wall_timer) != 0)
        return false;
    if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &thread->cpu_timer) == 0)
        return true;
    timer_delete(thread->wall_timer);
    return false;
}

bool sampler_attach(CpuSampler *sampler, const Vm *vm, const char *label) {
    SampledThread *thread = memory_zeroed(1, sizeof *thread);
    *thread = (SampledThread){.sampler = sampler, .vm = vm, .label = label};
    if (!create_timers(thread)) {
        free(thread);
        return false;
    }
    thread->signal_stack = (stack_t){.ss_sp = memory_resize(NULL, SIGNAL_STACK_BYTES, 1),
                                     .ss_size = SIGNAL_STACK_BYTES};
    sigaltstack(&thread->signal_stack, &thread->outer_signal_stack);
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGPROF);
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++)
        sigaddset(&wanted, FAULTS[i]);
    pthread_sigmask(SIG_UNBLOCK, &wanted, NULL);

    int64_t delay = sampler->start - read_clock(CLOCK_MONOTONIC);
    thread->has_begun = delay <= 0;
    thread->last_signal = thread->sampled = read_clock(CLOCK_THREAD_CPUTIME_ID);
    current = thread;
    set_timer(thread->wall_timer, (delay > 0 ? delay : 0) + SAMPLER_PERIOD_NANOSECONDS, true);
    return true;
}

void sampler_detach(void) {
    SampledThread *thread = current;
    if (!thread)
        return;
    current = NULL;
    timer_delete(thread->wall_timer);
    timer_delete(thread->cpu_timer);
    sigaltstack(&thread->outer_signal_stack, NULL);
    free(thread->signal_stack.ss_sp);
    free(thread);
}

void sampler_add_code(CpuSampler *sampler, CodeMap *map) {
    pthread_mutex_lock(&sampler->maps_lock);
    code_index_add(&sampler->maps, map);
    pthread_mutex_unlock(&sampler->maps_lock);
}

const CallTree *sampler_stop(CpuSampler *sampler) {
    sampler_detach();
    lock(sampler);
    sampler->is_stopped = true;
    unlock(sampler);
    return &sampler->tree;
}
