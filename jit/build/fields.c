/* Fields with constant keys.
 *
 * One comparison of a table's layout, its shape and class together, tells where an own field is,
 * and what the table inherits: by assumption, a constant. So a method call costs one guard. A field
 * of a constant dictionary, such as a global, needs none. */
#include "jit/build/builder.h"
#include "vm/object/class.h"
#include "vm/runtime/access.h"

enum { LAYOUT_CASE_LIMIT = 4 };

/* A rarer layout at a site that has too many takes the shortcut. */
static const double MINIMUM_LAYOUT_SHARE = 0.08;
/* Of the hits of a predicted shape or a cache. Any higher, and GCC would make the miss very slow.
 */
static const double PREDICTED_SHAPE_SHARE = 0.97;

Node *layout_node(Builder *builder, const Shape *shape, const Node *class_node) {
    Node *shape_node = ask(builder, ASK_SHAPE, NULL, builder->vm->shape_names[shape->id]);
    if (!class_node)
        class_node = ask(builder, ASK_CLASS, NULL, 0);
    return ask(builder, ASK_LAYOUT, shape_node, (uint64_t)class_node->immediate);
}

static uint64_t answer_of(const Builder *builder, const Node *link) {
    return builder->graph->manifest.answers.items[link->immediate];
}

const Shape *layout_shape(const Builder *builder, const Node *layout) {
    return builder->vm->shapes[answer_of(builder, layout) & SHAPE_MASK];
}

Node *layout_class(Builder *builder, const Node *layout) {
    return link_node(builder,
                     (LinkIndex)builder->graph->manifest.entries.items[layout->immediate].operand);
}

Node *known_layout(Builder *builder, Node *table) {
    if (known_kinds(builder, table) & ~KINDS_OBJECT)
        return NULL;
    Node *layout = load_layout(builder, table);
    const Fact *fact = known_fact(builder, layout);
    if (layout->kind == NODE_LINK)
        return layout;
    return fact ? fact->equal : NULL;
}

Node *load_layout(Builder *builder, Node *object) {
    Node *proof = require_kinds(builder, object, KINDS_OBJECT);
    return load_word(builder, layout_of(boxed(builder, object)), proof);
}

Place field_place(Builder *builder, Node *table, const Shape *shape, int slot, Node *key,
                  Node *proof) {
    int32_t location = shape_location(shape, slot);
    if (location < 0)
        table = load_word(builder, MEMBER(table, Table, fields, REGION_FIELDS_POINTER), proof);
    return (Place){.object = table,
                   .offset = location < 0 ? -location : location,
                   .width = sizeof(Value),
                   .region = field_region(key)};
}

static String *key_string(const Builder *builder, const Node *key) {
    return value_as_string(known_object(builder, key));
}

static Node *key_of(Builder *builder) {
    return constant_node(builder, builder->instruction.b);
}

static Node *object_of(Builder *builder) {
    Opcode opcode = builder->instruction.opcode;
    if (opcode == OP_GET_GLOBAL || opcode == OP_SET_GLOBAL)
        return upvalue_value(builder, builder->instruction.a);
    return peek(builder, opcode == OP_SET_FIELD);
}

static bool is_nil(const Node *node) {
    return node && node->kinds == KINDS(KIND_NIL);
}

/* Constant dictionaries. */

static Table *known_dictionary(const Builder *builder, const Node *node) {
    Value value = known_object(builder, node);
    return value_is(value, KIND_TABLE) && value_as_object(value)->shape == SHAPE_DICTIONARY
               ? value_as_table(value)
               : NULL;
}

Node *constant_field(Builder *builder, Node *table, Node *key) {
    Node *value = known_dictionary(builder, table)
                      ? ask(builder, ASK_FIELD, table, (uint64_t)key->immediate)
                      : NULL;
    if (!is_nil(value))
        return value;
    return ask(builder, ASK_INHERITED, ask(builder, ASK_CLASS_OF, table, 0),
               (uint64_t)key->immediate);
}

