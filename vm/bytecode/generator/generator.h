/* What the parts of the code generator share. It walks the tree of one function and emits all of
 * it, reachable or not, with jumps to numbered targets; tidy.c then makes that into finished code.
 *
 * `depth` is always the number of slots in use before the next instruction. Emitting one applies
 * its stack effect, so only the code around a jump has to set it. */
#ifndef TVM_VM_BYTECODE_GENERATOR_GENERATOR_H
#define TVM_VM_BYTECODE_GENERATOR_GENERATOR_H

#include "vm/bytecode/chunk.h"
#include "vm/syntax/ast.h"

/* The state of a whole chunk. */
typedef struct Compilation {
    Chunk *chunk;
    char *text_cursor;      /* in the chunk's room for the texts of symbols */
    uint32_t overflow_line; /* where a frame first outgrew PROTOTYPE_SLOT_LIMIT, or 0 */
} Compilation;

/* A place to jump to. Never 0. */
typedef uint32_t Target;

#define TARGET_UNPLACED UINT32_MAX

/* The state of one function. */
typedef struct Generator {
    Compilation *compilation;
    unsigned depth, frame_size;
    Variable *innermost; /* of the variables in scope */

    VECTOR(Instruction) code;
    VECTOR(SourcePosition) positions;
    VECTOR(uint16_t) depths;
    VECTOR(uint32_t) target_pcs; /* by Target, less one */
    VECTOR(Constant) constants;
    VECTOR(TableTemplate) templates;
    VECTOR(uint32_t) template_keys; /* of all templates, in order */
    VECTOR(LocalInfo) locals;
    VECTOR(const Function *) children;

    uint32_t *constant_slots; /* a hash table of indexes into `constants`, plus one */
    size_t constant_slot_count;
    VECTOR(const Expression *) chain; /* the links still to be applied, of chains in progress */
} Generator;

/* For an instruction that a register machine would not need. It takes the position of the one after
 * it, so that line hooks and coverage see the lines that they see in lua5.4. */
#define POSITION_OF_NEXT ((SourcePosition){0, 0})

/* emit.c */

/* The result is valid until the next instruction is emitted. */
Instruction *emit_instruction(Generator *generator, Opcode opcode, unsigned a, uint32_t b,
                              SourcePosition position);
void emit_pop_to(Generator *generator, unsigned depth);
void emit_jump(Generator *generator, Opcode opcode, Target target, unsigned flags,
               SourcePosition position);
void generator_reserve(Generator *generator, unsigned slots, SourcePosition position);

Target target_new(Generator *generator);
void target_place(Generator *generator, Target target);
bool target_is_placed(const Generator *generator, Target target);
Target target_of_label(Generator *generator, Label *label);

/* constants.c */

/* The chunk's copy of a symbol's text. */
const char *compilation_keep(Compilation *compilation, Symbol *symbol);
uint32_t constant_of_string(Generator *generator, Symbol *string);
uint32_t constant_of_literal(Generator *generator, const Expression *literal);

/* variables.c */

/* Brings into scope a list of variables whose values are in the slots from `slot` up. */
void variables_enter(Generator *generator, Variable *list, unsigned slot, SourcePosition position);

/* Emits the closing of the variables inside `outer`, or of all if that is NULL. */
void variables_close(Generator *generator, const Variable *outer, unsigned flags,
                     SourcePosition position);
bool variables_need_closing(const Generator *generator);

/* Closes and pops those variables on a path that jumps out of their scope, and then jumps. */
void variables_jump_out(Generator *generator, const Variable *outer, Target target,
                        SourcePosition position);

/* Closes and pops them, and ends their scope. */
void variables_leave(Generator *generator, const Variable *outer, SourcePosition position);

/* Only ends their scope. */
void variables_forget(Generator *generator, const Variable *outer);

/* Slots in use where `innermost`, which may be NULL, is the last variable in scope. */
static inline unsigned variables_depth(const Variable *innermost) {
    return innermost ? innermost->depth_after : 0;
}

/* expressions.c */

/* Pushes one value. */
void generate_value(Generator *generator, const Expression *expression);

/* The same for the operand of an instruction that lua5.4 would give a local or constant directly.
 */
void generate_operand(Generator *generator, const Expression *expression);

/* Pushes two operands. */
void generate_operands(Generator *generator, const Expression *left, const Expression *right);

/* For a call or `...`. `results` is a count or RESULTS_OPEN. */
void generate_results(Generator *generator, const Expression *expression, uint32_t results);

/* Pushes exactly `count` values. */
void generate_adjusted(Generator *generator, const Expression *list, unsigned count,
                       SourcePosition position);

/* Pushes all the values of a list. Returns FLAG_OPEN if their number is open, and otherwise 0. */
unsigned generate_all(Generator *generator, const Expression *list);

/* Whether GET_GLOBAL and SET_GLOBAL can reach it. */
bool generator_is_global(const Expression *expression);

/* Whether it is a variable that a call can change. */
bool generator_is_volatile(const Expression *expression);

/* conditions.c */

/* A jump that depends on a condition. */
typedef struct Branch {
    bool when; /* the truth on which it jumps */
    Target target;
    unsigned flags;      /* for the last test */
    SourcePosition then; /* of an `if`: the last test goes there if that is on a later line */
} Branch;

void generate_branch(Generator *generator, const Expression *condition, Branch branch);

/* Pushes the value of `and` or `or`. */
void generate_logic(Generator *generator, const Expression *logic);

/* constructors.c */
void generate_table(Generator *generator, const Expression *table);

/* assignments.c */
void generate_assignment(Generator *generator, const Statement *statement);

/* statements.c: returns the number of parameters. */
unsigned generate_body(Generator *generator, const Function *function);

/* tidy.c: resolves targets and positions, and drops the instructions that need not be there. */
void generator_tidy(Generator *generator);

#endif
