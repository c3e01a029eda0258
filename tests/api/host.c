/* What only a host can do. It uses nothing but Lua's API, and prints the same with liblua5.4. */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void show(lua_State *state, const char *code) {
    int status = luaL_dostring(state, code);
    printf("%d %s\n", status, luaL_tolstring(state, -1, NULL));
    fflush(stdout);
    lua_settop(state, 0);
}

static void show_warning(void *data, const char *piece, int continues) {
    printf("%s%s%s", (const char *)data, piece, continues ? "" : "\n");
}

static void *use_elsewhere(void *state) {
    show(state, "return select(2, pcall(string.rep, 'ab', 2))");
    return NULL;
}

static void drive_coroutine(lua_State *thread, lua_State *state) {
    for (int round = 0; round < 2; round++) {
        luaL_loadstring(thread, "return coroutine.yield(1, 2) + 1");
        for (int status = LUA_YIELD, count = 0, passed = 0; status == LUA_YIELD; passed = 1) {
            status = lua_resume(thread, state, passed, &count);
            printf("%d %d %s\n", status, lua_gettop(thread), lua_tostring(thread, -1));
            lua_pop(thread, count);
            if (status == LUA_YIELD)
                lua_pushinteger(thread, 41);
        }
    }
}

static int is_main_thread(lua_State *state) {
    lua_pushboolean(state, lua_pushthread(state));
    return 1;
}

static int prefix_message(lua_State *state) {
    lua_pushfstring(state, "handled on main: %d", lua_pushthread(state));
    return 1;
}

static void call_on_other_thread(lua_State *state) {
    lua_register(state, "is_main", is_main_thread);
    lua_State *thread = lua_newthread(state);
    show(thread, "return is_main()");
    show(thread, "coroutine.yield()");
    lua_pushcfunction(thread, prefix_message);
    luaL_loadstring(thread, "local x <close> = setmetatable({}, {__close = is_main}) error()");
    int status = lua_pcall(thread, 0, 0, 1);
    printf("%d %d %d %s\n", status, lua_status(thread), lua_gettop(thread),
           lua_tostring(thread, -1));
    lua_settop(thread, 0);
    show(thread, "return coroutine.status(coroutine.running())");
    lua_pop(state, 1);
}

static lua_State *volatile limited;

static void stop(lua_State *state, lua_Debug *record) {
    (void)record;
    lua_sethook(state, NULL, 0, 0);
    luaL_error(state, "stopped");
}

static void stop_soon(int signal_number) {
    (void)signal_number;
    lua_sethook(limited, stop, LUA_MASKCOUNT, 1); // NOLINT(bugprone-signal-handler): Lua allows it
}

static void stop_scripts(lua_State *state) {
    limited = state;
    signal(SIGALRM, stop_soon);
    for (int round = 1; round <= 20; round++) {
        ualarm(round * 500, 0);
        show(state, "local kept = {} while true do kept[#kept % 99 + 1] = {tostring(kept)} end");
    }
    signal(SIGALRM, SIG_DFL);

    lua_State *thread = lua_newthread(state);
    lua_sethook(thread, stop, LUA_MASKCOUNT, 1000);
    printf("%d %d\n", lua_gethook(thread) == stop, lua_gethookcount(thread));
    show(thread, "return select(2, coroutine.resume(coroutine.create(load 'while true do end')))");
    show(thread, "while true do end");
    lua_pop(state, 1);
}

typedef struct Budget {
    size_t used, limit;
} Budget;

static void *allocate_within(void *data, void *block, size_t old_size, size_t size) {
    Budget *budget = data;
    size_t used = budget->used - (block ? old_size : 0) + size;
    if (size > 0 && used > budget->limit)
        return NULL;
    budget->used = used;
    if (size > 0)
        return realloc(block, size);
    free(block);
    return NULL;
}

static void limit_memory(void) {
    Budget budget = {.limit = 100};
    printf("no state %d\n", lua_newstate(allocate_within, &budget) == NULL);
    budget.limit = 1 << 20;
    lua_State *state = lua_newstate(allocate_within, &budget);
    luaL_openlibs(state);
    show(state, "local last for i = 1, 1e6 do last = {i} end return last[1]");
    show(state, "local all = {} for i = 1, 1e6 do all[i] = {i} end return #all");
    show(state, "return #('x'):rep(5e6)");
    size_t before = budget.used;
    show(state, "collectgarbage() kept = ('x'):rep(3e5) collectgarbage() return #kept");
    printf("counted %d\n", before > 0 && budget.used > 300000);
    lua_close(state);
    printf("left %zu\n", budget.used);
}

/* As a rule the fork comes while the first function is being compiled. */
static void compute_on_both_sides(lua_State *state) {
    show(state, "function sum(n) local s = 0 for i = 1, n do s = s + i % 7 end return s end "
                "return sum(3000000)");
    pid_t child = fork();
    int status = 0;
    if (child)
        waitpid(child, &status, 0);
    show(state, "local s = 0 for i = 1, 100 do s = s ~ sum(200000 + i) end return s");
    if (!child) {
        lua_close(state);
        _exit(0);
    }
    printf("child %d\n", status);
}

static int count_handlers(void) {
    int count = 0;
    struct sigaction action;
    for (int number = 1; number < SIGSYS; number++)
        count += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
                 action.sa_handler != SIG_IGN;
    return count;
}

static int panic(lua_State *state) {
    printf("panic: %s\n", lua_tostring(state, -1));
    exit(0);
}

int main(void) {
    lua_State *state = luaL_newstate();
    show(state, "return print or string or require");
    luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
    show(state, "return tostring(getmetatable('') or require or _G._VERSION)");
    luaL_openlibs(state);
    show(state, "return ('%s'):format(require 'lpeg'.match(require 'lpeg'.P 'a', 'a'))");
    printf("%d\n", luaL_loadfile(state, "/absent"));

    lua_setwarnf(state, show_warning, ">");
    show(state, "warn('a', 'b') return 1");
    for (int i = 0; i < 500000; i++) {
        lua_createtable(state, 20, 0);
        lua_pop(state, 1);
    }
    printf("collected %d\n", lua_gc(state, LUA_GCCOUNT) < 32 * 1024);

    pthread_t other;
    pthread_create(&other, NULL, use_elsewhere, state);
    pthread_join(other, NULL);
    drive_coroutine(lua_newthread(state), state);
    lua_pop(state, 1);
    drive_coroutine(state, NULL);
    call_on_other_thread(state);
    stop_scripts(state);
    limit_memory();
    compute_on_both_sides(state);
    printf("handlers %d\n", count_handlers());
    show(state, "kept = setmetatable({}, {__gc = function() print 'finalized' end}) return 1");
    lua_close(state);

    state = luaL_newstate();
    lua_atpanic(state, panic);
    return luaL_error(state, "unprotected");
}
