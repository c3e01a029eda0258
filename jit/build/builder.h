/* The graph builder's parts.
 *
 * The builder runs the bytecode once, in order, on a stack of nodes, and optimizes as it goes: each
 * new node is folded, looked up among those that dominate it, or forwarded from a store, and each
 * test leaves a fact about its operand. What a loop changes is not known at its header, so the
 * builder guesses, checks at the back edges, and starts over with better guesses until none is
 * wrong.
 *
 * An instruction leaves its operands on the stack until it can no longer fail. Then any failed
 * requirement can go to the interpreter, or to the instruction's generic path, with nothing to
 * undo. */
#ifndef TVM_JIT_BUILD_BUILDER_H
#define TVM_JIT_BUILD_BUILDER_H

#include "jit/account/notes.h"
#include "jit/build/build.h"

/* Parts of memory that cannot overlap. */
typedef enum Region {
    REGION_IMMUTABLE,
    REGION_SAFEPOINT, /* no memory: it changes wherever the collector can run */
    REGION_UPVALUES,
    REGION_CELL,
    REGION_LAYOUT,
    REGION_METATABLE,
    REGION_FIELDS_POINTER,
    REGION_ARRAY_POINTER,
    REGION_LENGTH,
    REGION_ITEM,
    REGION_FIRST_FIELD, /* one for each hash of a key */
    REGION_COUNT = 48,
    REGION_UNTRACKED = REGION_COUNT, /* read afresh every time */
} Region;

typedef uint64_t RegionSet;

#define REGIONS(region) ((RegionSet)1 << (region))
#define REGIONS_ALL ((REGIONS(REGION_COUNT) - 1) & ~REGIONS(REGION_IMMUTABLE))
#define REGIONS_FIELDS (REGIONS_ALL & ~(REGIONS(REGION_FIRST_FIELD) - 1))
#define REGIONS_SHAPE (REGIONS(REGION_LAYOUT) | REGIONS(REGION_FIELDS_POINTER))
#define REGIONS_ARRAY                                                                              \
    (REGIONS(REGION_ARRAY_POINTER) | REGIONS(REGION_LENGTH) | REGIONS(REGION_ITEM))

/* All that is known at one point of one path. */
typedef struct Path {
    Block *block; /* NULL where control cannot reach */
    Slot *slots;  /* indexed from FRAME_FUNCTION up to `top`, from the physical base */
    int top;
    int open;
    const Version *memory[REGION_COUNT];
    /* An earlier state since which nothing has had an effect. Guards share it, and so their exits.
     */
    const State *checkpoint;
    bool has_polled; /* since the last loop's header, by calling a Lua function */
    double frequency;
    struct Path *next;
} Path;

/* Paths that wait to be merged. Empty when zeroed. */
typedef struct Join {
    Path *paths;
} Join;

/* Holds wherever `proof` dominates. */
typedef struct Fact {
    struct Fact *older;
    Node *proof;
    KindSet kinds;
    Node *equal; /* a link with the same value, or NULL */
} Fact;

/* Where an inlined function's results go. */
typedef struct Continuation {
    Join join;
    const struct Frame *caller;
    uint32_t call_pc;
    int first_slot;
    uint32_t wanted; /* or RESULTS_OPEN */
} Continuation;

/* The side that a function's first branch is known to take. */
typedef struct BaseCase {
    uint32_t pc;
    bool jumps;
} BaseCase;

/* A function being compiled: the root, or one inlined. */
typedef struct Frame {
    const struct Frame *inliner;
    const StateFrame *caller;
    Continuation *continuation; /* NULL if its results are the unit's */
    Routine *routine;
    const Prototype *prototype;
    const Profile *profile;
    bool *split_sites; /* by pc, whether that has only this caller's cases; or NULL */
    LinkIndex link;
    Node *proof;               /* that the closure is one of this routine */
    const BaseCase *base_case; /* NULL if all of it is built */
    int origin, base;
    bool is_tail_call;
    int vararg_count; /* negative in the root, which has them in memory */
    double scale;     /* from its profile's frequencies to the unit's */
    uint64_t key;     /* names this copy of the function in every attempt */
    uint32_t pc;
    const Instruction *audited; /* the one being built, once the audit has counted it */

    Join **joins;        /* by pc */
    uint32_t *loop_ends; /* by pc; zero unless it is a header */
    bool *in_unit;       /* by pc, in a unit that is one loop; else NULL */
    struct OpenLoop *loop;
    bool has_peeled; /* the first iteration of the loop at `pc` has just been built */
} Frame;

