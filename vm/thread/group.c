/* Who is in a group, who sleeps, and how they all stop. */
#include "vm/thread/group.h"

#include "vm/runtime/error.h"
#include "vm/thread/files.h"
#include "vm/thread/message.h"

#include <search.h>
#include <stdlib.h>
#include <time.h>

enum {
    /* A signal handler cannot wake a sleeper, so the first state looks for Ctrl-C this often. */
    NAP_NANOSECONDS = 20 * 1000 * 1000,
    NANOSECONDS_PER_SECOND = 1000 * 1000 * 1000,
};

/* How long the end of the process waits for a thread that does not poll. */
static const double STOP_PATIENCE_SECONDS = 0.25;

typedef struct Group {
    pthread_mutex_t lock;
    VECTOR(Member *) members;
    Member *first; /* NULL once it has left */
    uint32_t awake_count, last_number;
    bool is_deadlocked;
    Member *stopper; /* the one that is ending the process */
    Report reports;  /* the head of a ring */
} Group;

static Member *add_member(Group *group, SharedFiles *files, uint32_t number) {
    Member *member = memory_zeroed(1, sizeof *member);
    *member = (Member){.group = group, .files = files, .number = number};
    pthread_cond_init(&member->wakeup, NULL);
    VECTOR_PUSH(group->members, member);
    group->awake_count++;
    return member;
}

Member *group_member_of(Vm *vm) {
    if (!vm->member) {
        Group *group = memory_zeroed(1, sizeof *group);
        pthread_mutex_init(&group->lock, NULL);
        group->reports.next = group->reports.previous = &group->reports;
        vm->member = group->first = add_member(group, shared_files_new(), 0);
        vm->member->vm = vm;
    }
    return vm->member;
}

Member *group_add(const Member *parent) {
    Group *group = parent->group;
    pthread_mutex_lock(&group->lock);
    Member *member = group->members.count > GROUP_THREAD_LIMIT
                         ? NULL
                         : add_member(group, parent->files, ++group->last_number);
    pthread_mutex_unlock(&group->lock);
    return member;
}

bool group_has_threads(const Vm *vm) {
    if (!vm->member)
        return false;
    Group *group = vm->member->group;
    pthread_mutex_lock(&group->lock);
    uint32_t open_count = 0;
    for (uint32_t i = 0; i < group->members.count; i++)
        open_count += !group->members.items[i]->has_finished;
    pthread_mutex_unlock(&group->lock);
    return open_count > 1;
}

/* These all run under the group's lock. */

static void wake(Member *member) {
    if (!member->is_asleep)
        return;
    member->is_asleep = false;
    member->group->awake_count++;
    pthread_cond_signal(&member->wakeup);
}

/* A deadlock is always the first state's error, so that it does not depend on timing. */
static void note_one_less_awake(Group *group) {
    group->awake_count--;
    if (group->stopper) {
        pthread_cond_signal(&group->stopper->wakeup);
    } else if (group->awake_count == 0 && group->first) {
        group->is_deadlocked = true;
        wake(group->first);
    }
}

static void park_if_stopping(Member *self) {
    Group *group = self->group;
    if (!group->stopper || group->stopper == self)
        return;
    note_one_less_awake(group);
    for (;;)
        pthread_cond_wait(&self->wakeup, &group->lock);
}

static void nap(Member *self) {
    struct timespec end;
    clock_gettime(CLOCK_REALTIME, &end);
    end.tv_nsec += NAP_NANOSECONDS;
    end.tv_sec += end.tv_nsec / NANOSECONDS_PER_SECOND;
    end.tv_nsec %= NANOSECONDS_PER_SECOND;
    pthread_cond_timedwait(&self->wakeup, &self->group->lock, &end);
}

static Wakeup sleep_until_woken(Member *self) {
    Group *group = self->group;
    self->is_asleep = true;
    note_one_less_awake(group);
    if (self != group->first) {
        while (self->is_asleep)
            pthread_cond_wait(&self->wakeup, &group->lock);
        return WAKEUP_CALLED;
    }
    while (self->is_asleep && !(self->vm->requests & REQUEST_INTERRUPT))
        nap(self);
    Wakeup wakeup = group->is_deadlocked ? WAKEUP_DEADLOCK : WAKEUP_CALLED;
    group->is_deadlocked = false;
    if (self->is_asleep)
        wakeup = WAKEUP_INTERRUPTED;
    wake(self);
    return wakeup;
}

/* Coming and going. */

void group_set_state(Member *member, Vm *vm) {
    pthread_mutex_lock(&member->group->lock);
    if (vm)
        member->vm = vm;
    park_if_stopping(member);
    member->vm = vm;
    member->has_finished = !vm;
    pthread_mutex_unlock(&member->group->lock);
}