/* Requires the variable at `address` to have a value, and returns that. */
static Node *require_variable(Builder *builder, Node *address, Place *place) {
    *place =
        (Place){.object = address, .width = sizeof(Value), .region = field_region(key_of(builder))};
    Node *value = load_value(builder, *place, KINDS_ANY, NULL);
    require_kinds(builder, value, KINDS_BUT(KINDS(KIND_NIL)));
    return value;
}

/* The cases that a site's profile suggests. */

typedef struct FieldCases {
    void (*by_layout)(Builder *, const Case *);
    void (*by_cache)(Builder *, const Case *);
    void (*by_probe)(Builder *, const Case *);
    void (*by_shortcut)(Builder *, const Case *);
    /* Whether `by_layout` does the whole job for that layout; and if not, whether the shortcut can.
     */
    bool (*is_direct)(Builder *, const Node *layout, bool *needs_generic);
} FieldCases;

static Node *observed_layout(Builder *builder, Observation seen) {
    const Shape *shape =
        (LayoutName)seen > KIND_COUNT ? shape_find(builder->vm, (LayoutName)seen) : NULL;
    const Node *class_node =
        shape && shape->id != SHAPE_DICTIONARY ? ask(builder, ASK_CLASS, NULL, seen >> 32) : NULL;
    return class_node ? layout_node(builder, shape, class_node) : NULL;
}

/* Requires the layout of a case. If its key is set, any class will do. */
static Node *require_layout(Builder *builder, Node *table, const Case *self) {
    Node *layout = load_layout(builder, table);
    Node *expected = self->node;
    if (self->key) {
        layout = machine(builder, LOW_AND, layout, word(builder, SHAPE_MASK));
        expected =
            link_node(builder, builder->graph->manifest.entries.items[expected->immediate].of);
    }
    Node *proof =
        require(builder, machine(builder, LOW_EQUAL, layout, expected), "another shape or class");
    learn(builder, table, KINDS(KIND_TABLE), NULL, proof);
    return proof;
}

/* Classes that share a shape share the code for its own fields. */
static bool merge_with_same_shape(Builder *builder, Cases *cases, const Node *layout,
                                  double share) {
    const Shape *shape = layout_shape(builder, layout);
    if (shape_slot(shape, key_string(builder, key_of(builder))) < 0)
        return false;
    for (unsigned i = 0; i < cases->count; i++) {
        if (cases->items[i].node && layout_shape(builder, cases->items[i].node) == shape) {
            cases->items[i].key = true;
            cases->items[i].share += share;
            return true;
        }
    }
    return false;
}

/* The predictor names the shape that a constructor's own function leaves. Other functions may add
 * fields, so this follows the shape for as long as all its tables have grown alike. NULL if they
 * have not, or if the site's key is not among the fields. */
static const Shape *predicted_shape(Builder *builder) {
    const SiteProfile *site = current_site(builder);
    const Shape *shape = site->evidence == EVIDENCE_PREDICTED && site->case_count
                             ? shape_find(builder->vm, (LayoutName)site->cases[0].key)
                             : NULL;
    while (shape && shape->first_child != SHAPE_NONE)
        shape = shape->has_several_children ? NULL : builder->vm->shapes[shape->first_child];
    return shape && shape_slot(shape, key_string(builder, key_of(builder))) >= 0 ? shape : NULL;
}

static bool has_observed_layouts(const Builder *builder) {
    return current_site(builder)->evidence == EVIDENCE_OBSERVED &&
           current_site(builder)->case_count;
}

static bool uses_cache(Builder *builder) {
    Opcode opcode = builder->instruction.opcode;
    return (opcode == OP_GET_FIELD || opcode == OP_SET_FIELD) && !has_observed_layouts(builder) &&
           !predicted_shape(builder) &&
           !(key_string(builder, key_of(builder))->header.flags & STRING_METAMETHOD);
}

