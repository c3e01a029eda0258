/* tvm.thread, as scripts see it. Threads and channels reach them as handles: userdata that hold one
 * pointer, which is NULL before the handle is filled in and after it is finalized. */
#ifndef TVM_VM_THREAD_MODULE_H
#define TVM_VM_THREAD_MODULE_H

#include "vm/object/userdata.h"
#include "vm/vm.h"

/* Bits of a userdata's header.flags. Unlike a metatable, no script can forge them. */
typedef enum HandleKind { HANDLE_OF_THREAD = 16, HANDLE_OF_CHANNEL = 32 } HandleKind;

Value handle_new(Vm *vm, HandleKind kind);

/* NULL for any other value. */
static inline void **handle_content(Value value, HandleKind kind) {
    return value_is(value, KIND_USERDATA) && value_as_object(value)->flags & kind
               ? (void **)value_as_userdata(value)->bytes
               : NULL;
}

/* The state's handles of channels, weakly, by the channel's address. */
Table *thread_module_channels(Vm *vm);

/* The loader, for package.preload. */
NativeFunction thread_module_load;

#endif
