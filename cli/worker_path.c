#include "cli/worker_path.h"

#include "vm/base.h"

#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORKER_NAME "tvm-jit"

static bool try_folder(char path[PATH_MAX], const char *folder, size_t length, const char *step) {
    return snprintf(path, PATH_MAX, "%.*s%s/" WORKER_NAME, (int)length, folder, step) < PATH_MAX &&
           access(path, X_OK) == 0;
}

static bool try_near(char path[PATH_MAX], const char *file, const char *step) {
    const char *slash = strrchr(file, '/');
    return try_folder(path, file, slash ? (size_t)(slash - file) : 0, step);
}

/* From PREFIX/lib, or from the build's lib. */
static bool try_near_library(char path[PATH_MAX]) {
    Dl_info information;
    struct link_map *module = NULL;
    char library[PATH_MAX];
    return dladdr1((void *)worker_path_find, &information, (void **)&module, RTLD_DL_LINKMAP) &&
           module->l_name[0] && realpath(module->l_name, library) &&
           (try_near(path, library, "/../bin") || try_near(path, library, "/.."));
}

static bool try_search_path(char path[PATH_MAX]) {
    for (const char *at = getenv("PATH"); at && *at;) {
        size_t length = strcspn(at, ":");
        if (at[0] == '/' && try_folder(path, at, length, ""))
            return true;
        at += length + (at[length] == ':');
    }
    return false;
}

const char *worker_path_find(char path[PATH_MAX]) {
    const char *chosen = getenv("TVM_JIT");
    if (chosen && chosen[0])
        return chosen;
    char program[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    program[length > 0 ? length : 0] = '\0';
    if (!try_near(path, program, "") && !try_near_library(path) && !try_search_path(path))
        try_near(path, program, "");
    return path;
}
