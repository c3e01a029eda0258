/* Granting, questioning and freeing classes.
 *
 * A class's number may be used again only when no live object has it. That holds once its table is
 * dead, because each object of the class keeps that table alive through its metatable. It does not
 * hold for a retired class, whose number is therefore spent. */
#include "vm/object/class.h"

#include "vm/gc/collector.h"
#include "vm/interpreter/interpreter.h"
#include "vm/object/fields.h"
#include "vm/object/names.h"
#include "vm/object/userdata.h"
#include "vm/object/watch.h"

#include <stdlib.h>

enum {
    /* More than ordinary programs define. Beyond it, a program is likely to make a class per object
     * or scope, each of which would cost a conversion and a flush of the lookup cache. */
    EAGER_CLASS_LIMIT = 1024,
    /* Then one request in this many, plus the number of classes in use, is granted. */
    SAMPLING_INTERVAL = 128,
    /* Classes for a busy object with a metatable of its own. If a whole population had them, every
     * site that handles it would see countless classes. */
    SINGLETON_CLASS_LIMIT = 128,
    /* Longer chains of __index are followed without a cache. */
    CHAIN_LIMIT = 32,
    /* So many entries of its table go into a class's name. */
    NAMING_ENTRY_LIMIT = 16,
    FIRST_CLASS = CLASS_GENERIC + 1,
};

typedef struct Class {
    Table *table; /* weak; NULL if free or unknown */
    ClassKind kind;
    bool known_to_code;
} Class;

typedef struct ClassTable {
    uint32_t end; /* of the ids that were ever used */
    uint32_t granted_count, singleton_count;
    uint64_t generator; /* unseeded, so that the same run gets the same classes */
    VECTOR(ClassId) free_ids, young_ids;
    Class classes[NAME_ID_COUNT];
    Names names;
} ClassTable;

/* Why a class is asked for. */
typedef enum Occasion {
    OCCASION_FIRST_USE, /* of the metatable */
    OCCASION_REUSE,
    OCCASION_SLOW_ACCESS,
    OCCASION_INHERITED, /* another class looks keys up through the table */
} Occasion;

void classes_open(Vm *vm) {
    ClassTable *table = memory_zeroed(1, sizeof *table);
    table->end = FIRST_CLASS;
    table->classes[CLASS_GENERIC].kind = CLASS_UNKNOWN;
    names_add(&table->names, CLASS_GENERIC, name_with_number(CLASS_UNKNOWN, 0));
    vm->class_table = table;
    vm->class_names = table->names.by_id;
}

void classes_close(Vm *vm) {
    if (!vm->class_table)
        return;
    free(vm->class_table->free_ids.items);
    free(vm->class_table->young_ids.items);
    free(vm->class_table);
    vm->class_table = NULL;
}

static Class *class_at(const Vm *vm, ClassId id) {
    return &vm->class_table->classes[id];
}

/* Returns whether it freed a class that compiled code knows. */
static bool free_if_dead(Vm *vm, ClassId id) {
    Class *class = class_at(vm, id);
    if (!class->table || gc_is_marked(vm, &class->table->header))
        return false;
    bool known_to_code = class->known_to_code;
    *class = (Class){.kind = CLASS_FREE};
    names_remove(&vm->class_table->names, id);
    VECTOR_PUSH(vm->class_table->free_ids, id);
    return known_to_code;
}

void classes_sweep(Vm *vm, bool full) {
    ClassTable *table = vm->class_table;
    bool broken = false;
    uint32_t free_count = table->free_ids.count;
    if (full)
        for (uint32_t id = FIRST_CLASS; id < table->end; id++)
            broken |= free_if_dead(vm, (ClassId)id);
    else
        for (uint32_t i = 0; i < table->young_ids.count; i++)
            broken |= free_if_dead(vm, table->young_ids.items[i]);
    table->young_ids.count = 0;
    if (table->free_ids.count > free_count)
        routines_forget_cues(vm);
    if (broken)
        watch_broken(vm, WATCH_BY_CODE);
}

