/* Writes a binary chunk: once to measure it, and once more into memory of that size. */
#include "vm/bytecode/binary_format.h"

#include <string.h>

typedef struct Writer {
    char *bytes; /* NULL while measuring */
    size_t length;
    bool strip;
} Writer;

static void put(Writer *writer, const void *bytes, size_t length) {
    if (writer->bytes && length > 0)
        memcpy(writer->bytes + writer->length, bytes, length);
    writer->length += length;
}

static void put_string(Writer *writer, const char *bytes, uint32_t length) {
    put(writer, &length, sizeof length);
    put(writer, bytes, length);
}

static void put_name(Writer *writer, const char *name, const char *when_stripped) {
    const char *text = writer->strip ? when_stripped : name;
    put_string(writer, text, (uint32_t)strlen(text));
}

static void put_constant(Writer *writer, const Constant *constant) {
    put(writer, &(uint8_t){(uint8_t)constant->kind}, 1);
    if (constant->kind == CONSTANT_STRING)
        put_string(writer, constant->bytes, constant->length);
    else
        put(writer, &constant->integer, sizeof constant->integer);
}

static void put_template(Writer *writer, const TableTemplate *template) {
    put(writer, &template->count, sizeof template->count);
    put(writer, &template->expected_fields, sizeof template->expected_fields);
    put(writer, template->keys, template->count * sizeof *template->keys);
}

static void put_upvalue(Writer *writer, const UpvalueInfo *upvalue) {
    StoredUpvalue stored = {upvalue->index, upvalue->from_slot, upvalue->is_immutable};
    put(writer, &stored, sizeof stored);
    put_name(writer, upvalue->name, STRIPPED_UPVALUE_NAME);
}

static void put_local(Writer *writer, const LocalInfo *local) {
    StoredLocal stored = {local->first_pc, local->end_pc, local->slot};
    put(writer, &stored, sizeof stored);
    put_name(writer, local->name, "");
}

static void put_function(Writer *writer, const Prototype *prototype) {
    FunctionHeader header = {
        .first_line = prototype->first_line,
        .last_line = prototype->last_line,
        .length = prototype->length,
        .constant_count = prototype->constant_count,
        .template_count = prototype->template_count,
        .upvalue_count = prototype->upvalue_count,
        .local_count = writer->strip ? 0 : prototype->local_count,
        .child_count = prototype->child_count,
        .frame_size = prototype->frame_size,
        .parameter_count = prototype->parameter_count,
        .is_vararg = prototype->is_vararg,
        .has_positions = !writer->strip,
    };
    put_name(writer, prototype->name, "anonymous");
    put(writer, &header, sizeof header);
    put(writer, prototype->code, header.length * sizeof *prototype->code);
    put(writer, prototype->depths, header.length * sizeof *prototype->depths);
    if (header.has_positions)
        put(writer, prototype->positions, header.length * sizeof *prototype->positions);
    for (uint32_t i = 0; i < header.constant_count; i++)
        put_constant(writer, &prototype->constants[i]);
    for (uint32_t i = 0; i < header.template_count; i++)
        put_template(writer, &prototype->templates[i]);
    for (uint32_t i = 0; i < header.upvalue_count; i++)
        put_upvalue(writer, &prototype->upvalues[i]);
    for (uint32_t i = 0; i < header.local_count; i++)
        put_local(writer, &prototype->locals[i]);
    for (uint32_t i = 0; i < header.child_count; i++)
        put_function(writer, prototype->children[i]);
}

static void put_body(Writer *writer, const Prototype *prototype) {
    writer->length = sizeof(BinaryHeader);
    put_name(writer, prototype->source, "=?");
    put_function(writer, prototype);
}

size_t prototype_dump_size(const Prototype *prototype) {
    Writer writer = {0};
    put_body(&writer, prototype);
    return writer.length;
}

char *prototype_dump(const Prototype *prototype, bool strip, size_t *length) {
    Writer writer = {.strip = strip};
    put_body(&writer, prototype);
    writer.bytes = memory_zeroed(writer.length, 1);
    put_body(&writer, prototype);
    BinaryHeader header =
        binary_header(writer.bytes + sizeof header, writer.length - sizeof header);
    memcpy(writer.bytes, &header, sizeof header);
    *length = writer.length;
    return writer.bytes;
}
