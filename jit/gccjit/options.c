/* GCC's options. */
#include "jit/gccjit/options.h"

#include "vm/base.h"

static const char *const OPTIONS[] = {
    "-O2",
    "-fwrapv",
    "-ffp-contract=off",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fsignaling-nans",
    "-fno-stack-protector",
    "-fcf-protection=none",
    "-fno-asynchronous-unwind-tables",
    "-fno-semantic-interposition",
    "-fno-plt",
    "-fno-inline",
    "-fno-delete-null-pointer-checks",
};

void options_apply(gcc_jit_context *context) {
    gcc_jit_context_set_bool_allow_unreachable_blocks(context, true);
    gcc_jit_context_set_bool_print_errors_to_stderr(context, false);
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        gcc_jit_context_add_command_line_option(context, OPTIONS[i]);
}