typedef struct PhiGuess {
    KindSet kinds;  /* what the back edges bring */
    KindSet wanted; /* what a guard in the loop requires of it, if that would unbox it */
    bool is_refuted, is_needed;
} PhiGuess;

typedef struct LoopGuess {
    uint64_t key;
    RegionSet written;
    bool has_safepoint;
    bool is_peeled; /* its first iteration is built apart */
    PhiGuess *phis; /* by slot of the loop's function */
} LoopGuess;

/* What outlives an attempt. */
typedef struct Guesses {
    Arena arena;
    VECTOR(LoopGuess *) loops;
    ProfileList profiles;
    bool were_wrong;
} Guesses;

enum {
    NUMBERING_BUCKETS = 2048,
    /* What inlined frames may add to the root's. */
    INLINED_SLOT_LIMIT = 200,
};

typedef struct Builder {
    const BuildRequest *request;
    Vm *vm;
    Graph *graph;
    Guesses *guesses;
    ProfileList used_profiles;
    Path path;
    Frame *frame;
    NaturalLoop *loop;
    Instruction instruction;

    /* Where a failed requirement goes, NULL for the interpreter; and how likely the next is to
     * hold. */
    Join *fallback;
    double likelihood;

    Node *vm_node, *base_node, *links_node;
    int slot_limit;
    uint32_t inlined_size;
    uint32_t allocations, safepoints, loops_opened; /* so far, on any path */
    Node *numbered[NUMBERING_BUCKETS];
} Builder;

/* values.c: constants, arithmetic, kinds and boxing. */

/* Adds a node like `model`, or returns an equal one that dominates this point. */
Node *emit(Builder *builder, Node model);

Node *word(Builder *builder, int64_t integer);
Node *real(Builder *builder, double number);
Node *truth(Builder *builder, bool holds);
Node *immediate(Builder *builder, Value value); /* not an object */
Node *marker(Builder *builder, Value value);    /* VALUE_MULTIPLE or VALUE_UNKNOWN */

/* The answer to a question as a node, or NULL. A number or boolean comes unboxed. */
Node *ask(Builder *builder, Question question, const Node *of, uint64_t operand);
Node *link_node(Builder *builder, LinkIndex index);
/* The object that a node is known to be, or nil. */
Value known_object(const Builder *builder, const Node *node);

Node *machine(Builder *builder, LowOperation operation, Node *a, Node *b);
Node *convert(Builder *builder, Node *node, Representation representation);
Node *negation(Builder *builder, Node *condition);

const Fact *known_fact(const Builder *builder, const Node *node);
KindSet known_kinds(const Builder *builder, const Node *node);
void learn(Builder *builder, Node *node, KindSet kinds, Node *equal, Node *proof);
Node *is_kind(Builder *builder, Node *node, KindSet kinds);
Node *is_truthy(Builder *builder, Node *node);

Node *boxed(Builder *builder, Node *node);
/* The node must be known to be an integer; a number. */
Node *as_word(Builder *builder, Node *node);
Node *as_float(Builder *builder, Node *node);
Node *represented(Builder *builder, Node *node, Representation representation);
Representation representation_for(KindSet kinds);
void set_range(Node *node, int64_t low, int64_t high);

/* memory.c */

typedef struct Place {
    Node *object;
    Node *index; /* in words, or NULL */
    int32_t offset;
    uint8_t width;
    Region region;
} Place;

