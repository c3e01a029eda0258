/* Classes: a number in each table's header that tells how its metatable behaves.
 *
 * Much code gives each object a metatable of its own, `setmetatable(o, {__index = Class})`, so a
 * metatable's identity is a poor key for a cache. Instead:
 *   - all shaped metatables whose only metamethod is `__index = T`, a table, give T's index class;
 *   - any other metatable gives a class of its own once it is a dictionary, which it becomes on its
 *     second use;
 *   - the rest is CLASS_GENERIC, about which nothing is known.
 * The tables that a class looks keys up in are made dictionaries, so that they can be watched. Then
 * shape and class together decide a method lookup, without touching the metatable.
 *
 * A class costs more than it saves if few objects ever use it. So once a state has made many, a
 * further one is granted only to a sample of the requests, which singles out the tables that are
 * asked for often.
 *
 * Storing a metamethod into a shaped metatable that is in use retires the index class it gave:
 * nothing is known about a retired class either. Classes refer to their tables weakly, and the
 * number of a dead one is used again. */
#ifndef TVM_VM_OBJECT_CLASS_H
#define TVM_VM_OBJECT_CLASS_H

#include "vm/object/metamethod.h"
#include "vm/object/table.h"

enum { CLASS_NONE = 0, CLASS_GENERIC = 1 };

typedef enum ClassKind { CLASS_FREE, CLASS_UNKNOWN, CLASS_OF_INDEX, CLASS_OF_METATABLE } ClassKind;

void classes_open(Vm *vm);
void classes_close(Vm *vm);
/* Frees the classes whose table is unmarked. After a minor collection it looks at new ones only. */
void classes_sweep(Vm *vm, bool full);

/* Sets metatable (or NULL) and class, applies the barrier, and registers a finalizer. Can turn the
 * metatable and its __index table into dictionaries. */
void table_set_metatable(Vm *vm, Table *table, Table *metatable);

/* Gives a table of a generic or retired class the class that its metatable has earned since. */
void class_refresh(Vm *vm, Table *table);

/* As a small integer, the class that `metatable` gives from now on, provided that
 * table_set_metatable has nothing to do but store the two and apply the barrier; otherwise
 * VALUE_UNKNOWN. Watched at level `watch`. */
Value class_of_metatable(Vm *vm, Table *metatable, Watch watch);

/* The index class that `table` already has, or CLASS_GENERIC. Retiring it breaks an assumption. */
ClassId class_of_index_table(const Vm *vm, const Table *table);

/* Each answers for every table of the class, and watches what the answer rests on; or returns
 * VALUE_UNKNOWN. Neither changes any table's shape or class.
 *
 * class_inherited: what indexing yields for a short string `key` that the table itself lacks.
 * class_metamethod: the metamethod, or nil. */
Value class_inherited(Vm *vm, ClassId class_id, String *key, Watch watch);
Value class_metamethod(Vm *vm, ClassId class_id, Metamethod metamethod, Watch watch);

/* The first class after `after` whose `metamethod` is a Lua function, or CLASS_NONE. */
ClassId class_next_with(const Vm *vm, ClassId after, Metamethod metamethod);

/* The class of that name, or -1. The name of CLASS_NONE is 0. */
int class_find(const Vm *vm, LayoutName name);

/* The dictionary whose keys gave a class its name, or NULL. */
const Table *class_namesake(const Vm *vm, LayoutName name);

/* For the stores that change a metatable. */

/* The index class that objects may owe to `metatable`, or CLASS_NONE. */
ClassId class_lent_by(const Vm *vm, Table *metatable);

/* Makes a class unknown for good. Returns the level at which the caller has to call watch_broken.
 */
Watch class_retire(Vm *vm, ClassId class_id);

/* Makes `index` and the tables behind it watchable, as the __index of a class must be. */
void class_prepare_chain(Vm *vm, Table *index);

/* Raw and unwatched: a value's metatable or NULL; a metatable's metamethod or nil. */
Table *value_metatable(const Vm *vm, Value value);
Value metatable_get(const Vm *vm, Table *metatable, Metamethod metamethod);

static inline Value value_metamethod(const Vm *vm, Value value, Metamethod metamethod) {
    Table *metatable = value_metatable(vm, value);
    return metatable ? metatable_get(vm, metatable, metamethod) : VALUE_NIL;
}

#endif
