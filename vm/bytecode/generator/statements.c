/* Code for statements. Between two of them the stack holds the variables in scope and nothing else.
 * docs/bytecode.md shows the shape of each loop, on which the later tiers rely. */
#include "vm/bytecode/generator/generator.h"

static void generate_statement(Generator *generator, const Statement *statement);

static void generate_statements(Generator *generator, const Block *block) {
    for (const Statement *statement = block->statements; statement; statement = statement->next)
        generate_statement(generator, statement);
}

static void generate_block(Generator *generator, const Block *block) {
    const Variable *outer = generator->innermost;
    generate_statements(generator, block);
    variables_leave(generator, outer, block->end);
}

static unsigned count_variables(const Variable *list) {
    unsigned count = 0;
    for (const Variable *variable = list; variable; variable = variable->next)
        count++;
    return count;
}

static void generate_local(Generator *generator, const Statement *statement) {
    unsigned slot = generator->depth;
    const Variable *last = statement->variables;
    while (last->next)
        last = last->next;
    if (last->literal) {
        for (const Expression *value = statement->values; value->next; value = value->next)
            generate_value(generator, value);
    } else {
        generate_adjusted(generator, statement->values, count_variables(statement->variables),
                          statement->end);
    }
    variables_enter(generator, statement->variables, slot, statement->end);
}

/* A function that can see itself needs its cell before it exists. */
static void generate_local_function(Generator *generator, const Statement *statement) {
    Variable *variable = statement->variables;
    if (!variable->is_captured) {
        generate_local(generator, statement);
        return;
    }
    emit_instruction(generator, OP_NIL, 1, 0, statement->end);
    variables_enter(generator, variable, generator->depth - 1, statement->end);
    generate_value(generator, statement->values);
    emit_instruction(generator, OP_SET_CELL, variable->slot, 0, statement->end);
}

static void generate_return(Generator *generator, const Expression *values,
                            SourcePosition position) {
    unsigned first = generator->depth;
    unsigned flags = generate_all(generator, values);
    bool is_lone_call =
        flags == FLAG_OPEN && values && !values->next && values->kind == EXPRESSION_CALL;
    if (is_lone_call && !variables_need_closing(generator))
        generator->code.items[generator->code.count - 1].opcode = OP_TAIL_CALL;
    variables_close(generator, NULL, flags, position);
    emit_instruction(generator, OP_RETURN, generator->depth - first, 0, position)->flags =
        (uint8_t)flags;
}

/* The target of a block that only jumps forward, with nothing to pop or close; otherwise 0. */
static Target plain_jump_target(Generator *generator, const Block *block) {
    const Statement *statement = block->statements;
    if (!statement || statement->next || statement->kind != STATEMENT_GOTO)
        return 0;
    Label *label = statement->jump->label;
    Target target = target_of_label(generator, label);
    bool is_plain = !target_is_placed(generator, target) &&
                    variables_depth(label->innermost) == generator->depth;
    return is_plain ? target : 0;
}

static void generate_clause(Generator *generator, const Clause *clause, Target end) {
    Target plain = plain_jump_target(generator, &clause->body);
    if (plain) {
        generate_branch(generator, clause->condition,
                        (Branch){true, plain, FLAG_HOLDS_ON_JUMP, clause->then});
        return;
    }
    Target next = target_new(generator);
    generate_branch(generator, clause->condition, (Branch){false, next, 0, clause->then});
    generate_block(generator, &clause->body);
    if (clause->next)
        emit_jump(generator, OP_JUMP, end, 0, clause->body.end);
    target_place(generator, next);
}

static void generate_if(Generator *generator, const Statement *statement) {
    Target end = target_new(generator);
    for (const Clause *clause = statement->clauses; clause; clause = clause->next) {
        if (clause->condition)
            generate_clause(generator, clause, end);
        else
            generate_block(generator, &clause->body);
    }
    target_place(generator, end);
}

static Target target_here(Generator *generator) {
    Target target = target_new(generator);
    target_place(generator, target);
    return target;
}

static void generate_while(Generator *generator, Loop *loop) {
    Target head = target_here(generator);
    Target exit = target_of_label(generator, &loop->exit);
    generate_branch(generator, loop->values,
                    (Branch){.when = false, .target = exit, .flags = FLAG_LOOP});
    generate_block(generator, &loop->body);
    emit_jump(generator, OP_JUMP, head, 0, loop->body.end);
    target_place(generator, exit);
}

