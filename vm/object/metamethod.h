/* The keys that mean something in a metatable. */
#ifndef TVM_VM_OBJECT_METAMETHOD_H
#define TVM_VM_OBJECT_METAMETHOD_H

/* ADD to BNOT are in the order of their opcodes. */
// clang-format off
#define METAMETHODS(X)                                                                             \
    X(ADD, add) X(SUB, sub) X(MUL, mul) X(DIV, div) X(IDIV, idiv) X(MOD, mod) X(POW, pow)          \
    X(BAND, band) X(BOR, bor) X(BXOR, bxor) X(SHL, shl) X(SHR, shr) X(UNM, unm) X(BNOT, bnot)      \
    X(INDEX, index) X(NEWINDEX, newindex) X(CALL, call) X(LEN, len) X(CONCAT, concat) X(EQ, eq)    \
    X(LT, lt) X(LE, le) X(CLOSE, close) X(GC, gc) X(MODE, mode) X(NAME, name)                      \
    X(TOSTRING, tostring) X(PAIRS, pairs) X(METATABLE, metatable)
// clang-format on

typedef enum Metamethod {
#define X(upper, lower) META_##upper,
    METAMETHODS(X)
#undef X
        META_COUNT
} Metamethod;

#endif
