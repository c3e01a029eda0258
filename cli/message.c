/* Messages for the user: see message.h. */
#include "cli/message.h"

#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void message_error(const char *format, ...) {
    fflush(stdout);
    fputs("tvm: ", stderr);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
}

void message_bad_option(int result, char *const *argv, const char *command) {
    bool is_short = optopt != 0 && optopt <= UCHAR_MAX;
    const char letter[] = {'-', (char)optopt, '\0'};
    const char *option = is_short ? letter : argv[optind - 1];
    int length = (int)strcspn(option, "=");
    if (result == ':')
        message_error("option '%s' needs a value (see '%s --help')", option, command);
    else if (optopt > UCHAR_MAX)
        message_error("option '%.*s' takes no value (see '%s --help')", length, option, command);
    else
        message_error("unknown option '%.*s' (see '%s --help')", length, option, command);
}
