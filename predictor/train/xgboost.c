/* Finds the library and its functions. */
#include "predictor/train/xgboost.h"

#include <dlfcn.h>
#include <stdlib.h>

const char *xgboost_load(Xgboost *xgboost) {
    /* The data is small, and one thread sums in the same order on every machine. */
    setenv("OMP_NUM_THREADS", "1", 1);
    void *library = dlopen("libxgboost.so.0", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        library = dlopen("libxgboost.so", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return dlerror();
#define X(name)                                                                                    \
    xgboost->name = dlsym(library, #name);                                                         \
    if (!xgboost->name)                                                                            \
        return dlerror();
    XGBOOST_FUNCTIONS(X)
#undef X
    return NULL;
}
