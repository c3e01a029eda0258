/* Blocks of equal cells: finding runs of free ones, counting what is in use, and sweeping.
 *
 * A cell is free if it was unmarked at the last collection and allocation has not passed it since.
 * Allocation goes through a block once, from its start to its end, so it needs no other record. An
 * object too large for any class is a block of one cell. */
#include "vm/gc/ration.h"
#include "vm/gc/region.h"
#include "vm/gc/space.h"
#include "vm/runtime/error.h"
#include "vm/sanitizer.h"

#include <malloc.h>
#include <stdlib.h>

enum {
    BLOCK_BYTES = 32 * 1024,
    /* Past HEAP_INLINE_BYTES, each doubling of the size has this many classes. */
    CLASS_STEP_BITS = 2,
    CLASSES_PER_DOUBLING = 1 << CLASS_STEP_BITS,
    /* Arrays and dictionaries are a header plus a power of two, so the classes are too. */
    CLASS_HEADROOM = 64,
    FIRST_DOUBLING_BITS = 9,
    DOUBLINGS = 4,
    LARGEST_CELL = (1 << (FIRST_DOUBLING_BITS + DOUBLINGS)) + CLASS_HEADROOM,
    CLASS_COUNT = HEAP_INLINE_CLASSES + DOUBLINGS * CLASSES_PER_DOUBLING,
    /* A block is allocated from again if this part of it is free. In a fuller one the runs are so
     * short that most allocations would take the slow path. */
    REUSE_DIVISOR = 4,
    /* No kind of object, and no address. */
    POISON_BYTE = 0xDB,
};

_Static_assert((1 << FIRST_DOUBLING_BITS) + CLASS_HEADROOM == HEAP_INLINE_BYTES,
               "the geometric classes start where the inline ones end");

/* More than any address space, and far from overflowing a size_t. */
#define LARGEST_OBJECT ((size_t)1 << 47)

typedef struct Block {
    char *start;
    size_t cell_bytes;
    uint16_t cell_count;
    uint16_t live_count; /* as of its last sweep */
} Block;

typedef VECTOR(Block) BlockList;

typedef struct SizeClass {
    FreeRun run;        /* unless the class is inline */
    FreeRun unsearched; /* the rest of the block that the run is in */
    BlockList reusable;
} SizeClass;

/* Each block is in one list: `used`, `settled`, or its class's `reusable`. */
typedef struct Space {
    SizeClass classes[CLASS_COUNT];
    BlockList used;    /* allocated from since the last sweep */
    BlockList settled; /* too full to allocate from */
    Regions regions;
    size_t live_bytes;     /* the sum over the blocks, as of their last sweeps */
    size_t handed_out;     /* since the last sweep, in whole runs */
    size_t external_bytes; /* see heap_account_external */
    size_t refunded_bytes; /* of those, what malloc has got back and not given out again */
    size_t pressure;       /* since the last sweep: `handed_out`, and memory outside the heap */
    size_t budget;
} Space;

void heap_open(Vm *vm) {
    vm->heap = (Heap){.space = memory_zeroed(1, sizeof(Space)),
                      .ration = memory_zeroed(1, sizeof(Ration))};
    vm->heap.ration->limit = vm->heap.ration->unasked_bytes = SIZE_MAX;
    collector_open(vm);
}

/* Size classes. */

static size_t round_up(size_t bytes, size_t unit) {
    return (bytes + unit - 1) & ~(unit - 1);
}

/* Rounds `*bytes` up to the size of its class's cells. */
ALWAYS_INLINE size_t class_of_size(size_t *bytes) {
    if (LIKELY(*bytes <= HEAP_INLINE_BYTES)) {
        *bytes = round_up(*bytes, HEAP_GRANULE);
        return *bytes / HEAP_GRANULE;
    }
    size_t last_byte = *bytes - CLASS_HEADROOM - 1;
    size_t doubling = WORD_BITS - 1 - (size_t)__builtin_clzll(last_byte);
    size_t step_bits = doubling - CLASS_STEP_BITS;
    size_t steps = last_byte >> step_bits;
    *bytes = ((steps + 1) << step_bits) + CLASS_HEADROOM;
    return HEAP_INLINE_CLASSES + (doubling - FIRST_DOUBLING_BITS) * CLASSES_PER_DOUBLING +
           steps % CLASSES_PER_DOUBLING;
}

static FreeRun *run_of_class(Heap *heap, size_t index) {
    return index < HEAP_INLINE_CLASSES ? &heap->runs[index] : &heap->space->classes[index].run;
}

static size_t run_bytes(const FreeRun *run) {
    return (size_t)(run->limit - run->cursor);
}

static bool block_is_large(const Block *block) {
    return block->cell_bytes > LARGEST_CELL;
}

static size_t block_pages(const Block *block) {
    return (block_is_large(block) ? round_up(block->cell_bytes, PAGE_BYTES) : BLOCK_BYTES) /
           PAGE_BYTES;
}

