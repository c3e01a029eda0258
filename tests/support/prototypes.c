/* Compiles snippets and finds instructions in them. Failing to do so fails the test. */
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

static void release(int status, void *prototype) {
    (void)status;
    prototype_release(prototype);
}

Prototype *first_function_of(const char *source) {
    char *error = NULL;
    Prototype *main = prototype_compile(source, strlen(source), "=test", &error);
    cr_assert_not_null(main, "%s", error);
    cr_assert_gt(main->child_count, 0);
    on_exit(release, main);
    return main->children[0];
}

Prototype *function_with_repeats(const char *head, const char *piece, int count, const char *tail) {
    char *source = NULL;
    size_t length = 0;
    FILE *text = open_memstream(&source, &length);
    fprintf(text, "return function(a, b, c, t) %s ", head);
    for (int i = 0; i < count; i++)
        fprintf(text, "%s\n", piece);
    fprintf(text, "%s end", tail);
    fclose(text);
    Prototype *function = first_function_of(source);
    free(source);
    return function;
}

Prototype *function_with_body(const char *body) {
    return function_with_repeats(body, "", 0, "");
}

uint32_t find_instruction(const Prototype *prototype, Opcode opcode, int earlier) {
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (prototype->code[pc].opcode == opcode && earlier-- == 0)
            return pc;
    cr_assert_fail("too few %s instructions", opcode_info[opcode].name);
    return 0;
}

uint32_t find_branch(const Prototype *prototype, int earlier) {
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH && earlier-- == 0)
            return pc;
    cr_assert_fail("too few branches");
    return 0;
}
