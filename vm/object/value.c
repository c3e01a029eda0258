#include "vm/gc/collector.h"

Value value_from_big(Vm *vm, int64_t integer) {
    BigInteger *box = gc_allocate(vm, KIND_BIG_INTEGER, sizeof *box);
    box->value = integer;
    return value_from_object(box);
}

const char *kind_type_name(Kind kind) {
    switch (kind) {
    case KIND_NIL: return "nil";
    case KIND_FALSE:
    case KIND_TRUE: return "boolean";
    case KIND_SMALL_INTEGER:
    case KIND_FLOAT:
    case KIND_BIG_INTEGER: return "number";
    case KIND_STRING: return "string";
    case KIND_TABLE: return "table";
    case KIND_CLOSURE:
    case KIND_NATIVE: return "function";
    case KIND_COROUTINE: return "thread";
    default: return "userdata";
    }
}
