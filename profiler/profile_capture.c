/* From a run's counters to a stored profile. This is where a program's data is kept out of it: of
 * text that was given to load() only the identity is stored, and of layouts only those made of the
 * source's own constants. */
#include "profiler/layouts.h"
#include "profiler/profile_file.h"
#include "vm/object/function.h"

#include <stdlib.h>
#include <unistd.h>

/* Fewer events than these, in a function and in a run, are not worth keeping for the compiler. */
enum { WARM_FUNCTION_EVENTS = 256, WARM_RUN_EVENTS = 200000 };

typedef struct Capture {
    ProfileFile *file;
    const Vm *vm;
    bool keeps_counts;
    json_t *constants; /* an object with the source's strings for keys */
    json_t *unnamed;   /* a table of the layouts that were found to have no description */
} Capture;

/* A chunk's name is up to the program, so one that claims to be a file has to be one. */
static bool is_from_file(const Prototype *prototype) {
    return prototype->source[0] == '@' && access(prototype->source + 1, F_OK) == 0;
}

static bool is_from_source(const Prototype *prototype) {
    return is_from_file(prototype) || strcmp(prototype->source, "=(command line)") == 0 ||
           strcmp(prototype->source, "=stdin") == 0;
}

/* Links stay as they are, since the file's own name is part of its functions' identities. */
static char *absolute_path(const char *path) {
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    char *directory = path[0] == '/' ? NULL : getcwd(NULL, 0);
    char *result = directory ? source_message("%s/%s", directory, path) : memory_copy_text(path);
    free(directory);
    return result;
}

static void add_constants(json_t *constants, const Prototype *prototype) {
    for (uint32_t i = 0; i < prototype->constant_count; i++) {
        const Constant *constant = &prototype->constants[i];
        if (constant->kind == CONSTANT_STRING && strlen(constant->bytes) == constant->length)
            json_object_set_new(constants, constant->bytes, json_true());
    }
}

/* `key` has a shape or a class. */
static bool can_describe(Capture *capture, Observation key) {
    if (layouts_find(capture->file->layouts, key))
        return true;
    if (layouts_find(capture->unnamed, key))
        return false;
    json_t *description =
        observed_shape(key)
            ? layout_describe_shape(capture->vm, observed_shape(key), capture->constants)
            : layout_describe_class(capture->vm, observed_class(key), capture->constants);
    layouts_add(description ? capture->file->layouts : capture->unnamed, key,
                description ? description : json_true());
    return description != NULL;
}

static Observation describable_receiver(Capture *capture, Observation key) {
    LayoutName shape = observed_shape(key);
    LayoutName class_name = observed_class(key);
    if (shape > KIND_COUNT && !can_describe(capture, observe_receiver(shape, 0)))
        shape = UNNAMED_SHAPE;
    if (class_name && !can_describe(capture, observe_receiver(0, class_name)))
        class_name = UNNAMED_CLASS;
    return observe_receiver(shape, class_name);
}

/* Without a capture, layouts keep their names, described or not. */
static StoredSite capture_site(Capture *capture, const Prototype *prototype, uint32_t pc,
                               const Feedback *feedback) {
    Instruction instruction = prototype->code[pc];
    StoredSite site = {.pc = pc,
                       .position = prototype->positions[pc],
                       .kind = opcode_info[instruction.opcode].site};
    if (site.kind == SITE_BRANCH) {
        for (int held = 0; held < 2; held++)
            site.sides[held] = feedback->ways[branch_way(instruction, held)].count;
        return site;
    }
    for (int way = 0; way < FEEDBACK_WAYS; way++) {
        if (!feedback->ways[way].key || !feedback->ways[way].count)
            continue;
        Observation key = feedback->ways[way].key;
        if (site.kind == SITE_RECEIVER && capture)
            key = describable_receiver(capture, key);
        stored_site_add_case(&site, (StoredCase){key, feedback->ways[way].count});
    }
    stored_site_add_others(&site, (StoredCase){feedback->overflow, feedback->overflow_count});
    return site;
}

static void capture_locks(StoredFunction *function, const Prototype *prototype) {
    const WaitCounts *waits = COUNTERS_IF_ANY(prototype->waits);
    for (uint32_t pc = 0; waits && pc < prototype->length; pc++) {
        WaitCounts lock = {counter_read(&waits[pc].waits), counter_read(&waits[pc].nanoseconds)};
        if (lock.waits > 0)
            VECTOR_PUSH(function->locks, (StoredSite){pc, prototype->positions[pc], .lock = lock});
    }
}

