/* Bytecode listings, one file for each chunk. */
#include "cli/dump.h"

#include "cli/output.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

static void list_functions(FILE *out, const void *context) {
    const Prototype *prototype = context;
    prototype_disassemble(prototype, out);
    fputc('\n', out);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        list_functions(out, prototype->children[i]);
}

bool dump_bytecode(const Prototype *main, unsigned number, const char *directory) {
    if (!directory) {
        list_functions(stderr, main);
        return true;
    }
    /* A script chooses its chunks' names, so only their harmless characters reach the path. */
    char name[64];
    snprintf(name, sizeof name, "%s",
             main->source[0] == '@' ? basename(main->source + 1) : "chunk");
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '.' && *letter != '-')
            *letter = '_';
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%03u-%s.bytecode", directory, number, name);
    return output_write(path, list_functions, main);
}
