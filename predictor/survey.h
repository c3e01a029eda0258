/* What one function's blocks do and how its variables are used, gathered once in linear time so
 * that each branch can be described in constant time. */
#ifndef TVM_PREDICTOR_SURVEY_H
#define TVM_PREDICTOR_SURVEY_H

#include "predictor/outline.h"
#include "predictor/terms.h"
#include "profiler/flow.h"

typedef enum Deed {
    DEED_INSTRUCTION,
    DEED_BRANCH,
    DEED_LOOP,
    DEED_CALL, /* of anything but a known function of the library */
    DEED_LIBRARY_CALL,
    DEED_RECURSION,
    DEED_RAISE,
    DEED_RETURN,
    DEED_FAILURE, /* returns nil or false, and a reason */
    DEED_STORE,   /* into a table, a global or an upvalue */
    DEED_ASSIGNMENT,
    DEED_ALLOCATION,
    DEED_CONCATENATION,
    DEED_ARITHMETIC,
    DEED_MESSAGE, /* a string literal of several words */
    DEED_COUNT,
} Deed;

extern const char *const deed_names[DEED_COUNT];

typedef struct BlockFacts {
    uint32_t own[DEED_COUNT];
    uint32_t region[DEED_COUNT]; /* with all the blocks that it dominates */
    bool must_raise;             /* every path from it ends in an error */
    /* Of a loop's header: the loop's code, and the edges that leave it. */
    uint32_t loop_first_pc, loop_end_pc, loop_exits;
} BlockFacts;

/* By Term.index. */
typedef struct TermFacts {
    const char *name; /* of a local */
    const Term
        *latest; /* of a load: the value last stored in its place, in the order of the code */
    /* Of a place. */
    uint32_t loads, stores;
    FormSet stored;
    const Operation *last_store; /* the head of a list that `earlier_store` links */
} TermFacts;

typedef struct Survey {
    const Prototype *prototype;
    const Terms *terms;
    FlowGraph graph;
    BlockFacts *blocks;
    TermFacts *facts;
    const Operation **earlier_store; /* by the pc of a store */
} Survey;

Survey survey_make(const Terms *terms);
void survey_free(Survey *survey);

static inline uint32_t survey_pc(const Survey *survey, const Operation *operation) {
    return (uint32_t)(operation - survey->terms->operations);
}

/* The header of the innermost loop around a block, or NO_BLOCK. */
static inline uint32_t survey_loop_of(const Survey *survey, uint32_t block) {
    const FlowBlock *blocks = survey->graph.blocks;
    return blocks[block].is_loop_header ? block : blocks[block].enclosing;
}

/* The first terms are the frame's slots on entry. */
static inline bool survey_is_parameter(const Survey *survey, const Term *term) {
    return term->index < survey->prototype->parameter_count;
}

Form survey_form(const Survey *survey, const Term *term);

/* Follows loads of locals back to the value that was last put there. */
const Term *survey_definition(const Survey *survey, const Term *term);

/* The variable, field or method that the term was loaded from, or NULL. */
const char *survey_name(const Survey *survey, const Term *term);

/* What the chunk does with the field, global or captured local that the term was loaded from. */
const NameFacts *survey_uses(const Survey *survey, const Term *term);

/* The last store into `place` at first_pc <= pc < end_pc, or NULL. May miss it among very many. */
const Operation *survey_store_between(const Survey *survey, const Term *place, uint32_t first_pc,
                                      uint32_t end_pc);

#endif