#define MEMBER(node, Type, member, in_region)                                                      \
    ((Place){.object = (node),                                                                     \
             .offset = (int32_t)offsetof(Type, member),                                            \
             .width = sizeof(((Type *)0)->member),                                                 \
             .region = (in_region)})

/* A table's shape and class together. */
Place layout_of(Node *table);
Region field_region(const Node *key);

Node *load_value(Builder *builder, Place place, KindSet kinds, Node *proof);
Node *load_word(Builder *builder, Place place, Node *proof);
void store(Builder *builder, Place place, Node *value);
/* Boxes the value, and applies the barrier to `holder`. */
void store_value(Builder *builder, Place place, Node *value, Node *holder);
void clobber(Builder *builder, RegionSet regions);
/* Whether nothing that has run since the allocation could have seen the object, or collected. */
bool is_fresh(const Builder *builder, const Node *object);
Node *allocate(Builder *builder, Kind kind, size_t bytes, KindSet kinds);
const Version *unknown_version(Builder *builder, const Block *block);

/* frame.c: the stack of nodes, the frame's memory, and calls into the runtime. */

Node *peek(const Builder *builder, int distance);
void push(Builder *builder, Node *node);
/* Pops `count` values, and pushes `result` unless it is NULL. */
void replace(Builder *builder, int count, Node *result);
/* Replaces an instruction's operands by what it leaves. */
void finish_instruction(Builder *builder, Instruction instruction, Node *result);
void set_slot(Builder *builder, int slot, Node *node);
Place slot_place(const Builder *builder, int slot);
Node *address_in(Builder *builder, Node *start, int64_t offset);
Node *slot_address(Builder *builder, int slot);
/* Makes the slot what the frame's memory holds. */
void reload_slot(Builder *builder, int slot, KindSet kinds);
void spill_slot(Builder *builder, int slot);
void spill_from(Builder *builder, int first);
/* Spills the slot if the collector or the debug library may look for it during a call. */
void spill_for_call(Builder *builder, int slot);
/* To be called before code writes slots from `first` up. */
void forget_frame_from(Builder *builder, int first);
void uncount_open_values(Builder *builder);

static inline int counted_open_values(const Builder *builder) {
    return builder->path.open > 0 ? builder->path.open : 0;
}

Node *load_result_count(Builder *builder);
/* `fixed` plus the number of uncounted open values. */
Node *count_with_open(Builder *builder, int fixed);

StateFrame state_frame(const Frame *frame, uint32_t pc);
State *capture_state(Builder *builder, const Frame *frame, uint32_t pc);
const State *checkpoint(Builder *builder);

#define ARGUMENTS(...)                                                                             \
    (Node *[]){__VA_ARGS__}, (uint32_t)(sizeof((Node *[]){__VA_ARGS__}) / sizeof(Node *))

Node *helper_node(Builder *builder, Helper helper);
/* A helper whose result depends on its arguments alone. */
Node *call_pure(Builder *builder, Helper helper, Representation result, Node **arguments,
                uint32_t count);
/* One that may read memory and allocate, and writes the regions in `written`. */
Node *call_leaf(Builder *builder, Helper helper, Representation result, RegionSet written,
                Node **arguments, uint32_t count);
/* Spills what is needed and returns the site that describes this point. */
Node *safepoint(Builder *builder, int callee_base);
/* The same where only the collector will look. */
Node *collection_point(Builder *builder);
Node *call_address(Builder *builder, Node *address, Representation result, Node **arguments,
                   uint32_t count);
/* A jit_at_* helper, given the arguments after the site. check_validity must follow. */
Node *call_runtime(Builder *builder, Helper helper, Representation result, Node **arguments,
                   uint32_t count);
/* Once the instruction is complete: leaves if the call broke an assumption. */
void check_validity(Builder *builder);
void check_validity_at(Builder *builder, const Frame *frame, uint32_t pc);

/* flow.c: paths, branches, guards and specialization. */

static inline bool is_reachable(const Builder *builder) {
    return builder->path.block != NULL;
}