/* The condition is inside the scope of the body, so both of its outcomes have to leave that. */
static void generate_repeat(Generator *generator, Loop *loop, SourcePosition end) {
    const Variable *outer = generator->innermost;
    Target head = target_here(generator);
    Target done = target_new(generator);
    generate_statements(generator, &loop->body);
    generate_branch(generator, loop->values,
                    (Branch){.when = true, .target = done, .flags = FLAG_LOOP});
    variables_jump_out(generator, outer, head, end);
    target_place(generator, done);
    variables_leave(generator, outer, end);
    target_place(generator, target_of_label(generator, &loop->exit));
}

static void generate_numeric_for(Generator *generator, const Statement *statement) {
    Loop *loop = statement->loop;
    const Variable *outer = generator->innermost;
    unsigned state = generator->depth;
    for (const Expression *value = loop->values; value; value = value->next)
        generate_value(generator, value);
    emit_instruction(generator, OP_FOR_PREPARE, 0, 0, loop->entry);
    variables_enter(generator, loop->state, state, loop->entry);
    const Variable *last_state = generator->innermost;
    Target exit = target_of_label(generator, &loop->exit);
    emit_jump(generator, OP_FOR_ENTER, exit, FLAG_LOOP, loop->entry);

    Target body = target_here(generator);
    variables_enter(generator, loop->variables, generator->depth - 1, POSITION_OF_NEXT);
    generate_block(generator, &loop->body);
    variables_forget(generator, last_state);
    emit_jump(generator, OP_FOR_LOOP, body, FLAG_LOOP | FLAG_HOLDS_ON_JUMP, statement->position);
    target_place(generator, exit);
    variables_leave(generator, outer, statement->end);
}

static void generate_generic_for(Generator *generator, const Statement *statement) {
    Loop *loop = statement->loop;
    const Variable *outer = generator->innermost;
    unsigned state = generator->depth;
    generate_adjusted(generator, loop->values, count_variables(loop->state), POSITION_OF_NEXT);
    emit_instruction(generator, OP_ITERATE_PREPARE, 0, 0, loop->entry);
    variables_enter(generator, loop->state, state, loop->entry);

    Target head = target_here(generator);
    Target exit = target_of_label(generator, &loop->exit);
    unsigned count = count_variables(loop->variables);
    generator_reserve(generator, ITERATE_CALL_SLOTS, statement->position);
    emit_instruction(generator, OP_ITERATE_CALL, count, 0, statement->position);
    emit_instruction(generator, OP_ITERATE_TEST, count, exit, statement->position)->flags =
        FLAG_LOOP;
    variables_enter(generator, loop->variables, generator->depth - count, POSITION_OF_NEXT);
    generate_statements(generator, &loop->body);
    variables_leave(generator, loop->exit.innermost, loop->body.end);
    emit_jump(generator, OP_JUMP, head, 0, loop->body.end);
    target_place(generator, exit);
    variables_leave(generator, outer, statement->end);
}

static void generate_goto(Generator *generator, const Statement *statement) {
    Label *label = statement->jump->label;
    variables_jump_out(generator, label->innermost, target_of_label(generator, label),
                       statement->end);
}

/* A label that ends its block is outside the scope of the block's variables. */
static void generate_label(Generator *generator, const Statement *statement) {
    variables_leave(generator, statement->label->innermost, statement->end);
    target_place(generator, target_of_label(generator, statement->label));
}

static void generate_statement(Generator *generator, const Statement *statement) {
    switch (statement->kind) {
    case STATEMENT_CALL: generate_results(generator, statement->values, 0); break;
    case STATEMENT_ASSIGN: generate_assignment(generator, statement); break;
    case STATEMENT_LOCAL: generate_local(generator, statement); break;
    case STATEMENT_LOCAL_FUNCTION: generate_local_function(generator, statement); break;
    case STATEMENT_RETURN: generate_return(generator, statement->values, statement->end); break;
    case STATEMENT_DO: generate_block(generator, &statement->block); break;
    case STATEMENT_IF: generate_if(generator, statement); break;
    case STATEMENT_WHILE: generate_while(generator, statement->loop); break;
    case STATEMENT_REPEAT: generate_repeat(generator, statement->loop, statement->end); break;
    case STATEMENT_NUMERIC_FOR: generate_numeric_for(generator, statement); break;
    case STATEMENT_GENERIC_FOR: generate_generic_for(generator, statement); break;
    case STATEMENT_GOTO: generate_goto(generator, statement); break;
    case STATEMENT_LABEL: generate_label(generator, statement); break;
    }
}

unsigned generate_body(Generator *generator, const Function *function) {
    unsigned parameter_count = count_variables(function->parameters);
    generator->depth = generator->frame_size = parameter_count;
    variables_enter(generator, function->parameters, 0, POSITION_OF_NEXT);
    generate_statements(generator, &function->body);
    generate_return(generator, NULL, function->end);
    variables_forget(generator, NULL);
    return parameter_count;
}
