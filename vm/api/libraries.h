/* A host's state starts without the standard library, and asks for the parts that it wants. The
 * interpreter and the compiler know some of its functions by heart, so it is always made whole. */
#ifndef TVM_VM_API_LIBRARIES_H
#define TVM_VM_API_LIBRARIES_H

#include "vm/api/state.h"

/* Puts the library of a fresh state out of sight, where luaopen_* find it. */
void api_withhold_libraries(lua_State *state);

#endif
