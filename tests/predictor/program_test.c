/* What the predictor makes of the rest of a program. */
#include "predictor/inference.h"
#include "predictor/program.h"
#include "tests/support/prototypes.h"
#include "vm/bytecode/chunk.h"
#include "vm/object/function.h"
#include "vm/runtime/constructor.h"

#include <criterion/criterion.h>

static Program *program;

static void open_program(void) {
    program = program_new();
}

static void close_program(void) {
    program_free(program);
}

TestSuite(program, .init = open_program, .fini = close_program);

static const Chunk *add_module(const char *source) {
    char *error = NULL;
    Prototype *main = prototype_compile(source, strlen(source), "=module", &error);
    cr_assert(main, "%s", error);
    program_add_chunk(program, main);
    prototype_release(main);
    return main->chunk;
}

static Prototype *function_named(const Chunk *chunk, const char *name) {
    for (uint32_t i = 0; i < chunk->prototypes.count; i++)
        if (strcmp(chunk->prototypes.items[i]->name, name) == 0)
            return chunk->prototypes.items[i];
    cr_assert_fail("no function %s", name);
    return NULL;
}

/* At the first instruction with that opcode. */
static SiteProfile predicted(const Chunk *chunk, const char *function, Opcode opcode) {
    Prototype *prototype = function_named(chunk, function);
    Terms terms = terms_build(prototype);
    Profile *profile = profile_new(prototype);
    program_predict(&terms, profile);
    SiteProfile site = *profile_site(profile, find_instruction(prototype, opcode, 0));
    profile_free(profile);
    terms_free(&terms);
    return site;
}

static void expect_callee(SiteProfile site, const Chunk *chunk, const char *name) {
    cr_expect_eq(site.case_count, 1, "%s", name);
    cr_expect_eq(observed_target(site.cases[0].key),
                 target_of_identity(function_named(chunk, name)->identity), "%s", name);
}

Test(program, carries_kinds_through_calls_fields_and_upvalues) {
    const Chunk *chunk = add_module("local LIMIT = #arg\n"
                                    "local function point(x) return {x = x} end\n"
                                    "local function sum(a, b) return a.x + b.x end\n"
                                    "local function is_full(n) return n == LIMIT end\n"
                                    "return point(0.5)");
    cr_expect(observed_left(predicted(chunk, "sum", OP_ADD).cases[0].key) & FLOATS);
    cr_expect_eq(predicted(chunk, "is_full", OP_EQUAL).cases[0].key,
                 observe_types(INTEGERS, INTEGERS));
}

Test(program, finds_callees_by_name_owner_and_module) {
    const Chunk *other = add_module("function List:push(x) end function List:size() end");
    const Chunk *chunk = add_module("function Circle:area() end function Square:area() end\n"
                                    "function Square:twice() self:area() end\n"
                                    "function named() Circle.area(1) end\n"
                                    "function any(shape) shape:area() end\n"
                                    "function fill(list) list:push(1) end\n"
                                    "function round(x) math.floor(x) end");
    expect_callee(predicted(chunk, "Square:twice", OP_CALL), chunk, "Square:area");
    expect_callee(predicted(chunk, "named", OP_CALL), chunk, "Circle:area");
    expect_callee(predicted(chunk, "fill", OP_CALL), other, "List:push");
    cr_expect_eq(predicted(chunk, "any", OP_CALL).case_count, 2);
    cr_expect_eq(observed_target(predicted(chunk, "round", OP_CALL).cases[0].key),
                 TARGET_NATIVE + BUILTIN_MATH_FLOOR);
}

Test(program, names_the_shape_that_the_matching_constructor_makes) {
    const Chunk *chunk =
        add_module("function new() local p = setmetatable({x = 1}, P) p.y = 2 return p end\n"
                   "function other() return {x = 1, z = 2} end\n"
                   "function norm(p) return p.x * p.y end\n"
                   "function unsure(p) return p.x end");
    Vm *vm = vm_new();
    const Shape *shape = shape_root(vm, 2);
    shape = shape_add(vm, shape, string_from_text(vm, "x"), KEY_FROM_SOURCE);
    shape = shape_add(vm, shape, string_from_text(vm, "y"), KEY_FROM_SOURCE);
    cr_expect_eq(predicted(chunk, "norm", OP_GET_FIELD).cases[0].key,
                 observe_receiver(vm->shape_names[shape->id], 0));
    cr_expect_eq(predicted(chunk, "unsure", OP_GET_FIELD).evidence, EVIDENCE_NONE);
    vm_free(vm);
}
