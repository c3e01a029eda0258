/* Syntax trees and bytecode listings, one file of each for a chunk. */
#include "cli/dump.h"

#include "cli/dump_tree.h"
#include "cli/output.h"
#include "vm/syntax/ast.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static void list_functions(FILE *out, const void *context) {
    const Prototype *prototype = context;
    prototype_disassemble(prototype, out);
    fputc('\n', out);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        list_functions(out, prototype->children[i]);
}

static bool write_dump(const LoadedChunk *chunk, const char *directory, const char *extension,
                       OutputWriter *writer, const void *context) {
    if (!directory) {
        writer(stderr, context);
        return true;
    }
    /* A script chooses its chunks' names, so only their harmless characters reach the path. */
    const char *source = chunk->main->source;
    char name[64];
    snprintf(name, sizeof name, "%s", source[0] == '@' ? basename(source + 1) : "chunk");
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '.' && *letter != '-')
            *letter = '_';
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%03u-%s.%s", directory, chunk->number, name, extension);
    return output_write(path, writer, context);
}

/* The tree is gone by the time that a chunk is loaded, so the text is parsed again. */
static bool write_tree(const LoadedChunk *chunk, const char *directory) {
    SyntaxTree tree;
    char *error = NULL;
    if (!syntax_parse((Allowance){0}, chunk->text, chunk->length, chunk->main->source, &tree,
                      &error)) {
        free(error);
        return false;
    }
    bool written = write_dump(chunk, directory, "ast", dump_tree, tree.main);
    arena_release(&tree.arena);
    return written;
}

bool dump_chunk(const LoadedChunk *chunk, const JitOptions *options) {
    const char *directory = options->dump_directory;
    return (!(options->dump & DUMP_AST) || !chunk->text || write_tree(chunk, directory)) &&
           (!(options->dump & DUMP_BYTECODE) ||
            write_dump(chunk, directory, "bytecode", list_functions, chunk->main));
}
