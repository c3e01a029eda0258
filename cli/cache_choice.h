/* Which code cache a run uses, if any, and what of its options goes into the keys. */
#ifndef TVM_CLI_CACHE_CHOICE_H
#define TVM_CLI_CACHE_CHOICE_H

#include "vm/base.h"

#include <limits.h>

/* Empty when zeroed. */
typedef struct CacheChoice {
    const char *named; /* what --cache said, or NULL */
    bool is_unwelcome; /* some option turns the default cache off */
    uint64_t settings; /* a hash of the options that change compiled code */
    char default_folder[PATH_MAX];
} CacheChoice;

/* Call for each long option. One that is not known here counts as changing the code. */
void cache_choice_note_option(CacheChoice *choice, const char *name, const char *value);

/* The named or default folder, whatever the other options; NULL for "off" or without a home. */
const char *cache_choice_folder(CacheChoice *choice);

/* The folder for a run, or NULL. Warns if a named one cannot be used. */
const char *cache_choice_for_run(CacheChoice *choice);

/* For JitOptions.cache_settings. */
uint64_t cache_choice_settings(const CacheChoice *choice, const char *mode_name);

#endif
