/* The samples in the user's terms: by function, by line, and as a tree of calls. */
#ifndef TVM_PROFILER_CPU_CPU_PROFILE_H
#define TVM_PROFILER_CPU_CPU_PROFILE_H

#include "profiler/cpu/call_tree.h"

extern const char *const activity_names[ACTIVITY_COUNT];

typedef struct CpuFunction {
    char *label;                /* "name (file:line)", or the name of a native or an activity */
    const Prototype *prototype; /* NULL unless it is a Lua function */
    uint32_t number;            /* its index in the profile */
    uint64_t self, total;
    uint64_t self_by_activity[ACTIVITY_COUNT];
    uint32_t stamp;
} CpuFunction;

/* Its own samples include those of the natives and the collector that it sets going. */
typedef struct CpuLine {
    const CpuFunction *function;
    uint32_t line;
    uint64_t samples;
} CpuLine;

/* One for each distinct stack of functions. The first is the root, without a function; any other
 * comes after its parent. */
typedef struct CpuCall {
    CpuFunction *function;
    uint32_t parent, first_child, next_sibling;
    uint64_t self, total;
} CpuCall;

typedef struct CpuProfile {
    uint64_t samples, by_activity[ACTIVITY_COUNT];
    VECTOR(CpuFunction *) functions; /* by falling self time */
    VECTOR(CpuLine) lines;           /* likewise */
    VECTOR(CpuCall) calls;
} CpuProfile;

/* `prototypes` are all that were ever loaded, and must outlive the profile. The state gives natives
 * their names. */
CpuProfile cpu_profile_make(const CallTree *tree, Prototype *const *prototypes, uint32_t count,
                            const Vm *vm);
void cpu_profile_free(CpuProfile *profile);

void cpu_profile_print(const CpuProfile *profile, FILE *out);

/* A line for each stack: its frames from the root on, with ';' between them, and its samples. */
void cpu_profile_write_folded(const CpuProfile *profile, FILE *out);

#endif
