/* Where each instruction of a unit of native code comes from: a function and its bytecode
 * instruction, and the inlined calls that led there. The compiler makes these for the CPU sampler.
 * A map never changes, and stays valid after its code is gone, as long as the prototypes do. */
#ifndef TVM_PROFILER_CODE_MAP_H
#define TVM_PROFILER_CODE_MAP_H

#include "vm/bytecode/prototype.h"

#define CODE_NO_CALLER UINT32_MAX

typedef struct CodePosition {
    const Prototype *prototype;
    uint32_t pc;
    uint32_t caller;   /* the position of the inlined call, or CODE_NO_CALLER */
    bool is_tail_call; /* the function has replaced that caller */
} CodePosition;

/* It ends where the next begins. */
typedef struct CodeRange {
    uint32_t offset, position;
} CodeRange;

typedef struct CodeMap {
    uintptr_t start, end;
    uintptr_t stub_start, stub_end; /* through which its rare calls go: see jit/gccjit/rare.h */
    CodePosition *positions;
    uint32_t range_count;
    CodeRange ranges[]; /* by rising offset */
} CodeMap;

/* All the maps of a run. Its entries lie side by side, since a sample has to search them with cold
 * caches. One thread may add to it while signal handlers search. */
typedef struct CodeIndex {
    struct CodeSpan *spans;
    uint32_t count;
} CodeIndex;

/* Takes over the map. */
void code_index_add(CodeIndex *index, CodeMap *map);

/* NULL if the address is in no unit. */
const CodeMap *code_index_find(const CodeIndex *index, uintptr_t address);
bool code_index_has_stub(const CodeIndex *index, uintptr_t address);

/* The address must be in the map's code. */
const CodePosition *code_map_position(const CodeMap *map, uintptr_t address);

static inline const CodePosition *code_map_caller(const CodeMap *map, const CodePosition *callee) {
    return callee->caller == CODE_NO_CALLER ? NULL : &map->positions[callee->caller];
}

#endif