static void build_unobserved(Builder *builder, const FieldCases *ways, Cases *cases,
                             void (*generic)(Builder *)) {
    const Shape *shape = predicted_shape(builder);
    if (shape)
        add_case(cases, (Case){ways->by_layout, PREDICTED_SHAPE_SHARE, .key = true,
                               .node = layout_node(builder, shape, NULL), .name = "shape"});
    else if (!cases->count && ways->by_cache)
        add_case(cases,
                 (Case){ways->by_cache, .share = PREDICTED_SHAPE_SHARE, .name = "inline cache"});
    build_cases(builder, cases, false, generic);
}

/* One case serves dictionaries of all classes. Returns whether it can do without the shortcut. */
static bool add_probe(Builder *builder, const FieldCases *ways, Cases *cases, ProfileCase seen) {
    if (builder->path.frequency * seen.share < PROBED_FREQUENCY ||
        cases->count == LAYOUT_CASE_LIMIT)
        return false;
    unsigned index = 0;
    while (index < cases->count && cases->items[index].build != ways->by_probe)
        index++;
    if (index == cases->count)
        add_case(cases, (Case){ways->by_probe, .name = "hash probe",
                               .key = observe_types(0, KINDS(KIND_STRING)) | INDEX_ENTRY});
    cases->items[index].share += seen.share;
    if (observed_class(seen.key))
        cases->items[index].key |= INDEX_HAS_METATABLE;
    /* Nothing tells whether a store has added the key. */
    Opcode opcode = builder->instruction.opcode;
    return !observed_class(seen.key) && opcode != OP_SET_FIELD && opcode != OP_SET_GLOBAL;
}

static void build_by_profile(Builder *builder, const FieldCases *ways, Cases *cases,
                             void (*generic)(Builder *)) {
    const SiteProfile *site = current_site(builder);
    Node *known = known_layout(builder, object_of(builder));
    if (!known && !has_observed_layouts(builder)) {
        build_unobserved(builder, ways, cases, generic);
        return;
    }
    bool speculates = may_speculate(builder);
    bool needs_shortcut = !known && site->others;
    bool needs_generic = false;
    bool only_tables = !cases->count;
    bool is_crowded = site->case_count > LAYOUT_CASE_LIMIT;
    for (unsigned i = 0; i < (known ? 1 : site->case_count); i++) {
        ProfileCase item = known ? (ProfileCase){0, 1} : site->cases[i];
        if (!known && (LayoutName)item.key <= KIND_COUNT) {
            needs_shortcut |= only_tables || (LayoutName)item.key != KIND_STRING + 1;
            continue;
        }
        if (!known && observed_shape(item.key) == builder->vm->shape_names[SHAPE_DICTIONARY]) {
            needs_shortcut |= !add_probe(builder, ways, cases, item);
            continue;
        }
        Node *layout = known ? known : observed_layout(builder, item.key);
        if (layout && !merge_with_same_shape(builder, cases, layout, item.share) &&
            cases->count < LAYOUT_CASE_LIMIT &&
            (!is_crowded || item.share >= MINIMUM_LAYOUT_SHARE)) {
            needs_shortcut |= !ways->is_direct(builder, layout, &needs_generic);
            add_case(cases, (Case){ways->by_layout, item.share, .node = layout, .name = "shape"});
        } else {
            needs_shortcut = true;
        }
    }
    speculates &= !needs_generic;
    if (speculates && needs_shortcut)
        add_case(cases,
                 (Case){ways->by_shortcut, .share = 1, .name = "lookup", .is_catch_all = true});
    else if (speculates && only_tables && cases->count > 1)
        require_kinds(builder, object_of(builder), KINDS_OBJECT);
    build_cases(builder, cases, speculates, generic);
}

static Node *cache_or_null(Builder *builder) {
    return uses_cache(builder) ? cache_address(builder) : word(builder, 0);
}

/* Reading. */

static void finish_get(Builder *builder, Node *value) {
    finish_instruction(builder, builder->instruction, value);
}