Path *save_path(Builder *builder, Path *into);
/* Ends the current path in the join; makes the merge of its paths the current one. */
void join_add(Builder *builder, Join *join);
bool join_enter(Builder *builder, Join *join);
/* Both at once. */
void join_here(Builder *builder, Join *join);
/* The same, for paths that have each pushed one value: pops it. */
Node *join_value(Builder *builder, Join *join);
Node *choose(Builder *builder, Node *condition, Node *if_true, Node *if_false);
void start_block(Builder *builder);
void end_block(Builder *builder, Ending ending, Node *value);

/* Goes on where the condition holds, and sends the other side to the join. Returns the proof. */
Node *branch_unless(Builder *builder, Node *condition, double probability, Join *otherwise);

ExitCause exit_cause(const Builder *builder, ExitKind kind, const char *reason);
Node *guard(Builder *builder, Node *condition, const State *state, ExitCause cause);
void exit_to(Builder *builder, const State *state, ExitCause cause);

/* A guard, or a branch to the fallback. Each returns the proof. */
Node *require(Builder *builder, Node *condition, const char *reason);
Node *require_kinds(Builder *builder, Node *node, KindSet kinds);
/* Of a shortcut's result. */
Node *require_known(Builder *builder, Node *result);

const SiteProfile *current_site(const Builder *builder);
SiteHistory current_history(const Builder *builder);
/* Whether the site has a profile at all; whether it may be guarded on. */
bool site_has_cases(const SiteProfile *site);
/* All that the site has seen, or-ed together. */
Observation site_union(const SiteProfile *site);
bool may_speculate(const Builder *builder);

/* One way to do an instruction. */
typedef struct Case {
    void (*build)(Builder *builder, const struct Case *self);
    double share;
    Observation key;
    Node *node, *second_node;
    const char *name;  /* for --report=specializations */
    bool is_catch_all; /* it takes, slowly, what the site has too many of to specialize for */
} Case;

enum { CASE_LIMIT = FEEDBACK_WAYS + 6 };

typedef struct Cases {
    Case items[CASE_LIMIT];
    unsigned count;
    bool is_nested; /* in another case of the same instruction */
} Cases;

static inline void add_case(Cases *cases, Case item) {
    cases->items[cases->count++] = item;
}

/* Tries the cases in order. What none of them takes goes to the interpreter if the site
 * `speculates`, and else to `generic`. */
void build_cases(Builder *builder, const Cases *cases, bool speculates, void (*generic)(Builder *));

/* bytecode.c */

void frame_prepare(Builder *builder, Frame *frame, Node *routine);
/* Builds the current frame's function from `first_pc` on. */
void build_body(Builder *builder, uint32_t first_pc);
/* The paths that wait at an instruction of the current frame. */
Join *join_at(Builder *builder, uint32_t pc);
void build_jump(Builder *builder, uint32_t target);
/* Builds both sides of the current instruction, which jumps if `jumps` holds. `on_jump` may be
 * NULL. */
void build_branch(Builder *builder, Node *jumps, void (*on_jump)(Builder *, Node *), Node *context);
/* Negative if the profile says nothing. */
double jump_probability(const Frame *frame, uint32_t pc);
const Profile *profile_of(Builder *builder, Prototype *prototype);
Node *constant_node(Builder *builder, uint32_t index);

/* audit.c: each does nothing unless the state keeps that count. */

void audit_side(Builder *builder, bool jumped);
/* Before the current function's first instruction. */
void audit_call(Builder *builder);
/* Before the current instruction. */
void audit_instruction(Builder *builder);

/* explain.c: each does nothing unless the account wants it. */

void explain_side(Builder *builder, bool jumped);
void explain_cases(Builder *builder, const Cases *cases, bool speculates);
/* Before a case is tried, or with their count as `index`, the generic path. `previous` starts at
 * zero for each site. */
