/* The syntax tree of a chunk, with its names resolved. All of it lives in one arena.
 *
 * Nesting is limited, so a walk may recurse, with one exception: a chain such as a+b+c or a.b().c
 * may be of any length, and grows along `left`. Everything else that can be long is a list.
 *
 * A node's line is the one that lua5.4 reports for its operation. */
#ifndef TVM_VM_SYNTAX_AST_H
#define TVM_VM_SYNTAX_AST_H

#include "vm/syntax/source.h"
#include "vm/syntax/symbol.h"

typedef struct Expression Expression;
typedef struct Statement Statement;
typedef struct Function Function;

typedef struct Variable {
    Symbol *name;
    struct Variable *next;     /* in the list that declares it */
    struct Variable *outer;    /* its function's previous variable in scope */
    struct Variable *shadowed; /* what its name meant before */
    const Function *function;
    const Expression *literal; /* the value of a <const> variable that needs no slot */
    Expression *constructor;   /* the table that it starts as, if that is plain to see */
    uint32_t serial;           /* orders declarations and gotos */
    bool is_captured;          /* by another function */
    bool is_assigned;          /* after its declaration */
    bool is_constant, is_closed, is_environment;

    /* The generator's. */
    uint16_t slot, close_slot;
    uint32_t depth_after; /* slots in use between the statements that see it as innermost */
    uint32_t info;        /* its index among the function's LocalInfo */
} Variable;

/* A label, or the exit of a loop. */
typedef struct Label {
    Symbol *name;
    struct Label *outer;    /* the previous visible label */
    struct Label *shadowed; /* one of the same name in an enclosing function */
    const Function *function;
    Variable *innermost; /* of the variables in scope here, or NULL */
    uint32_t line;
    uint32_t target; /* the generator's */
} Label;

/* A goto or a break. */
typedef struct Goto {
    Label *label;
    Symbol *name;                /* NULL for a break */
    struct Goto *earlier;        /* of those in its function that had to wait for their label */
    struct Goto *earlier_waiter; /* for the same name */
    uint32_t line, serial;
} Goto;

typedef enum __attribute__((packed)) ExpressionKind {
    EXPRESSION_NIL,
    EXPRESSION_FALSE,
    EXPRESSION_TRUE,
    EXPRESSION_INTEGER,
    EXPRESSION_FLOAT,
    EXPRESSION_STRING,
    EXPRESSION_LOCAL,   /* variable */
    EXPRESSION_UPVALUE, /* variable, upvalue */
    EXPRESSION_FIELD,   /* left.name, for a short name; a global is a field of _ENV */
    EXPRESSION_INDEX,   /* left[right] */
    EXPRESSION_METHOD,  /* left:name, only as the left of a call */
    EXPRESSION_CALL,    /* left(arguments) */
    EXPRESSION_BINARY,  /* left operation right */
    EXPRESSION_CONCAT,  /* left .. right */
    EXPRESSION_UNARY,   /* operation left */
    EXPRESSION_AND,     /* items, two or more, up to `last` */
    EXPRESSION_OR,
    EXPRESSION_VARARG,
    EXPRESSION_FUNCTION,
    EXPRESSION_TABLE,      /* items, later_fields */
    EXPRESSION_NAMED_ITEM, /* name = left, for a short name; only in a table */
    EXPRESSION_KEYED_ITEM, /* [left] = right; only in a table */
} ExpressionKind;

/* Each has an opcode of the same name. */
// clang-format off
#define OPERATIONS(X)                                                                              \
    X(ADD) X(SUB) X(MUL) X(DIV) X(IDIV) X(MOD) X(POW) X(BAND) X(BOR) X(BXOR) X(SHL) X(SHR)         \
    X(NEGATE) X(BNOT) X(NOT) X(LENGTH)                                                             \
    X(EQUAL) X(NOT_EQUAL) X(LESS) X(LESS_EQUAL) X(GREATER) X(GREATER_EQUAL)
// clang-format on

typedef enum __attribute__((packed)) Operation {
#define X(name) OPERATION_##name,
    OPERATIONS(X)
#undef X
} Operation;

/* The most fields that a table is expected to have, however many the source shows. */
enum { EXPECTED_FIELD_LIMIT = 64 };

