/* The compiler, as a host sees it: attach it to a state, and hot code becomes native. */
#ifndef TVM_JIT_JIT_H
#define TVM_JIT_JIT_H

#include "profiler/code_map.h"
#include "profiler/profile.h"
#include "vm/vm.h"

enum {
    TRACE_COMPILE = 1,
    TRACE_QUEUE = 2,
    TRACE_INLINE = 4,
    TRACE_SPLIT = 8,
    TRACE_DEOPT = 16,
    TRACE_ASSUMPTIONS = 32,
    TRACE_WARNINGS = 64,
};

enum {
    REPORT_DEOPTS = 1,
    REPORT_BRANCHES = 2,
    REPORT_BOUNDARIES = 4,
    REPORT_SPECIALIZATIONS = 8,
    REPORT_EXPANSION = 16,
};

/* The first two are the host's to write. */
enum {
    DUMP_AST = 1,
    DUMP_BYTECODE = 2,
    DUMP_IR = 4,
    DUMP_CFG = 8,
    DUMP_GIMPLE = 16,
    DUMP_ASM = 32,
    DUMP_OBJECT = 64,
};

typedef struct JitOptions {
    Counting counting; /* COUNTING_OFF skips tier 1 */
    ProfileSource *profile;
    int max_tier;
    bool compile_immediately; /* each function before its first call */
    int32_t compile_after; /* if not zero: calls or iterations before a synchronous compilation */
    bool no_background, no_inline, no_split, no_osr;
    int64_t fail_guard;       /* if not zero: one in this many guards fails for no reason */
    const char *compile_only; /* NAME or FILE:LINE; NULL for all functions */
    unsigned trace, report, dump;
    struct Account *account;    /* needed for a trace or a report; otherwise it may be NULL */
    const char *dump_directory; /* NULL for stderr */
    const char *worker_path;
    const char *cache_folder; /* NULL for none */
    uint64_t cache_settings;  /* a hash of all options that change compiled code, the mode too */
    struct Store *store; /* states with the same one share their code and worker; may be NULL */

    /* Optional. Called when native code is installed, with the profile of each function in it. Only
     * instructions `first_pc` up to `end_pc` were compiled. */
    void (*compiled)(void *context, const Profile *profile, uint32_t first_pc, uint32_t end_pc);
    void *context;

    /* Optional. Called just before native code is installed; takes over the map. */
    void (*mapped)(Vm *vm, CodeMap *map);
} JitOptions;

typedef struct JitStatistics {
    uint64_t compiled;      /* units installed */
    uint64_t reused;        /* installed again, as a rule on another thread */
    uint64_t cache_hits;    /* installed from the cache */
    uint64_t inlined;       /* calls inlined in the units that were compiled */
    uint64_t deopts;        /* guards that failed, each counted once */
    uint64_t invalidations; /* units discarded because an assumption broke */
    double ir_seconds;      /* in tvm's own passes */
    double profile_seconds; /* the part of that in which profiles were made */
    double gcc_seconds;     /* waiting for the worker's results, whether or not the script ran */
    size_t worker_peak_bytes;
} JitStatistics;

/* For JitOptions.store, among states whose options are otherwise the same. */
struct Store *jit_store_new(const JitOptions *options);
void jit_store_release(struct Store *store);

/* Call before any code is loaded. Sets vm->counting, and all callbacks but `chunk_loaded` and
 * `exiting`. The worker starts when it is first needed. */
void jit_attach(Vm *vm, const JitOptions *options);

/* Brings the cache up to date, once no more Lua code will run on any thread. */
void jit_finish(Vm *vm);

/* Compiles a chunk that is not going to run: all of it, or only what has saved counts. False if the
 * worker failed, which has then been said. */
bool jit_compile_ahead(Vm *vm, Closure *chunk, bool only_profiled);

/* Puts that code in the cache, for runs with those settings. False with the reason in errno. */
bool jit_save_ahead(const Vm *vm, const Closure *chunk, uint64_t settings);

JitStatistics jit_statistics(const Vm *vm);

/* Moves what the state's native code has counted to the account. */
void jit_settle_account(const Vm *vm);

/* Frees the state's native code. The worker ends with the store, and is not waited for. No Lua code
 * may run afterwards; call it just before vm_free. A process that simply exits need not call it. */
void jit_detach(Vm *vm);

#endif
