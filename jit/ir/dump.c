/* Prints a graph for --dump=ir and --dump=cfg. */
#include "jit/ir/ir.h"

#include <inttypes.h>
#include <stdlib.h>

static const char *const node_names[] = {
#define X(name, text) text,
    NODE_KINDS(X)
#undef X
};

static const char *const operation_names[] = {
    [LOW_ADD] = "add",
    [LOW_SUBTRACT] = "subtract",
    [LOW_MULTIPLY] = "multiply",
    [LOW_DIVIDE] = "divide",
    [LOW_NEGATE] = "negate",
    [LOW_REMAINDER] = "remainder",
    [LOW_AND] = "and",
    [LOW_OR] = "or",
    [LOW_XOR] = "xor",
    [LOW_SHIFT_LEFT] = "shift_left",
    [LOW_SHIFT_RIGHT] = "shift_right",
    [LOW_SHIFT_SIGNED] = "shift_signed",
    [LOW_SQRT] = "sqrt",
    [LOW_FLOOR] = "floor",
    [LOW_CEIL] = "ceil",
    [LOW_ABS] = "abs",
    [LOW_NOT] = "not",
    [LOW_CONVERT] = "convert",
    [LOW_BITCAST] = "bitcast",
    [LOW_EQUAL] = "equal",
    [LOW_NOT_EQUAL] = "not_equal",
    [LOW_LESS] = "less",
    [LOW_LESS_EQUAL] = "less_equal",
    [LOW_BELOW] = "below",
    [LOW_BELOW_EQUAL] = "below_equal",
};

const char *node_kind_name(NodeKind kind) {
    return node_names[kind];
}

static void dump_kinds(KindSet kinds, FILE *out) {
    static const char *const names[] = {"nil",      "false",     "true",  "small",   "float",
                                        "big",      "string",    "table", "closure", "native",
                                        "userdata", "coroutine", "cell"};
    if (kinds == KINDS_OBJECT) {
        fputs(" object", out);
        return;
    }
    const char *separator = " ";
    if (__builtin_popcount(kinds) > KIND_CELL / 2) {
        kinds = KINDS_BUT(kinds);
        separator = " not ";
    }
    for (Kind kind = KIND_NIL; kind <= KIND_CELL; kind++) {
        if (kinds & KINDS(kind)) {
            fprintf(out, "%s%s", separator, names[kind]);
            separator = "|";
        }
    }
}

static void dump_constant(const Node *node, FILE *out) {
    if (node->representation == REP_FLOAT)
        fprintf(out, " %#g", value_as_float((Value)node->immediate + VALUE_FLOAT_OFFSET));
    else if (node->representation == REP_WORD)
        fprintf(out, " %" PRId64, node->immediate);
    else if (node->kinds == KINDS(KIND_SMALL_INTEGER))
        fprintf(out, " boxed(%" PRId64 ")", value_as_small((Value)node->immediate));
    else if (node->kinds == KINDS(KIND_FLOAT))
        fprintf(out, " boxed(%#g)", value_as_float((Value)node->immediate));
    else if (node->kinds == KINDS_ANY)
        fputs((Value)node->immediate == VALUE_MULTIPLE ? " multiple" : " unknown", out);
    else
        dump_kinds(node->kinds, out);
}

static void dump_operand(const Graph *graph, const Node *node, FILE *out) {
    static const char *const parameters[] = {"vm", "base", "count", "links"};
    if (!node) {
        fputs(" self", out);
    } else if (node_is_constant(node)) {
        dump_constant(node, out);
    } else if (node->kind == NODE_LINK) {
        fputs(" <", out);
        manifest_describe(&graph->manifest, (LinkIndex)node->immediate, out);
        fputc('>', out);
    } else if (node->kind == NODE_PARAMETER) {
        fprintf(out, " %s", parameters[node->immediate]);
    } else if (node->kind == NODE_SITE) {
        fprintf(out, " <site at pc %" PRIu32 ">", node->state->innermost.frame.pc);
    } else {
        fprintf(out, " v%" PRIu32, node->id);
    }
}

static void dump_exit(const Graph *graph, const Exit *exit, FILE *out) {
    const InlineFrame *frame = &exit->state->innermost.frame;
    const Routine *routine = manifest_pointer(&graph->manifest, frame->routine);
    fprintf(out, " exit to %s pc %" PRIu32 " (%s)", routine->prototype->name, frame->pc,
            exit->cause.reason);
}

