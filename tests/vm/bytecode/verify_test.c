/* The verifier accepts what the generator makes, and names the rule that a changed copy breaks. */
#include "tests/support/prototypes.h"
#include "vm/bytecode/binary.h"
#include "vm/bytecode/verify.h"

#include <criterion/criterion.h>
#include <glob.h>
#include <stdlib.h>

static Instruction *instruction_in(Prototype *prototype, Opcode opcode) {
    return (Instruction *)&prototype->code[find_instruction(prototype, opcode, 0)];
}

static void expect_rule(const Prototype *prototype, const char *rule) {
    const char *found = prototype_verify(prototype).rule;
    cr_expect_str_eq(found ? found : "nothing", rule, "found %s, not %s", found, rule);
}

static Prototype *compile_file(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL, *error = NULL;
    ssize_t length = file ? getdelim(&text, &(size_t){0}, '\0', file) : -1;
    cr_assert_gt(length, 0, "cannot read %s", path);
    fclose(file);
    Prototype *prototype = prototype_compile(text, (size_t)length, path, &error);
    cr_assert_not_null(prototype, "%s", error);
    free(text);
    return prototype;
}

Test(verify, accepts_the_code_of_every_test_script) {
    glob_t paths;
    cr_assert_eq(glob("tests/lua/*/*.lua", 0, NULL, &paths), 0, "run from the repository's root");
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        Prototype *prototype = compile_file(paths.gl_pathv[i]);
        expect_rule(prototype, "nothing");
        prototype_release(prototype);
    }
    globfree(&paths);
}

/* A function's body, and what becomes of the first instruction with some opcode. */
static const struct {
    const char *body;
    Opcode opcode;
    Instruction replacement;
    const char *rule;
} changes[] = {
    {"return a", OP_GET_LOCAL, {.opcode = OPCODE_COUNT}, "unknown opcode"},
    {"return a", OP_GET_LOCAL, {OP_GET_LOCAL, .flags = FLAG_OPEN}, "bad flags"},
    {"return a", OP_GET_LOCAL, {OP_GET_LOCAL, .a = 4}, "operand out of range"},
    {"return 1", OP_CONSTANT, {OP_CONSTANT, .b = 1}, "operand out of range"},
    {"return a", OP_GET_LOCAL, {OP_VARARG, .b = 1}, "operand out of range"},
    {"return a", OP_RETURN, {OP_RETURN, .a = 6}, "stack underflow"},
    {"return a", OP_GET_LOCAL, {OP_NIL, .a = 2}, "frame is too small"},
    {"return a", OP_RETURN, {OP_POP, .a = 1}, "code runs off its end"},
    {"return a + b", OP_ADD, {.opcode = OP_NOT}, "depths disagree"},
    {"return a, b()", OP_RETURN, {OP_RETURN, .a = 1}, "broken sequence"},
    {"if a then b = c end",
     OP_JUMP_IF_FALSE,
     {OP_JUMP_IF_FALSE, .b = 3},
     "depths disagree at a jump"},
    {"if a then b = c end",
     OP_JUMP_IF_FALSE,
     {OP_JUMP_IF_FALSE, .b = 0},
     "jump in the wrong direction"},
    {"return a", OP_GET_LOCAL, {.opcode = OP_GET_CELL}, "slot is used against its role"},
    {"a()", OP_LINK, {.opcode = OP_TRUE}, "slot is used against its role"},
    {"for i = 1, 2 do a = b end",
     OP_SET_LOCAL,
     {OP_SET_LOCAL, .a = 5},
     "slot is used against its role"},
    {"local x <close> = a", OP_CLOSE, {OP_MAKE_CELL, .a = 0}, "slot is used against its role"},
};

Test(verify, names_the_rule_that_an_instruction_breaks) {
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        Prototype *prototype = function_with_body(changes[i].body);
        expect_rule(prototype, "nothing");
        *instruction_in(prototype, changes[i].opcode) = changes[i].replacement;
        expect_rule(prototype, changes[i].rule);
    }
}

Test(verify, guards_the_loader_against_bad_code_with_a_good_checksum) {
    Prototype *outer = function_with_body("return function() return 1 end");
    instruction_in(outer->children[0], OP_CONSTANT)->b = 7;
    size_t length;
    char *bytes = prototype_dump(outer, false, &length), *error = NULL;
    cr_expect_null(prototype_undump(bytes, length, "=file", &error));
    cr_expect_str_eq(error, "file: bad binary format (invalid chunk: operand out of range)");
    free(bytes);
    free(error);
}
