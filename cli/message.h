/* What tvm itself says, and how it exits. Messages go to stderr, so a script's stdout stays its
 * own. */
#ifndef TVM_CLI_MESSAGE_H
#define TVM_CLI_MESSAGE_H

#include "vm/base.h"

/* EXIT_FAILURE is for an error in a script or a file. */
enum { EXIT_USAGE = 2 };

/* Prints "tvm: ..." as one line, after whatever the script has written so far. */
void message_error(const char *format, ...) PRINTF_LIKE(1);

/* Says why getopt_long, given an option string that starts with ':' or "+:", returned `result`.
 * The values of long options must not be characters. */
void message_bad_option(int result, char *const *argv, const char *command);

#endif