typedef struct FieldName {
    const Symbol *name;
    struct FieldName *next;
} FieldName;

struct Expression {
    ExpressionKind kind;
    Operation operation;
    bool is_parenthesized;
    bool has_call;       /* evaluating it makes a call */
    bool gets_metatable; /* it is the first argument of setmetatable */
    SourcePosition position;
    Expression *next; /* in its list */
    union {
        int64_t integer;
        double number;
        Symbol *string;
        uint32_t upvalue;
        Function *function;
        Expression *left, *items;
    };
    union {
        Variable *variable; /* also of a literal that a <const> variable stands for */
        Symbol *name;
        Expression *right, *arguments, *last;
        FieldName *later_fields; /* distinct ones that its function goes on to assign */
    };
};

typedef struct Block {
    Statement *statements;
    SourcePosition end; /* of its last token */
} Block;

typedef struct Clause {
    Expression *condition; /* NULL for `else` */
    SourcePosition then;
    Block body;
    struct Clause *next;
} Clause;

typedef struct Loop {
    Variable *state;      /* the hidden variables of a `for` */
    Variable *variables;  /* its visible ones */
    Expression *values;   /* what a `for` runs over, or the condition */
    SourcePosition entry; /* of the `do` of a `for` */
    Block body;
    Label exit;
} Loop;

typedef enum StatementKind {
    STATEMENT_CALL,           /* values */
    STATEMENT_ASSIGN,         /* targets = values */
    STATEMENT_LOCAL,          /* variables = values */
    STATEMENT_LOCAL_FUNCTION, /* the same, with one of each */
    STATEMENT_RETURN,         /* values */
    STATEMENT_DO,             /* block */
    STATEMENT_IF,             /* clauses */
    STATEMENT_WHILE,          /* loop, as for the next three */
    STATEMENT_REPEAT,
    STATEMENT_NUMERIC_FOR,
    STATEMENT_GENERIC_FOR,
    STATEMENT_GOTO, /* jump */
    STATEMENT_LABEL,
} StatementKind;

struct Statement {
    StatementKind kind;
    SourcePosition position, end;
    Statement *next;
    union {
        struct {
            union {
                Expression *targets;
                Variable *variables;
            };
            Expression *values;
        };
        Block block;
        Clause *clauses;
        Loop *loop;
        Goto *jump;
        Label *label;
    };
};

/* One upvalue of a function. */
typedef struct Capture {
    Variable *variable;
    uint32_t outer_upvalue; /* unless the variable is the enclosing function's own */
    struct Capture *next;
} Capture;

struct Function {
    Symbol *name;
    const Function *enclosing;
    Variable *parameters;
    Capture *captures;
    uint32_t capture_count;
    bool is_vararg;
    uint32_t first_line, last_line;
    Block body;
    SourcePosition end;
};

typedef struct SyntaxTree {
    Arena arena;
    Function *main;
    size_t text_bytes; /* of all its symbols, zeros included */
} SyntaxTree;

/* On success the caller releases the tree's arena. On a syntax error sets `*error` to a message for
 * the caller to free, and returns false. Beyond the allowance it does so with NULL. */
bool syntax_parse(Allowance allowance, const char *text, size_t length, const char *chunk_name,
                  SyntaxTree *tree, char **error);

static inline bool expression_is_literal(const Expression *expression) {
    return expression->kind <= EXPRESSION_STRING;
}

/* For a literal. */
static inline bool expression_is_truthy(const Expression *expression) {
    return expression->kind > EXPRESSION_FALSE;
}

static inline bool expression_is_variable(const Expression *expression) {
    return expression->kind == EXPRESSION_LOCAL || expression->kind == EXPRESSION_UPVALUE;
}

static inline bool expression_is_comparison(const Expression *expression) {
    return expression->kind == EXPRESSION_BINARY && expression->operation >= OPERATION_EQUAL;
}

/* Whether it can give any number of values. */
static inline bool expression_is_multiple(const Expression *expression) {
    return (expression->kind == EXPRESSION_CALL || expression->kind == EXPRESSION_VARARG) &&
           !expression->is_parenthesized;
}

#endif
