/* Borrows a state for its loader, which knows about byte-order marks and "#!" lines. */
#include "predictor/source_file.h"

#include "vm/library/library.h"
#include "vm/object/function.h"

#include <sys/stat.h>

Prototype *source_file_compile(const char *path, char **error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        *error = source_message("cannot read %s: it is not a regular file", path);
        return NULL;
    }
    Vm *vm = vm_new();
    Value function = library_load_file(vm, path, "t");
    Prototype *prototype = NULL;
    if (function == VALUE_NIL) {
        *error = memory_copy_text(value_as_string(vm->error)->bytes);
    } else {
        prototype = value_as_closure(function)->routine->prototype;
        prototype_retain(prototype);
    }
    vm_free(vm);
    return prototype;
}
