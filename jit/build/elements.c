/* Computed keys and lengths: by the array, by probes, and failing those by shortcuts. */
#include "jit/build/builder.h"

static const KindSet NOT_NIL = KINDS_BUT(KINDS(KIND_NIL));

Node *array_of(Builder *builder, Node *table, Node *proof) {
    return load_word(builder, MEMBER(boxed(builder, table), Table, array, REGION_ARRAY_POINTER),
                     proof);
}

Place item_place(Node *array, Node *index) {
    return (Place){.object = array,
                   .index = index,
                   .offset = offsetof(Array, items),
                   .width = sizeof(Value),
                   .region = REGION_ITEM};
}

Node *array_length(Builder *builder, Node *table, Node *proof) {
    return load_word(builder, MEMBER(array_of(builder, table, proof), Array, length, REGION_LENGTH),
                     NULL);
}

Node *string_length(Builder *builder, Node *string, Node *proof) {
    Value known = known_object(builder, string);
    if (value_is(known, KIND_STRING))
        return word(builder, value_as_string(known)->length);
    return load_word(builder, MEMBER(boxed(builder, string), String, length, REGION_IMMUTABLE),
                     proof);
}

Node *require_plain_table(Builder *builder, Node *table) {
    Node *proof = require_kinds(builder, table, KINDS(KIND_TABLE));
    Node *metatable = load_word(
        builder, MEMBER(boxed(builder, table), Table, metatable, REGION_METATABLE), proof);
    require(builder, machine(builder, LOW_EQUAL, metatable, word(builder, 0)), "a metatable");
    return proof;
}

Node *require_integer(Builder *builder, Node *node) {
    if (!kinds_within(known_kinds(builder, node), KINDS_INTEGER))
        require_kinds(builder, node, KINDS(KIND_SMALL_INTEGER));
    return as_word(builder, node);
}

void require_short_string(Builder *builder, Node *string) {
    Node *proof = require_kinds(builder, string, KINDS(KIND_STRING));
    require(builder,
            machine(builder, LOW_LESS_EQUAL, string_length(builder, string, proof),
                    word(builder, STRING_SHORT_LIMIT)),
            "a long string");
}

Node *array_capacity(Builder *builder, Node *array) {
    return load_word(builder, MEMBER(array, Array, capacity, REGION_ARRAY_POINTER), NULL);
}

Node *array_has_index(Builder *builder, Node *array, Node *index) {
    return machine(builder, LOW_BELOW, index, array_capacity(builder, array));
}

static Node *require_item(Builder *builder, Node *array, Node *index) {
    Node *proof = require(builder, array_has_index(builder, array, index), "outside the array");
    return load_value(builder, item_place(array, index), KINDS_ANY, proof);
}

Node *index_of(Builder *builder, Node *key) {
    return machine(builder, LOW_ADD, require_integer(builder, key), word(builder, -1));
}

/* What the site has seen, or failing that, what is commonest. */
static Observation seen_at_site(const Builder *builder, const Node *key) {
    const SiteProfile *site = current_site(builder);
    Observation seen =
        site_has_cases(site)
            ? site_union(site)
            : observe_types(KINDS(KIND_TABLE), KINDS(KIND_SMALL_INTEGER)) | INDEX_IN_ARRAY;
    if (key && !(known_kinds(builder, key) & observed_right(seen) & KINDS(KIND_SMALL_INTEGER)))
        seen = (seen & ~(INDEX_IN_ARRAY | INDEX_HOLE)) | INDEX_OUTSIDE_ARRAY;
    return seen;
}

static double share_with(const Builder *builder, Observation bits) {
    const SiteProfile *site = current_site(builder);
    double share = site_has_cases(site) ? 0 : 1;
    for (unsigned i = 0; i < site->case_count; i++)
        share += site->cases[i].key & bits ? site->cases[i].share : 0;
    return share;
}

/* Adds the site's likeliest probes. Returns whether they take all the keys that it has seen outside
 * an array. */
static bool add_probes(Builder *builder, Cases *cases, void (*build)(Builder *, const Case *)) {
    enum { PROBE_LIMIT = 2 };
    const SiteProfile *site = current_site(builder);
    unsigned first = cases->count;
    bool is_covered = !(site->others & INDEX_OUTSIDE_ARRAY);
    for (unsigned i = 0; i < site->case_count; i++) {
        ProfileCase seen = site->cases[i];
        if ((seen.key & (INDEX_FIELD | INDEX_ENTRY)) && !(seen.key & INDEX_METAMETHOD) &&
            cases->count - first < PROBE_LIMIT && builder->path.frequency >= PROBED_FREQUENCY)
            add_case(cases, (Case){build, seen.share, seen.key, .name = "hash probe"});
        else
            is_covered &= !(seen.key & INDEX_OUTSIDE_ARRAY);
    }
    return is_covered && cases->count > first;
}