static void capture_function(Capture *capture, const Prototype *prototype) {
    StoredFunction function = {
        .identity = prototype->identity,
        .name = memory_copy_text(is_from_source(prototype) ? prototype->name : "loaded"),
        .path = is_from_file(prototype) ? absolute_path(prototype->source + 1) : NULL,
        .line = prototype->first_line,
    };
    const Feedback *shared = COUNTERS_IF_ANY(prototype->feedback);
    for (uint32_t pc = 0; shared && pc < prototype->length; pc++) {
        uint32_t site = prototype->site_of[pc];
        if (site == NO_SITE)
            continue;
        Feedback feedback = feedback_read(&shared[site]);
        if (profile_count_events(&feedback) > 0)
            VECTOR_PUSH(function.sites, capture_site(capture, prototype, pc, &feedback));
    }
    capture_locks(&function, prototype);
    if (capture->keeps_counts)
        profile_file_add(capture->file, &function);
    stored_function_release(&function);
}

static void capture_all(Capture capture, Prototype *const *prototypes, uint32_t count) {
    if (!capture.file->layouts)
        capture.file->layouts = json_object();
    capture.constants = json_object();
    capture.unnamed = json_object();
    for (uint32_t i = 0; i < count; i++)
        if (is_from_source(prototypes[i]))
            add_constants(capture.constants, prototypes[i]);
    for (uint32_t i = 0; i < count; i++)
        if (COUNTERS_IF_ANY(prototypes[i]->feedback) || COUNTERS_IF_ANY(prototypes[i]->waits))
            capture_function(&capture, prototypes[i]);
    json_decref(capture.constants);
    json_decref(capture.unnamed);
}

void profile_file_capture(ProfileFile *file, const Vm *vm, Prototype *const *prototypes,
                          uint32_t count) {
    capture_all((Capture){file, vm, .keeps_counts = true}, prototypes, count);
}

void profile_file_capture_layouts(ProfileFile *file, const Vm *vm, Prototype *const *prototypes,
                                  uint32_t count) {
    capture_all((Capture){file, vm, .keeps_counts = false}, prototypes, count);
}

static uint64_t count_events(const Feedback *shared, uint32_t site_count) {
    uint64_t events = 0;
    for (uint32_t site = 0; shared && site < site_count; site++) {
        Feedback feedback = feedback_read(&shared[site]);
        events += profile_count_events(&feedback);
    }
    return events;
}

static void capture_if_warm(ProfileFile *file, const Prototype *prototype, const char *path) {
    if (!COUNTERS_IF_ANY(prototype->saved) &&
        count_events(COUNTERS_IF_ANY(prototype->feedback), prototype->site_count) <
            WARM_FUNCTION_EVENTS)
        return;
    StoredFunction function = {.identity = prototype->identity,
                               .name = memory_copy_text(""),
                               .path = memory_copy_text(path)};
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        Feedback feedback =
            prototype->site_of[pc] == NO_SITE ? (Feedback){0} : profile_counts(prototype, pc);
        if (profile_count_events(&feedback) > 0)
            VECTOR_PUSH(function.sites, capture_site(NULL, prototype, pc, &feedback));
    }
    profile_file_add(file, &function);
    stored_function_release(&function);
}

bool profile_file_capture_warm(ProfileFile *file, const Vm *vm) {
    uint32_t count = 0;
    Routine *const *routines = routines_all(vm, &count);
    uint64_t events = 0;
    for (uint32_t i = 0; i < count && events < WARM_RUN_EVENTS; i++) {
        const Prototype *prototype = routines[i]->prototype;
        events += count_events(COUNTERS_IF_ANY(prototype->feedback), prototype->site_count);
    }
    if (events < WARM_RUN_EVENTS)
        return false;
    char *path = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Prototype *prototype = routines[i]->prototype;
        if (i == 0 || prototype->chunk != routines[i - 1]->prototype->chunk) {
            free(path);
            path = is_from_file(prototype) ? absolute_path(prototype->source + 1) : NULL;
        }
        if (path)
            capture_if_warm(file, prototype, path);
    }
    free(path);
    file->runs = 1;
    return true;
}
