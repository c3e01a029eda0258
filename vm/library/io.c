/* The io library and the methods of files. */
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/library/stream.h"

#include <errno.h>

#define FILE_TYPE "FILE*"

/* The items of the table that the functions of io share as their upvalue. */
typedef enum Shared { SHARED_INPUT = 1, SHARED_OUTPUT, SHARED_METATABLE } Shared;

/* The upvalues of the iterator that lines returns. */
enum { LINES_FILE, LINES_CLOSES, LINES_FIRST_FORMAT };

/* As in lua5.4. */
enum { LINES_FORMAT_LIMIT = 250 };

static Table *shared_table(const Value *arguments) {
    return value_as_table(native_self(arguments)->upvalues[0]);
}

static Value shared_item(const Vm *vm, const Value *arguments, Shared item) {
    return table_get_integer(vm, shared_table(arguments), item);
}

static Value new_handle(Vm *vm, const Value *arguments, StreamOrigin origin) {
    return stream_new(vm, value_as_table(shared_item(vm, arguments, SHARED_METATABLE)), origin);
}

/* The first argument, open or closed. */
static Stream *any_stream(Vm *vm, const Value *arguments, int count) {
    Stream *stream = value_to_stream(argument_at(arguments, count, 1));
    if (!stream)
        argument_type_error(vm, arguments, count, 1, FILE_TYPE);
    return stream;
}

static Stream *checked_open(Vm *vm, Stream *stream) {
    if (!stream_is_open(stream))
        vm_error(vm, "attempt to use a closed file");
    return stream;
}

static Stream *open_stream(Vm *vm, const Value *arguments, int count) {
    return checked_open(vm, any_stream(vm, arguments, count));
}

static Stream *default_stream(Vm *vm, const Value *arguments, Shared which) {
    Stream *stream = value_to_stream(shared_item(vm, arguments, which));
    if (!stream_is_open(stream))
        vm_error(vm, "default %s file is closed", which == SHARED_INPUT ? "input" : "output");
    return stream;
}

static Value read_results(Vm *vm, int results) {
    return results < 0 ? library_system_result(vm, false, NULL)
                       : vm_return(vm, vm->execution.top - results, (size_t)results);
}

static Value next_line(Vm *vm, Value *arguments, UNUSED int count) {
    const Native *self = native_self(arguments);
    Stream *stream = value_to_stream(self->upvalues[LINES_FILE]);
    if (!stream_is_open(stream))
        vm_error(vm, "file is already closed");

    /* The formats become arguments, numbered as they were in the call of lines. */
    int last = 1 + self->upvalue_count - LINES_FIRST_FORMAT;
    vm->execution.top = arguments;
    if (last > 1 && !vm_reserve(vm, (size_t)last))
        vm_error(vm, "stack overflow (too many arguments)");
    vm_push(vm, VALUE_NIL);
    for (int i = LINES_FIRST_FORMAT; i < self->upvalue_count; i++)
        vm_push(vm, self->upvalues[i]);

    int results = stream_read(vm, stream, arguments, last, 2);
    if (results < 0)
        vm_error(vm, "%s", strerror(errno));
    if (arguments[last] != VALUE_NIL)
        return read_results(vm, results);
    if (self->upvalues[LINES_CLOSES] == VALUE_TRUE)
        stream_close(vm, stream);
    return vm_return_nothing(vm);
}

/* The formats are the arguments after the first. */
static Value line_iterator(Vm *vm, Value file, bool closes, const Value *arguments, int count) {
    int formats = count > 1 ? count - 1 : 0;
    argument_check(vm, formats <= LINES_FORMAT_LIMIT, LINES_FORMAT_LIMIT + 2, "too many arguments");
    Native *iterator = native_new(vm, next_line, (unsigned)(LINES_FIRST_FORMAT + formats));
    iterator->upvalues[LINES_FILE] = file;
    iterator->upvalues[LINES_CLOSES] = value_from_boolean(closes);
    memcpy(iterator->upvalues + LINES_FIRST_FORMAT, arguments + 1, (size_t)formats * sizeof(Value));
    return value_from_object(iterator);
}

static Value file_close(Vm *vm, Value *arguments, int count) {
    return stream_close(vm, open_stream(vm, arguments, count));
}

static Value file_flush(Vm *vm, Value *arguments, int count) {
    return library_system_result(vm, fflush(open_stream(vm, arguments, count)->file) == 0, NULL);
}

static Value file_lines(Vm *vm, Value *arguments, int count) {
    open_stream(vm, arguments, count);
    return line_iterator(vm, arguments[0], false, arguments, count);
}

