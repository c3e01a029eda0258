/* The annotated source, one site's explanation, and both as JSON. */
#include "cli/predict_report.h"

#include "cli/json.h"
#include "profiler/sites.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    REASONS_IN_A_NOTE = 3,
    CAUSES_EXPLAINED = 20,
    /* A mark further out would be lost in a wrapped line, and minified code has thousands. */
    FURTHEST_MARK = 160,
};

typedef VECTOR(char) Line;

static SourcePosition position_of(const Explanation *explanation) {
    return explanation->prototype->positions[explanation->pc];
}

static RowKind kind_of(const Explanation *explanation) {
    return site_branch_kind(explanation->prototype->code[explanation->pc]);
}

static const char *outcome_of(const Explanation *explanation) {
    return kind_of(explanation) == ROW_LOOP ? "continue" : "true";
}

/* Lines end as the lexer has it: at LF, CR, or one of each. False at the end of the file. */
static bool read_line(FILE *source, Line *line) {
    line->count = 0;
    int byte = getc(source);
    for (; byte != EOF && byte != '\n' && byte != '\r'; byte = getc(source))
        VECTOR_PUSH(*line, (char)byte);
    if (byte == EOF)
        return line->count > 0;
    int next = getc(source);
    if (next != (byte == '\n' ? '\r' : '\n'))
        ungetc(next, source);
    return true;
}

static void drop_byte_order_mark(Line *line) {
    static const char mark[] = {'\xEF', '\xBB', '\xBF'};
    if (line->count < sizeof mark || memcmp(line->items, mark, sizeof mark) != 0)
        return;
    line->count -= sizeof mark;
    memmove(line->items, line->items + sizeof mark, line->count);
}

/* Control characters would be commands to a terminal. */
static void print_line(uint32_t number, const Line *line) {
    printf("%5" PRIu32 " | ", number);
    for (uint32_t i = 0; i < line->count; i++) {
        unsigned char byte = (unsigned char)line->items[i];
        putchar((byte < ' ' && byte != '\t') || byte == 0x7f ? '?' : byte);
    }
    putchar('\n');
}

/* Those that speak for the likelier side. A feature that is absent would only puzzle here. */
static void print_reasons(const Explanation *explanation) {
    if (explanation->guard) {
        printf("  guard: %s", explanation->guard);
        return;
    }
    int shown = 0;
    for (uint32_t i = 0; i < explanation->cause_count && shown < REASONS_IN_A_NOTE; i++) {
        const Cause *cause = &explanation->causes[i];
        if (cause->value != 0 && (cause->log_odds > 0) == (explanation->predicted > 0.5))
            printf("%s%s", shown++ == 0 ? "  " : ", ", cause->name);
    }
}

static void print_note(const Explanation *explanation, const Line *line) {
    SourcePosition position = position_of(explanation);
    fputs("      | ", stdout);
    if (position.column <= FURTHEST_MARK) {
        for (uint32_t i = 0; i + 1 < position.column && i < line->count; i++)
            if ((line->items[i] & 0xC0) != 0x80)
                putchar(line->items[i] == '\t' ? '\t' : ' ');
        fputs("^ ", stdout);
    }
    printf("%s %.3f  (%" PRIu32 ":%" PRIu32 ")", outcome_of(explanation), explanation->predicted,
           position.line, position.column);
    print_reasons(explanation);
    putchar('\n');
}

void predict_print_listing(FILE *source, const Explanations *explanations) {
    Line line = {0};
    uint32_t next = 0;
    for (uint32_t number = 1; read_line(source, &line); number++) {
        if (number == 1)
            drop_byte_order_mark(&line);
        print_line(number, &line);
        for (; next < explanations->count && position_of(&explanations->items[next]).line <= number;
             next++)
            print_note(&explanations->items[next], &line);
    }
    free(line.items);
}

static void print_causes(const Explanation *explanation) {
    bool has_model = explanation->model >= 0;
    printf("\n  %8s %8s  %s\n", "log-odds", "value", "heuristic or feature");
    if (has_model)
        printf("  %+8.3f %8s  the average branch\n", explanation->start, "");
    double rest = 0;
    for (uint32_t i = 0; i < explanation->cause_count; i++) {
        const Cause *cause = &explanation->causes[i];
        if (i < CAUSES_EXPLAINED)
            printf("  %+8.3f %8.3g  %s\n", cause->log_odds, cause->value, cause->name);
        else
            rest += cause->log_odds;
    }
    if (explanation->cause_count > CAUSES_EXPLAINED)
        printf("  %+8.3f %8s  %" PRIu32 " others\n", rest, "",
               explanation->cause_count - CAUSES_EXPLAINED);
    if (has_model)
        printf("\n  \"%s\" is the side that these features call \"%s\".\n", outcome_of(explanation),
               explanation->outcome_is_yes ? "yes" : "no");
}

void predict_print_explanation(const Explanation *explanation) {
    const Prototype *prototype = explanation->prototype;
    SourcePosition position = position_of(explanation);
    char name[LOG_SITE_SIZE];
    log_name_site(prototype->identity, explanation->pc, name);
    printf("%s:%" PRIu32 ":%" PRIu32 " in %s: %s, site %s\n", prototype->source + 1, position.line,
           position.column, prototype->name, row_kind_names[kind_of(explanation)], name);
    printf("  predicted  %.3f %s\n", explanation->predicted, outcome_of(explanation));
    if (explanation->model >= 0)
        printf("  model      %.3f\n  guard      %s\n  heuristics %.3f\n", explanation->model,
               explanation->guard ? explanation->guard : "none", explanation->heuristics);
    print_causes(explanation);
}

json_t *predict_to_json(const Explanation *explanation) {
    json_t *causes = json_array();
    for (uint32_t i = 0; i < explanation->cause_count; i++) {
        const Cause *cause = &explanation->causes[i];
        json_array_append_new(causes, json_pack("{ss sf sf}", "name", cause->name, "value",
                                                cause->value, "log_odds", cause->log_odds));
    }
    SourcePosition position = position_of(explanation);
    char name[LOG_SITE_SIZE];
    log_name_site(explanation->prototype->identity, explanation->pc, name);
    return json_pack("{ss sI sI so ss ss sf so ss? sf sf so}", "site", name, "line",
                     (json_int_t)position.line, "column", (json_int_t)position.column, "function",
                     json_from_name(explanation->prototype->name), "kind",
                     row_kind_names[kind_of(explanation)], "outcome", outcome_of(explanation),
                     "predicted", explanation->predicted, "model",
                     explanation->model >= 0 ? json_real(explanation->model) : json_null(), "guard",
                     explanation->guard, "heuristics", explanation->heuristics, "start",
                     explanation->start, "reasons", causes);
}
