/* math.random and math.randomseed, on Blackman and Vigna's xoshiro256**. Seeding and the mapping to
 * a range are as in lua5.4, since seeded programs expect its very numbers. */
#include "vm/library/arguments.h"
#include "vm/library/modules.h"
#include "vm/object/userdata.h"

#include <time.h>

enum {
    NONZERO_WORD = 0xFF, /* a state of all zeros would stay so */
    WARM_UP_DRAWS = 16,
    FRACTION_BITS = 53,
};

typedef struct Generator {
    uint64_t words[4];
} Generator;

static Generator *generator_of(const Native *native) {
    return (Generator *)value_as_userdata(native->upvalues[0])->bytes;
}

static uint64_t rotate_left(uint64_t bits, int count) {
    return bits << count | bits >> (64 - count);
}

ALWAYS_INLINE uint64_t draw(Generator *generator) {
    uint64_t a = generator->words[0];
    uint64_t b = generator->words[1];
    uint64_t c = generator->words[2] ^ a;
    uint64_t d = generator->words[3] ^ b;
    *generator = (Generator){{a ^ d, b ^ c, c ^ b << 17, rotate_left(d, 45)}};
    return rotate_left(b * 5, 7) * 9;
}

static void seed(Generator *generator, int64_t first, int64_t second) {
    *generator = (Generator){{(uint64_t)first, NONZERO_WORD, (uint64_t)second, 0}};
    for (int i = 0; i < WARM_UP_DRAWS; i++)
        draw(generator);
}

static int64_t unpredictable_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec << 30 ^ now.tv_nsec;
}

double library_random_float(const Native *random) {
    return (double)(int64_t)(draw(generator_of(random)) >> (64 - FRACTION_BITS)) * 0x1p-53;
}

/* Drawing again until the bits fall in range favours no number. */
ALWAYS_INLINE int64_t fit_to_range(Generator *generator, uint64_t bits, int64_t low, int64_t high) {
    uint64_t span = (uint64_t)high - (uint64_t)low;
    uint64_t mask = span == 0 ? 0 : UINT64_MAX >> __builtin_clzll(span);
    while ((bits & mask) > span)
        bits = draw(generator);
    return low + (int64_t)(bits & mask);
}

int64_t library_random_integer(const Native *random, int64_t low, int64_t high) {
    Generator *generator = generator_of(random);
    return fit_to_range(generator, draw(generator), low, high);
}

static Value math_random(Vm *vm, Value *arguments, int count) {
    if (count == 0)
        return value_from_float(library_random_float(native_self(arguments)));
    Generator *generator = generator_of(native_self(arguments));
    uint64_t bits = draw(generator);
    if (count > 2)
        vm_error(vm, "wrong number of arguments");
    int64_t low = count == 2 ? argument_integer(vm, arguments, count, 1) : 1;
    int64_t high = argument_integer(vm, arguments, count, count);
    if (count == 1 && high == 0)
        return value_from_integer(vm, (int64_t)bits);
    argument_check(vm, low <= high, 1, "interval is empty");
    return value_from_integer(vm, fit_to_range(generator, bits, low, high));
}

static Value math_randomseed(Vm *vm, Value *arguments, int count) {
    int64_t first = count > 0 ? argument_integer(vm, arguments, count, 1) : unpredictable_seed();
    int64_t second = count > 0 ? argument_integer_or(vm, arguments, count, 2, 0) : (intptr_t)vm;
    seed(generator_of(native_self(arguments)), first, second);
    return vm_return_pair(vm, value_from_integer(vm, first), value_from_integer(vm, second));
}

void random_add(Vm *vm, Table *math) {
    static const LibraryFunction functions[] = {
        {"random", math_random},
        {"randomseed", math_randomseed},
        {0},
    };
    Userdata *state = userdata_new(vm, sizeof(Generator));
    seed((Generator *)state->bytes, unpredictable_seed(), (intptr_t)vm);
    library_add(vm, math, functions, value_from_object(state));
}