static size_t block_mark_words(const Block *block) {
    return block_is_large(block) ? 1 : BLOCK_BYTES / MARK_WORD_SPAN;
}

static FreeRun block_cells(const Block *block) {
    return (FreeRun){block->start, block->start + block->cell_count * block->cell_bytes};
}

/* Accounting. */

size_t heap_bytes_in_use(const Vm *vm) {
    const Space *space = vm->heap.space;
    size_t bytes = space->live_bytes + space->handed_out + space->external_bytes;
    for (size_t i = 0; i < HEAP_INLINE_CLASSES; i++)
        bytes -= run_bytes(&vm->heap.runs[i]);
    for (size_t i = HEAP_INLINE_CLASSES; i < CLASS_COUNT; i++)
        bytes -= run_bytes(&space->classes[i].run);
    return bytes;
}

ALWAYS_INLINE void add_pressure(Vm *vm, size_t bytes) {
    Space *space = vm->heap.space;
    space->pressure += bytes;
    if (UNLIKELY(space->pressure > space->budget))
        vm_request(vm, REQUEST_COLLECTION);
}

void heap_note_external(Vm *vm, size_t bytes) {
    add_pressure(vm, bytes);
}

void heap_account_external(Vm *vm, ptrdiff_t change) {
    Space *space = vm->heap.space;
    space->external_bytes += (size_t)change;
    if (change > 0) {
        add_pressure(vm, (size_t)change);
        space->refunded_bytes -= smaller(space->refunded_bytes, (size_t)change);
    } else {
        space->pressure -= smaller(space->pressure, (size_t)-change);
        space->refunded_bytes += (size_t)-change;
    }
}

size_t space_free_bytes(const Vm *vm) {
    return regions_free_bytes(&vm->heap.space->regions);
}

size_t space_pressure(const Vm *vm) {
    return vm->heap.space->pressure;
}

void space_set_budget(Vm *vm, size_t bytes) {
    vm->heap.space->budget = bytes;
}

/* Allocation. */

/* Runs are tested as they are handed out, so use can pass the limit by one block for each class. */
ALWAYS_INLINE void check_limit(Vm *vm, size_t bytes) {
    const Space *space = vm->heap.space;
    size_t at_most = space->live_bytes + space->handed_out + space->external_bytes;
    const Ration *ration = vm->heap.ration;
    if (UNLIKELY(at_most + bytes > ration->unasked_bytes || ration->until_failure) &&
        !ration_allows(vm, bytes))
        vm_raise_memory_error(vm);
}

ALWAYS_INLINE void hand_out(Vm *vm, size_t bytes) {
    vm->heap.space->handed_out += bytes;
    add_pressure(vm, bytes);
}

/* Takes the first run of unmarked cells off `cells`. It is empty if there is none. */
ALWAYS_INLINE FreeRun split_off_run(FreeRun *cells, size_t cell_bytes) {
    char *start = cells->cursor;
    while (start != cells->limit && mark_is_set(start))
        start += cell_bytes;
    char *end = start;
    if (start != cells->limit) {
        /* Only a cell's first granule is ever marked, so the next mark ends the run. */
        const uint64_t *word = mark_word(start);
        uint64_t marks = *word & -mark_bit(start);
        end -= (uintptr_t)start % MARK_WORD_SPAN;
        while (!marks && (end += MARK_WORD_SPAN) < cells->limit)
            marks = *++word;
        end = marks ? end + (size_t)__builtin_ctzll(marks) * HEAP_GRANULE : cells->limit;
    }
    cells->cursor = end;
    return (FreeRun){start, end};
}

static Block new_block(Vm *vm, size_t cell_bytes) {
    Block block = {.cell_bytes = cell_bytes};
    block.cell_count = block_is_large(&block) ? 1 : (uint16_t)(BLOCK_BYTES / cell_bytes);
    Regions *regions = &vm->heap.space->regions;
    size_t pages = block_pages(&block);
    do
        block.start = regions_take(regions, pages, ration_spare_bytes(vm));
    while (!block.start && vm->heap.ration->is_short && pages <= REGION_RUN_LIMIT &&
           regions_spend_reserve(regions));
    if (!block.start)
        vm_raise_memory_error(vm);
    return block;
}

static __attribute__((noinline)) void enter_next_block(Vm *vm, SizeClass *class,
                                                       size_t cell_bytes) {
    BlockList *reusable = &class->reusable;
    Block block = reusable->count ? reusable->items[--reusable->count] : new_block(vm, cell_bytes);
    VECTOR_PUSH(vm->heap.space->used, block);
    class->unsearched = block_cells(&block);
}

