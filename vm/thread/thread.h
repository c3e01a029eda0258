/* A thread: one call of a function, on an OS thread and in a state of its own.
 *
 * The host opens and closes that state, through VmCallbacks. By the time that a thread can be
 * joined, its state's finalizers have run, so its files are written. */
#ifndef TVM_VM_THREAD_THREAD_H
#define TVM_VM_THREAD_THREAD_H

#include "vm/vm.h"

typedef struct Thread Thread;

/* Calls values[0] with the rest. Returns the thread, with a reference for the caller. */
Thread *thread_spawn(Vm *vm, const Value *values, int count);

/* Waits for the end. Then it pushes the results and returns their number, or raises the error. */
int thread_join(Vm *vm, Thread *thread);

/* The thread runs on. An error that nobody has seen is reported when the last reference goes. */
void thread_release(const Vm *vm, Thread *thread);

#endif
