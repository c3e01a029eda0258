/* What the libFuzzer targets share. A finding is a sanitizer's report, or a call of target_fail. */
#ifndef TVM_TESTS_FUZZ_TARGET_H
#define TVM_TESTS_FUZZ_TARGET_H

#include "vm/bytecode/prototype.h"

/* libFuzzer's entry, which each target defines. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void target_fail(const char *format, ...) PRINTF_LIKE(1);

/* Does with a loaded chunk all that tvm may: lists and quickens every function, and interprets the
 * main one for a moment, without a library. Takes over the reference. */
void target_exercise(Prototype *main);

/* Calls the function that the script at `path` returns, in tvm and in Lua's own library, and
 * compares the strings that they make of the input. A process has one such script. */
void target_compare(const char *path, const uint8_t *data, size_t size);

#endif
