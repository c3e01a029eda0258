/* Making, closing, reading and writing streams. */
#include "vm/library/stream.h"

#include "vm/library/arguments.h"
#include "vm/library/modules.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    /* What an open file is taken to weigh, so that forgotten ones are collected long before the
     * process runs out of descriptors. */
    STREAM_WEIGHT_BYTES = 64 * 1024,
    /* Holds most lines. */
    LINE_PIECE_BYTES = 256,
};

Value stream_new(Vm *vm, Table *metatable, StreamOrigin origin) {
    Userdata *userdata = userdata_new(vm, sizeof(Stream));
    userdata->header.flags |= USERDATA_IS_STREAM;
    *(Stream *)userdata->bytes = (Stream){.origin = origin};
    Value handle = value_from_object(userdata);
    value_set_metatable(vm, handle, metatable);
    if (origin != STREAM_STANDARD)
        heap_note_external(vm, STREAM_WEIGHT_BYTES);
    return handle;
}

static Value close_foreign(Vm *vm, Stream *stream) {
    Value close = api_function(vm, stream->close);
    Value handle = value_from_object((char *)stream - offsetof(Userdata, bytes));
    stream->close = NULL;
    coroutine_forbid_yield(vm, 1);
    int count = vm_call_pushing(vm, close, &handle, 1);
    coroutine_forbid_yield(vm, -1);
    return library_return_pushed(vm, count);
}

Value stream_close(Vm *vm, Stream *stream) {
    if (stream->close != api_close_file)
        return close_foreign(vm, stream);
    if (stream->origin == STREAM_STANDARD)
        return vm_return_pair(vm, VALUE_NIL, library_text(vm, "cannot close standard file"));
    FILE *file = stream->file;
    stream->file = NULL;
    stream->close = NULL;
    return stream->origin == STREAM_COMMAND ? library_command_result(vm, pclose(file))
                                            : library_system_result(vm, fclose(file) == 0, NULL);
}

/* How much is left of a regular file; 0 if that is not known. */
static size_t bytes_left(FILE *file) {
    struct stat status;
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    off_t position = ftello(file);
    return position >= 0 && position < status.st_size ? (size_t)(status.st_size - position) : 0;
}

/* The limit alone never sizes the buffer: a script may ask for far more than there is. */
void stream_read_into(Buffer *buffer, FILE *file, size_t limit) {
    if (limit > BUFSIZ) {
        size_t left = bytes_left(file);
        buffer_reserve(buffer, left < limit ? left : limit);
    } else {
        buffer_reserve(buffer, limit);
    }
    while (limit > 0) {
        size_t room = (size_t)(buffer->limit - buffer->cursor);
        size_t wanted = room < limit ? room : limit;
        size_t got = fread(buffer->cursor, 1, wanted, file);
        buffer->cursor += got;
        limit -= got;
        /* The buffer grows only for a byte that is known to exist. */
        int next = got == wanted && limit > 0 ? getc(file) : EOF;
        if (next == EOF)
            return;
        buffer_add_byte(buffer, (char)next);
        limit--;
    }
}

static Value read_bytes(Vm *vm, FILE *file, size_t limit) {
    Buffer bytes;
    buffer_start(&bytes, vm);
    stream_read_into(&bytes, file, limit);
    return buffer_finish(&bytes);
}

/* Nil at the end of the file. */
static Value read_counted(Vm *vm, FILE *file, size_t limit) {
    int first = getc(file);
    if (first == EOF)
        return VALUE_NIL;
    if (limit == 1)
        return value_from_object(vm->byte_strings[first]);
    ungetc(first, file);
    return read_bytes(vm, file, limit);
}

/* Adds a line's next piece; false if it is the last. fgets does not say how much it read, and a
 * line may hold zeros. So the room is filled with newlines first: the first one in it is then
 * either the line's own, with the closing zero after it, or a filler, with that zero before it. */
static bool add_line_piece(Buffer *line, FILE *file, bool keep_end) {
    char *piece = memset(buffer_reserve(line, LINE_PIECE_BYTES), '\n', LINE_PIECE_BYTES);
    if (!fgets(piece, LINE_PIECE_BYTES, file))
        return false;
    char *last = piece + LINE_PIECE_BYTES - 1;
    char *newline = memchr(piece, '\n', LINE_PIECE_BYTES);
    if (!newline)
        line->cursor = last;
    else
        line->cursor = newline < last && newline[1] == '\0' ? newline + keep_end : newline - 1;
    return !newline;
}

static Value read_line(Vm *vm, Stream *stream, bool keep_end) {
    Buffer line;
    buffer_start(&line, vm);
    while (add_line_piece(&line, stream->file, keep_end))
        continue;
    bool has_ended = buffer_length(&line) == 0 && (feof(stream->file) || ferror(stream->file));
    return has_ended ? VALUE_NIL : buffer_finish(&line);
}

