/* Reads a binary chunk. The checksum catches damage, but anyone can make one, so nothing that is
 * read is trusted: no count may exceed the bytes that are left, and the code must pass the
 * verifier.
 *
 * After the first fault every read gives zeros, so the reader runs to its end and checks once. */
#include "vm/bytecode/binary_format.h"
#include "vm/bytecode/chunk.h"
#include "vm/bytecode/verify.h"

#include <stdlib.h>
#include <string.h>

/* Deeper than the parser lets functions nest. */
enum { NESTING_LIMIT = 256 };

typedef struct Reader {
    const char *cursor, *end;
    Chunk *chunk;
    bool has_failed;
} Reader;

static void fail(Reader *reader) {
    reader->has_failed = true;
    reader->cursor = reader->end;
}

/* `count`, if that many items of at least `size` bytes can still follow; otherwise fails with 0. */
static uint32_t plausible(Reader *reader, uint32_t count, size_t size) {
    if (count <= (size_t)(reader->end - reader->cursor) / size && count <= INT32_MAX)
        return count;
    fail(reader);
    return 0;
}

static void get(Reader *reader, void *bytes, size_t length) {
    if (length == 0)
        return;
    if (plausible(reader, 1, length)) {
        memcpy(bytes, reader->cursor, length);
        reader->cursor += length;
    } else {
        memset(bytes, 0, length);
    }
}

static void *get_array(Reader *reader, uint32_t count, size_t size) {
    void *items = chunk_allocate(reader->chunk, count, size);
    get(reader, items, count * size);
    return items;
}

/* For the caller to free. */
static char *get_loose_string(Reader *reader, uint32_t *length) {
    uint32_t stated = 0;
    get(reader, &stated, sizeof stated);
    *length = plausible(reader, stated, 1);
    char *bytes = memory_zeroed((size_t)*length + 1, 1);
    get(reader, bytes, *length);
    return bytes;
}

static const char *get_string(Reader *reader, uint32_t *length) {
    char *bytes = get_loose_string(reader, length);
    return chunk_adopt(reader->chunk, bytes, (size_t)*length + 1, 1);
}

static const char *get_name(Reader *reader) {
    return get_string(reader, &(uint32_t){0});
}

static Constant get_constant(Reader *reader) {
    uint8_t kind = 0;
    get(reader, &kind, sizeof kind);
    Constant constant = {.kind = kind};
    if (kind == CONSTANT_STRING)
        constant.bytes = get_string(reader, &constant.length);
    else if (kind == CONSTANT_INTEGER || kind == CONSTANT_FLOAT)
        get(reader, &constant.integer, sizeof constant.integer);
    else
        fail(reader);
    return constant;
}

static TableTemplate get_template(Reader *reader) {
    TableTemplate template = {0};
    get(reader, &template.count, sizeof template.count);
    get(reader, &template.expected_fields, sizeof template.expected_fields);
    template.keys = get_array(reader, template.count, sizeof *template.keys);
    return template;
}

static UpvalueInfo get_upvalue(Reader *reader) {
    StoredUpvalue stored;
    get(reader, &stored, sizeof stored);
    return (UpvalueInfo){get_name(reader), stored.index, stored.from_slot, stored.is_immutable};
}

static LocalInfo get_local(Reader *reader) {
    StoredLocal stored;
    get(reader, &stored, sizeof stored);
    return (LocalInfo){get_name(reader), stored.first_pc, stored.end_pc, (uint16_t)stored.slot};
}

/* No item takes fewer bytes than the length of a string. */
static void *allocate_items(Reader *reader, uint32_t *count, uint32_t stored_count, size_t size) {
    *count = plausible(reader, stored_count, sizeof(uint32_t));
    return chunk_allocate(reader->chunk, *count, size);
}

