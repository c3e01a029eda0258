/* Tables, metatables and userdata. Keys and values stay on the stack while a metamethod runs. */
#include "vm/api/stack.h"
#include "vm/library/stream.h"
#include "vm/object/class.h"
#include "vm/runtime/access.h"

/* More fields than this are not worth a shape. */
enum { SHAPED_FIELD_LIMIT = 16 };

ALWAYS_INLINE Table *table_at(lua_State *state, int index) {
    Value value = api_peek(state, index);
    if (UNLIKELY(!value_is(value, KIND_TABLE)))
        vm_type_error(state->vm, "index", api_value(state, index), NO_OPERAND);
    return value_as_table(value);
}

/* The array item that indexing would reach without a metamethod; or NULL. */
ALWAYS_INLINE Value *present_item(const lua_State *state, int index, int64_t key, Value *table) {
    if (!api_peek_quickly(state, index, table) || !value_is(*table, KIND_TABLE))
        return NULL;
    Array *array = value_as_table(*table)->array;
    return (uint64_t)key - 1 < array->capacity && array->items[key - 1] != VALUE_NIL
               ? &array->items[key - 1]
               : NULL;
}

void lua_createtable(lua_State *state, int items, int fields) {
    api_push_new(state, fields > SHAPED_FIELD_LIMIT && items <= 0
                            ? table_new_dictionary(state->vm)
                            : table_new(state->vm, items > 0 ? (size_t)items : 0,
                                        fields > 0 && fields <= SHAPED_FIELD_LIMIT ? fields : 0));
}

/* Getting. */

ALWAYS_INLINE int get_named(lua_State *state, Value object, const char *name) {
    Vm *vm = state->vm;
    String *key = api_name(state, name);
    Value value =
        value_is_object(object) ? lookup_cached(vm, value_as_object(object), key) : VALUE_UNKNOWN;
    if (value == VALUE_UNKNOWN)
        value = string_is_short(key) ? access_get_field(vm, object, key)
                                     : access_get(vm, object, value_from_object(key));
    return api_push_typed(state, value);
}

int lua_getglobal(lua_State *state, const char *name) {
    return get_named(state, value_from_object(state->vm->globals), name);
}

int lua_getfield(lua_State *state, int index, const char *name) {
    return get_named(state, api_value(state, index), name);
}

int lua_gettable(lua_State *state, int index) {
    Value value = access_get(state->vm, api_value(state, index), api_peek(state, -1));
    api_stack(state)->top[-1] = value;
    return api_type_of(value);
}

static __attribute__((noinline)) int get_item(lua_State *state, int index, int64_t key) {
    Vm *vm = state->vm;
    return api_push_typed(state,
                          access_get(vm, api_value(state, index), value_from_integer(vm, key)));
}

static __attribute__((noinline)) int get_item_raw(lua_State *state, int index, int64_t key) {
    return api_push_typed(state, table_get_integer(state->vm, table_at(state, index), key));
}

int lua_geti(lua_State *state, int index, lua_Integer key) {
    Value table;
    const Value *item = present_item(state, index, key, &table);
    return item ? api_push_typed(state, *item) : get_item(state, index, key);
}

int lua_rawgeti(lua_State *state, int index, lua_Integer key) {
    Value table;
    const Value *item = present_item(state, index, key, &table);
    return item ? api_push_typed(state, *item) : get_item_raw(state, index, key);
}

int lua_rawget(lua_State *state, int index) {
    Table *table = table_at(state, index);
    return api_push_typed(state, table_get(state->vm, table, api_pop(state)));
}

int lua_rawgetp(lua_State *state, int index, const void *pointer) {
    Vm *vm = state->vm;
    return api_push_typed(state,
                          table_get(vm, table_at(state, index), value_from_light(vm, pointer)));
}

int lua_next(lua_State *state, int index) {
    Vm *vm = state->vm;
    Table *table = table_at(state, index);
    Execution *stack = api_stack(state);
    int64_t position = table_position_after(vm, table, stack->top[-1]);
    if (position < 0)
        vm_operation_error(vm, "invalid key to 'next'");
    bool found = table_iterate(vm, table, position, stack->top - 1);
    stack->top += found ? 1 : -1;
    return found;
}

/* Setting. */

/* The field of a shaped table that a store may simply overwrite; or NULL. */
ALWAYS_INLINE Value *present_field(const Vm *vm, Value object, const String *key) {
    if (!value_is(object, KIND_TABLE) || table_is_dictionary(value_as_table(object)) ||
        key->header.flags & STRING_METAMETHOD || !string_is_short(key))
        return NULL;
    const Shape *shape = vm->shapes[value_as_object(object)->shape];
    int slot = shape_slot(shape, key);
    Value *field = slot < 0 ? NULL : table_slot(value_as_table(object), shape, (unsigned)slot);
    return field && *field != VALUE_NIL ? field : NULL;
}