/* Reading. */

Node *raw_get(Builder *builder, Node *table, Node *key) {
    return call_leaf(builder, HELPER_RAW_GET, REP_VALUE, 0,
                     ARGUMENTS(builder->vm_node, boxed(builder, table), boxed(builder, key)));
}

/* Only where every execution so far has needed one, since the test for an absent key is a lookup.
 */
static bool add_cases_if_all_metamethods(Builder *builder, Cases *cases) {
    const SiteProfile *site = current_site(builder);
    bool is_always = site->case_count > 0;
    for (unsigned i = 0; i < site->case_count; i++)
        is_always &= (site->cases[i].key & INDEX_METAMETHOD) != 0;
    return is_always && add_metamethod_cases(builder, cases, observed_left(site_union(site)), 0, 1);
}

static void get_item(Builder *builder, const Case *self) {
    Node *table = peek(builder, 1);
    bool takes_holes = self->key;
    Node *proof = takes_holes ? require_plain_table(builder, table)
                              : require_kinds(builder, table, KINDS(KIND_TABLE));
    Node *item =
        require_item(builder, array_of(builder, table, proof), index_of(builder, peek(builder, 0)));
    if (!takes_holes)
        require_kinds(builder, item, NOT_NIL);
    replace(builder, 2, item);
}

static void get_by_probe(Builder *builder, const Case *self) {
    replace(builder, 2, probe_to_get(builder, peek(builder, 1), peek(builder, 0), self->key));
}

static void get_by_shortcut(Builder *builder, const Case *self) {
    (void)self;
    Node *value = call_leaf(builder, HELPER_TRY_GET, REP_VALUE, 0,
                            ARGUMENTS(builder->vm_node, boxed(builder, peek(builder, 1)),
                                      boxed(builder, peek(builder, 0))));
    replace(builder, 2, require_known(builder, value));
}

static void get_in_general(Builder *builder) {
    replace(builder, 2,
            call_runtime(
                builder, HELPER_GET, REP_VALUE,
                ARGUMENTS(boxed(builder, peek(builder, 1)), boxed(builder, peek(builder, 0)))));
    check_validity(builder);
}

void build_get_index(Builder *builder) {
    Observation seen = seen_at_site(builder, peek(builder, 0));
    bool takes_holes = (seen & INDEX_HOLE) && !(seen & INDEX_HAS_METATABLE);
    Cases cases = {0};
    if (takes_holes || (seen & INDEX_IN_ARRAY))
        add_case(&cases, (Case){get_item, share_with(builder, INDEX_IN_ARRAY | INDEX_HOLE),
                                .key = takes_holes, .name = "array item"});
    if (add_probes(builder, &cases, get_by_probe))
        seen &= ~INDEX_OUTSIDE_ARRAY;
    /* The shortcut follows __index tables; if that was a function, its guard fails once. */
    bool speculates = may_speculate(builder);
    if (!speculates)
        add_cases_if_all_metamethods(builder, &cases);
    if (speculates && (seen & (INDEX_OUTSIDE_ARRAY | INDEX_METAMETHOD | INDEX_HAS_METATABLE)))
        add_case(&cases, (Case){get_by_shortcut, .share = 1, .name = "hash lookup"});
    build_cases(builder, &cases, speculates, get_in_general);
}

/* Writing. */

static void replace_item(Builder *builder, const Case *self) {
    (void)self;
    Node *table = peek(builder, 2);
    Node *array = array_of(builder, table, require_kinds(builder, table, KINDS(KIND_TABLE)));
    Node *index = index_of(builder, peek(builder, 1));
    require_kinds(builder, require_item(builder, array, index), NOT_NIL);
    require_kinds(builder, peek(builder, 0), NOT_NIL);
    store_value(builder, item_place(array, index), peek(builder, 0), boxed(builder, table));
    replace(builder, 3, NULL);
}

static void require_other(Builder *builder, Node *key, Node *excluded) {
    require(builder, machine(builder, LOW_NOT_EQUAL, key, excluded),
            "a store that moves the border");
}

