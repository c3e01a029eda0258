/* Values between C and the stack, and Lua's operators on them. */
#include "vm/api/stack.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"

const int8_t api_types_by_kind[KIND_COUNT] = {
    [KIND_NIL] = LUA_TNIL,           [KIND_FALSE] = LUA_TBOOLEAN,
    [KIND_TRUE] = LUA_TBOOLEAN,      [KIND_SMALL_INTEGER] = LUA_TNUMBER,
    [KIND_FLOAT] = LUA_TNUMBER,      [KIND_BIG_INTEGER] = LUA_TNUMBER,
    [KIND_STRING] = LUA_TSTRING,     [KIND_TABLE] = LUA_TTABLE,
    [KIND_CLOSURE] = LUA_TFUNCTION,  [KIND_NATIVE] = LUA_TFUNCTION,
    [KIND_USERDATA] = LUA_TUSERDATA, [KIND_COROUTINE] = LUA_TTHREAD,
};

/* Asking. */

int lua_type(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value == API_NONE ? LUA_TNONE : api_type_of(value);
}

const char *lua_typename(UNUSED lua_State *state, int type) {
    static const char *const names[] = {"no value", "nil",   "boolean",  "userdata", "number",
                                        "string",   "table", "function", "userdata", "thread"};
    return names[type - LUA_TNONE];
}

int lua_isnumber(lua_State *state, int index) {
    return value_to_number(state->vm, api_value(state, index)) != VALUE_NIL;
}

int lua_isstring(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value_is(value, KIND_STRING) || value_is_number(value);
}

int lua_iscfunction(lua_State *state, int index) {
    return value_is(api_peek(state, index), KIND_NATIVE);
}

int lua_isinteger(lua_State *state, int index) {
    return value_is_integer(api_peek(state, index));
}

int lua_isuserdata(lua_State *state, int index) {
    return value_is(api_peek(state, index), KIND_USERDATA);
}

/* Reading. */

static __attribute__((noinline)) double convert_to_float(lua_State *state, int index, int *is) {
    Value number = value_to_number(state->vm, api_value(state, index));
    if (is)
        *is = number != VALUE_NIL;
    return number == VALUE_NIL ? 0 : value_as_number(number);
}

lua_Number lua_tonumberx(lua_State *state, int index, int *is_number) {
    Value value;
    if (!api_peek_quickly(state, index, &value) || value < VALUE_FLOAT_OFFSET)
        return convert_to_float(state, index, is_number);
    if (is_number)
        *is_number = true;
    return value_as_number(value);
}

static __attribute__((noinline)) int64_t convert_to_integer(lua_State *state, int index, int *is) {
    int64_t integer = 0;
    bool fits = value_to_integer(value_to_number(state->vm, api_value(state, index)), &integer);
    if (is)
        *is = fits;
    return fits ? integer : 0;
}

lua_Integer lua_tointegerx(lua_State *state, int index, int *is_integer) {
    Value value;
    if (!api_peek_quickly(state, index, &value) || !value_is_small(value))
        return convert_to_integer(state, index, is_integer);
    if (is_integer)
        *is_integer = true;
    return value_as_small(value);
}

int lua_toboolean(lua_State *state, int index) {
    return value_is_truthy(api_value(state, index));
}

const char *lua_tolstring(lua_State *state, int index, size_t *length) {
    Value value = api_peek(state, index);
    if (UNLIKELY(value_is_number(value))) {
        value = value_from_object(number_to_string(state->vm, value));
        api_store(state, index, value);
        api_poll(state->vm);
    }
    const String *string = value_is(value, KIND_STRING) ? value_as_string(value) : NULL;
    if (length)
        *length = string ? string->length : 0;
    return string ? string->bytes : NULL;
}

lua_Unsigned lua_rawlen(lua_State *state, int index) {
    Value value = api_value(state, index);
    switch (api_type_of(value)) {
    case LUA_TSTRING: return value_as_string(value)->length;
    case LUA_TTABLE: return (lua_Unsigned)table_length(value_as_table(value));
    case LUA_TUSERDATA: return value_as_userdata(value)->size;
    default: return 0;
    }
}

lua_CFunction lua_tocfunction(lua_State *state, int index) {
    const Native *native = value_to_foreign(api_peek(state, index));
    return native ? foreign_address(native) : NULL;
}

void *lua_touserdata(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value_is(value, KIND_USERDATA) ? value_address(value) : NULL;
}

lua_State *lua_tothread(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value_is(value, KIND_COROUTINE) ? api_state(state->vm, value_as_coroutine(value)) : NULL;
}

const void *lua_topointer(lua_State *state, int index) {
    Value value = api_peek(state, index);
    return value_is_object(value) && !value_is_number(value) ? value_address(value) : NULL;
}

/* Pushing. */

void lua_pushnil(lua_State *state) {
    api_push(state, VALUE_NIL);
}

void lua_pushboolean(lua_State *state, int truth) {
    api_push(state, value_from_boolean(truth));
}

void lua_pushnumber(lua_State *state, lua_Number number) {
    api_push(state, value_from_foreign_float(number));
}

static __attribute__((noinline)) void push_big(lua_State *state, int64_t integer) {
    api_push_new(state, value_as_pointer(value_from_big(state->vm, integer)));
}

