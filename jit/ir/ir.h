/* The compiler's SSA graph.
 *
 * Lua's operations are gone by the time a node exists: the builder has already turned each into
 * tests, loads, stores and machine arithmetic. What remains of Lua is boxing, tests of a value's
 * kind, allocation, and the frame states from which the interpreter can take over.
 *
 * A node that is only safe because of an earlier test names that test as its `proof`, and can move
 * no higher. Blocks are listed so that each comes after its dominators, a branch never leads
 * straight to a block with phis, and every loop has one header. */
#ifndef TVM_JIT_IR_IR_H
#define TVM_JIT_IR_IR_H

#include "jit/low.h"
#include "jit/manifest.h"

#define KINDS_BOOLEAN (KINDS(KIND_FALSE) | KINDS(KIND_TRUE))
#define KINDS_FALSY (KINDS(KIND_NIL) | KINDS(KIND_FALSE))
#define KINDS_INTEGER (KINDS(KIND_SMALL_INTEGER) | KINDS(KIND_BIG_INTEGER))
#define KINDS_NUMBER (KINDS_INTEGER | KINDS(KIND_FLOAT))
#define KINDS_ANY ((KindSet)(KINDS(KIND_CELL) | (KINDS(KIND_CELL) - 1)))
#define KINDS_OBJECT ((KindSet)(KINDS_ANY & ~(KINDS(KIND_BIG_INTEGER) - 1)))
#define KINDS_BUT(kinds) ((KindSet)(KINDS_ANY & ~(kinds)))

#define SMALLEST_SMALL ((int64_t)(VALUE_FIRST_SMALL - VALUE_SMALL_ZERO))
#define LARGEST_SMALL ((int64_t)(UINT64_MAX - VALUE_SMALL_ZERO))

static inline bool kinds_within(KindSet kinds, KindSet bound) {
    return !(kinds & ~bound);
}

typedef enum Representation {
    REP_NONE,
    REP_VALUE, /* boxed; an object is its address */
    REP_WORD,  /* a Lua integer, or an address or size */
    REP_FLOAT,
    REP_BOOL,
} Representation;

// clang-format off
#define NODE_KINDS(X)                                                                              \
    /* These four belong to no block. */                                                           \
    X(CONSTANT, "constant")   /* the bits in `immediate` */                                        \
    X(LINK, "link")           /* entry `immediate` of the link table */                            \
    X(PARAMETER, "parameter") /* a Parameter */                                                    \
    X(SITE, "site")           /* the Link that describes `state` */                                \
    X(PHI, "phi")             /* one input for each predecessor */                                 \
    X(PROOF, "proof")         /* does nothing, and stays where it is */                            \
    X(MACHINE, "machine")     /* `operation` on one or two inputs */                               \
    X(IS_KIND, "is")          /* whether the input, one of `possible`, is one of `tested` */       \
    X(BOX, "box")             /* a second input is the object that the result goes into */         \
    X(UNBOX, "unbox")         /* of an input that is one of `possible` */                          \
    X(LOAD, "load")           /* from input 0 + `immediate`, + 8 * input 1 if there is one */      \
    X(STORE, "store")         /* the last input, likewise */                                       \
    /* Where a key's value is, or a nil. Of a dictionary, a chain's first link and the key: */      \
    X(FIND_ENTRY, "find_entry")                                                                    \
    X(FIND_FIELD, "find_field") /* of a table, its shape, the key and its hash */                  \
    X(ALLOCATE, "allocate")   /* `immediate` bytes */                                              \
    X(BARRIER, "barrier")     /* input 1, one of `possible`, was stored in input 0 */              \
    X(CALL, "call")           /* of input 0, or of the unit itself if that is NULL */              \
    X(GUARD, "guard")         /* takes `exit` unless the input holds */                            \
    X(TALLY, "tally")         /* adds one to entry `immediate` of the link table; the last kind */
// clang-format on

typedef enum NodeKind {
#define X(name, text) NODE_##name,
    NODE_KINDS(X)
#undef X
} NodeKind;

/* In the order of RoutineEntry's parameters. */
typedef enum Parameter { PARAMETER_VM, PARAMETER_BASE, PARAMETER_COUNT, PARAMETER_LINKS } Parameter;

typedef struct Node Node;
typedef struct Block Block;

/* One function's place in a frame state. */
typedef struct StateFrame {
    const struct StateFrame *caller;
    InlineFrame frame;
} StateFrame;

typedef struct Slot {
    Node *value;   /* NULL in a link's slot */
    bool in_frame; /* the frame's memory holds it, boxed */
} Slot;

enum { OPEN_NONE = -1, OPEN_UNCOUNTED = -2 };

/* The interpreter's view of the frames before some instruction. */
typedef struct State {
    StateFrame innermost;
    Slot *slots; /* indexed from FRAME_FUNCTION up to `top` */
    int top;
    int callee_base;
    bool is_tail_call;
    bool is_audited; /* the audit has counted that instruction already */
    int open; /* how many of the slots are open values; or they lie above, and the VM has their
                 count */
} State;