/* As array_set does, where the border stays. */
static void set_any_item(Builder *builder, const Case *self) {
    (void)self;
    Node *table = peek(builder, 2);
    Node *proof = require_plain_table(builder, table);
    Node *array = array_of(builder, table, proof);
    Node *key = require_integer(builder, peek(builder, 1));
    Node *index = index_of(builder, key);
    require(builder, array_has_index(builder, array, index), "outside the array");
    KindSet kinds = known_kinds(builder, peek(builder, 0));
    if (kinds & KINDS(KIND_NIL))
        require_other(builder, key, array_length(builder, table, proof));
    if (kinds & NOT_NIL) {
        require_other(builder, index, array_length(builder, table, proof));
        require_other(builder, key, array_capacity(builder, array));
    }
    store_value(builder, item_place(array, index), peek(builder, 0), boxed(builder, table));
    replace(builder, 3, NULL);
}

void append_item(Builder *builder, Node *table, Node *key, Node *value) {
    Node *proof = require_plain_table(builder, table);
    Node *array = array_of(builder, table, proof);
    Node *length = array_length(builder, table, proof);
    require(builder, machine(builder, LOW_EQUAL, index_of(builder, key), length),
            "not at the border");
    key = machine(builder, LOW_ADD, length, word(builder, 1));
    require_kinds(builder, require_item(builder, array, key), KINDS(KIND_NIL));
    require_kinds(builder, value, NOT_NIL);
    store(builder, MEMBER(array, Array, length, REGION_LENGTH), key);
    store_value(builder, item_place(array, length), value, boxed(builder, table));
}

Node *remove_last_item(Builder *builder, Node *table) {
    Node *proof = require_plain_table(builder, table);
    Node *array = array_of(builder, table, proof);
    Node *length = array_length(builder, table, proof);
    proof = require(builder, machine(builder, LOW_LESS, word(builder, 0), length), "an empty list");
    Node *index = machine(builder, LOW_ADD, length, word(builder, -1));
    /* The border moves down by one only if the item before is there. For the first item, this reads
     * the array's length and capacity, which are not nil either. */
    _Static_assert(offsetof(Array, items) - offsetof(Array, length) == sizeof(Value) &&
                       VALUE_NIL == 0,
                   "length and capacity take the place of item zero");
    Place before = item_place(array, machine(builder, LOW_ADD, length, word(builder, -2)));
    before.region = REGION_UNTRACKED;
    require_kinds(builder, load_value(builder, before, KINDS_ANY, proof), NOT_NIL);
    Node *item = load_value(builder, item_place(array, index), KINDS_ANY, proof);
    store_value(builder, item_place(array, index), immediate(builder, VALUE_NIL), table);
    store(builder, MEMBER(array, Array, length, REGION_LENGTH), index);
    return item;
}

static void clear_last_item(Builder *builder, const Case *self) {
    (void)self;
    Node *table = peek(builder, 2);
    Node *length = array_length(builder, table, require_plain_table(builder, table));
    require(builder,
            machine(builder, LOW_EQUAL, require_integer(builder, peek(builder, 1)), length),
            "not the last item");
    remove_last_item(builder, table);
    replace(builder, 3, NULL);
}

static void set_new_item(Builder *builder, const Case *self) {
    (void)self;
    append_item(builder, peek(builder, 2), peek(builder, 1), peek(builder, 0));
    replace(builder, 3, NULL);
}

void try_set(Builder *builder, Node *table, Node *key, Node *value) {
    bool may_be_field = known_kinds(builder, key) & KINDS(KIND_STRING);
    require_known(builder, call_leaf(builder, HELPER_TRY_SET, REP_VALUE, 0,
                                     ARGUMENTS(builder->vm_node, boxed(builder, table),
                                               boxed(builder, key), boxed(builder, value))));
    clobber(builder, REGIONS_SHAPE | REGIONS_ARRAY | (may_be_field ? REGIONS_FIELDS : 0));
}

static void set_by_probe(Builder *builder, const Case *self) {
    probe_to_set(builder, peek(builder, 2), peek(builder, 1), peek(builder, 0), self->key);
    replace(builder, 3, NULL);
}

static void set_by_shortcut(Builder *builder, const Case *self) {
    (void)self;
    try_set(builder, peek(builder, 2), peek(builder, 1), peek(builder, 0));
    replace(builder, 3, NULL);
}

static void set_in_general(Builder *builder) {
    call_runtime(builder, HELPER_SET, REP_NONE,
                 ARGUMENTS(boxed(builder, peek(builder, 2)), boxed(builder, peek(builder, 1)),
                           boxed(builder, peek(builder, 0))));
    replace(builder, 3, NULL);
    check_validity(builder);
}

/* Whether the key is `#t + 1`. */
static bool is_past_length(const Node *key) {
    const Node *length = key->kind == NODE_MACHINE ? key->inputs[0] : key;
    return length != key && length->kind == NODE_LOAD && length->width == sizeof(uint32_t) &&
           length->immediate == offsetof(Array, length);
}