static LayoutName name_class(const Dictionary *dictionary, ClassKind kind) {
    LayoutName name = name_with_number(kind, 0);
    for (uint32_t index = 0; index < dictionary->count && index < NAMING_ENTRY_LIMIT; index++)
        if (dictionary->entries[index].key_form == KEY_SHORT_STRING)
            name = name_with_key(name, value_as_string(dictionary->entries[index].key));
    return name;
}

static uint32_t ids_in_use(const ClassTable *table) {
    return table->end - table->free_ids.count;
}

static bool is_sampled(ClassTable *table) {
    table->generator = table->generator * 6364136223846793005U + 1442695040888963407U;
    return (table->generator >> 32) * (SAMPLING_INTERVAL + ids_in_use(table)) >> 32 == 0;
}

static bool may_grant(ClassTable *table, Occasion occasion) {
    return occasion == OCCASION_INHERITED || table->granted_count < EAGER_CLASS_LIMIT ||
           is_sampled(table);
}

static void prepare_chain(Vm *vm, Table *index, int depth);

/* Gives `table` a new class of `kind`, or returns CLASS_GENERIC if there is no number left. */
static ClassId grant(Vm *vm, Table *table, ClassKind kind, int depth) {
    ClassTable *classes = vm->class_table;
    if (ids_in_use(classes) == NAME_ID_COUNT)
        return CLASS_GENERIC;
    if (!table_is_dictionary(table))
        table_make_dictionary(vm, table);
    ClassId id = classes->free_ids.count > 0 ? classes->free_ids.items[--classes->free_ids.count]
                                             : (ClassId)classes->end++;
    classes->classes[id] = (Class){.table = table, .kind = kind};
    classes->granted_count += classes->granted_count < EAGER_CLASS_LIMIT;
    names_add(&classes->names, id, name_class(table->dictionary, kind));
    VECTOR_PUSH(classes->young_ids, id);

    Value index = value_from_object(table);
    if (kind == CLASS_OF_INDEX) {
        table->dictionary->index_class = id;
    } else {
        table->dictionary->metatable_class = id;
        index = field_get_metamethod(vm, table, META_INDEX);
    }
    if (value_is(index, KIND_TABLE))
        prepare_chain(vm, value_as_table(index), depth + 1);
    return id;
}

/* The table T if `metatable` is shaped and does nothing but `__index = T`; else NULL. One with a
 * metatable of its own does not count: that could make it weak, and T would die before its class.
 */
ALWAYS_INLINE Table *sole_index_table(const Vm *vm, Table *metatable) {
    if (table_is_dictionary(metatable) || metatable->metatable ||
        table_metamethods(vm, metatable) != 1U << META_INDEX)
        return NULL;
    Value index = field_get(vm, metatable, vm->metamethod_names[META_INDEX]);
    return value_is(index, KIND_TABLE) && value_as_table(index) != metatable ? value_as_table(index)
                                                                             : NULL;
}

/* CLASS_NONE if the table has had none yet, CLASS_GENERIC if it was retired. */
static ClassId index_class_of(const Table *table) {
    return table_is_dictionary(table) ? table->dictionary->index_class : CLASS_NONE;
}

/* Whether a metatable that gives no index class is likely to serve many objects or accesses. */
static bool deserves_own_class(Vm *vm, Table *metatable, Occasion occasion) {
    ClassTable *table = vm->class_table;
    if (occasion == OCCASION_REUSE || occasion == OCCASION_INHERITED ||
        table_is_dictionary(metatable) ||
        field_get_metamethod(vm, metatable, META_INDEX) == value_from_object(metatable))
        return may_grant(table, occasion);
    if (occasion == OCCASION_FIRST_USE || table->singleton_count == SINGLETON_CLASS_LIMIT ||
        !is_sampled(table))
        return false;
    table->singleton_count++;
    return true;
}

