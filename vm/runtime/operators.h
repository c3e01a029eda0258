/* The full meaning of Lua's operators, metamethods and errors included. The interpreter and
 * compiled code put fast paths in front of these and nothing else. */
#ifndef TVM_VM_RUNTIME_OPERATORS_H
#define TVM_VM_RUNTIME_OPERATORS_H

#include "vm/vm.h"

/* META_ADD to META_BNOT. A unary operator takes its operand twice. */
Value operator_arithmetic(Vm *vm, Value a, Value b, Metamethod operation);

/* The metamethod of `a`, or else that of `b`, or nil. */
Value operator_metamethod(const Vm *vm, Value a, Value b, Metamethod operation);

bool operator_equal(Vm *vm, Value a, Value b);
bool operator_less(Vm *vm, Value a, Value b);
bool operator_less_equal(Vm *vm, Value a, Value b);
Value operator_length(Vm *vm, Value value);

/* `values` are stack slots in use, which it may overwrite. */
Value operator_concat(Vm *vm, Value *values, int64_t count);

/* The same if all are strings or numbers, else VALUE_UNKNOWN. Runs no Lua code and writes no slot.
 */
Value operator_concat_plain(Vm *vm, const Value *values, int64_t count);

bool value_raw_equal(Value a, Value b);

/* A number as it is, a numeric string converted, anything else nil. */
Value value_to_number(Vm *vm, Value value);

/* The same, to an integer; false if the value has no exact one. */
bool value_to_integer(Value value, int64_t *integer);

String *number_to_string(Vm *vm, Value number);

/* As tostring does, __tostring and __name included. */
String *value_to_string(Vm *vm, Value value);

/* Checks a numeric for's start, limit and step, in this order in `slots`, and makes them all
 * integers or all floats. A float limit of an integer loop is rounded and clipped; where that
 * cannot express a loop that does not run, the start is changed too. */
void operator_for_prepare(Vm *vm, Value slots[3]);

#endif