static void get_tables(Reader *reader, Prototype *prototype, const FunctionHeader *header) {
    Constant *constants = allocate_items(reader, &prototype->constant_count, header->constant_count,
                                         sizeof *constants);
    for (uint32_t i = 0; i < prototype->constant_count; i++)
        constants[i] = get_constant(reader);
    prototype->constants = constants;

    TableTemplate *templates = allocate_items(reader, &prototype->template_count,
                                              header->template_count, sizeof *templates);
    for (uint32_t i = 0; i < prototype->template_count; i++)
        templates[i] = get_template(reader);
    prototype->templates = templates;

    UpvalueInfo *upvalues =
        allocate_items(reader, &prototype->upvalue_count, header->upvalue_count, sizeof *upvalues);
    for (uint32_t i = 0; i < prototype->upvalue_count; i++)
        upvalues[i] = get_upvalue(reader);
    prototype->upvalues = upvalues;

    LocalInfo *locals =
        allocate_items(reader, &prototype->local_count, header->local_count, sizeof *locals);
    for (uint32_t i = 0; i < prototype->local_count; i++)
        locals[i] = get_local(reader);
    prototype->locals = locals;
}

static Prototype *get_function(Reader *reader, unsigned nesting) {
    if (nesting == NESTING_LIMIT)
        fail(reader);
    Prototype *prototype = chunk_new_prototype(reader->chunk);
    prototype->name = get_name(reader);
    FunctionHeader header;
    get(reader, &header, sizeof header);
    prototype->first_line = header.first_line;
    prototype->last_line = header.last_line;
    prototype->frame_size = header.frame_size;
    prototype->parameter_count = header.parameter_count;
    prototype->is_vararg = header.is_vararg;

    uint32_t length = plausible(reader, header.length, sizeof(Instruction));
    prototype->length = length;
    prototype->code = get_array(reader, length, sizeof(Instruction));
    prototype->depths = get_array(reader, length, sizeof *prototype->depths);
    prototype->positions = header.has_positions
                               ? get_array(reader, length, sizeof(SourcePosition))
                               : chunk_allocate(reader->chunk, length, sizeof(SourcePosition));
    get_tables(reader, prototype, &header);

    prototype->child_count = plausible(reader, header.child_count, sizeof header);
    prototype->children =
        chunk_allocate(reader->chunk, prototype->child_count, sizeof(Prototype *));
    for (uint32_t i = 0; i < prototype->child_count && !reader->has_failed; i++)
        prototype->children[i] = get_function(reader, nesting + 1);
    return prototype;
}

/* What is wrong with the chunk as a whole, or NULL. */
static const char *check_header(const char *bytes, size_t length) {
    /* What is missing of a short header stays as it should be, so it counts as truncated. */
    BinaryHeader expected = binary_header(bytes, 0);
    BinaryHeader header = expected;
    memcpy(&header, bytes, length < sizeof header ? length : sizeof header);
    if (memcmp(header.signature, expected.signature, sizeof header.signature) != 0)
        return "not a binary chunk";
    if (header.lua_version != expected.lua_version)
        return "version mismatch";
    if (header.format != expected.format)
        return "format mismatch: not made by tvm";
    if (header.revision != expected.revision || header.opcode_count != expected.opcode_count)
        return "format mismatch: made by another version of tvm";
    if (length < sizeof header || header.length > length - sizeof header)
        return "truncated chunk";
    if (header.checksum != binary_header(bytes + sizeof header, header.length).checksum)
        return "damaged chunk: wrong checksum";
    return NULL;
}

static char *refusal(const char *chunk_name, const char *prefix, const char *reason) {
    const char *name = chunk_name + (chunk_name[0] == '@' || chunk_name[0] == '=');
    if (chunk_name[0] == BINARY_SIGNATURE[0])
        name = "binary string";
    return source_message("%s: bad binary format (%s%s)", name, prefix, reason);
}

Prototype *prototype_undump(const char *bytes, size_t length, const char *chunk_name,
                            char **error) {
    const char *fault = check_header(bytes, length);
    if (fault) {
        *error = refusal(chunk_name, "", fault);
        return NULL;
    }
    Reader reader = {.cursor = bytes + sizeof(BinaryHeader), .end = bytes + length};
    char *source = get_loose_string(&reader, &(uint32_t){0});
    reader.chunk = chunk_new(source);
    free(source);
    Prototype *prototype = get_function(&reader, 0);
    fault = reader.has_failed ? "malformed contents" : prototype_verify(prototype).rule;
    if (fault) {
        *error = refusal(chunk_name, "invalid chunk: ", fault);
        chunk_release(reader.chunk);
        return NULL;
    }
    chunk_seal(reader.chunk);
    return prototype;
}