/* In one unit. Each may need a slot of the frame at an exit. */
enum { SUNK_STORE_LIMIT = 400 };

typedef struct Exit {
    const State *state;
    ExitCause cause;
    uint32_t next_node; /* the id of the first node that was made after it */
} Exit;

/* The state of some part of memory: what `store` made of `previous`, or else unknown. */
typedef struct Version {
    const struct Version *previous;
    Node *store;
    const Block *block;
} Version;

struct Node {
    NodeKind kind;
    Representation representation;
    uint32_t id;
    uint32_t position; /* of the instruction that first needed it */
    uint32_t input_count;
    Node **inputs;
    Node *proof;
    Block *block;
    Node *next;

    int64_t immediate;
    LowOperation operation;
    uint8_t width;
    bool is_pinned;  /* may not move or be shared, though it may be dropped */
    bool has_effect; /* may not be dropped either */
    bool is_volatile;
    KindSet possible, tested;
    const Version *memory; /* what a load reads */
    union {
        const State *state;
        Exit *exit;
        const char *callee_name; /* of a call, for --report=boundaries; or NULL */
    };

    /* What holds wherever the node is defined. */
    KindSet kinds;
    int64_t low, high; /* of a word */
    double frequency;

    /* For the builder. */
    struct Fact *facts;
    Node *next_numbered;
    struct PhiGuess *guess;
    bool is_read; /* of an allocation: something has been loaded from it */

    /* For the removal of dead code. */
    bool is_live;
    bool may_sink;         /* an allocation that exits can make for themselves */
    Node *next_store;      /* of an allocation, its first store; of that, the next */
    const Exit *last_exit; /* the one whose objects have last been gone through */
};

typedef struct NaturalLoop {
    struct NaturalLoop *outer;
    Block *preheader, *header;
    const State *entry_state; /* at the end of the preheader */
    double frequency;
    bool is_counted; /* a numeric `for` */
} NaturalLoop;

typedef enum Ending {
    END_UNREACHABLE,
    END_JUMP,
    END_BRANCH,    /* to successor 0 if `value` holds */
    END_RETURN,    /* `value` */
    END_TAIL_CALL, /* `value` is a CALL that is in no block */
    END_EXIT,
} Ending;

struct Block {
    uint32_t id, dominator_depth;
    Block *dominator, *next;
    NaturalLoop *loop;
    Node *first, *last;

    Ending ending;
    uint32_t ending_position; /* zero for a jump, which goes with what is before it */
    Node *value;
    Block *successors[2];
    uint32_t phi_index; /* which input of its successor's phis a jump gives */
    double probability; /* of successor 0; negative if unknown */
    Exit *exit;
};

typedef struct Graph {
    Arena arena;
    Block *first, *last;
    uint32_t node_count, block_count, exit_count;
    Manifest manifest;
    Positions positions;
    uint32_t position; /* what new nodes get */

    const Prototype *prototype;
    uint32_t header; /* where the unit is entered, or WHOLE_FUNCTION */
    uint32_t frame_size;
    uint32_t inlined_count;
    bool makes_calls, allocates;
    struct Notes *notes; /* for the account, or NULL */
} Graph;

Node *graph_new_node(Graph *graph, const Node *model);
Block *graph_new_block(Graph *graph, Block *dominator, NaturalLoop *loop);
void graph_release(Graph *graph);

void block_append(Block *block, Node *node);
bool block_dominates(const Block *dominator, const Block *block);
bool loop_contains(const NaturalLoop *loop, const Block *block);

static inline bool node_is_constant(const Node *node) {
    return node->kind == NODE_CONSTANT;
}

/* Whether a word is sure to fit a Value without a box. */
static inline bool node_is_small(const Node *node) {
    return kinds_within(node->kinds, KINDS(KIND_SMALL_INTEGER));
}

/* Whether the node is an object that is only made if an exit needs it. */
static inline bool node_is_sunk(const Node *node) {
    return node->kind == NODE_ALLOCATE && !node->is_live;
}

/* What a store writes, before any boxing. */
static inline Node *stored_value(const Node *store) {
    Node *value = store->inputs[store->input_count - 1];
    return value->kind == NODE_BOX ? value->inputs[0] : value;
}

/* Whether a frame map can give the node's value without help from the code; if so, how. */
bool node_as_source(const Node *node, SlotSource *source);

/* The passes, in their order. */
void graph_hoist_invariants(Graph *graph);
void graph_remove_dead_code(Graph *graph);

const char *node_kind_name(NodeKind kind);

/* As text, and for Graphviz. */
void graph_dump(const Graph *graph, FILE *out);
void graph_draw(const Graph *graph, FILE *out);

#endif
