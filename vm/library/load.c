/* Turning text, files and readers into functions: load, loadfile and dofile.
 *
 * A chunk is gathered whole and then compiled. Every failure on the way is raised and caught again
 * by load_chunk, which alone releases what is held outside the heap. */
#include "vm/bytecode/binary.h"
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/library/stream.h"
#include "vm/thread/files.h"

#include <errno.h>
#include <stdlib.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* A chunk that is one long string is held this many times over while it is compiled. A binary one
 * grows by about as much. */
enum { COPIES_OF_TEXT = 4 };

typedef struct Load {
    /* The source: the text itself, a reader, or a path. */
    const char *text;
    size_t length;
    Value reader;
    const char *path;

    const char *chunk_name, *mode;
    Value environment;

    FILE *file;
    char *message;
    Value function;
} Load;

static _Noreturn void fail(Vm *vm, const String *message) {
    vm_raise(vm, value_from_object(message));
}

static bool is_binary(const char *text, size_t length) {
    return length > 0 && text[0] == BINARY_SIGNATURE[0];
}

static Prototype *translate(Vm *vm, Load *load) {
    heap_require_room(vm, COPIES_OF_TEXT * load->length + strlen(load->chunk_name));
    Prototype *main =
        is_binary(load->text, load->length)
            ? prototype_undump(load->text, load->length, load->chunk_name, &load->message)
            : prototype_compile_within((Allowance){heap_has_room, vm}, load->text, load->length,
                                       load->chunk_name, &load->message);
    if (!main && !load->message)
        vm_raise_memory_error(vm);
    if (!main)
        fail(vm, string_from_text(vm, load->message));
    return main;
}

static void compile(Vm *vm, void *context) {
    Load *load = context;
    bool binary = is_binary(load->text, load->length);
    const char *kind = binary ? "binary" : "text";
    if (load->mode && !strchr(load->mode, kind[0]))
        fail(vm, string_format(vm, "attempt to load a %s chunk (mode is '%s')", kind, load->mode));
    uint64_t hash = load->file ? shared_files_hash(load->chunk_name, load->text, load->length) : 0;
    Prototype *main = shared_files_find(vm, hash);
    bool is_new = !main;
    if (is_new) {
        main = translate(vm, load);
        is_new = shared_files_offer(vm, hash, &main);
    }
    load->function = value_from_object(closure_from_chunk(vm, main, load->environment));
    if (is_new && vm->callbacks.chunk_loaded)
        vm->callbacks.chunk_loaded(vm, main, binary ? NULL : load->text, load->length);
}

static void compile_buffer(Vm *vm, Load *load, Buffer *source, size_t skipped) {
    load->length = buffer_length(source) - skipped;
    load->text = source->start + skipped;
    compile(vm, load);
}

static void compile_from_reader(Vm *vm, void *context) {
    Load *load = context;
    Buffer source;
    buffer_start_rooted(&source, vm);
    size_t length;
    do {
        length = buffer_length(&source);
        Value piece = library_call(vm, load->reader, NULL, 0);
        if (piece != VALUE_NIL && !buffer_add_value(&source, piece))
            vm_error(vm, "reader function must return a string");
    } while (buffer_length(&source) > length);
    compile_buffer(vm, load, &source, 0);
}

/* The length of a byte-order mark and a "#" line. In text, that line's end stays to be counted. */
static size_t preamble_length(const char *text, size_t length) {
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (length < mark || memcmp(text, BYTE_ORDER_MARK, mark) != 0)
        mark = 0;
    if (mark == length || text[mark] != '#')
        return mark;
    const char *line_end = memchr(text, '\n', length);
    if (!line_end)
        return length;
    size_t skipped = (size_t)(line_end - text);
    return skipped + is_binary(line_end + 1, length - skipped - 1);
}

static void compile_from_file(Vm *vm, void *context) {
    Load *load = context;
    const char *name = load->path ? load->path : "stdin";
    load->chunk_name = string_format(vm, "%c%s", load->path ? '@' : '=', name)->bytes;
    load->file = load->path ? fopen(load->path, "re") : stdin;
    if (!load->file)
        fail(vm, string_format(vm, "cannot open %s: %s", name, strerror(errno)));
    Buffer source;
    buffer_start(&source, vm);
    stream_read_into(&source, load->file, SIZE_MAX);
    if (ferror(load->file))
        fail(vm, string_format(vm, "cannot read %s: %s", name, strerror(errno)));
    compile_buffer(vm, load, &source, preamble_length(source.start, buffer_length(&source)));
}

/* The chunk's function, or nil with the message in vm->error. */
static Value load_chunk(Vm *vm, ProtectedFunction *way, Load *load) {
    Status status = vm_protect(vm, way, load, VALUE_NIL);
    if (load->file && load->file != stdin)
        fclose(load->file);
    free(load->message);
    return status == STATUS_OK ? load->function : VALUE_NIL;
}

Value library_load_text(Vm *vm, const char *text, size_t length, const char *chunk_name,
                        const char *mode) {
    Load load = {.text = text,
                 .length = length,
                 .chunk_name = chunk_name,
                 .mode = mode,
                 .environment = value_from_object(vm->globals)};
    return load_chunk(vm, compile, &load);
}

Value library_load_file(Vm *vm, const char *path, const char *mode) {
    Load load = {.path = path, .mode = mode, .environment = value_from_object(vm->globals)};
    return load_chunk(vm, compile_from_file, &load);
}

/* Loads with the mode at `position` and the environment after it, and returns as load does. */
static Value load_with_options(Vm *vm, ProtectedFunction *way, Load *load, Value *arguments,
                               int count, int position) {
    load->mode = argument_text_or(vm, arguments, count, position, NULL);
    load->environment = count > position ? arguments[position] : value_from_object(vm->globals);
    Value function = load_chunk(vm, way, load);
    return function != VALUE_NIL ? function : vm_return_pair(vm, VALUE_NIL, vm->error);
}

static Value base_load(Vm *vm, Value *arguments, int count) {
    Value source = argument_at(arguments, count, 1);
    if (value_is(source, KIND_STRING) || value_is_number(source)) {
        const String *text = argument_string(vm, arguments, count, 1);
        Load load = {.text = text->bytes,
                     .length = text->length,
                     .chunk_name = argument_text_or(vm, arguments, count, 2, text->bytes)};
        return load_with_options(vm, compile, &load, arguments, count, 3);
    }
    Load load = {.chunk_name = argument_text_or(vm, arguments, count, 2, "=(load)")};
    load.reader = argument_function(vm, arguments, count, 1);
    return load_with_options(vm, compile_from_reader, &load, arguments, count, 3);
}

static Value base_loadfile(Vm *vm, Value *arguments, int count) {
    Load load = {.path = argument_text_or(vm, arguments, count, 1, NULL)};
    return load_with_options(vm, compile_from_file, &load, arguments, count, 2);
}

static Value base_dofile(Vm *vm, Value *arguments, int count) {
    Value function = library_load_file(vm, argument_text_or(vm, arguments, count, 1, NULL), NULL);
    if (function == VALUE_NIL)
        vm_raise(vm, vm->error);
    int results = vm_call_pushing(vm, function, NULL, 0);
    return library_return_pushed(vm, results);
}

void load_add(Vm *vm, Table *globals) {
    static const LibraryFunction functions[] = {
        {"dofile", base_dofile},
        {"load", base_load},
        {"loadfile", base_loadfile},
        {0},
    };
    library_add(vm, globals, functions, VALUE_NIL);
}
