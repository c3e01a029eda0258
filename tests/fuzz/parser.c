/* Any text is accepted, or refused with a message, as lua5.4 does it. The code that is generated
 * passes the verifier, and comes back the same from a binary chunk. */
#include "tests/fuzz/target.h"
#include "vm/bytecode/binary.h"

#include <lua5.4/lauxlib.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_NAME "=input"

/* Each implementation has its own limits on registers and nesting. */
static bool names_a_limit(const char *message) {
    return strstr(message, "too many") || strstr(message, "overflow");
}

static void compare_verdict(const char *text, size_t size, const char *actual) {
    static lua_State *peer;
    if (!peer)
        peer = luaL_newstate();
    bool accepted = luaL_loadbufferx(peer, text, size, CHUNK_NAME, "t") == LUA_OK;
    const char *expected = accepted ? "accepted" : lua_tostring(peer, -1);
    if (strcmp(expected, actual) != 0 && !names_a_limit(expected) && !names_a_limit(actual))
        target_fail("lua5.4: %s\ntvm:    %s", expected, actual);
    lua_pop(peer, 1);
}

static void check_round_trip(const Prototype *main) {
    size_t length = 0;
    char *bytes = prototype_dump(main, false, &length);
    char *error = NULL;
    Prototype *copy = prototype_undump(bytes, length, CHUNK_NAME, &error);
    if (!copy || copy->hash != main->hash)
        target_fail("the dump does not load back: %s", copy ? "its hash differs" : error);
    prototype_release(copy);
    free(bytes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data;
    if (size > 0 && text[0] == BINARY_SIGNATURE[0])
        return 0;
    char *error = NULL;
    Prototype *main = prototype_compile(text, size, CHUNK_NAME, &error);
    compare_verdict(text, size, main ? "accepted" : error);
    free(error);
    if (main) {
        check_round_trip(main);
        target_exercise(main);
    }
    return 0;
}