void lua_pushinteger(lua_State *state, lua_Integer integer) {
    if (LIKELY(value_is_small(value_from_small(integer))))
        api_push(state, value_from_small(integer));
    else
        push_big(state, integer);
}

void lua_pushlightuserdata(lua_State *state, void *pointer) {
    api_push_new(state, value_as_pointer(value_from_light(state->vm, pointer)));
}

int lua_pushthread(lua_State *state) {
    api_push(state, value_from_object(state->coroutine));
    return state->coroutine == state->vm->main_coroutine;
}

static const char *push_string(lua_State *state, const String *string) {
    api_push_new(state, string);
    return string->bytes;
}

const char *lua_pushlstring(lua_State *state, const char *bytes, size_t length) {
    return push_string(state, string_new(state->vm, length ? bytes : "", length));
}

String *api_cache_name(lua_State *state, const char *text, Value *cached) {
    String *string = string_from_text(state->vm, text);
    if (string_is_short(string)) {
        *cached = value_from_object(string);
        gc_barrier(state->vm, &state->api->names->header, *cached);
    }
    return string;
}

const char *lua_pushstring(lua_State *state, const char *text) {
    if (text)
        return push_string(state, api_name(state, text));
    api_push(state, VALUE_NIL);
    return NULL;
}

const char *lua_pushvfstring(lua_State *state, const char *format, va_list arguments) {
    Vm *vm = state->vm;
    Buffer text;
    buffer_start(&text, vm);
    for (const char *mark; (mark = strchr(format, '%')); format = mark + 2) {
        buffer_add(&text, format, (size_t)(mark - format));
        switch (mark[1]) {
        case '%': buffer_add_byte(&text, '%'); break;
        case 'c': buffer_add_byte(&text, (char)va_arg(arguments, int)); break;
        case 'd': buffer_add_value(&text, value_from_small(va_arg(arguments, int))); break;
        case 'I': buffer_add_format(&text, "%lld", va_arg(arguments, lua_Integer)); break;
        case 'p': buffer_add_format(&text, "%p", va_arg(arguments, void *)); break;
        case 'U': utf8_add(&text, (uint32_t)va_arg(arguments, long)); break;
        case 'f':
            buffer_add_value(&text, value_from_foreign_float(va_arg(arguments, double)));
            break;
        case 's': {
            const char *piece = va_arg(arguments, const char *);
            buffer_add_text(&text, piece ? piece : "(null)");
            break;
        }
        default: vm_operation_error(vm, "invalid option '%%%c' to 'lua_pushfstring'", mark[1]);
        }
    }
    buffer_add_text(&text, format);
    return push_string(state, value_as_string(buffer_finish(&text)));
}

const char *lua_pushfstring(lua_State *state, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = lua_pushvfstring(state, format, arguments);
    va_end(arguments);
    return text;
}

size_t lua_stringtonumber(lua_State *state, const char *text) {
    size_t length = strlen(text);
    Number number;
    if (!number_parse_local(text, length, &number))
        return 0;
    if (number.is_float)
        lua_pushnumber(state, number.real);
    else
        lua_pushinteger(state, number.integer);
    return length + 1;
}

/* Operators. The operands stay on the stack while a metamethod runs. */

void lua_arith(lua_State *state, int operation) {
    static const Metamethod metamethods[] = {
        [LUA_OPADD] = META_ADD,   [LUA_OPSUB] = META_SUB,   [LUA_OPMUL] = META_MUL,
        [LUA_OPMOD] = META_MOD,   [LUA_OPPOW] = META_POW,   [LUA_OPDIV] = META_DIV,
        [LUA_OPIDIV] = META_IDIV, [LUA_OPBAND] = META_BAND, [LUA_OPBOR] = META_BOR,
        [LUA_OPBXOR] = META_BXOR, [LUA_OPSHL] = META_SHL,   [LUA_OPSHR] = META_SHR,
        [LUA_OPUNM] = META_UNM,   [LUA_OPBNOT] = META_BNOT,
    };
    int count = operation == LUA_OPUNM || operation == LUA_OPBNOT ? 1 : 2;
    Value result = operator_arithmetic(state->vm, api_peek(state, -count), api_peek(state, -1),
                                       metamethods[operation]);
    api_drop(state, count);
    api_push(state, result);
}

int lua_rawequal(lua_State *state, int first, int second) {
    Value a = api_peek(state, first), b = api_peek(state, second);
    return a != API_NONE && b != API_NONE && value_raw_equal(a, b);
}

int lua_compare(lua_State *state, int first, int second, int operation) {
    Value a = api_peek(state, first), b = api_peek(state, second);
    if (a == API_NONE || b == API_NONE)
        return false;
    if (operation == LUA_OPEQ)
        return operator_equal(state->vm, a, b);
    return (operation == LUA_OPLT ? operator_less : operator_less_equal)(state->vm, a, b);
}

void lua_len(lua_State *state, int index) {
    api_push(state, operator_length(state->vm, api_value(state, index)));
}

void lua_concat(lua_State *state, int count) {
    Vm *vm = state->vm;
    if (count == 0)
        lua_pushliteral(state, "");
    if (count <= 1)
        return;
    lua_xmove(state, api_state(vm, vm->running), count);
    Value result = operator_concat(vm, vm->execution.top - count, count);
    vm->execution.top -= count;
    api_push(state, result);
    api_poll(vm);
}