/* Takes the longest prefix of the input that a numeral can start with. */
typedef struct NumeralScanner {
    FILE *file;
    int next;
    size_t length;
    bool too_long;
    char text[NUMERAL_LIMIT + 1];
} NumeralScanner;

static bool take_if(NumeralScanner *scanner, bool wanted) {
    scanner->too_long |= wanted && scanner->length == NUMERAL_LIMIT;
    if (!wanted || scanner->too_long)
        return false;
    scanner->text[scanner->length++] = (char)scanner->next;
    scanner->next = getc_unlocked(scanner->file);
    return true;
}

static bool take_either(NumeralScanner *scanner, char one, char other) {
    return take_if(scanner, scanner->next == one || scanner->next == other);
}

static bool take_digits(NumeralScanner *scanner, bool hexadecimal) {
    bool any = false;
    while (take_if(scanner, hexadecimal ? isxdigit(scanner->next) : isdigit(scanner->next)))
        any = true;
    return any;
}

static void scan_numeral(NumeralScanner *scanner) {
    take_either(scanner, '-', '+');
    bool zero = take_if(scanner, scanner->next == '0');
    bool hexadecimal = zero && take_either(scanner, 'x', 'X');
    bool has_digits = take_digits(scanner, hexadecimal) || (zero && !hexadecimal);
    if (take_either(scanner, '.', number_decimal_point()))
        has_digits |= take_digits(scanner, hexadecimal);
    if (has_digits && take_if(scanner, tolower(scanner->next) == (hexadecimal ? 'p' : 'e'))) {
        take_either(scanner, '-', '+');
        take_digits(scanner, false);
    }
}

static Value read_number(Vm *vm, FILE *file) {
    NumeralScanner scanner = {.file = file};
    flockfile(file);
    do
        scanner.next = getc_unlocked(file);
    while (isspace(scanner.next));
    scan_numeral(&scanner);
    ungetc(scanner.next, file);
    funlockfile(file);

    Number number;
    if (scanner.too_long || !number_parse_local(scanner.text, scanner.length, &number))
        return VALUE_NIL;
    return number.is_float ? value_from_float(number.real) : value_from_integer(vm, number.integer);
}

static Value read_by_format(Vm *vm, Stream *stream, Value *arguments, int count, int position) {
    if (value_is_number(arguments[position - 1]))
        return read_counted(vm, stream->file,
                            (size_t)argument_integer(vm, arguments, count, position));
    const char *format = argument_text(vm, arguments, count, position);
    switch (format[format[0] == '*']) {
    case 'l': return read_line(vm, stream, false);
    case 'L': return read_line(vm, stream, true);
    case 'n': return read_number(vm, stream->file);
    case 'a': return read_bytes(vm, stream->file, SIZE_MAX);
    default: argument_error(vm, position, "invalid format");
    }
}

int stream_read(Vm *vm, Stream *stream, Value *arguments, int count, int first) {
    const Value *results = vm->execution.top;
    clearerr(stream->file);
    if (first > count)
        vm_push(vm, read_line(vm, stream, false));
    else if (!vm_reserve(vm, (size_t)count))
        vm_error(vm, "stack overflow (too many arguments)");
    for (int position = first; position <= count; position++)
        if (*vm_push(vm, read_by_format(vm, stream, arguments, count, position)) == VALUE_NIL)
            break;
    return ferror(stream->file) ? -1 : (int)(vm->execution.top - results);
}

static bool write_bytes(FILE *file, const char *bytes, size_t length) {
    return length == 1 ? putc(bytes[0], file) != EOF : fwrite(bytes, 1, length, file) == length;
}

/* Unlike tostring, lua5.4's write puts no ".0" after a float. */
static bool write_number(FILE *file, Value number) {
    char text[NUMBER_TEXT_SIZE];
    size_t length = number_value_format(number, text);
    if (length > 2 && text[length - 1] == '0' && text[length - 2] == number_decimal_point())
        length -= 2;
    return write_bytes(file, text, length);
}

bool stream_write(Vm *vm, Stream *stream, Value *arguments, int count, int first) {
    /* One call's output stays in one piece. Nothing may raise an error under the lock. */
    bool locks = vm->shares_counters;
    for (int position = first; locks && position <= count; position++)
        locks = value_is_number(arguments[position - 1]) ||
                value_is(arguments[position - 1], KIND_STRING);
    if (locks)
        flockfile(stream->file);
    bool written = true;
    for (int position = first; position <= count; position++) {
        if (value_is_number(arguments[position - 1])) {
            written = written && write_number(stream->file, arguments[position - 1]);
        } else {
            const String *text = argument_string(vm, arguments, count, position);
            written = written && write_bytes(stream->file, text->bytes, text->length);
        }
    }
    if (locks)
        funlockfile(stream->file);
    return written;
}
