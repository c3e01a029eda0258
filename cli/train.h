/* `tvm train`: makes a branch model from profiles, and says how it does on what it has not seen. */
#ifndef TVM_CLI_TRAIN_H
#define TVM_CLI_TRAIN_H

int train_main(int argc, char **argv);

#endif
