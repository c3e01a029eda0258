/* The functions of tvm.thread, and the methods of its handles. */
#include "vm/thread/module.h"

#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/object/class.h"
#include "vm/thread/channel.h"
#include "vm/thread/thread.h"

#define CHANNEL_HANDLES "tvm.channels"

static const char *type_name(HandleKind kind) {
    return kind == HANDLE_OF_THREAD ? "tvm.thread" : "tvm.channel";
}

static void *self_argument(Vm *vm, const Value *arguments, int count, HandleKind kind) {
    void **content = handle_content(argument_at(arguments, count, 1), kind);
    if (!content)
        argument_type_error(vm, arguments, count, 1, type_name(kind));
    if (!*content)
        vm_error(vm, "attempt to use a finalized %s", type_name(kind));
    return *content;
}

static Value module_spawn(Vm *vm, Value *arguments, int count) {
    argument_function(vm, arguments, count, 1);
    Value handle = *vm_push(vm, handle_new(vm, HANDLE_OF_THREAD));
    *handle_content(handle, HANDLE_OF_THREAD) = thread_spawn(vm, arguments, count);
    return handle;
}

static Value method_join(Vm *vm, Value *arguments, int count) {
    int results = thread_join(vm, self_argument(vm, arguments, count, HANDLE_OF_THREAD));
    return vm_return(vm, vm->execution.top - results, (size_t)results);
}

static Value module_channel(Vm *vm, Value *arguments, int count) {
    int64_t capacity = argument_integer_or(vm, arguments, count, 1, INT64_MAX);
    argument_check(vm, capacity > 0, 1, "capacity must be at least 1");
    return channel_new(vm, capacity);
}

static Value method_send(Vm *vm, Value *arguments, int count) {
    Channel *channel = self_argument(vm, arguments, count, HANDLE_OF_CHANNEL);
    argument_any(vm, arguments, count, 2);
    if (!channel_send(vm, channel, message_pack(vm, "message", &arguments[1], 1)))
        vm_error(vm, "attempt to send on a closed channel");
    return VALUE_TRUE;
}

static Value method_receive(Vm *vm, Value *arguments, int count) {
    Message *message = channel_receive(vm, self_argument(vm, arguments, count, HANDLE_OF_CHANNEL));
    if (!message)
        return vm_return_pair(vm, VALUE_NIL, library_text(vm, "closed"));
    message_consume(vm, message);
    return vm->execution.top[-1];
}

static Value method_close(Vm *vm, Value *arguments, int count) {
    channel_close(self_argument(vm, arguments, count, HANDLE_OF_CHANNEL));
    return vm_return_nothing(vm);
}

static Value finalize_handle(Vm *vm, Value *arguments, int count) {
    Value handle = argument_at(arguments, count, 1);
    void **thread = handle_content(handle, HANDLE_OF_THREAD);
    if (thread && *thread) {
        thread_release(vm, *thread);
        *thread = NULL;
    }
    channel_finalize(handle);
    return vm_return_nothing(vm);
}

/* Made on first use: a thread can be given a channel without having loaded the module. */
static Table *metatable_of(Vm *vm, HandleKind kind) {
    static const LibraryFunction thread_methods[] = {{"join", method_join}, {0}};
    static const LibraryFunction channel_methods[] = {
        {"close", method_close}, {"receive", method_receive}, {"send", method_send}, {0}};
    Table *metatable = library_registered_table(vm, type_name(kind));
    if (metatable_get(vm, metatable, META_GC) != VALUE_NIL)
        return metatable;
    bool is_channel = kind == HANDLE_OF_CHANNEL;
    Table *methods = library_new(vm, is_channel ? channel_methods : thread_methods, VALUE_NIL);
    library_set(vm, metatable, "__name", library_text(vm, type_name(kind)));
    library_set(vm, metatable, "__index", value_from_object(methods));
    if (is_channel)
        library_set(vm, metatable, "__close", library_get(vm, methods, "close"));
    library_set(vm, metatable, "__gc", library_native(vm, finalize_handle, VALUE_NIL));
    return metatable;
}

Value handle_new(Vm *vm, HandleKind kind) {
    Userdata *userdata = userdata_new(vm, sizeof(void *));
    userdata->header.flags |= kind;
    Value handle = value_from_object(userdata);
    *handle_content(handle, kind) = NULL;
    value_set_metatable(vm, handle, metatable_of(vm, kind));
    return handle;
}

Table *thread_module_channels(Vm *vm) {
    Table *handles = library_registered_table(vm, CHANNEL_HANDLES);
    if (!handles->metatable) {
        Table *weak = table_new_dictionary(vm);
        library_set(vm, weak, "__mode", library_text(vm, "v"));
        table_set_metatable(vm, handles, weak);
    }
    return handles;
}

Value thread_module_load(Vm *vm, UNUSED Value *arguments, UNUSED int count) {
    static const LibraryFunction functions[] = {
        {"channel", module_channel}, {"spawn", module_spawn}, {0}};
    return value_from_object(library_new(vm, functions, VALUE_NIL));
}
