/* Reads the worker's tables and marks: see listing.h, and low.h for their form. */
#include "jit/listing.h"

#include "profiler/source_text.h"

#include <dlfcn.h>
#include <inttypes.h>
#include <stdlib.h>

_Static_assert(CODE_NO_CALLER == NO_POSITION, "positions keep their numbers");

static CodePosition resolve(const Binding *binding, uint32_t number) {
    Position position = binding->unit->positions.items[number];
    const Routine *routine = value_as_pointer(binding->code.links[position.routine]);
    return (CodePosition){routine->prototype, position.pc, position.caller, position.is_tail_call};
}

CodeMap *listing_map(const Binding *binding) {
    const Unit *unit = binding->unit;
    void *library = binding->unit->library->handle;
    char name[sizeof unit->code.name + sizeof LOW_POSITIONS_SUFFIX];
    snprintf(name, sizeof name, "%s" LOW_POSITIONS_SUFFIX, unit->code.name);
    const CodeRange *ranges = dlsym(library, name);
    if (!ranges)
        return NULL;
    uint32_t count = 0;
    while (ranges[count].position != UINT32_MAX)
        count++;
    CodeMap *map = memory_zeroed(1, sizeof *map + count * sizeof *ranges);
    uintptr_t start = (uintptr_t)binding->code.entry;
    *map = (CodeMap){.start = start,
                     .end = start + ranges[count].offset,
                     .stub_start = (uintptr_t)dlsym(library, LOW_STUB_START),
                     .stub_end = (uintptr_t)dlsym(library, LOW_STUB_END),
                     .positions = memory_zeroed(unit->positions.count, sizeof(CodePosition)),
                     .range_count = count};
    memcpy(map->ranges, ranges, count * sizeof *ranges);
    for (uint32_t i = 0; i < unit->positions.count; i++)
        map->positions[i] = resolve(binding, i);
    return map;
}

typedef struct Annotator {
    const Binding *binding;
    FILE *out;
    CodePosition last;
    SourceText text; /* of the last position's chunk */
} Annotator;

static uint32_t line_of(CodePosition position) {
    return position.prototype->positions[position.pc].line;
}

static void annotate(Annotator *annotator, uint32_t number) {
    CodePosition position = resolve(annotator->binding, number);
    CodePosition last = annotator->last;
    annotator->last = position;
    if (last.prototype && last.prototype == position.prototype &&
        line_of(last) == line_of(position))
        return;
    if (!last.prototype || last.prototype->source != position.prototype->source) {
        source_text_free(&annotator->text);
        annotator->text = source_text_read(position.prototype->source);
    }
    const char *line = source_text_line(&annotator->text, line_of(position));
    for (const char *word = "# ";; word = ", inlined at ") {
        fprintf(annotator->out, "%s%s:%" PRIu32 " in %s", word, position.prototype->short_source,
                line_of(position), position.prototype->name);
        if (position.caller == CODE_NO_CALLER)
            break;
        position = resolve(annotator->binding, position.caller);
    }
    fprintf(annotator->out, "\n#     %.200s\n", line + strspn(line, " \t"));
}

/* Leaves out the directives, and the labels that only debugging information used. */
static bool is_worth_reading(const char *line) {
    const char *text = line + strspn(line, " \t");
    if (text == line)
        return line[0] != '#' && (line[0] != '.' || (line[2] >= '0' && line[2] <= '9'));
    return text[0] != '.' && text[0] != '#' && text[0] != '\n';
}

void listing_write(const Binding *binding, const char *assembly, FILE *out) {
    char label[sizeof binding->unit->code.name + sizeof "\n:"];
    snprintf(label, sizeof label, "\n%s:", binding->unit->code.name);
    Annotator annotator = {.binding = binding, .out = out};
    for (const char *end = strstr(assembly, label); end && strncmp(end, "\n\t.size", 7) != 0;) {
        char line[256];
        const char *start = end + 1;
        end = strchr(start, '\n');
        snprintf(line, sizeof line, "%.*s", end ? (int)(end + 1 - start) : 0, start);
        unsigned number = 0;
        // NOLINTNEXTLINE(cert-err34-c): the worker wrote the number
        if (sscanf(line, LOW_POSITION_MARK, &number) == 1)
            annotate(&annotator, number);
        else if (is_worth_reading(line))
            fputs(line, out);
    }
    source_text_free(&annotator.text);
}