static Node *inherited_field(Builder *builder, const Node *layout) {
    return ask(builder, ASK_INHERITED, layout_class(builder, layout),
               (uint64_t)key_of(builder)->immediate);
}

/* The function to inline for a key that tables of this layout lack, or NULL. */
static Node *handler_of_absent(Builder *builder, const Node *layout) {
    return shape_slot(layout_shape(builder, layout), key_string(builder, key_of(builder))) < 0
               ? inlinable_metamethod(builder, layout_class(builder, layout), 1)
               : NULL;
}

static bool can_get_directly(Builder *builder, const Node *layout, bool *needs_generic) {
    if (inherited_field(builder, layout) || handler_of_absent(builder, layout))
        return true;
    Value handler =
        class_metamethod(builder->vm, (ClassId)answer_of(builder, layout_class(builder, layout)),
                         META_INDEX, WATCH_BY_CACHE);
    *needs_generic |=
        value_is_function(handler) &&
        shape_slot(layout_shape(builder, layout), key_string(builder, key_of(builder))) < 0;
    return false;
}

static void get_by_layout(Builder *builder, const Case *self) {
    Node *table = object_of(builder);
    Node *key = key_of(builder);
    Node *proof = require_layout(builder, table, self);
    const Shape *shape = layout_shape(builder, self->node);
    int slot = shape_slot(shape, key_string(builder, key));
    Node *inherited = self->key ? NULL : inherited_field(builder, self->node);
    Node *handler =
        inherited || !is_reachable(builder) ? NULL : handler_of_absent(builder, self->node);
    if (handler) {
        inline_metamethod(builder, handler, ARGUMENTS(table, key));
        return;
    }
    Node *value =
        slot < 0 ? immediate(builder, VALUE_NIL)
                 : load_value(builder,
                              field_place(builder, boxed(builder, table), shape, slot, key, proof),
                              KINDS_ANY, proof);
    if (!inherited) {
        require_kinds(builder, value, KINDS_BUT(KINDS(KIND_NIL)));
    } else if (!is_nil(inherited)) {
        value = choose(builder, is_kind(builder, value, KINDS(KIND_NIL)), inherited, value);
    }
    finish_get(builder, value);
}

static void get_by_cache(Builder *builder, const Case *self) {
    (void)self;
    Place place;
    finish_get(builder, require_cached(builder, object_of(builder), &place));
}

static void get_inherited(Builder *builder, const Case *self) {
    (void)self;
    finish_get(builder, require_inherited(builder, object_of(builder), key_of(builder)));
}

static void get_by_probe(Builder *builder, const Case *self) {
    finish_get(builder, probe_to_get(builder, object_of(builder), key_of(builder), self->key));
}

static void get_variable(Builder *builder, const Case *self) {
    Place place;
    finish_get(builder, require_variable(builder, self->node, &place));
}

static void get_string_method(Builder *builder, const Case *self) {
    require_kinds(builder, object_of(builder), KINDS(KIND_STRING));
    finish_get(builder, self->second_node);
}

static void get_by_shortcut(Builder *builder, const Case *self) {
    (void)self;
    finish_get(builder,
               require_known(builder, call_leaf(builder, HELPER_TRY_GET_FIELD, REP_VALUE, 0,
                                                ARGUMENTS(builder->vm_node,
                                                          boxed(builder, object_of(builder)),
                                                          key_of(builder)))));
}

static void get_in_general(Builder *builder) {
    finish_get(builder, call_runtime(builder, HELPER_GET_FIELD, REP_VALUE,
                                     ARGUMENTS(boxed(builder, object_of(builder)), key_of(builder),
                                               cache_or_null(builder))));
    check_validity(builder);
}

static Node *string_method(Builder *builder, Node *key) {
    Node *metatable = ask(builder, ASK_KIND_METATABLE, NULL, KIND_STRING);
    Node *index =
        metatable ? ask(builder, ASK_FIELD, metatable,
                        (uint64_t)ask(builder, ASK_METAMETHOD_NAME, NULL, META_INDEX)->immediate)
                  : NULL;
    return index ? constant_field(builder, index, key) : NULL;
}

