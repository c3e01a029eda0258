/* What libtvm offers beyond Lua's own API. A host that is content with the defaults needs none of
 * it: luaL_newstate gives a state whose hot code is compiled. */
#ifndef TVM_H
#define TVM_H

#ifdef __cplusplus
extern "C" {
#endif

struct lua_State;

/* NULL chooses the default of each. The texts are copied. */
typedef struct TvmOptions {
    const char *profile; /* "random" (the default), "dynamic", "static" or "none" */
    const char *log;     /* the prediction log, which lua_close writes; by default none */
    const char *cache;   /* the folder of the code cache; by default none */
    const char *worker;  /* the path of tvm-jit; by default it is looked for */
} TvmOptions;

/* As luaL_newstate. Returns NULL if an option is wrong, after saying why on stderr. */
struct lua_State *tvm_newstate(const TvmOptions *options);

/* Makes the running Lua code raise "interrupted!" at its next call or loop iteration. A signal
 * handler or another thread may call it. */
void tvm_interrupt(struct lua_State *state);

#ifdef __cplusplus
}
#endif

#endif
