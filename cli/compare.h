/* `tvm compare`: prediction logs side by side. */
#ifndef TVM_CLI_COMPARE_H
#define TVM_CLI_COMPARE_H

/* argv[0] is the subcommand's name. Returns the exit status. */
int compare_main(int argc, char **argv);

#endif
