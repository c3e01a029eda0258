#include "predictor/program.h"

#include "predictor/callees.h"
#include "predictor/name_kinds.h"
#include "predictor/operands.h"
#include "predictor/records.h"
#include "vm/bytecode/chunk.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* In instructions. A script that loads code without end must not keep all of it. */
    PROGRAM_SIZE_LIMIT = 1000000,
    MODULE_LIMIT = 4096,
    /* Studying a larger chunk would take longer than compiling one of its functions. */
    STUDIED_SIZE_LIMIT = 30000,
    /* Each round carries a kind through one more call or field. */
    ROUNDS = 4,
};

typedef struct Module {
    Chunk *chunk;
    size_t size;
    NameKinds *kinds; /* NULL until it is studied */
    Records records;
} Module;

struct Program {
    pthread_mutex_t lock;
    VECTOR(Module) modules;
    size_t size;
    uint32_t listed_modules; /* those whose functions are in the directory */
    Directory directory;
};

Program *program_new(void) {
    Program *program = memory_zeroed(1, sizeof *program);
    pthread_mutex_init(&program->lock, NULL);
    return program;
}

void program_free(Program *program) {
    if (!program)
        return;
    for (uint32_t i = 0; i < program->modules.count; i++) {
        Module *module = &program->modules.items[i];
        free(module->kinds);
        records_release(&module->records);
        chunk_release(module->chunk);
    }
    free(program->modules.items);
    free(program->directory.items);
    pthread_mutex_destroy(&program->lock);
    free(program);
}

void program_add_chunk(Program *program, Prototype *main) {
    Module module = {.chunk = main->chunk};
    module.chunk->program = program;
    for (uint32_t i = 0; i < module.chunk->prototypes.count; i++)
        module.size += module.chunk->prototypes.items[i]->length;
    pthread_mutex_lock(&program->lock);
    if (main->child_count && program->modules.count < MODULE_LIMIT &&
        program->size + module.size <= PROGRAM_SIZE_LIMIT) {
        prototype_retain(main);
        program->size += module.size;
        VECTOR_PUSH(program->modules, module);
    }
    pthread_mutex_unlock(&program->lock);
}

static void study(Module *module) {
    uint32_t count = module->size <= STUDIED_SIZE_LIMIT ? module->chunk->prototypes.count : 0;
    Terms *functions = memory_zeroed(count + 1, sizeof *functions);
    module->kinds = memory_zeroed(1, sizeof *module->kinds);
    for (uint32_t i = 0; i < count; i++) {
        functions[i] = terms_build(module->chunk->prototypes.items[i]);
        records_collect(&module->records, &functions[i]);
    }
    for (int round = 0; round < ROUNDS; round++)
        for (uint32_t i = 0; i < count; i++)
            name_kinds_learn(module->kinds, &functions[i]);
    for (uint32_t i = 0; i < count; i++)
        terms_free(&functions[i]);
    free(functions);
}

static const Module *studied_module(Program *program, const Chunk *chunk) {
    for (uint32_t i = 0; i < program->modules.count; i++) {
        Module *module = &program->modules.items[i];
        if (module->chunk != chunk)
            continue;
        if (!module->kinds)
            study(module);
        return module;
    }
    return NULL;
}

static void predict_with(const Module *module, const Directory *directory, const Terms *terms,
                         Profile *profile) {
    Guess *guesses = name_kinds_recall(module ? module->kinds : NULL, terms);
    inference_complete(terms, guesses);
    operands_predict(terms, guesses, profile);
    free(guesses);
    records_predict(module ? &module->records : &(Records){0}, terms, profile);
    callees_predict(directory, terms, profile);
}

void program_predict(const Terms *terms, Profile *profile) {
    Program *program = terms->prototype->chunk->program;
    if (!program) {
        predict_with(NULL, &(Directory){0}, terms, profile);
        return;
    }
    pthread_mutex_lock(&program->lock);
    while (program->listed_modules < program->modules.count)
        directory_add(&program->directory, program->modules.items[program->listed_modules++].chunk);
    predict_with(studied_module(program, terms->prototype->chunk), &program->directory, terms,
                 profile);
    pthread_mutex_unlock(&program->lock);
}
