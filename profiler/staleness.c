/* A function is stale if a file of its source's name was seen, and its identity was not. */
#include "profiler/staleness.h"

#include "vm/library/library.h"

#include <jansson.h>
#include <sys/stat.h>

/* Returns whether the key is new. */
static bool set_add(json_t **set, const void *key, size_t length) {
    if (!*set)
        *set = json_object();
    return !json_object_getn(*set, key, length) &&
           json_object_setn_new_nocheck(*set, key, length, json_true()) == 0;
}

static void see_file_name(Staleness *staleness, const char *path) {
    set_add(&staleness->file_names, basename(path), strlen(basename(path)));
}

static void see_function(Staleness *staleness, const Prototype *prototype) {
    set_add(&staleness->identities, &prototype->identity, sizeof prototype->identity);
    for (uint32_t i = 0; i < prototype->child_count; i++)
        see_function(staleness, prototype->children[i]);
}

void staleness_see(Staleness *staleness, const Prototype *main) {
    if (main->source[0] == '@')
        see_file_name(staleness, main->source + 1);
    see_function(staleness, main);
}

void staleness_see_sources(Staleness *staleness, const ProfileFile *file) {
    Vm *vm = vm_new();
    json_t *paths = NULL;
    for (uint32_t i = 0; i < file->functions.count; i++) {
        const char *path = file->functions.items[i]->path;
        struct stat status;
        /* Anything but a plain file might never end. */
        if (!path || !set_add(&paths, path, strlen(path)) || stat(path, &status) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        see_file_name(staleness, path);
        Value chunk = library_load_file(vm, path, "t");
        if (chunk != VALUE_NIL)
            see_function(staleness, value_as_closure(chunk)->routine->prototype);
    }
    json_decref(paths);
    vm_free(vm);
}

Freshness staleness_of(const Staleness *staleness, const StoredFunction *function) {
    if (json_object_getn(staleness->identities, (const char *)&function->identity,
                         sizeof function->identity))
        return FRESHNESS_CURRENT;
    return function->path && json_object_get(staleness->file_names, basename(function->path))
               ? FRESHNESS_STALE
               : FRESHNESS_UNKNOWN;
}

uint32_t staleness_count(const Staleness *staleness, const ProfileFile *file, Freshness freshness) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < file->functions.count; i++)
        count += staleness_of(staleness, file->functions.items[i]) == freshness;
    return count;
}

void staleness_free(Staleness *staleness) {
    json_decref(staleness->file_names);
    json_decref(staleness->identities);
}