void build_set_index(Builder *builder) {
    Observation seen = seen_at_site(builder, peek(builder, 1));
    bool speculates = may_speculate(builder) && !(seen & INDEX_METAMETHOD);
    if (speculates && observed_left(seen) == KINDS(KIND_TABLE) &&
        (seen & (INDEX_IN_ARRAY | INDEX_HOLE))) {
        /* What all the cases need is tested once. */
        require_kinds(builder, peek(builder, 2), KINDS(KIND_TABLE));
        if (observed_right(seen) == KINDS(KIND_SMALL_INTEGER))
            require_integer(builder, peek(builder, 1));
    }
    Cases cases = {0};
    if (seen & INDEX_IN_ARRAY)
        add_case(&cases, (Case){replace_item, .share = share_with(builder, INDEX_IN_ARRAY),
                                .name = "array item"});
    if ((seen & INDEX_HOLE) && !(seen & INDEX_HAS_METATABLE)) {
        double share = share_with(builder, INDEX_HOLE);
        bool mostly_appends =
            !(seen & INDEX_IN_ARRAY) && (known_kinds(builder, peek(builder, 0)) & NOT_NIL);
        if (known_kinds(builder, peek(builder, 0)) == KINDS(KIND_NIL))
            add_case(&cases, (Case){clear_last_item, .share = share / 2, .name = "last item"});
        else
            add_case(&cases, (Case){set_new_item, .share = mostly_appends ? share : share / 2,
                                    .name = "append"});
        /* A loop that has only been seen to fill an array may go on to overwrite it. */
        if (!is_past_length(peek(builder, 1)))
            add_case(&cases, (Case){set_any_item, .share = share / 4, .name = "any item"});
    }
    if (add_probes(builder, &cases, set_by_probe))
        seen &= ~INDEX_OUTSIDE_ARRAY;
    if (speculates && (seen & (INDEX_HOLE | INDEX_OUTSIDE_ARRAY)))
        add_case(&cases, (Case){set_by_shortcut, .share = 1, .name = "hash store"});
    add_cases_if_all_metamethods(builder, &cases);
    build_cases(builder, &cases, speculates, set_in_general);
}

/* Length. */

static void length_of_table(Builder *builder, const Case *self) {
    (void)self;
    Node *table = peek(builder, 0);
    replace(builder, 1, array_length(builder, table, require_plain_table(builder, table)));
}

static void length_of_string(Builder *builder, const Case *self) {
    (void)self;
    Node *string = peek(builder, 0);
    replace(builder, 1,
            string_length(builder, string, require_kinds(builder, string, KINDS(KIND_STRING))));
}

static void length_by_shortcut(Builder *builder, const Case *self) {
    (void)self;
    Node *length = call_leaf(builder, HELPER_TRY_LENGTH, REP_VALUE, 0,
                             ARGUMENTS(builder->vm_node, boxed(builder, peek(builder, 0))));
    require_known(builder, length);
    length->kinds = KINDS(KIND_SMALL_INTEGER);
    replace(builder, 1, length);
}

static void length_in_general(Builder *builder) {
    replace(builder, 1,
            call_runtime(builder, HELPER_LENGTH, REP_VALUE,
                         ARGUMENTS(boxed(builder, peek(builder, 0)))));
    check_validity(builder);
}

void build_length(Builder *builder) {
    const SiteProfile *site = current_site(builder);
    Observation seen =
        site_has_cases(site) ? site_union(site) : KINDS(KIND_TABLE) | KINDS(KIND_STRING);
    KindSet kinds = known_kinds(builder, peek(builder, 0));
    if (kinds & observed_left(seen))
        kinds &= observed_left(seen);
    Cases cases = {0};
    if (kinds & KINDS(KIND_TABLE))
        add_case(&cases, (Case){length_of_table, .share = share_with(builder, KINDS(KIND_TABLE)),
                                .name = "table"});
    if (kinds & KINDS(KIND_STRING))
        add_case(&cases, (Case){length_of_string, .share = 1, .name = "string"});
    bool speculates = may_speculate(builder) && !(seen & INDEX_METAMETHOD) &&
                      kinds_within(observed_left(seen), KINDS(KIND_TABLE) | KINDS(KIND_STRING));
    if (speculates && (seen & INDEX_HAS_METATABLE))
        add_case(&cases, (Case){length_by_shortcut, .share = 1, .name = "in the runtime"});
    Cases handlers = {0};
    if (add_cases_if_all_metamethods(builder, &handlers)) {
        cases = handlers;
        speculates = may_speculate(builder);
    }
    build_cases(builder, &cases, speculates, length_in_general);
}