/* How much of the time the receiver is a string. Without a profile, a method of the string library
 * says so. */
static double string_share(Builder *builder, const Node *object, Node *key) {
    const SiteProfile *site = current_site(builder);
    KindSet kinds = known_kinds(builder, object);
    if (kinds == KINDS(KIND_STRING) || !(kinds & KINDS(KIND_STRING)))
        return kinds == KINDS(KIND_STRING);
    for (unsigned i = 0; i < site->case_count; i++)
        if (site->cases[i].key == observe_receiver(KIND_STRING + 1, 0))
            return site->cases[i].share;
    const Node *method =
        has_observed_layouts(builder) || builder->instruction.opcode != OP_GET_METHOD
            ? NULL
            : string_method(builder, key);
    return method && !is_nil(method);
}

/* A function or table in a dictionary tends to stay. Anything else tends to be a variable. */
static Node *variable_address(Builder *builder, Node *table, Node *key, bool is_written) {
    Table *dictionary = known_dictionary(builder, table);
    if (!dictionary || (key_string(builder, key)->header.flags & STRING_METAMETHOD))
        return NULL;
    Value value = table_get_field(builder->vm, dictionary, key_string(builder, key));
    bool tends_to_stay = value_is_function(value) || value_is(value, KIND_TABLE);
    if (value == VALUE_NIL || (!is_written && tends_to_stay && constant_field(builder, table, key)))
        return NULL;
    return ask(builder, ASK_VARIABLE, table, (uint64_t)key->immediate);
}

static void build_variable_access(Builder *builder, Case access, const FieldCases *ways,
                                  void (*generic)(Builder *)) {
    Cases cases = {0};
    add_case(&cases, access);
    if (current_history(builder).failures)
        add_case(&cases,
                 (Case){ways->by_shortcut, .share = 1, .name = "lookup", .is_catch_all = true});
    build_cases(builder, &cases, may_speculate(builder), generic);
}

void build_get_field(Builder *builder) {
    FieldCases ways = {get_by_layout, uses_cache(builder) ? get_by_cache : NULL, get_by_probe,
                       get_by_shortcut, can_get_directly};
    if (builder->instruction.opcode == OP_GET_METHOD)
        ways.by_cache = get_inherited;
    Node *object = object_of(builder);
    Node *key = key_of(builder);
    Node *address = variable_address(builder, object, key, false);
    Node *constant = address ? NULL : constant_field(builder, object, key);
    if (address) {
        build_variable_access(builder, (Case){get_variable, 1, .node = address, .name = "variable"},
                              &ways, get_in_general);
    } else if (constant) {
        finish_get(builder, constant);
    } else {
        Cases cases = {0};
        double share = string_share(builder, object, key);
        Node *method = share > 0 ? string_method(builder, key) : NULL;
        if (method)
            add_case(&cases, (Case){get_string_method, share, .second_node = method,
                                    .name = "string method"});
        build_by_profile(builder, &ways, &cases, get_in_general);
    }
}

/* Writing. */

static void finish_set(Builder *builder) {
    replace(builder, builder->instruction.opcode == OP_SET_FIELD ? 2 : 1, NULL);
}

static Node *newindex_handler(Builder *builder, const Node *layout) {
    return ask(builder, ASK_METAMETHOD, layout_class(builder, layout), META_NEWINDEX);
}

/* The shape with the key, if the table gets there without new storage. */
static const Shape *shape_after_store(Builder *builder, const Shape *shape) {
    String *key = key_string(builder, key_of(builder));
    if (key->header.flags & STRING_METAMETHOD)
        return NULL;
    if (shape_slot(shape, key) >= 0)
        return shape;
    const Shape *next = shape_add(builder->vm, shape, key, KEY_FROM_SOURCE);
    return next && shape_fields_capacity(next) == shape_fields_capacity(shape) ? next : NULL;
}