void explain_variant(Builder *builder, const Cases *cases, unsigned index, uint32_t *previous);
/* For Node.callee_name. */
const char *explain_callee(Builder *builder, const Node *callee);
void explain_decision(Builder *builder, Decision decision);
void explain_inlining(Builder *builder, const Frame *callee);
void explain_split(Builder *builder, const Frame *frame, uint32_t pc, const SiteProfile *shared);
void explain_exit(Builder *builder, Exit *exit);

/* loops.c */

void find_loops(Builder *builder, Frame *frame);
void open_loop(Builder *builder);
/* Finishes the loops that end before `pc`. Returns where to go on: at `pc`, or at the header of a
 * loop of which only the first iteration has been built. */
uint32_t close_loops(Builder *builder, uint32_t pc);
/* Prepares the root frame of a unit that is one loop. */
void enter_at_loop(Builder *builder);
/* The constant that the instructions just before `pc` have pushed into `slot`; or NULL. */
Node *literal_in_slot(Builder *builder, uint32_t pc, unsigned slot);
/* False if the loop at `header` is not open. */
bool build_back_edge(Builder *builder, uint32_t header);
bool enters_loop_sideways(const Frame *frame, uint32_t target);
void note_wanted_kinds(Builder *builder, const Node *node, KindSet kinds);

/* One function for each family of instructions. */

void build_numeric_for(Builder *builder);
/* For a unit that starts in a numeric loop. */
void type_entered_for(Builder *builder);
void build_iteration(Builder *builder);
void build_close(Builder *builder);
void build_arithmetic(Builder *builder);
void build_concat(Builder *builder);
void build_comparison(Builder *builder);
void build_get_field(Builder *builder);
void build_set_field(Builder *builder);
void build_get_index(Builder *builder);
void build_set_index(Builder *builder);
void build_length(Builder *builder);
void build_constructor(Builder *builder);
void build_variable(Builder *builder);
void build_vararg(Builder *builder);
void build_return(Builder *builder);
void build_call(Builder *builder);

/* Shared between the families. */

/* The kinds that a site's operands are taken to have, as pairs. */
typedef struct OperandKinds {
    KindSet integer_left, integer_right; /* where both are integers */
    KindSet float_left, float_right;     /* where both are numbers, and one is a float */
    KindSet other_left, other_right;
    double integer_share, float_share;
} OperandKinds;

OperandKinds operand_kinds(const Builder *builder, const Node *left, const Node *right);
/* Adds the two cases, the likelier first, each with the kinds that it is for as its key. */
void add_number_cases(Cases *cases, const OperandKinds *kinds, Case integers, Case floats);
void require_operands(Builder *builder, Node *x, Node *y, Observation kinds);
/* `x // y` of two words, or `x % y`. Requires `y` to be positive. */
Node *divide_integers(Builder *builder, Node *x, Node *y, bool wants_remainder);
/* Both have one representation. */
Node *compare(Builder *builder, Opcode opcode, Node *x, Node *y);
/* Returns it unboxed. */
Node *require_integer(Builder *builder, Node *node);

Node *upvalue_value(Builder *builder, unsigned index);
/* A field of a constant table, by assumption and through __index; or NULL. */
Node *constant_field(Builder *builder, Node *table, Node *key);

/* The part of a layout that is the shape. */
enum { SHAPE_MASK = UINT16_MAX };

/* Requires an object. */
Node *load_layout(Builder *builder, Node *object);
/* The link that a table's layout is known to equal, or NULL. */
Node *known_layout(Builder *builder, Node *table);
/* Without a class, that of a table without a metatable. */
Node *layout_node(Builder *builder, const Shape *shape, const Node *class_node);
const Shape *layout_shape(const Builder *builder, const Node *layout);
Node *layout_class(Builder *builder, const Node *layout);
Place field_place(Builder *builder, Node *table, const Shape *shape, int slot, Node *key,
                  Node *proof);

/* The current site's inline cache. */
Node *cache_address(Builder *builder);
/* Each requires a hit and returns the value: of an own field that is not nil; of an inherited one.
 */
