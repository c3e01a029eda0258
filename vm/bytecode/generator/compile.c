/* From source text to prototypes. The whole chunk is parsed first, because the code for a variable
 * depends on whether anything later captures it. A function is finished before those inside it are
 * begun, so only one Generator exists at a time. */
#include "vm/bytecode/generator/generator.h"

#include <stdlib.h>

#define ADOPT(chunk, vector)                                                                       \
    chunk_adopt(chunk, (vector).items, (vector).count, sizeof *(vector).items)

static const UpvalueInfo *describe_upvalues(Compilation *compilation, const Function *function) {
    UpvalueInfo *upvalues =
        chunk_allocate(compilation->chunk, function->capture_count, sizeof *upvalues);
    UpvalueInfo *upvalue = upvalues;
    for (const Capture *capture = function->captures; capture; capture = capture->next) {
        const Variable *variable = capture->variable;
        bool from_slot = variable->function == function->enclosing;
        *upvalue++ = (UpvalueInfo){
            .name = compilation_keep(compilation, variable->name),
            .index = from_slot ? variable->slot : (uint16_t)capture->outer_upvalue,
            .from_slot = from_slot,
            .is_immutable = !variable->is_assigned,
        };
    }
    return upvalues;
}

static const TableTemplate *adopt_templates(Chunk *chunk, Generator *generator) {
    const uint32_t *keys = ADOPT(chunk, generator->template_keys);
    for (uint32_t i = 0; keys && i < generator->templates.count; i++) {
        generator->templates.items[i].keys = keys;
        keys += generator->templates.items[i].count;
    }
    return ADOPT(chunk, generator->templates);
}

/* Moves the generator's results into the prototype. Returns its children, for the caller to free.
 */
__attribute__((noinline)) static const Function **
generate_prototype(Compilation *compilation, const Function *function, Prototype *prototype) {
    Generator generator = {.compilation = compilation};
    prototype->parameter_count = (uint16_t)generate_body(&generator, function);
    generator_tidy(&generator);
    free(generator.target_pcs.items);
    free(generator.constant_slots);
    free(generator.chain.items);

    Chunk *chunk = compilation->chunk;
    prototype->frame_size = (uint16_t)generator.frame_size;
    prototype->length = generator.code.count;
    prototype->code = ADOPT(chunk, generator.code);
    prototype->positions = ADOPT(chunk, generator.positions);
    prototype->depths = ADOPT(chunk, generator.depths);
    prototype->constant_count = generator.constants.count;
    prototype->constants = ADOPT(chunk, generator.constants);
    prototype->template_count = generator.templates.count;
    prototype->templates = adopt_templates(chunk, &generator);
    prototype->local_count = generator.locals.count;
    prototype->locals = ADOPT(chunk, generator.locals);
    prototype->child_count = generator.children.count;
    return generator.children.items;
}

static Prototype *compile_function(Compilation *compilation, const Function *function) {
    Prototype *prototype = chunk_new_prototype(compilation->chunk);
    prototype->name = compilation_keep(compilation, function->name);
    prototype->first_line = function->first_line;
    prototype->last_line = function->last_line;
    prototype->is_vararg = function->is_vararg;
    prototype->upvalue_count = function->capture_count;
    prototype->upvalues = describe_upvalues(compilation, function);

    const Function **children = generate_prototype(compilation, function, prototype);
    prototype->children =
        chunk_allocate(compilation->chunk, prototype->child_count, sizeof(Prototype *));
    for (uint32_t i = 0; i < prototype->child_count; i++)
        prototype->children[i] = compile_function(compilation, children[i]);
    free(children);
    return prototype;
}

Prototype *prototype_compile(const char *text, size_t length, const char *chunk_name,
                             char **error) {
    return prototype_compile_within((Allowance){0}, text, length, chunk_name, error);
}

Prototype *prototype_compile_within(Allowance allowance, const char *text, size_t length,
                                    const char *chunk_name, char **error) {
    SyntaxTree tree;
    if (!syntax_parse(allowance, text, length, chunk_name, &tree, error))
        return NULL;
    Chunk *chunk = chunk_new(chunk_name);
    Compilation compilation = {chunk, chunk_allocate(chunk, tree.text_bytes, 1), 0};
    Prototype *prototype = compile_function(&compilation, tree.main);
    arena_release(&tree.arena);
    if (compilation.overflow_line != 0) {
        *error = source_message("%s:%u: function or expression needs too many registers",
                                chunk->short_source, compilation.overflow_line);
        chunk_release(chunk);
        return NULL;
    }
    chunk_seal(chunk);
    return prototype;
}