static bool can_set_directly(Builder *builder, const Node *layout, bool *needs_generic) {
    const Shape *shape = layout_shape(builder, layout);
    if (handler_of_absent(builder, layout))
        return true;
    const Node *handler = newindex_handler(builder, layout);
    *needs_generic |=
        handler && !is_nil(handler) && shape_slot(shape, key_string(builder, key_of(builder))) < 0;
    return is_nil(handler) && shape_after_store(builder, shape);
}

static void set_by_layout(Builder *builder, const Case *self) {
    Node *table = boxed(builder, object_of(builder));
    Node *key = key_of(builder);
    Node *value = peek(builder, 0);
    const Shape *shape = layout_shape(builder, self->node);
    Node *handler = handler_of_absent(builder, self->node);
    if (handler) {
        require_layout(builder, table, self);
        inline_metamethod(builder, handler, ARGUMENTS(table, key, value));
        return;
    }
    const Shape *next = shape_after_store(builder, shape);
    bool is_raw = !self->key && is_nil(newindex_handler(builder, self->node));
    if (!next || (next != shape && !is_raw)) {
        require(builder, truth(builder, false), "a store that needs the runtime");
        return;
    }
    Node *proof = require_layout(builder, table, self);
    Place place =
        field_place(builder, table, next, shape_slot(next, key_string(builder, key)), key, proof);
    if (!is_raw)
        require_kinds(builder, load_value(builder, place, KINDS_ANY, proof),
                      KINDS_BUT(KINDS(KIND_NIL)));

    /* Storing nil adds no field. */
    Join skipped = {0};
    if (next != shape) {
        branch_unless(builder, is_kind(builder, value, KINDS_BUT(KINDS(KIND_NIL))), -1, &skipped);
        store(builder, layout_of(table),
              layout_node(builder, next, layout_class(builder, self->node)));
    }
    store_value(builder, place, value, table);
    join_here(builder, &skipped);
    finish_set(builder);
}

static void set_by_cache(Builder *builder, const Case *self) {
    (void)self;
    Node *table = object_of(builder);
    Place place;
    require_cached(builder, table, &place);
    store_value(builder, place, peek(builder, 0), boxed(builder, table));
    clobber(builder, REGIONS(field_region(key_of(builder))));
    finish_set(builder);
}

static void set_by_probe(Builder *builder, const Case *self) {
    probe_to_set(builder, object_of(builder), key_of(builder), peek(builder, 0), self->key);
    finish_set(builder);
}

static void set_variable(Builder *builder, const Case *self) {
    Place place;
    require_variable(builder, self->node, &place);
    store_value(builder, place, peek(builder, 0), object_of(builder));
    finish_set(builder);
}

static void set_by_shortcut(Builder *builder, const Case *self) {
    (void)self;
    Node *key = key_of(builder);
    require_known(builder, call_leaf(builder, HELPER_TRY_SET_FIELD, REP_VALUE, 0,
                                     ARGUMENTS(builder->vm_node, boxed(builder, object_of(builder)),
                                               key, boxed(builder, peek(builder, 0)))));
    clobber(builder, REGIONS_SHAPE | REGIONS(field_region(key)));
    finish_set(builder);
}

static void set_in_general(Builder *builder) {
    spill_slot(builder, builder->path.top - 1);
    call_runtime(
        builder, HELPER_SET_FIELD, REP_NONE,
        ARGUMENTS(boxed(builder, object_of(builder)), key_of(builder), cache_or_null(builder)));
    finish_set(builder);
    check_validity(builder);
}

void build_set_field(Builder *builder) {
    FieldCases ways = {set_by_layout, uses_cache(builder) ? set_by_cache : NULL, set_by_probe,
                       set_by_shortcut, can_set_directly};
    Node *address = variable_address(builder, object_of(builder), key_of(builder), true);
    if (address)
        build_variable_access(builder, (Case){set_variable, 1, .node = address, .name = "variable"},
                              &ways, set_in_general);
    else
        build_by_profile(builder, &ways, &(Cases){0}, set_in_general);
}
