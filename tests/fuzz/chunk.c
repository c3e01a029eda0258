/* The input is the body of a binary chunk. It gets a correct header and checksum, so that the
 * reader and the verifier decide. Whatever they accept must be safe to run. */
#include "tests/fuzz/target.h"
#include "vm/bytecode/binary_format.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    BinaryHeader header = binary_header((const char *)data, size);
    char *bytes = memory_zeroed(sizeof header + size, 1);
    memcpy(bytes, &header, sizeof header);
    memcpy(bytes + sizeof header, data, size);
    char *error = NULL;
    Prototype *main = prototype_undump(bytes, sizeof header + size, "=input", &error);
    free(bytes);
    free(error);
    if (main)
        target_exercise(main);
    return 0;
}
