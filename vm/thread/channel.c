#include "vm/thread/channel.h"

#include "vm/bytecode/counter.h"
#include "vm/bytecode/feedback.h"
#include "vm/runtime/inspect.h"
#include "vm/thread/module.h"

#include <stdatomic.h>

struct Channel {
    atomic_size_t references;
    pthread_mutex_t lock;
    Message *first, *last;
    int64_t count, capacity;
    bool is_closed;
    WaitQueue senders, receivers;
};

/* Handles. */

static void attach(Vm *vm, Value handle, Channel *channel) {
    channel_retain(channel);
    *handle_content(handle, HANDLE_OF_CHANNEL) = channel;
    table_set(vm, thread_module_channels(vm), value_from_small((intptr_t)channel), handle);
}

Value channel_new(Vm *vm, int64_t capacity) {
    Value handle = handle_new(vm, HANDLE_OF_CHANNEL);
    Channel *channel = memory_zeroed(1, sizeof *channel);
    pthread_mutex_init(&channel->lock, NULL);
    channel->capacity = capacity;
    attach(vm, handle, channel);
    return handle;
}

void channel_retain(Channel *channel) {
    channel->references++;
}

Message *channel_release(Channel *channel, Message *rest) {
    if (--channel->references > 0)
        return rest;
    if (channel->first) {
        channel->last->next = rest;
        rest = channel->first;
    }
    pthread_mutex_destroy(&channel->lock);
    free(channel);
    return rest;
}

Channel *channel_of_value(Value value) {
    void **content = handle_content(value, HANDLE_OF_CHANNEL);
    return content ? *content : NULL;
}

Value channel_as_value(Vm *vm, Channel *channel) {
    Value handle = table_get(vm, thread_module_channels(vm), value_from_small((intptr_t)channel));
    if (channel_of_value(handle) != channel) {
        handle = handle_new(vm, HANDLE_OF_CHANNEL);
        attach(vm, handle, channel);
    }
    return handle;
}

void channel_finalize(Value handle) {
    Channel *channel = channel_of_value(handle);
    if (!channel)
        return;
    *handle_content(handle, HANDLE_OF_CHANNEL) = NULL;
    message_free(channel_release(channel, NULL));
}

/* Waiting. */

/* The site is the nearest call in Lua, also if that was one of pcall. */
static void count_wait(const Vm *vm, double seconds) {
    Activation caller;
    bool found = activation_first(&vm->execution, &caller);
    while (found && !caller.prototype)
        found = activation_next(&caller);
    if (!found)
        return;
    Prototype *prototype = (Prototype *)caller.prototype;
    WaitCounts *counts = &COUNTERS_MADE(prototype->waits, prototype->length)[caller.pc];
    counter_add(&counts->waits, 1, true);
    counter_add(&counts->nanoseconds, (uint64_t)(seconds * 1e9), true);
}

static bool must_wait(const Channel *channel, const WaitQueue *queue) {
    return !channel->is_closed &&
           channel->count == (queue == &channel->senders ? channel->capacity : 0);
}

/* Locks the channel once those in `queue` may go on. Otherwise it frees `held` and raises. */
static void lock_when_ready(Vm *vm, Channel *channel, WaitQueue *queue, Message *held) {
    pthread_mutex_lock(&channel->lock);
    if (!must_wait(channel, queue))
        return;
    double start = clock_seconds();
    Wakeup wakeup = WAKEUP_CALLED;
    while (wakeup == WAKEUP_CALLED && must_wait(channel, queue))
        wakeup = group_wait(group_member_of(vm), queue, &channel->lock);
    count_wait(vm, clock_seconds() - start);
    if (!must_wait(channel, queue))
        return;
    pthread_mutex_unlock(&channel->lock);
    message_free(held);
    group_raise(vm, wakeup);
}

bool channel_send(Vm *vm, Channel *channel, Message *message) {
    lock_when_ready(vm, channel, &channel->senders, message);
    bool is_open = !channel->is_closed;
    if (is_open) {
        *(channel->first ? &channel->last->next : &channel->first) = message;
        channel->last = message;
        channel->count++;
        group_wake_one(&channel->receivers);
    }
    pthread_mutex_unlock(&channel->lock);
    if (!is_open)
        message_free(message);
    return is_open;
}

Message *channel_receive(Vm *vm, Channel *channel) {
    lock_when_ready(vm, channel, &channel->receivers, NULL);
    Message *message = channel->first;
    if (message) {
        channel->first = message->next;
        message->next = NULL;
        channel->count--;
        group_wake_one(&channel->senders);
    }
    pthread_mutex_unlock(&channel->lock);
    return message;
}

void channel_close(Channel *channel) {
    pthread_mutex_lock(&channel->lock);
    channel->is_closed = true;
    group_wake_all(&channel->senders);
    group_wake_all(&channel->receivers);
    pthread_mutex_unlock(&channel->lock);
}
