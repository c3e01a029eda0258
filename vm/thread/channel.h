/* A channel: a queue of messages that any number of threads send to and receive from.
 *
 * It belongs to no state, and lives as long as a handle or a message refers to it. A state has at
 * most one handle for it, so handles can be compared and used as keys. */
#ifndef TVM_VM_THREAD_CHANNEL_H
#define TVM_VM_THREAD_CHANNEL_H

#include "vm/thread/group.h"
#include "vm/thread/message.h"

typedef struct Channel Channel;

/* The handle of a new channel. */
Value channel_new(Vm *vm, int64_t capacity);

void channel_retain(Channel *channel);

/* Returns `rest`, with the messages in front that are left if the channel dies. */
Message *channel_release(Channel *channel, Message *rest);

/* NULL for any other value, and for a handle that has been finalized. */
Channel *channel_of_value(Value value);
Value channel_as_value(Vm *vm, Channel *channel);

/* For the handle's __gc. */
void channel_finalize(Value handle);

/* These two wait as long as they must, and count that in the lock profile. Sending takes over the
 * message, and fails if the channel is closed; receiving gives NULL once it is closed and empty. */
bool channel_send(Vm *vm, Channel *channel, Message *message);
Message *channel_receive(Vm *vm, Channel *channel);

void channel_close(Channel *channel);

#endif
