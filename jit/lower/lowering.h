/* What the parts of lowering share. */
#ifndef TVM_JIT_LOWER_LOWERING_H
#define TVM_JIT_LOWER_LOWERING_H

#include "jit/lower/lower.h"

typedef LowVariableId Variable;
typedef uint32_t Label;

/* One link in the chains of stores that exits share. */
typedef struct ExitStep {
    const Node *value;
    int slot;
    Label label, next;
    uint32_t first_follower, next_sibling; /* the steps that jump here; 0 for none */
} ExitStep;

typedef struct ExitStub {
    Label label, chain;
} ExitStub;

typedef struct Lowering {
    Vm *vm;
    Graph *graph;
    Unit *unit;
    Variable *variables; /* by node id; 0 until made */
    Label *labels;       /* by block id; 0 until made */
    Variable base;
    uint32_t position;           /* what new statements get */
    VECTOR(ExitStep) exit_steps; /* the first is the end of every chain */
    VECTOR(ExitStub) exit_stubs; /* by exit */
} Lowering;

static const float ALWAYS = 1;
static const float NEVER = 0;
static const float UNKNOWN = -1;

/* statements.c */

Variable low_variable(Lowering *lowering, LowType type);
Variable low_word(Lowering *lowering, uint64_t bits);
Variable low_constant(Lowering *lowering, LowType type, uint64_t bits);
Label low_new_label(Lowering *lowering);
void low_add(Lowering *lowering, LowStatement statement);
void low_assign(Lowering *lowering, Variable target, LowOperation operation, Variable a,
                Variable b);
Variable low_compute(Lowering *lowering, LowType type, LowOperation operation, Variable a,
                     Variable b);
/* Of a word and a constant. */
Variable low_with(Lowering *lowering, LowOperation operation, Variable a, uint64_t bits);
Variable low_load(Lowering *lowering, Variable address, size_t offset, size_t width);
void low_store(Lowering *lowering, Variable address, ptrdiff_t offset, size_t width,
               Variable value);
void low_label(Lowering *lowering, Label label);
void low_jump(Lowering *lowering, Label label);
void low_branch(Lowering *lowering, Variable condition, float probability, Label if_true,
                Label if_false);
/* Goes on if the condition is as `expected`. */
void low_branch_unless(Lowering *lowering, Variable condition, bool expected, float probability,
                       Label otherwise);
Variable low_link(Lowering *lowering, LinkIndex index);
/* Adds one to that entry of the link table. */
void low_count(Lowering *lowering, LinkIndex index);
/* Counts a call into the runtime, for --report=boundaries. `callee_name` may be NULL. */
void low_count_boundary(Lowering *lowering, Helper helper, const char *callee_name);
void low_call_helper(Lowering *lowering, LowOperation operation, Variable target, Helper helper,
                     const Variable *arguments, size_t count);

#define VARIABLES(...)                                                                             \
    (Variable[]){__VA_ARGS__}, sizeof((Variable[]){__VA_ARGS__}) / sizeof(Variable)

/* lower.c */

Variable lower_operand(Lowering *lowering, const Node *node);

/* encoding.c */

/* Branches on whether a value, one of `possible`, is one of `tested`. */
void lower_kind_test(Lowering *lowering, Variable value, KindSet possible, KindSet tested,
                     float probability, Label if_true, Label if_false);
Variable lower_fits_small(Lowering *lowering, Variable integer);
/* `holder` is the object that the box goes into, or NULL. */
void lower_box(Lowering *lowering, Variable target, const Node *value, const Node *holder);
void lower_unbox(Lowering *lowering, Variable target, const Node *node);

/* probes.c */

void lower_find_entry(Lowering *lowering, Variable target, const Node *node);
void lower_find_field(Lowering *lowering, Variable target, const Node *node);

/* exits.c */

Label lower_exit(Lowering *lowering, const Exit *exit);
LinkIndex lower_site(Lowering *lowering, const State *state);
void lower_exit_code(Lowering *lowering);

#endif
