/* The names and strings of one chunk, interned: equal texts are one Symbol. A symbol also carries
 * what its name means at the point the parser has reached, so resolving a name is one load. */
#ifndef TVM_VM_SYNTAX_SYMBOL_H
#define TVM_VM_SYNTAX_SYMBOL_H

#include "vm/base.h"

typedef struct Symbol {
    struct Variable *variable; /* the innermost one in scope */
    struct Label *label;       /* the innermost visible one */
    struct Goto *waiting;      /* the latest goto that has not found its label yet */
    const char *kept;          /* the generator's copy of the text, which outlives the tree */
    uint32_t length;
    uint16_t keyword; /* its TokenKind, or 0 */
    char bytes[];     /* these end with a zero */
} Symbol;

/* Empty when zeroed, but for `arena`. */
typedef struct SymbolTable {
    Arena *arena;
    struct SymbolSlot *slots;
    size_t count, capacity;
    size_t text_bytes; /* of all symbols, zeros included */
} SymbolTable;

Symbol *symbol_intern(SymbolTable *table, const char *bytes, size_t length);
Symbol *symbol_from_text(SymbolTable *table, const char *text);

/* The symbols live on in the arena. */
void symbol_table_release(SymbolTable *table);

#endif