/* The class that `metatable` gives, which is made now if it has been earned. */
ALWAYS_INLINE ClassId earn_class(Vm *vm, Table *metatable, Occasion occasion, int depth) {
    if (table_is_dictionary(metatable) && metatable->dictionary->metatable_class != CLASS_NONE)
        return metatable->dictionary->metatable_class;
    Table *index = sole_index_table(vm, metatable);
    ClassId id = index ? index_class_of(index) : CLASS_GENERIC;
    if (id == CLASS_NONE && may_grant(vm->class_table, occasion))
        return grant(vm, index, CLASS_OF_INDEX, depth);
    if (id == CLASS_GENERIC && deserves_own_class(vm, metatable, occasion))
        return grant(vm, metatable, CLASS_OF_METATABLE, depth);
    return id == CLASS_NONE ? CLASS_GENERIC : id;
}

static void refresh(Vm *vm, Table *table, Occasion occasion, int depth) {
    ClassId id = earn_class(vm, table->metatable, occasion, depth);
    if (id == CLASS_GENERIC)
        return;
    table->header.class_id = id;
    /* The cache may hold that lookups through this table have no known answer. */
    if (table->header.flags & TABLE_WATCHED_BY_CACHE)
        watch_broken(vm, WATCH_BY_CACHE);
}

static bool has_unknown_class(const Vm *vm, const Table *table) {
    return class_at(vm, table->header.class_id)->kind == CLASS_UNKNOWN;
}

static void prepare_chain(Vm *vm, Table *index, int depth) {
    if (!table_is_dictionary(index))
        table_make_dictionary(vm, index);
    index->header.flags |= TABLE_IS_INHERITED;
    if (depth < CHAIN_LIMIT && has_unknown_class(vm, index))
        refresh(vm, index, OCCASION_INHERITED, depth);
}

void class_prepare_chain(Vm *vm, Table *index) {
    prepare_chain(vm, index, 0);
}

void class_refresh(Vm *vm, Table *table) {
    if (has_unknown_class(vm, table))
        refresh(vm, table, OCCASION_SLOW_ACCESS, 0);
}

ClassId class_lent_by(const Vm *vm, Table *metatable) {
    if (table_is_dictionary(metatable))
        return metatable->dictionary->lent_class;
    const Table *index = sole_index_table(vm, metatable);
    return index ? index_class_of(index) : CLASS_NONE;
}

Watch class_retire(Vm *vm, ClassId class_id) {
    Class *class = class_at(vm, class_id);
    if (class->kind != CLASS_OF_INDEX)
        return WATCH_NONE;
    Watch watch = class->known_to_code ? WATCH_BY_CODE : WATCH_BY_CACHE;
    class->table->dictionary->index_class = CLASS_GENERIC;
    *class = (Class){.kind = CLASS_UNKNOWN};
    return watch;
}

/* For a table that is watched or is a metatable itself, before its own metatable changes. Returns
 * the level at which that change has to be reported. */
static Watch release_dependents(Vm *vm, Table *table) {
    Watch watch = table_watch(table);
    table->header.flags &= (uint8_t)~TABLE_WATCHED_BY_CACHE;
    if (!(table->header.flags & TABLE_IS_METATABLE))
        return watch;
    Watch retired = class_retire(vm, class_lent_by(vm, table));
    if (table_is_dictionary(table))
        table->dictionary->lent_class = CLASS_NONE;
    return retired > watch ? retired : watch;
}

void table_set_metatable(Vm *vm, Table *table, Table *metatable) {
    ClassId id = CLASS_NONE;
    if (metatable) {
        Occasion occasion = OCCASION_FIRST_USE;
        if (UNLIKELY(table->header.flags & TABLE_IS_INHERITED))
            occasion = OCCASION_INHERITED;
        else if (metatable->header.flags & TABLE_IS_METATABLE)
            occasion = OCCASION_REUSE;
        id = earn_class(vm, metatable, occasion, 0);
        metatable->header.flags |= TABLE_IS_METATABLE;
        if (UNLIKELY(field_get_metamethod(vm, metatable, META_GC) != VALUE_NIL))
            gc_register_finalizer(vm, &table->header);
    }
    Watch watch = WATCH_NONE;
    uint8_t has_dependents = TABLE_IS_METATABLE | TABLE_WATCHED_BY_CACHE | TABLE_WATCHED_BY_CODE;
    if (UNLIKELY(table->header.flags & has_dependents) &&
        (metatable != table->metatable || id != table->header.class_id))
        watch = release_dependents(vm, table);
    table->metatable = metatable;
    table->header.class_id = id;
    gc_barrier(vm, &table->header, value_from_object(metatable));
    if (UNLIKELY(watch != WATCH_NONE))
        watch_broken(vm, watch);
}

