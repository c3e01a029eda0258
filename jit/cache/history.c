#include "jit/cache/history.h"

#include "jit/cache/folder.h"
#include "jit/cache/keys.h"
#include "jit/cache/stream.h"
#include "profiler/distribution.h"

#include <stdlib.h>

enum {
    GROUP_LIMIT = 4, /* the one that was joined longest ago gives way */
    /* A further run would change little, and is not worth writing the entry for. */
    RUN_LIMIT = 16,
};

/* Counts end where a function is compiled, so they say little of how hot it was. Runs are compared
 * by which branches they took, and which way. */
static const double SAME_GROUP_OVERLAP = 0.85;

/* The group that was joined last comes first. */
typedef struct History {
    uint32_t count;
    ProfileFile groups[GROUP_LIMIT];
} History;

HistoryPlace history_place(const char *folder, const char *script, uint64_t settings) {
    uint64_t file = folder ? key_of_file(script) : 0;
    return (HistoryPlace){folder, file ? key_of_entry(~file, settings) : 0};
}

static void transfer_function(Stream *stream, StoredFunction *function) {
    TRANSFER(stream, function->identity);
    transfer_text(stream, (const char **)&function->path);
    TRANSFER_VECTOR(stream, function->sites);
    for (uint32_t i = 0; i < function->sites.count; i++)
        TRANSFER_VECTOR(stream, function->sites.items[i].cases);
}

static void read_function(Stream *stream, ProfileFile *group) {
    StoredFunction function = {.name = memory_copy_text("")};
    transfer_function(stream, &function);
    profile_file_add(group, &function);
    function.path = NULL; /* it is the arena's */
    stored_function_release(&function);
}

static void transfer_history(Stream *stream, History *history) {
    TRANSFER(stream, history->count);
    for (ProfileFile *group = history->groups; group < history->groups + history->count; group++) {
        uint32_t count = group->functions.count;
        TRANSFER(stream, group->runs);
        TRANSFER(stream, count);
        for (uint32_t i = 0; i < count; i++) {
            if (stream->is_reading)
                read_function(stream, group);
            else
                transfer_function(stream, group->functions.items[i]);
        }
    }
}

static History read_history(HistoryPlace place) {
    History history = {0};
    Arena arena = {0};
    Stream stream = {.is_reading = true, .arena = &arena};
    if (place.key)
        stream.bytes = (uint8_t *)folder_read(place.folder, place.key, &stream.capacity);
    if (stream.bytes)
        transfer_history(&stream, &history);
    free(stream.bytes);
    arena_release(&arena);
    return history;
}

static void free_history(History *history) {
    for (uint32_t i = 0; i < history->count; i++)
        profile_file_free(&history->groups[i]);
}

ProfileFile history_recall(HistoryPlace place) {
    History history = read_history(place);
    ProfileFile *usual = history.groups;
    for (uint32_t i = 1; i < history.count; i++)
        if (history.groups[i].runs > usual->runs)
            usual = &history.groups[i];
    ProfileFile taken = *usual;
    *usual = (ProfileFile){0};
    free_history(&history);
    return taken;
}

/* The number of the group that the run is most like, or else of an empty one. */
static uint32_t choose_group(History *history, const ProfileFile *run) {
    Distribution branches = distribution_of_choices(run);
    double best = SAME_GROUP_OVERLAP;
    uint32_t chosen = history->count;
    for (uint32_t i = 0; i < history->count; i++) {
        Distribution known = distribution_of_choices(&history->groups[i]);
        double overlap = distribution_overlap(&branches, &known);
        if (overlap >= best) {
            best = overlap;
            chosen = i;
        }
        distribution_free(&known);
    }
    distribution_free(&branches);
    if (chosen == GROUP_LIMIT)
        profile_file_free(&history->groups[--chosen]);
    else if (chosen == history->count)
        history->count++;
    return chosen;
}

void history_add(HistoryPlace place, const ProfileFile *run) {
    if (!place.key)
        return;
    History history = read_history(place);
    uint32_t chosen = choose_group(&history, run);
    ProfileFile group = history.groups[chosen];
    if (group.runs < RUN_LIMIT) {
        profile_file_merge(&group, run);
        memmove(history.groups + 1, history.groups, chosen * sizeof group);
        history.groups[0] = group;
        Stream stream = {0};
        transfer_history(&stream, &history);
        if (folder_write(place.folder, place.key, (const char *)stream.bytes, stream.position))
            folder_make_room(place.folder);
        free(stream.bytes);
    }
    free_history(&history);
}
