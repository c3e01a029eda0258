/* GCC's options, each with its reason.
 *
 * The code arrives optimized, so GCC is left with selecting instructions, allocating registers and
 * laying out blocks. Starting from -O1, every pass that only looks again for what tvm's own passes
 * have found is turned off. docs/worker.md has the measurements. */
#include "jit/gccjit/options.h"

#include "vm/base.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { OPTION_BYTES = 64 };

/* Passes have no stable names, and an unknown one is an error. Other versions run them all. */
enum { VERSION_OF_PASS_NAMES = 12 };

typedef enum Condition { ALWAYS, IF_PASSES_KNOWN, IF_X86, IF_SSE4, IF_AVX, IF_BMI } Condition;

/* Each word of `words`, after `prefix`, is an option. */
typedef struct OptionGroup {
    Condition condition;
    const char *prefix, *words;
} OptionGroup;

static const OptionGroup OPTIONS[] = {
    /* libgccjit would make an error of any warning. */
    {ALWAYS, "-", "O1 w"},

    /* Meaning. Words wrap, and any store may change any memory. */
    {ALWAYS, "-f", "wrapv no-strict-aliasing no-delete-null-pointer-checks"},
    /* Each float operation is rounded, and `x * -1` is no negation, which would flip a NaN. */
    {ALWAYS, "-f", "fp-contract=off signaling-nans"},
    /* Rare calls push onto the stack without GCC's knowledge. */
    {IF_X86, "-m", "no-red-zone"},

    /* Nothing from the C library, and nothing that nobody reads. Errors leave by longjmp. */
    {ALWAYS, "-f", "no-math-errno no-stack-protector no-stack-clash-protection cf-protection=none"},
    {ALWAYS, "-f", "no-asynchronous-unwind-tables no-unwind-tables no-ident"},
    /* A function calls itself directly, and libm without a PLT. */
    {ALWAYS, "-f", "no-semantic-interposition no-plt"},

    /* The processor, since libgccjit rejects -march=native. Floor and ceiling in one instruction;
     * three operands, and no false dependency in conversions; shifts by any register. */
    {IF_SSE4, "-m", "sse4.1"},
    {IF_AVX, "-m", "avx no-vzeroupper"},
    {IF_BMI, "-m", "bmi bmi2"},

    /* Worth their time, from -O2. Blocks are laid out in likely traces. */
    {ALWAYS, "-f", "reorder-blocks-algorithm=stc"},
    /* Without `=16`: GCC keeps such a value as text, and reads it in the next job, after libgccjit
       has freed it. */
    {ALWAYS, "-f", "align-functions align-loops"},
    /* Without this, a float that lives across any call lives on the stack throughout. */
    {ALWAYS, "-f", "caller-saves"},

    /* A branch on what the blocks before it have just set. */
    {IF_PASSES_KNOWN, "-fenable-tree-", "thread1"},

    /* Allocating registers loop by loop adds a tenth to the time, and moves to every exit. */
    {ALWAYS, "-f", "ira-region=one"},
    /* Four instructions seldom become one. */
    {ALWAYS, "--param=", "max-combine-insns=3"},

    /* Done already: constants, value numbering, aliases, dead stores, loops, inlining. Hoisting in
     * RTL stays on, as it keeps 64-bit constants in spare registers. */
    {ALWAYS, "-fno-tree-", "ccp bit-ccp copy-prop fre dominator-opts reassoc slsr sink"},
    {ALWAYS, "-fno-tree-", "pta sra dse phiprop cselim builtin-call-dce ch loop-optimize"},
    {ALWAYS, "-fno-", "ssa-backprop forward-propagate dse dce"},
    {ALWAYS, "-fno-", "move-loop-stores inline early-inlining inline-functions-called-once"},
    {ALWAYS, "-fno-ipa-", "pure-const modref profile reference reference-addressable"},
    /* Nothing here for them to do. */
    {ALWAYS, "-fno-", "split-wide-types compare-elim combine-stack-adjustments branch-count-reg"},

    /* Passes without a switch of their own. These run many times, and once is enough: what remains
     * is forwprop2 to fold addresses and conditions, phiopt2 for minima and maxima, and dce7. */
    {IF_PASSES_KNOWN, "-fdisable-tree-",
     "forwprop1 forwprop3 forwprop4 phiopt1 phiopt3 phiopt4 mergephi1 mergephi2 mergephi3 "
     "cddce1 cddce3 dce2 dce3 dce4"},
    /* These serve warnings, inlining, and parts of C that low-level code lacks. */
    {IF_PASSES_KNOWN, "-fdisable-tree-",
     "walloca1 walloca2 waccess1 waccess2 waccess3 wrestrict early_objsz objsz1 strlen1 fab1 "
     "local-fnsummary1 local-fnsummary2 einline retslot nrv stdarg cplxlower1 veclower21 "
     "switchlower1 sincos laddress adjust_alignment"},
    /* These would join guards into one branch, and lose their probabilities. */
    {IF_PASSES_KNOWN, "-fdisable-tree-", "ifcombine iftoswitch"},
    /* Value numbering again, before and after register allocation; a third if-conversion. */
    {IF_PASSES_KNOWN, "-fdisable-rtl-", "cse1 postreload ce3"},

    /* GCC sizes its heap by the machine's memory, and would grow to 300 MB. */
    {ALWAYS, "--param=", "ggc-min-heapsize=16384 ggc-min-expand=100"},
};

static bool holds(Condition condition) {
    switch (condition) {
    case ALWAYS: return true;
    case IF_PASSES_KNOWN: return gcc_jit_version_major() == VERSION_OF_PASS_NAMES;
#ifdef __x86_64__
    case IF_X86: return true;
    case IF_SSE4: return __builtin_cpu_supports("sse4.1");
    case IF_AVX: return __builtin_cpu_supports("avx");
    case IF_BMI: return __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#endif
    default: return false;
    }
}

static void add_words(gcc_jit_context *context, const char *prefix, const char *words) {
    for (words += strspn(words, " "); *words; words += strspn(words, " ")) {
        size_t length = strcspn(words, " ");
        char option[OPTION_BYTES];
        snprintf(option, sizeof option, "%s%.*s", prefix, (int)length, words);
        gcc_jit_context_add_command_line_option(context, option);
        words += length;
    }
}

void options_apply(gcc_jit_context *context) {
    gcc_jit_context_set_bool_allow_unreachable_blocks(context, true);
    gcc_jit_context_set_bool_print_errors_to_stderr(context, false);
    for (const OptionGroup *group = OPTIONS; group < OPTIONS + COUNT_OF(OPTIONS); group++)
        if (holds(group->condition))
            add_words(context, group->prefix, group->words);
    /* For experiments. The last of two opposed options wins. */
    const char *extra = getenv("TVM_JIT_OPTIONS");
    if (extra)
        add_words(context, "", extra);
}
