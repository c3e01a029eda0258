#include "cli/cache_choice.h"

#include "cli/message.h"
#include "jit/cache/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* What an option means for the cache. Any but the first turns the default one off. */
typedef enum Bearing {
    BEARING_NONE,
    BEARING_ON_TIMING, /* it says when or from what to compile, or watches; any code will do */
    BEARING_BY_NAME,   /* it changes the code, whichever file it names */
    BEARING_BY_VALUE,
} Bearing;

static const struct {
    const char *option;
    Bearing bearing;
} bearings[] = {
    {"cache", BEARING_NONE},
    {"max-memory", BEARING_NONE},
    {"max-tier", BEARING_NONE},
    {"profile", BEARING_NONE}, /* the mode is added last */
    {"ratio", BEARING_NONE},
    {"seed", BEARING_NONE},
    {"stats", BEARING_NONE},
    {"compile-after", BEARING_ON_TIMING},
    {"compile-immediately", BEARING_ON_TIMING},
    {"cpu-profile-delay", BEARING_ON_TIMING},
    {"gc-stress", BEARING_ON_TIMING},
    {"no-background", BEARING_ON_TIMING},
    {"save-profile", BEARING_ON_TIMING},
    {"trace", BEARING_ON_TIMING},
    {"use-profile", BEARING_ON_TIMING},
    {"coverage", BEARING_BY_NAME},
    {"cpu-profile", BEARING_BY_NAME},
    {"log", BEARING_BY_NAME},
};

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

void cache_choice_note_option(CacheChoice *choice, const char *name, const char *value) {
    Bearing bearing = BEARING_BY_VALUE;
    for (size_t i = 0; i < COUNT_OF(bearings); i++)
        if (strcmp(name, bearings[i].option) == 0)
            bearing = bearings[i].bearing;
    choice->is_unwelcome |= bearing != BEARING_NONE;
    /* A sum, since their order does not matter. */
    if (bearing >= BEARING_BY_NAME)
        choice->settings += hash_text(bearing == BEARING_BY_VALUE ? value : "", hash_text(name, 0));
}

static const char *absolute_variable(const char *name) {
    const char *path = getenv(name);
    return path && path[0] == '/' ? path : NULL;
}

const char *cache_choice_folder(CacheChoice *choice) {
    const char *chosen = choice->named ? choice->named : getenv("TVM_CACHE");
    if (chosen && (chosen[0] || choice->named))
        return strcmp(chosen, "off") == 0 ? NULL : chosen;
    const char *caches = absolute_variable("XDG_CACHE_HOME");
    const char *base = caches ? caches : absolute_variable("HOME");
    if (!base || snprintf(choice->default_folder, PATH_MAX, "%s%s/tvm", base,
                          caches ? "" : "/.cache") >= PATH_MAX)
        return NULL;
    return choice->default_folder;
}

const char *cache_choice_for_run(CacheChoice *choice) {
    if (!choice->named)
        return choice->is_unwelcome ? NULL : cache_choice_folder(choice);
    const char *folder = cache_choice_folder(choice);
    const char *obstacle = folder ? folder_obstacle(folder, true) : NULL;
    if (obstacle)
        message_error("warning: the cache %s is not used: %s", folder, obstacle);
    return obstacle ? NULL : folder;
}

uint64_t cache_choice_settings(const CacheChoice *choice, const char *mode_name) {
    return hash_text(mode_name, choice->settings);
}
