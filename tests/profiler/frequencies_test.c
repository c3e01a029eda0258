/* The control-flow graph, and the frequencies that are propagated over it. */
#include "profiler/flow.h"
#include "profiler/profile.h"
#include "tests/support/prototypes.h"

#include <criterion/criterion.h>
#include <math.h>

static const char two_entry_cycle[] = "if a then goto second end "
                                      "::first:: t.x = 1 "
                                      "::second:: t.y = 1 "
                                      "if b then goto first end "
                                      "t.z = 1";

/* The tests mark places with stores to fields. */
static uint32_t store_pc(const Prototype *prototype, int earlier) {
    return find_instruction(prototype, OP_SET_FIELD, earlier);
}

/* `holds` has the probability of each branch's condition, in the order of the code. */
static void expect_frequencies(const char *body, const double *holds, size_t branch_count,
                               const double *expected, size_t store_count) {
    Prototype *prototype = function_with_body(body);
    Profile *profile = profile_new(prototype);
    for (size_t i = 0; i < branch_count; i++) {
        uint32_t pc = find_branch(prototype, (int)i);
        profile->sites[prototype->site_of[pc]].jump_probability =
            prototype->code[pc].flags & FLAG_HOLDS_ON_JUMP ? holds[i] : 1 - holds[i];
    }
    profile_propagate_frequencies(profile);
    for (size_t i = 0; i < store_count; i++) {
        double actual = profile->frequencies[store_pc(prototype, (int)i)];
        cr_expect_float_eq(actual, expected[i], 1e-6 * (expected[i] + 1), "store %zu: %g, not %g",
                           i, actual, expected[i]);
    }
    profile_free(profile);
}

#define FIGURES(...) (const double[]){__VA_ARGS__}, COUNT_OF(((const double[]){__VA_ARGS__}))

Test(frequencies, split_at_a_branch_and_add_up_at_its_join) {
    expect_frequencies("if a then t.x = 1 else t.y = 1 end t.z = 1", FIGURES(0.25),
                       FIGURES(0.25, 0.75, 1));
}

Test(frequencies, multiply_in_nested_loops) {
    expect_frequencies("while a do t.x = 1 while b do t.y = 1 end end t.z = 1", FIGURES(0.9, 0.8),
                       FIGURES(9, 36, 1));
}

Test(frequencies, count_a_numeric_for) {
    expect_frequencies("for i = 1, a do t.x = i end t.y = 1", FIGURES(1, 0.99), FIGURES(100, 1));
}

Test(frequencies, follow_an_exit_through_several_loops) {
    expect_frequencies("while true do t.x = 1 while a do while b do "
                       "if c then goto out end end end end ::out:: t.y = 1",
                       FIGURES(0.5, 0.5, 0.5), FIGURES(4, 1));
}

Test(frequencies, are_zero_where_no_path_leads) {
    expect_frequencies("if a then while b do t.x = 1 end end t.y = 1", FIGURES(0, 0.5),
                       FIGURES(0, 1));
}

static void expect_finite(Prototype *prototype, double holds) {
    Profile *profile = profile_new(prototype);
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        if (opcode_info[prototype->code[pc].opcode].site == SITE_BRANCH)
            profile->sites[prototype->site_of[pc]].jump_probability =
                prototype->code[pc].flags & FLAG_HOLDS_ON_JUMP ? holds : 1 - holds;
    profile_propagate_frequencies(profile);
    bool finite = true;
    for (uint32_t pc = 0; pc < prototype->length; pc++)
        finite &= isfinite(profile->frequencies[pc]) && profile->frequencies[pc] >= 0;
    cr_expect(finite);
    cr_expect_geq(profile->frequencies[0], 1);
    profile_free(profile);
}

Test(frequencies, stay_finite_in_loops_that_never_end) {
    expect_finite(function_with_body("while true do t.x = 1 end"), 1);
    char ends[4 * 60 + 1] = "";
    for (size_t i = 0; i < 60; i++)
        snprintf(ends + 4 * i, 5, "end ");
    Prototype *nest = function_with_repeats("", "while a do t.x = 1", 60, ends);
    expect_finite(nest, 1);
    expect_finite(nest, 1 - 1e-8);
}

Test(frequencies, stay_finite_in_an_irreducible_cycle) {
    expect_finite(function_with_body(two_entry_cycle), 0.5);
    expect_finite(function_with_body(two_entry_cycle), 1);
}

Test(frequencies, add_up_after_a_very_long_chain) {
    Prototype *prototype =
        function_with_repeats("if a then", "b = 1 elseif a then", 50000, "end t.x = 1");
    Profile *profile = profile_without_evidence(prototype);
    cr_expect_float_eq(profile->frequencies[store_pc(prototype, 0)], 1, 1e-9);
    profile_free(profile);
}

static uint32_t store_block(const FlowGraph *graph, const Prototype *prototype, int earlier) {
    return graph->block_of[store_pc(prototype, earlier)];
}

Test(flow, finds_dominators_and_nested_loops) {
    Prototype *prototype =
        function_with_body("t.before = 1 "
                           "repeat t.outer = 1 "
                           "  repeat t.inner = 1 if a then t.arm = 1 end until b "
                           "until c "
                           "t.after = 1");
    FlowGraph graph = flow_build(prototype);
    uint32_t outer = store_block(&graph, prototype, 1);
    uint32_t inner = store_block(&graph, prototype, 2);
    uint32_t arm = store_block(&graph, prototype, 3);
    uint32_t after = store_block(&graph, prototype, 4);
    cr_expect(graph.blocks[outer].is_loop_header && graph.blocks[inner].is_loop_header);
    cr_expect_eq(graph.blocks[arm].enclosing, inner);
    cr_expect_eq(graph.blocks[inner].enclosing, outer);
    cr_expect_eq(graph.blocks[after].enclosing, NO_BLOCK);
    cr_expect(flow_dominates(&graph, inner, after));
    cr_expect_not(flow_dominates(&graph, arm, after));
    cr_expect_not(flow_dominates(&graph, inner, outer));
    cr_expect_not(flow_leaves_loop(&graph, outer, inner));
    flow_free(&graph);
}

Test(flow, takes_an_irreducible_cycle_for_no_loop) {
    FlowGraph graph = flow_build(function_with_body(two_entry_cycle));
    for (uint32_t index = 0; index < graph.count; index++)
        cr_expect_not(graph.blocks[index].is_loop_header);
    flow_free(&graph);
}
