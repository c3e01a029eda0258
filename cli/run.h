/* A run of a script: the state, the compiler and the profiler wired together, and the outputs. */
#ifndef TVM_CLI_RUN_H
#define TVM_CLI_RUN_H

/* Returns the exit status. */
int run_main(int argc, char **argv);

#endif