/* C may make its names up as it goes, so they count as computed keys. */
ALWAYS_INLINE void set_named(lua_State *state, Value object, const char *name) {
    String *key = api_name(state, name);
    Value *field = present_field(state->vm, object, key);
    if (field) {
        *field = api_pop(state);
        gc_barrier(state->vm, value_as_object(object), *field);
        return;
    }
    access_set(state->vm, object, value_from_object(key), api_peek(state, -1));
    api_drop(state, 1);
}

void lua_setglobal(lua_State *state, const char *name) {
    set_named(state, value_from_object(state->vm->globals), name);
}

void lua_setfield(lua_State *state, int index, const char *name) {
    set_named(state, api_value(state, index), name);
}

void lua_settable(lua_State *state, int index) {
    access_set(state->vm, api_value(state, index), api_peek(state, -2), api_peek(state, -1));
    api_drop(state, 2);
}

/* Does the usual store: of something other than nil over an array item. */
ALWAYS_INLINE bool overwrite_item(lua_State *state, int index, int64_t key) {
    Value table;
    Value *item = present_item(state, index, key, &table);
    if (!item || state->stack->top[-1] == VALUE_NIL)
        return false;
    *item = *--state->stack->top;
    gc_barrier(state->vm, value_as_object(table), *item);
    return true;
}

static __attribute__((noinline)) void set_item(lua_State *state, int index, int64_t key) {
    Vm *vm = state->vm;
    access_set(vm, api_value(state, index), value_from_integer(vm, key), api_peek(state, -1));
    api_drop(state, 1);
}

static __attribute__((noinline)) void set_item_raw(lua_State *state, int index, int64_t key) {
    Vm *vm = state->vm;
    Table *table = table_at(state, index);
    Value value = api_pop(state);
    table_set_integer(vm, table, key, value);
    if (table == vm->registry && key == LUA_RIDX_GLOBALS && value_is(value, KIND_TABLE))
        vm->globals = value_as_table(value);
}

void lua_seti(lua_State *state, int index, lua_Integer key) {
    if (!overwrite_item(state, index, key))
        set_item(state, index, key);
}

void lua_rawseti(lua_State *state, int index, lua_Integer key) {
    if (!overwrite_item(state, index, key))
        set_item_raw(state, index, key);
}

void lua_rawset(lua_State *state, int index) {
    table_set(state->vm, table_at(state, index), api_peek(state, -2), api_peek(state, -1));
    api_drop(state, 2);
}

void lua_rawsetp(lua_State *state, int index, const void *pointer) {
    Table *table = table_at(state, index);
    table_set(state->vm, table, value_from_light(state->vm, pointer), api_pop(state));
}

/* Metatables. */

int lua_getmetatable(lua_State *state, int index) {
    const Table *metatable = value_metatable(state->vm, api_value(state, index));
    if (metatable)
        api_push(state, value_from_object(metatable));
    return metatable != NULL;
}

/* C makes a file by giving a luaL_Stream the metatable of files. A script cannot. */
static void recognize_file(Vm *vm, Value value) {
    Value name = value_metamethod(vm, value, META_NAME);
    if (value_as_userdata(value)->size >= sizeof(luaL_Stream) && value_is(name, KIND_STRING) &&
        strcmp(value_as_string(name)->bytes, LUA_FILEHANDLE) == 0)
        value_as_object(value)->flags |= USERDATA_IS_STREAM;
}

int lua_setmetatable(lua_State *state, int index) {
    Value value = api_value(state, index);
    value_set_metatable(state->vm, value,
                        api_peek(state, -1) == VALUE_NIL ? NULL : table_at(state, -1));
    api_drop(state, 1);
    if (api_type_of(value) == LUA_TUSERDATA)
        recognize_file(state->vm, value);
    return true;
}

/* Userdata. */

void *lua_newuserdatauv(lua_State *state, size_t size, int user_values) {
    if (size > PTRDIFF_MAX)
        vm_operation_error(state->vm, "memory allocation error: block too big");
    Userdata *userdata = userdata_new(state->vm, size);
    userdata_give_values(state->vm, userdata, user_values);
    api_push_new(state, userdata);
    return userdata->bytes;
}

int lua_getiuservalue(lua_State *state, int index, int number) {
    Value value = userdata_get_value(state->vm, api_value(state, index), number);
    if (value != VALUE_UNKNOWN)
        return api_push_typed(state, value);
    api_push(state, VALUE_NIL);
    return LUA_TNONE;
}

int lua_setiuservalue(lua_State *state, int index, int number) {
    Value userdata = api_value(state, index);
    return userdata_set_value(state->vm, userdata, number, api_pop(state));
}
