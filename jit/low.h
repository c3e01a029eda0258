/* The low-level code that tvm sends to its worker: functions made of C-like statements over typed
 * variables. It knows nothing of Lua and holds no address. Addresses are integers that come from
 * the parameters or from memory, and any store may change any memory. */
#ifndef TVM_JIT_LOW_H
#define TVM_JIT_LOW_H

#include "vm/base.h"

typedef enum LowType { LOW_WORD, LOW_FLOAT, LOW_BOOL } LowType;

/* The first LOW_PARAMETER_COUNT variables are the function's parameters, all words. It returns a
 * word. */
enum { LOW_PARAMETER_COUNT = 4, LOW_ARGUMENT_LIMIT = 6 };

typedef uint32_t LowVariableId;
#define LOW_NO_VARIABLE UINT32_MAX

typedef struct LowVariable {
    uint64_t bits; /* of a constant */
    uint32_t type; /* a LowType */
    uint32_t is_constant;
} LowVariable;

/* `target = a OP b` unless it says otherwise. Word arithmetic wraps. */
typedef enum LowOperation {
    LOW_MOVE,
    /* Words or floats. Word division is signed and truncates; the divisor is never 0 or -1. */
    LOW_ADD,
    LOW_SUBTRACT,
    LOW_MULTIPLY,
    LOW_DIVIDE,
    LOW_NEGATE,
    /* Words. Shift counts are below 64. AND and OR also take bools. */
    LOW_REMAINDER,
    LOW_AND,
    LOW_OR,
    LOW_XOR,
    LOW_SHIFT_LEFT,
    LOW_SHIFT_RIGHT,
    LOW_SHIFT_SIGNED,
    /* Floats. */
    LOW_SQRT,
    LOW_FLOOR,
    LOW_CEIL,
    LOW_ABS,
    /* A bool of a bool. */
    LOW_NOT,
    /* To the target's type: by value (words are signed, floats in range), or keeping the bits. */
    LOW_CONVERT,
    LOW_BITCAST,
    /* To a bool. Words or floats; BELOW compares words without sign. */
    LOW_EQUAL,
    LOW_NOT_EQUAL,
    LOW_LESS,
    LOW_LESS_EQUAL,
    LOW_BELOW,
    LOW_BELOW_EQUAL,
    /* At address a + offset, `width` bytes, extended with zeros. A store's value is b. A
     * volatile load reads anew each time, as long as its value is used. */
    LOW_LOAD,
    LOW_LOAD_VOLATILE,
    LOW_STORE,
    /* An address in the current native frame. */
    LOW_STACK_ADDRESS,
    /* Adds `a`, as it is at the time of the call, to the arguments of the block's next call. */
    LOW_ARGUMENT,
    /* Calls address `a`, or this same function if `a` is LOW_NO_VARIABLE. The result has the
     * target's type; without a target it is dropped. A call of words that is reached only with a
     * probability up to 0.01 is slower, but costs the code around it nothing: see gccjit/rare.h. */
    LOW_CALL,
    /* Starts block number `a`. A function's first statement is a label, its entry, to which nothing
     * jumps. Each block ends with exactly one of the operations below. Some may be unreachable. */
    LOW_LABEL,
    LOW_JUMP,      /* to block a */
    LOW_BRANCH,    /* if a, to block b, else to block `target` */
    LOW_RETURN,    /* a */
    LOW_TAIL_CALL, /* as LOW_CALL, with at most 4 word arguments, in place of this native frame */
} LowOperation;

typedef struct LowStatement {
    uint16_t operation;
    uint16_t width;
    uint32_t target, a, b;
    union {
        int32_t offset;
        float probability; /* of a branch's condition; negative if nothing is known */
    };
    uint32_t position; /* the sender's own number for where the statement comes from */
} LowStatement;

typedef struct LowFunction {
    char name[96]; /* a C identifier, unique in its job: the symbol to export */
    uint32_t block_count;
    VECTOR(LowVariable) variables;
    VECTOR(LowStatement) statements;
} LowFunction;

/* What a job may ask for besides its code. Positions can change the order of instructions
 * and the choice of registers; the rest changes nothing. */
typedef enum LowWant {
    WANT_ASSEMBLY = 1,
    WANT_GIMPLE = 2,
    WANT_POSITIONS = 4, /* tables in the object, and marks in the assembly */
    WANT_UNWINDING = 8, /* what a debugger needs for a backtrace */
} LowWant;

/* Under its name and this suffix, each function exports pairs of 32-bit words, by rising offset:
 * from this offset on, a program counter is in that position. They end with its size and
 * UINT32_MAX. */
#define LOW_POSITIONS_SUFFIX ".positions"

/* A line of assembly that says where the instructions after it come from. */
#define LOW_POSITION_MARK ".Lposition%u_"

/* An object that makes rare calls exports the bounds of their stub. */
#define LOW_STUB_START "tvm.rare_call"
#define LOW_STUB_END "tvm.rare_call.end"

#endif
