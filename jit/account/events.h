/* What the compiler tells its account, and --trace the user. Each does nothing without an account.
 */
#ifndef TVM_JIT_ACCOUNT_EVENTS_H
#define TVM_JIT_ACCOUNT_EVENTS_H

#include "jit/account/notes.h"
#include "jit/account/words.h"
#include "jit/compiler.h"

/* compilations.c */

Words target_words(const Target *target);

/* If one of those kinds is traced, prints "tvm: EVENT TARGET: ...". */
void event_trace(const Compiler *compiler, unsigned kinds, const char *event, const Target *target,
                 const char *format, ...) PRINTF_LIKE(5);

/* Once for each place and problem. */
void event_warning(const Compiler *compiler, Warning warning);

/* Adds one to a function's or loop's count of something, for --stats. */
void event_tally(const Compiler *compiler, Sheet sheet, const char *subject, const Target *target);

void event_queued(const Compiler *compiler, Target *target, uint64_t threshold);
/* Says so if it has not been started. */
void event_left_queue(const Compiler *compiler, Target *target, uint64_t threshold);
void event_started(const Compiler *compiler, Target *target);
/* `event` is the word for the trace. */
void event_bailout(const Compiler *compiler, const char *event, const Target *target,
                   const char *reason);
/* The graph has just been lowered to `unit`. */
void event_built(const Compiler *compiler, const Target *target, const Graph *graph,
                 const Unit *unit);
void event_installed(const Compiler *compiler, Target *target);

/* failures.c */

/* The frames have been rebuilt. `is_first` unless that exit was taken before. */
void event_guard_failed(const Compiler *compiler, const Binding *binding, uint32_t exit_number,
                        bool is_first);
/* `broken` is the assumption, or NO_LINK with a `reason`. */
void event_invalidated(const Compiler *compiler, const Binding *binding, LinkIndex broken,
                       const char *reason);

/* expansion.c: the sizes of a graph, by kind of node and for --report=expansion. */

void expansion_add(const JitOptions *options, const Graph *graph, const Unit *unit);

#endif