Node *require_cached(Builder *builder, Node *table, Place *place);
Node *require_inherited(Builder *builder, Node *object, Node *key);

Node *array_of(Builder *builder, Node *table, Node *proof);
Node *array_capacity(Builder *builder, Node *array);
/* An index counts from 0. index_of requires an integer. */
Node *index_of(Builder *builder, Node *key);
Node *array_has_index(Builder *builder, Node *array, Node *index);
Place item_place(Node *array, Node *index);
Node *array_length(Builder *builder, Node *table, Node *proof);
Node *string_length(Builder *builder, Node *string, Node *proof);
void require_short_string(Builder *builder, Node *string);
/* A table without a metatable. */
Node *require_plain_table(Builder *builder, Node *table);
/* `table` must be known to be one. */
Node *raw_get(Builder *builder, Node *table, Node *key);
void append_item(Builder *builder, Node *table, Node *key, Node *value);
/* Returns the item, or nil if there is none. */
Node *remove_last_item(Builder *builder, Node *table);
void try_set(Builder *builder, Node *table, Node *key, Node *value);

/* probes.c: `seen` has the kind of key to require, INDEX_FIELD or INDEX_ENTRY, and whether the
 * table may have a metatable. */

/* At a site that runs less often for each entry into the unit, a probe is not worth its size. */
#define PROBED_FREQUENCY 0.1

Node *probe_to_get(Builder *builder, Node *table, Node *key, Observation seen);
/* Requires the key to have a value already. */
void probe_to_set(Builder *builder, Node *table, Node *key, Node *value, Observation seen);
/* Pushes the table's key number `index` outside its array, and its value, if that is easily done.
 */
void try_other_key(Builder *builder, Node *table, Node *index, Join *otherwise);

/* metamethods.c: each is about the current instruction's metamethod. */

/* The class's handler, if it is a Lua function that is worth inlining; else NULL. */
Node *inlinable_metamethod(Builder *builder, const Node *class_node, double share);
void inline_metamethod(Builder *builder, Node *handler, Node **arguments, uint32_t count);
/* Replaces the operands, and the metamethod's result above them, by what the instruction leaves. */
void finish_metamethod(Builder *builder, Instruction instruction);
/* For a site whose first two arguments had those kinds. Returns whether the cases take every class
 * that has the metamethod. */
bool add_metamethod_cases(Builder *builder, Cases *cases, KindSet first, KindSet second,
                          double share);
/* The same for a call of what is no function. */
bool add_callable_cases(Builder *builder, Cases *cases, Node *table, double share);

/* calls.c, inline.c, base_case.c, split.c and intrinsics.c */

/* A call whose function, link and arguments are on top. */
typedef struct CallSite {
    int callee_base;
    int count;
    uint32_t wanted;
    KindSet first_kinds, second_kinds; /* seen in a native's first two arguments */
} CallSite;

CallSite current_call(const Builder *builder);
/* `share` is the part of the site's calls that go to `callee`. */
bool should_inline(Builder *builder, const Routine *callee, double share);
/* Whether it would be possible, were the callee small. */
bool can_inline(Builder *builder, const Routine *callee);
void inline_call(Builder *builder, Node *routine, Node *proof, const BaseCase *base_case);
/* Sends the calls that end in a base case to `done`, finished, and goes on with the others. */
void inline_base_case(Builder *builder, Node *routine, Node *proof, Join *done);
/* For an inlined frame that has just been prepared. */
void split_profile(Builder *builder, Frame *frame);
/* Makes the call's function and arguments those of the frame at `base`, as a tail call does. */
void move_call_down(Builder *builder, const CallSite *call, int base);
/* Does a builtin's work inline, leaving its results; false, having built nothing, if it cannot. */
bool build_intrinsic(Builder *builder, Builtin builtin, const CallSite *call);
/* Replaces the call by `count` results, as many as it wants. */
void deliver_results(Builder *builder, const CallSite *call, Node *const *results, int count);

#endif