static Value file_read(Vm *vm, Value *arguments, int count) {
    Stream *stream = open_stream(vm, arguments, count);
    return read_results(vm, stream_read(vm, stream, arguments, count, 2));
}

static Value file_write(Vm *vm, Value *arguments, int count) {
    return stream_write(vm, open_stream(vm, arguments, count), arguments, count, 2)
               ? arguments[0]
               : library_system_result(vm, false, NULL);
}

static Value file_seek(Vm *vm, Value *arguments, int count) {
    static const char *const names[] = {"set", "cur", "end", NULL};
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    FILE *file = open_stream(vm, arguments, count)->file;
    int origin = origins[argument_option(vm, arguments, count, 2, "cur", names)];
    if (fseeko(file, argument_integer_or(vm, arguments, count, 3, 0), origin) != 0)
        return library_system_result(vm, false, NULL);
    return value_from_integer(vm, ftello(file));
}

static Value file_setvbuf(Vm *vm, Value *arguments, int count) {
    static const char *const names[] = {"no", "full", "line", NULL};
    static const int modes[] = {_IONBF, _IOFBF, _IOLBF};
    FILE *file = open_stream(vm, arguments, count)->file;
    int mode = modes[argument_option(vm, arguments, count, 2, NULL, names)];
    size_t size = (size_t)argument_integer_or(vm, arguments, count, 3, BUFSIZ);
    return library_system_result(vm, setvbuf(file, NULL, mode, size) == 0, NULL);
}

/* Both __gc and __close. */
static Value file_release(Vm *vm, Value *arguments, int count) {
    Stream *stream = any_stream(vm, arguments, count);
    if (stream_is_open(stream))
        stream_close(vm, stream);
    return vm_return_nothing(vm);
}

static Value file_tostring(Vm *vm, Value *arguments, int count) {
    const Stream *stream = any_stream(vm, arguments, count);
    return stream_is_open(stream)
               ? value_from_object(string_format(vm, "file (%p)", (void *)stream->file))
               : library_text(vm, "file (closed)");
}

/* What a function returns once it has tried to open `file` for `handle`. */
static Value opened(Vm *vm, Value handle, FILE *file, const char *name) {
    value_to_stream(handle)->file = file;
    value_to_stream(handle)->close = file ? api_close_file : NULL;
    return file ? handle : library_system_result(vm, false, name);
}

/* [rwa]%+?b* */
static bool is_valid_mode(const char *mode) {
    if (*mode != 'r' && *mode != 'w' && *mode != 'a')
        return false;
    const char *rest = mode + 1 + (mode[1] == '+');
    return rest[strspn(rest, "b")] == '\0';
}

static Value io_open_file(Vm *vm, Value *arguments, int count) {
    const char *path = argument_text(vm, arguments, count, 1);
    const char *mode = argument_text_or(vm, arguments, count, 2, "r");
    argument_check(vm, is_valid_mode(mode), 2, "invalid mode");
    Value handle = new_handle(vm, arguments, STREAM_FILE);
    return opened(vm, handle, fopen(path, mode), path);
}

static Value io_popen(Vm *vm, Value *arguments, int count) {
    const char *command = argument_text(vm, arguments, count, 1);
    const char *mode = argument_text_or(vm, arguments, count, 2, "r");
    argument_check(vm, strcmp(mode, "r") == 0 || strcmp(mode, "w") == 0, 2, "invalid mode");
    Value handle = new_handle(vm, arguments, STREAM_COMMAND);
    fflush(NULL);
    return opened(vm, handle, popen(command, mode), command);
}

static Value io_tmpfile(Vm *vm, Value *arguments, UNUSED int count) {
    Value handle = new_handle(vm, arguments, STREAM_FILE);
    return opened(vm, handle, tmpfile(), NULL);
}

/* Opens the file that the first argument names. */
static Value open_or_raise(Vm *vm, Value *arguments, int count, const char *mode) {
    const char *path = argument_text(vm, arguments, count, 1);
    Value handle = new_handle(vm, arguments, STREAM_FILE);
    FILE *file = fopen(path, mode);
    if (!file)
        vm_error(vm, "cannot open file '%s' (%s)", path, strerror(errno));
    return opened(vm, handle, file, path);
}