static void dump_node(const Graph *graph, const Node *node, FILE *out) {
    static const char *const representations[] = {"", "value", "word", "float", "bool"};
    fputs("    ", out);
    if (node->representation != REP_NONE)
        fprintf(out, "%-5s v%" PRIu32 " = ", representations[node->representation], node->id);
    fputs(node->kind == NODE_MACHINE ? operation_names[node->operation] : node_names[node->kind],
          out);
    if (node->kind == NODE_LOAD || node->kind == NODE_STORE)
        fprintf(out, "%d [%+" PRId64 "]", node->width * 8, node->immediate);
    else if (node->kind == NODE_ALLOCATE)
        fprintf(out, " %" PRId64, node->immediate);
    else if (node->kind == NODE_GUARD)
        fprintf(out, " %" PRIu32 ":", node->exit->cause.number);
    for (uint32_t i = 0; i < node->input_count; i++)
        dump_operand(graph, node->inputs[i], out);
    if (node->kind == NODE_IS_KIND) {
        dump_kinds(node->tested, out);
    } else if (node->kind == NODE_GUARD) {
        fputs(" else", out);
        dump_exit(graph, node->exit, out);
    }
    fputc('\n', out);
}

static void dump_ending(const Graph *graph, const Block *block, FILE *out) {
    switch (block->ending) {
    case END_UNREACHABLE: fputs("    unreachable", out); break;
    case END_JUMP: fprintf(out, "    jump b%" PRIu32, block->successors[0]->id); break;
    case END_BRANCH:
        fputs("    branch", out);
        dump_operand(graph, block->value, out);
        fprintf(out, " ? b%" PRIu32 " : b%" PRIu32, block->successors[0]->id,
                block->successors[1]->id);
        if (block->probability >= 0)
            fprintf(out, "  probability %.3f", block->probability);
        break;
    case END_RETURN:
        fputs("    return", out);
        dump_operand(graph, block->value, out);
        break;
    case END_TAIL_CALL:
        fputs("    tail_call", out);
        for (uint32_t i = 0; i < block->value->input_count; i++)
            dump_operand(graph, block->value->inputs[i], out);
        break;
    case END_EXIT:
        fprintf(out, "    guard %" PRIu32 ": always", block->exit->cause.number);
        dump_exit(graph, block->exit, out);
    }
    fputc('\n', out);
}

/* The line that was named last. */
typedef struct Line {
    const Prototype *prototype;
    uint32_t number;
} Line;

static void dump_line(const Graph *graph, uint32_t position, Line *last, FILE *out) {
    Position at = graph->positions.items[position];
    const Prototype *prototype =
        ((const Routine *)manifest_pointer(&graph->manifest, at.routine))->prototype;
    Line line = {prototype, prototype->positions[at.pc].line};
    if (line.prototype != last->prototype || line.number != last->number)
        fprintf(out, "  ; %s (%s:%" PRIu32 ")\n", prototype->name, prototype->short_source,
                line.number);
    *last = line;
}

static void dump_block(const Graph *graph, const Block *block, Line *last, FILE *out) {
    fprintf(out, "b%" PRIu32 ":%s\n", block->id,
            block->loop && block->loop->header == block ? "  loop" : "");
    for (const Node *node = block->first; node; node = node->next) {
        dump_line(graph, node->position, last, out);
        dump_node(graph, node, out);
    }
    if (block->ending_position)
        dump_line(graph, block->ending_position, last, out);
    dump_ending(graph, block, out);
}

void graph_dump(const Graph *graph, FILE *out) {
    Line last = {0};
    for (const Block *block = graph->first; block; block = block->next)
        dump_block(graph, block, &last, out);
}

static void draw_block(const Graph *graph, const Block *block, FILE *out) {
    char *text = NULL;
    size_t length = 0;
    FILE *label = open_memstream(&text, &length);
    if (!label)
        return;
    dump_block(graph, block, &(Line){0}, label);
    fclose(label);
    fprintf(out, "  b%" PRIu32 " [label=\"", block->id);
    for (const char *letter = text; *letter; letter++) {
        if (strchr("\"\\\n", *letter))
            fputc('\\', out);
        fputc(*letter == '\n' ? 'l' : *letter, out);
    }
    fputs("\"];\n", out);
    free(text);
}

static void draw_edge(const Block *block, int side, FILE *out) {
    fprintf(out, "  b%" PRIu32 " -> b%" PRIu32, block->id, block->successors[side]->id);
    if (block->ending == END_BRANCH) {
        fprintf(out, " [label=\"%s", side ? "false" : "true");
        if (block->probability >= 0)
            fprintf(out, " %.1f%%", 100 * (side ? 1 - block->probability : block->probability));
        fputs("\"]", out);
    }
    fputs(";\n", out);
}

void graph_draw(const Graph *graph, FILE *out) {
    fputs("digraph {\n  node [shape=box, fontname=monospace, fontsize=10];\n", out);
    for (const Block *block = graph->first; block; block = block->next) {
        draw_block(graph, block, out);
        if (block->ending == END_JUMP || block->ending == END_BRANCH)
            draw_edge(block, 0, out);
        if (block->ending == END_BRANCH)
            draw_edge(block, 1, out);
    }
    fputs("}\n", out);
}