ALWAYS_INLINE Object *allocate_cell(Vm *vm, size_t bytes) {
    size_t index = class_of_size(&bytes);
    FreeRun *run = run_of_class(&vm->heap, index);
    if (run->cursor == run->limit) {
        check_limit(vm, bytes);
        SizeClass *class = &vm->heap.space->classes[index];
        for (;;) {
            *run = split_off_run(&class->unsearched, bytes);
            if (LIKELY(run->cursor != run->limit))
                break;
            enter_next_block(vm, class, bytes);
        }
        /* With runs of one cell, no allocation is inline and each is seen here. */
        if (SANITIZED || UNLIKELY(vm->heap.ration->until_failure))
            run->limit = class->unsearched.cursor = run->cursor + bytes;
        hand_out(vm, run_bytes(run));
    }
    Object *object = (Object *)run->cursor;
    run->cursor += bytes;
    return object;
}

static __attribute__((noinline)) Object *allocate_large(Vm *vm, size_t bytes) {
    if (bytes > LARGEST_OBJECT)
        vm_raise_memory_error(vm);
    bytes = round_up(bytes, HEAP_GRANULE);
    check_limit(vm, bytes);
    Block block = new_block(vm, bytes);
    VECTOR_PUSH(vm->heap.space->used, block);
    hand_out(vm, bytes);
    return (Object *)block.start;
}

void *heap_allocate_slow(Vm *vm, Kind kind, size_t bytes) {
    Object *object = bytes <= LARGEST_CELL ? allocate_cell(vm, bytes) : allocate_large(vm, bytes);
    sanitizer_allow(object, round_up(bytes, HEAP_GRANULE));
    *object = (Object){.kind = (uint8_t)kind};
    return object;
}

/* Sweeping. */

static void move_blocks(BlockList *from, BlockList *to) {
    for (uint32_t i = 0; i < from->count; i++)
        VECTOR_PUSH(*to, from->items[i]);
    from->count = 0;
}

static void count_all_as_used(Space *space) {
    move_blocks(&space->settled, &space->used);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        move_blocks(&space->classes[i].reusable, &space->used);
}

void space_clear_marks(Vm *vm) {
    Space *space = vm->heap.space;
    count_all_as_used(space);
    for (uint32_t i = 0; i < space->used.count; i++) {
        const Block *block = &space->used.items[i];
        memset(mark_word(block->start), 0, block_mark_words(block) * sizeof(uint64_t));
    }
}

static uint16_t count_marks(const Block *block) {
    const uint64_t *words = mark_word(block->start);
    int count = 0;
    for (size_t i = 0; i < block_mark_words(block); i++)
        if (words[i])
            count += __builtin_popcountll(words[i]);
    return (uint16_t)count;
}

static void poison(char *start, size_t bytes) {
    if (SANITIZED)
        sanitizer_forbid(start, bytes);
    else
        memset(start, POISON_BYTE, bytes);
}

static void poison_dead_cells(const Block *block) {
    if (block_is_large(block)) {
        if (!mark_is_set(block->start))
            poison(block->start, block->cell_bytes);
        return;
    }
    for (FreeRun cells = block_cells(block); cells.cursor != cells.limit;) {
        FreeRun dead = split_off_run(&cells, block->cell_bytes);
        poison(dead.cursor, run_bytes(&dead));
    }
}

static void sweep_block(Space *space, Block block) {
    space->live_bytes -= block.live_count * block.cell_bytes;
    block.live_count = count_marks(&block);
    space->live_bytes += block.live_count * block.cell_bytes;
    if (block.live_count == 0) {
        regions_give_back(&space->regions, block.start, block_pages(&block));
    } else if ((block.cell_count - block.live_count) * REUSE_DIVISOR < block.cell_count) {
        VECTOR_PUSH(space->settled, block);
    } else {
        BlockList *reusable = &space->classes[class_of_size(&block.cell_bytes)].reusable;
        VECTOR_PUSH(*reusable, block);
    }
}

void space_sweep(Vm *vm, bool poisons) {
    Space *space = vm->heap.space;
    for (size_t i = 0; i < CLASS_COUNT; i++)
        *run_of_class(&vm->heap, i) = space->classes[i].unsearched = (FreeRun){0};
    /* Backward, so that blocks are reused in the order of their last use. */
    while (space->used.count > 0) {
        Block block = space->used.items[--space->used.count];
        if (poisons || SANITIZED)
            poison_dead_cells(&block);
        sweep_block(space, block);
    }
    space->handed_out = space->pressure = 0;
}

void space_trim(Vm *vm, size_t spare_bytes) {
    Space *space = vm->heap.space;
    regions_trim(&space->regions, spare_bytes);
    if (space->refunded_bytes > spare_bytes) {
        malloc_trim(0);
        space->refunded_bytes = 0;
    }
}

void heap_close(Vm *vm) {
    Space *space = vm->heap.space;
    collector_close(vm);
    loans_close(vm);
    count_all_as_used(space);
    for (uint32_t i = 0; i < space->used.count; i++) {
        const Block *block = &space->used.items[i];
        regions_give_back(&space->regions, block->start, block_pages(block));
    }
    regions_close(&space->regions);
    for (size_t i = 0; i < CLASS_COUNT; i++)
        free(space->classes[i].reusable.items);
    free(space->used.items);
    free(space->settled.items);
    free(space);
    free(vm->heap.ration);
}