static Value choose_default(Vm *vm, Value *arguments, int count, Shared which, const char *mode) {
    Value file = argument_at(arguments, count, 1);
    if (file == VALUE_NIL)
        return shared_item(vm, arguments, which);
    if (value_is(file, KIND_STRING) || value_is_number(file))
        file = open_or_raise(vm, arguments, count, mode);
    else
        open_stream(vm, arguments, count);
    table_set_integer(vm, shared_table(arguments), which, file);
    return file;
}

static Value io_input(Vm *vm, Value *arguments, int count) {
    return choose_default(vm, arguments, count, SHARED_INPUT, "r");
}

static Value io_output(Vm *vm, Value *arguments, int count) {
    return choose_default(vm, arguments, count, SHARED_OUTPUT, "w");
}

static Value io_close(Vm *vm, Value *arguments, int count) {
    if (count > 0)
        return file_close(vm, arguments, count);
    Stream *output = value_to_stream(shared_item(vm, arguments, SHARED_OUTPUT));
    return stream_close(vm, checked_open(vm, output));
}

static Value io_flush(Vm *vm, Value *arguments, UNUSED int count) {
    FILE *file = default_stream(vm, arguments, SHARED_OUTPUT)->file;
    return library_system_result(vm, fflush(file) == 0, NULL);
}

static Value io_lines(Vm *vm, Value *arguments, int count) {
    if (argument_is_nil(arguments, count, 1)) {
        Value input = shared_item(vm, arguments, SHARED_INPUT);
        checked_open(vm, value_to_stream(input));
        return line_iterator(vm, input, false, arguments, count);
    }
    Value file = open_or_raise(vm, arguments, count, "r");
    Value iterator = line_iterator(vm, file, true, arguments, count);
    return vm_return(vm, (Value[]){iterator, VALUE_NIL, VALUE_NIL, file}, 4);
}

static Value io_read(Vm *vm, Value *arguments, int count) {
    Stream *input = default_stream(vm, arguments, SHARED_INPUT);
    return read_results(vm, stream_read(vm, input, arguments, count, 1));
}

static Value io_write(Vm *vm, Value *arguments, int count) {
    return stream_write(vm, default_stream(vm, arguments, SHARED_OUTPUT), arguments, count, 1)
               ? shared_item(vm, arguments, SHARED_OUTPUT)
               : library_system_result(vm, false, NULL);
}

static Value io_type(Vm *vm, Value *arguments, int count) {
    const Stream *stream = value_to_stream(argument_any(vm, arguments, count, 1));
    return stream ? library_text(vm, stream_is_open(stream) ? "file" : "closed file") : VALUE_NIL;
}

static Table *file_metatable(Vm *vm) {
    static const LibraryFunction methods[] = {
        {"close", file_close}, {"flush", file_flush},
        {"lines", file_lines}, {"read", file_read},
        {"seek", file_seek},   {"setvbuf", file_setvbuf},
        {"write", file_write}, {0},
    };
    static const LibraryFunction metamethods[] = {
        {"__close", file_release},
        {"__gc", file_release},
        {"__tostring", file_tostring},
        {0},
    };
    Table *metatable = library_registered_table(vm, FILE_TYPE);
    library_add(vm, metatable, metamethods, VALUE_NIL);
    library_set(vm, metatable, "__name", library_text(vm, FILE_TYPE));
    library_set(vm, metatable, "__index", value_from_object(library_new(vm, methods, VALUE_NIL)));
    return metatable;
}

static Value add_standard_file(Vm *vm, Table *io, Table *metatable, const char *name, FILE *file) {
    Value handle = opened(vm, stream_new(vm, metatable, STREAM_STANDARD), file, name);
    library_set(vm, io, name, handle);
    return handle;
}

Table *io_open(Vm *vm) {
    static const LibraryFunction functions[] = {
        {"close", io_close},     {"flush", io_flush},   {"input", io_input}, {"lines", io_lines},
        {"open", io_open_file},  {"output", io_output}, {"popen", io_popen}, {"read", io_read},
        {"tmpfile", io_tmpfile}, {"type", io_type},     {"write", io_write}, {0},
    };
    Table *metatable = file_metatable(vm);
    Table *shared = table_new(vm, SHARED_METATABLE, 0);
    Table *io = library_new(vm, functions, value_from_object(shared));
    table_set_integer(vm, shared, SHARED_INPUT,
                      add_standard_file(vm, io, metatable, "stdin", stdin));
    table_set_integer(vm, shared, SHARED_OUTPUT,
                      add_standard_file(vm, io, metatable, "stdout", stdout));
    add_standard_file(vm, io, metatable, "stderr", stderr);
    table_set_integer(vm, shared, SHARED_METATABLE, value_from_object(metatable));
    return io;
}
