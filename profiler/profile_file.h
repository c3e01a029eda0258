/* Stored profiles: the counts of one run or of many, apart from any state or bytecode.
 * docs/profile-format.md describes the file.
 *
 * Counts estimate events, whatever the ratio, so profiles add up without further weights. No count
 * exceeds COUNT_LIMIT. A file is never trusted: it may be stale, or belong to another program. */
#ifndef TVM_PROFILER_PROFILE_FILE_H
#define TVM_PROFILER_PROFILE_FILE_H

#include "profiler/profile.h"

enum {
    /* Rises only with a change that an older reader would misread. Every earlier one stays
     * readable. */
    PROFILE_FORMAT = 1,
    PROFILE_BYTE_LIMIT = 32 << 20,
    /* Room for the merged runs of a polymorphic site, while merging stays within bounded memory. */
    STORED_CASE_LIMIT = 64,
    PROFILE_ERROR_SIZE = 256,
};

#define PROFILE_TYPE "tvm profile"

typedef struct StoredCase {
    Observation key;
    uint64_t count;
} StoredCase;

/* A site that ran. */
typedef struct StoredSite {
    uint32_t pc;
    SourcePosition position;
    SiteKind kind;
    union {
        uint64_t sides[2]; /* of a branch: by whether its condition held, or its loop went on */
        WaitCounts lock;   /* of a lock */
    };
    VECTOR(StoredCase) cases; /* of any other site, by falling count */
    StoredCase others;        /* what found no room, or has no name in this release */
} StoredSite;

/* By rising pc. */
typedef VECTOR(StoredSite) StoredSites;

typedef struct StoredFunction {
    uint64_t identity; /* Prototype.identity */
    char *name;
    char *path; /* absolute; compile it as "@path". NULL unless the chunk came from a file. */
    uint32_t line;
    StoredSites sites;
    StoredSites locks; /* the calls that had to wait on a channel; their kind is SITE_NONE */
} StoredFunction;

/* Empty when zeroed. Release it with profile_file_free. */
typedef struct ProfileFile {
    uint64_t runs, samples;
    uint32_t ratio; /* the sparsest of its runs'; 1 for exact counts */
    bool whole_run; /* every function was counted from its first call to the end */
    VECTOR(StoredFunction *) functions; /* those that ran in tier 1, or waited */
    void *index;                        /* the same, as a tsearch tree */
    struct json_t *layouts;             /* see layouts.h */
} ProfileFile;

/* Both fill an empty `file`, or leave it empty and say why in `error`. */
bool profile_file_read(ProfileFile *file, const char *path, char error[PROFILE_ERROR_SIZE]);
bool profile_file_parse(ProfileFile *file, const char *text, size_t length,
                        char error[PROFILE_ERROR_SIZE]);

/* Leaves out the coldest functions if the text would pass PROFILE_BYTE_LIMIT. */
void profile_file_write(const ProfileFile *file, FILE *out);

/* Adds the counters of `prototypes`, whose shapes and classes `vm` knows. The caller sets the
 * figures of the run. */
void profile_file_capture(ProfileFile *file, const Vm *vm, Prototype *const *prototypes,
                          uint32_t count);

/* Only takes note of the layouts that the counters name and `vm` knows, for a later capture. */
void profile_file_capture_layouts(ProfileFile *file, const Vm *vm, Prototype *const *prototypes,
                                  uint32_t count);

/* For the code cache: one run of all that the compiler knows of the state's warm functions, if they
 * come from files. It has neither names nor layouts. False if the run has counted too little. */
bool profile_file_capture_warm(ProfileFile *file, const Vm *vm);

/* Gives a chunk's functions their saved counts. Returns how many got any. */
uint32_t profile_file_apply(const ProfileFile *file, Prototype *prototype);

/* Takes time in proportion to `more` alone. */
void profile_file_merge(ProfileFile *sum, const ProfileFile *more);

/* Adds a copy of `function`, or adds its counts to the function of the same identity. */
void profile_file_add(ProfileFile *file, const StoredFunction *function);

void profile_file_free(ProfileFile *file);

/* NULL if there is none. Any Routine.target serves as an identity too. */
StoredFunction *profile_file_find(const ProfileFile *file, uint64_t identity);

/* The functions by falling events, for the caller to free. */
const StoredFunction **profile_file_rank(const ProfileFile *file);

/* The counts as tier 1 would have kept them, by site, for the caller to free. NULL if they do not
 * fit the prototype's code, or there are none. */
Feedback *stored_function_feedback(const StoredFunction *function, const Prototype *prototype);

/* Frees what the function points to. */
void stored_function_release(StoredFunction *function);

uint64_t stored_function_events(const StoredFunction *function);
uint64_t stored_site_events(const StoredSite *site);
void stored_site_add_case(StoredSite *site, StoredCase more);
void stored_site_add_others(StoredSite *site, StoredCase more);

#endif
