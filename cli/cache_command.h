/* `tvm cache` and `tvm compile`: looking after the code cache, and filling it ahead of time. */
#ifndef TVM_CLI_CACHE_COMMAND_H
#define TVM_CLI_CACHE_COMMAND_H

int cache_main(int argc, char **argv);
int compile_main(int argc, char **argv);

#endif
