/* The C functions that compiled code calls, through its link table. All their parameters and
 * results are 64 bits wide. */
#ifndef TVM_JIT_RUNTIME_HELPERS_H
#define TVM_JIT_RUNTIME_HELPERS_H

#include "vm/base.h"

/* A helper named jit_at_* takes the VM, the frame's base and a site first, and may do anything. The
 * others neither run Lua code nor collect, and raise no error but for memory. */
// clang-format off
#define HELPERS(X)                                                                                 \
    X(ENTER, jit_enter) X(ENTER_VARARG, frame_enter_vararg) X(EXIT, jit_exit)                      \
    X(CALL, jit_call) X(CALL_NATIVE, jit_call_native) X(TAIL_CALL, jit_tail_call)                  \
    X(RETURN, frame_return) X(SPREAD_RESULTS, frame_spread_results) X(MOVE_RESULTS, jit_move_results)\
    X(POLL, jit_at_poll) X(VARARGS, jit_at_varargs) X(ARITHMETIC, jit_at_arithmetic)               \
    X(COMPARE, jit_at_compare) X(LENGTH, jit_at_length) X(CONCAT, jit_at_concat)                   \
    X(GET, jit_at_get) X(SET, jit_at_set) X(GET_FIELD, jit_at_get_field)                           \
    X(SET_FIELD, jit_at_set_field) X(INIT_INDEX, jit_at_init_index) X(INIT_LIST, jit_at_init_list) \
    X(FOR_PREPARE, jit_at_for_prepare) X(MARK_CLOSE, jit_at_mark_close) X(CLOSE, jit_at_close)     \
    X(TRY_GET, access_try_get) X(TRY_GET_FIELD, jit_try_get_field) X(TRY_SET, jit_try_set)         \
    X(TRY_SET_FIELD, jit_try_set_field) X(TRY_COMPARE, jit_try_compare)                            \
    X(TRY_LENGTH, jit_try_length) X(TRY_CONCAT, operator_concat_plain)                             \
    X(TRY_GET_METATABLE, jit_try_get_metatable) X(RAW_GET, table_get) \
    X(TRY_SET_METATABLE, jit_try_set_metatable) X(COPY_VARARGS, frame_copy_varargs)                              \
    X(ALLOCATE, jit_allocate) X(CONSTRUCT, constructor_run) X(BOX_BIG, value_from_big)             \
    X(BOX_BIG_INTO, jit_box_big_into) X(BARRIER, gc_barrier_slow) X(FOR_RUNS, jit_for_runs)        \
    X(FOR_ADVANCE, for_advance) X(ITERATE_START, iterate_start) X(ITERATE_NEXT, iterate_next)      \
    X(TYPE_NAME, jit_type_name) X(SUBSTRING, library_substring) X(SHIFT_LEFT, jit_shift_left)          \
    X(AUDIT_OPERANDS, audit_operands) X(AUDIT_CALLEE, audit_callee)                                \
    X(RANDOM_FLOAT, library_random_float) X(RANDOM_INTEGER, library_random_integer)                \
    X(FLOAT_MODULO, float_modulo) X(FLOAT_POWER, float_power) X(SIN, sin) X(COS, cos) X(EXP, exp)
// clang-format on

typedef enum Helper {
#define X(name, function) HELPER_##name,
    HELPERS(X)
#undef X
} Helper;

uintptr_t helper_address(Helper helper);
const char *helper_name(Helper helper);

/* An inline cache in the link table: where tables of one shape keep a field. */
typedef struct InlineCache {
    uint16_t shape;
    uint16_t is_outside; /* in the table's Fields, rather than in the Table */
    uint32_t offset;     /* in bytes */
} InlineCache;

#endif
