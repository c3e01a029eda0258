/* Lists bytecode: one line for each instruction, with its pc, its line and the depth before it. */
#include "vm/bytecode/prototype.h"
#include "vm/runtime/number.h"

#include <inttypes.h>

/* Enough of a string to recognize it by. */
enum { SHOWN_STRING_BYTES = 40 };

static void print_string(const Constant *string, FILE *out) {
    fputc('"', out);
    for (uint32_t i = 0; i < string->length && i < SHOWN_STRING_BYTES; i++) {
        uint8_t byte = (uint8_t)string->bytes[i];
        bool is_plain = byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\';
        fprintf(out, is_plain ? "%c" : "\\x%02x", byte);
    }
    fputs(string->length > SHOWN_STRING_BYTES ? "\"..." : "\"", out);
}

static void print_constant(const Constant *constant, FILE *out) {
    char text[NUMBER_TEXT_SIZE];
    switch (constant->kind) {
    case CONSTANT_INTEGER: fprintf(out, "%" PRId64, constant->integer); break;
    case CONSTANT_FLOAT: fwrite(text, 1, float_format(constant->number, text), out); break;
    case CONSTANT_STRING: print_string(constant, out); break;
    }
}

/* A positional item shows as `_`. */
static void print_template(const Prototype *prototype, const TableTemplate *template, FILE *out) {
    fputc('{', out);
    for (unsigned i = 0; i < template->count; i++) {
        fputs(i > 0 ? ", " : "", out);
        if (template->keys[i] == TEMPLATE_POSITIONAL)
            fputc('_', out);
        else
            print_string(&prototype->constants[template->keys[i]], out);
    }
    fprintf(out, "} fields %u", template->expected_fields);
}

static void print_operand(const Prototype *prototype, uint32_t pc, Operand kind, uint32_t operand,
                          FILE *out) {
    fputs(kind == OPERAND_NONE ? "" : " ", out);
    const char *name = NULL;
    switch (kind) {
    case OPERAND_NONE: break;
    case OPERAND_COUNT:
    case OPERAND_RESULTS: fprintf(out, operand == RESULTS_OPEN ? "all" : "%u", operand); break;
    case OPERAND_SLOT:
        name = prototype_local_name(prototype, pc, operand);
        fprintf(out, "%u%s%s", operand, name ? ":" : "", name ? name : "");
        break;
    case OPERAND_UPVALUE: fprintf(out, "%u:%s", operand, prototype->upvalues[operand].name); break;
    case OPERAND_CONSTANT:
    case OPERAND_KEY: print_constant(&prototype->constants[operand], out); break;
    case OPERAND_TEMPLATE: print_template(prototype, &prototype->templates[operand], out); break;
    case OPERAND_CHILD: fprintf(out, "%u:%s", operand, prototype->children[operand]->name); break;
    case OPERAND_TARGET: fprintf(out, "-> %u", operand); break;
    }
}

void prototype_print_instruction(const Prototype *prototype, uint32_t pc, FILE *out) {
    static const char *const flag_names[] = {"open", "loop", "logic", "holds"};
    Instruction instruction = prototype->code[pc];
    const OpcodeInfo *info = &opcode_info[instruction.opcode];
    fputs(info->name, out);
    print_operand(prototype, pc, info->a, instruction.a, out);
    print_operand(prototype, pc, info->b, instruction.b, out);
    for (size_t bit = 0; bit < COUNT_OF(flag_names); bit++)
        if (instruction.flags >> bit & 1)
            fprintf(out, " [%s]", flag_names[bit]);
}

void prototype_disassemble(const Prototype *prototype, FILE *out) {
    fprintf(out, "%s (%s:%u): parameters %u%s, slots %u, upvalues %u\n", prototype->name,
            prototype->short_source, prototype->first_line, prototype->parameter_count,
            prototype->is_vararg ? "+" : "", prototype->frame_size, prototype->upvalue_count);
    fputs("   pc  line depth\n", out);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        fprintf(out, "%5u %5u %5u  ", pc, prototype->positions[pc].line, prototype->depths[pc]);
        prototype_print_instruction(prototype, pc, out);
        fputc('\n', out);
    }
}
