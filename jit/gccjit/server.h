/* The compiler process: turns one job after another into a shared object, in the working directory.
 *
 * libgccjit meets some errors by printing them and ending the process, so every failure is handled
 * that way: it goes to a log, the process ends, and the supervisor reads the log. */
#ifndef TVM_JIT_GCCJIT_SERVER_H
#define TVM_JIT_GCCJIT_SERVER_H

/* The exit status of a compiler that has grown too large, between jobs: start a new one. */
enum { SERVER_RETIRED = 75 };

/* Returns an exit status, unless it exits. */
int server_run(void);

/* The line of the log that best says what went wrong, or NULL. The caller frees it. */
char *server_last_words(void);

#endif
