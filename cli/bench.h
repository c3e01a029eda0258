/* `tvm bench`: times programs in each tier and mode, and beside other Lua engines. */
#ifndef TVM_CLI_BENCH_H
#define TVM_CLI_BENCH_H

/* argv[0] is "bench". Returns the exit status. */
int bench_main(int argc, char **argv);

#endif
