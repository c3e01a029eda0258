/* `tvm predict`: what the static profile says of a script's branches, without running it. */
#ifndef TVM_CLI_PREDICT_H
#define TVM_CLI_PREDICT_H

int predict_main(int argc, char **argv);

#endif