/* Looks a class up for someone who will rely on it at level `watch`. */
static const Class *consult(const Vm *vm, ClassId id, Watch watch) {
    Class *class = class_at(vm, id);
    if (watch == WATCH_BY_CODE && class->table)
        class->known_to_code = true;
    return class;
}

Value class_of_metatable(Vm *vm, Table *metatable, Watch watch) {
    if (!(metatable->header.flags & TABLE_IS_METATABLE))
        return VALUE_UNKNOWN;
    ClassId id = table_is_dictionary(metatable) ? metatable->dictionary->metatable_class
                                                : class_lent_by(vm, metatable);
    if (id < FIRST_CLASS || class_metamethod(vm, id, META_GC, watch) != VALUE_NIL)
        return VALUE_UNKNOWN;
    return value_from_small(id);
}

ClassId class_of_index_table(const Vm *vm, const Table *table) {
    ClassId id = index_class_of(table);
    consult(vm, id, WATCH_BY_CODE);
    return id == CLASS_NONE ? CLASS_GENERIC : id;
}

Value class_metamethod(Vm *vm, ClassId class_id, Metamethod metamethod, Watch watch) {
    const Class *class = consult(vm, class_id, watch);
    switch (class->kind) {
    case CLASS_OF_INDEX:
        return metamethod == META_INDEX ? value_from_object(class->table) : VALUE_NIL;
    case CLASS_OF_METATABLE:
        return watch_field(vm, class->table, vm->metamethod_names[metamethod], watch);
    default: return class_id == CLASS_NONE ? VALUE_NIL : VALUE_UNKNOWN;
    }
}

ClassId class_next_with(const Vm *vm, ClassId after, Metamethod metamethod) {
    for (uint32_t id = after + 1U; id < vm->class_table->end; id++) {
        const Class *class = class_at(vm, (ClassId)id);
        if (class->kind == CLASS_OF_METATABLE &&
            value_is(field_get_metamethod(vm, class->table, metamethod), KIND_CLOSURE))
            return (ClassId)id;
    }
    return CLASS_NONE;
}

Value class_inherited(Vm *vm, ClassId class_id, String *key, Watch watch) {
    for (int depth = 0; depth < CHAIN_LIMIT; depth++) {
        Value index = class_metamethod(vm, class_id, META_INDEX, watch);
        if (!value_is(index, KIND_TABLE))
            return index == VALUE_NIL ? VALUE_NIL : VALUE_UNKNOWN;
        Value value = watch_field(vm, value_as_table(index), key, watch);
        if (value != VALUE_NIL)
            return value;
        class_id = value_as_table(index)->header.class_id;
    }
    return VALUE_UNKNOWN;
}

int class_find(const Vm *vm, LayoutName name) {
    ClassId id = names_find(&vm->class_table->names, name);
    consult(vm, id, WATCH_BY_CODE);
    return id == CLASS_NONE && name != 0 ? -1 : id;
}

const Table *class_namesake(const Vm *vm, LayoutName name) {
    return vm->class_table->classes[names_find(&vm->class_table->names, name)].table;
}

Table *value_metatable(const Vm *vm, Value value) {
    Kind kind = value_kind(value);
    if (kind == KIND_TABLE)
        return value_as_table(value)->metatable;
    return kind == KIND_USERDATA && !value_is_light(value) ? value_as_userdata(value)->metatable
                                                           : vm->kind_metatables[kind];
}

Value metatable_get(const Vm *vm, Table *metatable, Metamethod metamethod) {
    return field_get_metamethod(vm, metatable, metamethod);
}
