#include "jit/cache/keys.h"

#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <sys/platform/x86.h>
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t key_of_file(const char *path) {
    char real[PATH_MAX];
    return realpath(path, real) ? XXH3_64bits(real, strlen(real)) | 1 : 0;
}

uint64_t key_of_chunk(const Chunk *chunk) {
    uint64_t key = chunk->file_hash && chunk->source[0] == '@' ? key_of_file(chunk->source + 1) : 0;
    if (key)
        return key;
    for (uint32_t i = 0; i < chunk->prototypes.count; i++)
        key = XXH3_64bits_withSeed(&chunk->prototypes.items[i]->identity, sizeof(uint64_t), key);
    return key | 1;
}

static bool holds_this_code(const struct dl_phdr_info *program) {
    uintptr_t address = (uintptr_t)key_of_chunk - program->dlpi_addr;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

/* The linker's hash of the program or library that tvm is in. */
static int hash_build_id(struct dl_phdr_info *program, size_t size, void *hash) {
    (void)size;
    if (!holds_this_code(program))
        return 0;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        size_t step = segment->p_align > 4 ? 8 : 4;
        for (size_t offset = 0; segment->p_type == PT_NOTE && offset < segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(program->dlpi_addr + segment->p_vaddr + offset);
            size_t head = (sizeof *note + note->n_namesz + step - 1) / step * step;
            if (note->n_type == NT_GNU_BUILD_ID)
                *(uint64_t *)hash = XXH3_64bits((const char *)note + head, note->n_descsz);
            offset += head + (note->n_descsz + step - 1) / step * step;
        }
    }
    return 1;
}

/* The optional ones that the worker may use, which it does only on x86-64. The C library has asked
 * the processor already. */
static uint64_t instruction_sets(void) {
#ifdef __x86_64__
    return CPU_FEATURE_ACTIVE(SSE4_1) | CPU_FEATURE_ACTIVE(AVX) << 1 |
           CPU_FEATURE_ACTIVE(AVX2) << 2 | CPU_FEATURE_ACTIVE(BMI1) << 3 |
           CPU_FEATURE_ACTIVE(BMI2) << 4;
#else
    return 0;
#endif
}

uint64_t key_of_entry(uint64_t chunk_key, uint64_t settings) {
    uint64_t build = 0;
    dl_iterate_phdr(hash_build_id, &build);
    uint64_t parts[] = {build, chunk_key, settings, instruction_sets()};
    return build ? XXH3_64bits(parts, sizeof parts) | 1 : 0;
}
