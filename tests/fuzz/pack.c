/* See pack.lua. */
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    target_compare("tests/fuzz/pack.lua", data, size);
    return 0;
}
