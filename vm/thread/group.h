/* A group: the state that a host made, and those of all the threads that descend from it.
 *
 * Every wait goes through the group, so it knows who is awake. That is how it finds a deadlock, and
 * how it brings all threads to a halt when the process ends. Locks are taken in one order: that of
 * a channel or thread first, then the group's. Nothing raises an error while it holds one. */
#ifndef TVM_VM_THREAD_GROUP_H
#define TVM_VM_THREAD_GROUP_H

#include "vm/vm.h"

#include <pthread.h>

enum { GROUP_THREAD_LIMIT = 4096 };

/* A state's place in its group. */
typedef struct Member {
    struct Group *group;
    struct SharedFiles *files;
    uint32_t number; /* 0 for the first state; threads count up as they are spawned */
    /* Being packed or unpacked. An error may leave it here, to be freed with the next. */
    struct Message *in_hand;

    /* Under the group's lock. */
    Vm *vm; /* NULL while a thread's state is being opened or closed */
    bool is_asleep, has_finished;
    pthread_cond_t wakeup;

    struct Member *next_waiter; /* under the lock of the queue that it is in */
} Member;

/* The state's member. The first state gets one, and with it a group, only when this is called. */
Member *group_member_of(Vm *vm);

/* A member for a thread that is about to start, or NULL if there are too many. */
Member *group_add(const Member *parent);

/* Says which state the member has; NULL before closing it. */
void group_set_state(Member *member, Vm *vm);

/* Frees the member, and the group with its last one. */
void group_leave(Member *member);

bool group_has_threads(const Vm *vm);

/* Waiting. A queue belongs to whoever owns the lock that guards it. Empty when zeroed. */
typedef struct WaitQueue {
    Member *first, *last;
} WaitQueue;

typedef enum Wakeup { WAKEUP_CALLED, WAKEUP_INTERRUPTED, WAKEUP_DEADLOCK } Wakeup;

/* As with a condition variable, `lock` is released meanwhile, and the caller tests again. */
Wakeup group_wait(Member *self, WaitQueue *queue, pthread_mutex_t *lock);

/* False if nobody was waiting. */
bool group_wake_one(WaitQueue *queue);
void group_wake_all(WaitQueue *queue);

/* For a wait that ended otherwise than by WAKEUP_CALLED. */
_Noreturn void group_raise(Vm *vm, Wakeup wakeup);

/* The report of a thread's error, which goes to stderr unless someone joins the thread. Empty when
 * zeroed. */
typedef struct Report {
    struct Report *next, *previous;
    char *text;
} Report;

/* Takes over `text`. */
void group_file_report(const Member *self, Report *report, char *text);
void group_close_report(const Member *self, Report *report, bool prints);

/* For the end of the process: halts every other thread for good, at its next poll or wait, and
 * prints the reports that are left. A thread inside a system call gets a moment only. If another
 * thread came first, this one halts instead. */
void group_stop(Vm *vm);

/* What a poll does about REQUEST_STOP. */
_Noreturn void group_park(Vm *vm);

/* After group_stop: visits the states that are still open, `vm` among them. */
void group_each_state(Vm *vm, void (*visit)(const Vm *vm, void *context), void *context);

#endif