void group_leave(Member *member) {
    Group *group = member->group;
    message_free(member->in_hand);
    pthread_mutex_lock(&group->lock);
    uint32_t position = 0;
    while (group->members.items[position] != member)
        position++;
    group->members.items[position] = group->members.items[--group->members.count];
    if (group->first == member)
        group->first = NULL;
    bool is_last = group->members.count == 0;
    bool is_kept = group->stopper == member && !is_last; /* latecomers still signal it */
    note_one_less_awake(group);
    pthread_mutex_unlock(&group->lock);
    if (is_last) {
        shared_files_free(member->files);
        free(group->members.items);
        free(group);
    }
    if (!is_kept)
        free(member);
}

/* Waiting. */

static void remove_waiter(WaitQueue *queue, const Member *member) {
    Member *previous = NULL;
    Member **link = &queue->first;
    for (; *link && *link != member; link = &previous->next_waiter)
        previous = *link;
    if (!*link)
        return;
    *link = member->next_waiter;
    if (queue->last == member)
        queue->last = previous;
}

Wakeup group_wait(Member *self, WaitQueue *queue, pthread_mutex_t *lock) {
    self->next_waiter = NULL;
    *(queue->last ? &queue->last->next_waiter : &queue->first) = self;
    queue->last = self;

    pthread_mutex_lock(&self->group->lock);
    pthread_mutex_unlock(lock);
    Wakeup wakeup = sleep_until_woken(self);
    park_if_stopping(self);
    pthread_mutex_unlock(&self->group->lock);

    pthread_mutex_lock(lock);
    if (wakeup != WAKEUP_CALLED)
        remove_waiter(queue, self);
    return wakeup;
}

bool group_wake_one(WaitQueue *queue) {
    Member *member = queue->first;
    if (!member)
        return false;
    remove_waiter(queue, member);
    pthread_mutex_lock(&member->group->lock);
    wake(member);
    pthread_mutex_unlock(&member->group->lock);
    return true;
}

void group_wake_all(WaitQueue *queue) {
    while (group_wake_one(queue))
        continue;
}

void group_raise(Vm *vm, Wakeup wakeup) {
    if (wakeup == WAKEUP_INTERRUPTED)
        vm_poll(vm);
    vm_error(vm, wakeup == WAKEUP_DEADLOCK ? "deadlock: every thread is waiting" : "interrupted!");
}

/* Reports. */

void group_file_report(const Member *self, Report *report, char *text) {
    pthread_mutex_lock(&self->group->lock);
    report->text = text;
    insque(report, self->group->reports.previous);
    pthread_mutex_unlock(&self->group->lock);
}

static void close_report(Report *report, bool prints) {
    if (!report->text)
        return;
    if (prints)
        fprintf(stderr, "tvm: error in a thread that was never joined: %s\n", report->text);
    remque(report);
    free(report->text);
    report->text = NULL;
}

void group_close_report(const Member *self, Report *report, bool prints) {
    pthread_mutex_lock(&self->group->lock);
    close_report(report, prints);
    pthread_mutex_unlock(&self->group->lock);
}

/* Stopping. */

/* The one place where a thread writes into another's state, as a signal handler does. That state
 * may overwrite `call_limit` at the same moment, so the request is repeated until it is served. */
static __attribute__((noinline, no_sanitize("thread"))) void request_stop(Vm *vm) {
    __atomic_fetch_or(&vm->requests, REQUEST_STOP, __ATOMIC_RELAXED);
    vm->call_limit = NULL;
}

void group_stop(Vm *vm) {
    Member *self = vm->member;
    if (!self)
        return;
    Group *group = self->group;
    pthread_mutex_lock(&group->lock);
    park_if_stopping(self);
    double deadline = group->stopper ? 0 : clock_seconds() + STOP_PATIENCE_SECONDS;
    group->stopper = self;
    while (group->awake_count > 1 && clock_seconds() < deadline) {
        for (uint32_t i = 0; i < group->members.count; i++)
            if (group->members.items[i] != self && group->members.items[i]->vm)
                request_stop(group->members.items[i]->vm);
        nap(self);
    }
    while (group->reports.next != &group->reports)
        close_report(group->reports.next, true);
    pthread_mutex_unlock(&group->lock);
}

void group_park(Vm *vm) {
    pthread_mutex_lock(&vm->member->group->lock);
    park_if_stopping(vm->member);
    abort();
}

void group_each_state(Vm *vm, void (*visit)(const Vm *vm, void *context), void *context) {
    if (!vm->member) {
        visit(vm, context);
        return;
    }
    Group *group = vm->member->group;
    pthread_mutex_lock(&group->lock);
    for (uint32_t i = 0; i < group->members.count; i++)
        if (group->members.items[i]->vm)
            visit(group->members.items[i]->vm, context);
    pthread_mutex_unlock(&group->lock);
}
