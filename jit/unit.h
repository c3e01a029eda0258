/* A unit: one function or loop, compiled. It holds no address and belongs to no state. Once it is
 * in the store, any thread may read it, and only its atomic fields change. */
#ifndef TVM_JIT_UNIT_H
#define TVM_JIT_UNIT_H

#include "jit/build/build.h"
#include "jit/low.h"
#include "jit/manifest.h"

#include <stdatomic.h>

/* A shared object, which may hold several units. */
typedef struct Library {
    atomic_uint references;
    void *_Atomic handle;     /* NULL until one from the cache is needed */
    VECTOR(char) object;      /* its bytes, if there is a cache */
    char *assembly;           /* for --dump, or NULL */
    double seconds;           /* that the worker took */
    uint32_t statement_count; /* of all its units */
} Library;

/* What failing guards had taught the state that made a unit. */
typedef struct Lesson {
    LinkIndex routine;
    uint32_t pc;
    SiteHistory history;
} Lesson;

/* A store that compiled code has left out, into an object that it has left out. */
typedef struct SunkStore {
    uint16_t object, object_bytes;
    uint16_t offset, width;
    /* With SLOT_IN_FRAME or SLOT_RAW_INTEGER the operand is a slot. With the latter, the field
     * takes the slot's integer unboxed. */
    SlotSource value;
} SunkStore;

/* One count of the profile that a unit was made from. */
typedef struct Sighting {
    LinkIndex routine;
    uint32_t site;
    enum { SIGHTING_OF_SIDE, SIGHTING_OF_CASE, SIGHTING_OF_OTHERS } kind;
    uint64_t key, count;
} Sighting;

/* That of code which was compiled ahead of time. */
enum { GENERATION_AHEAD = 0 };

typedef struct UnitExit {
    FrameMap map;
    int open; /* how many of the slots are open values; negative if none are */
    ExitCause cause;
    bool is_audited; /* see State */
    uint32_t store_count;
    const SunkStore *stores; /* those of each object are together */
} UnitExit;

typedef struct Unit {
    Arena arena; /* holds the maps' contents */
    Manifest manifest;
    VECTOR(FrameMap) sites; /* by the operand of their manifest entries */
    VECTOR(UnitExit) exits;
    Positions positions;
    LowFunction code; /* until the worker has it */
    uint32_t header;  /* or WHOLE_FUNCTION */
    uint32_t frame_size, inlined_count;
    struct Notes *notes; /* for the account, or NULL */

    /* For the store, and the states that find it there. */
    uint64_t identity;   /* of its function */
    uint32_t generation; /* one more than that of any unit that its target had before */
    VECTOR(Lesson) lessons;
    _Atomic uint64_t last_use; /* when it was last bound */
    Library *_Atomic library;  /* NULL until it is compiled */
    atomic_uint references;
    uint32_t serial; /* unique in the process, and never zero */
    struct Unit *next_in_store;

    /* For the cache. */
    VECTOR(Sighting) sightings;
    uint64_t chunk_key;
    bool is_from_cache;
    atomic_bool is_outgrown; /* compiled ahead of time, for a program that runs long */
} Unit;

typedef VECTOR(Unit *) UnitList;

void unit_drop_code(Unit *unit);

Unit *unit_retain(Unit *unit);
void unit_release(Unit *unit);

void unit_note_use(Unit *unit);

/* The unit takes a reference. */
void unit_set_library(Unit *unit, Library *library);

/* The routine in entry `link` of a link table, unless an earlier entry has it too; or NULL. */
Routine *unit_routine(const Unit *unit, const uint64_t *links, LinkIndex link);

#endif
