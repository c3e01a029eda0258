/* The command line of `tvm profile`, and what its reports share. */
#include "cli/profile_command.h"

#include "cli/message.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <limits.h>

/* As many rows as a reader takes in at a glance. */
enum { DEFAULT_TOP = 10 };

static const char help[] =
    "usage: tvm profile show FILE             hot functions and sites, entropy, stale functions\n"
    "       tvm profile merge -o OUT FILE...  sum profiles, each weighted by its ratio\n"
    "       tvm profile overlap A B           how alike their branches are, from 0 to 1\n"
    "       tvm profile classify FILE...      group runs by behaviour\n"
    "\n"
    "The files are those that --save-profile writes.\n"
    "\n"
    "  --calls    show: the calls from each caller to each target\n"
    "  --locks    show: where threads waited on channels, and for how long\n"
    "  --top=N    show, overlap: rows in each table (default 10)\n"
    "  --json     print the figures as JSON\n"
    "  --help\n";

typedef struct Command {
    const char *name, *operands;
    uint32_t least, most;
    ProfileGatherer *gather;
    ProfilePrinter *print;
} Command;

static const Command commands[] = {
    {"show", "one profile", 1, 1, profile_show, profile_print_show},
    {"merge", "at least one profile", 1, UINT32_MAX, profile_merge, profile_print_merge},
    {"overlap", "two profiles", 2, 2, profile_overlap, profile_print_overlap},
    {"classify", "at least one profile", 1, UINT32_MAX, profile_classify, profile_print_classify},
};

void summary_set_count(json_t *object, const char *key, uint64_t count) {
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

void summary_set_real(json_t *object, const char *key, double value) {
    json_object_set_new(object, key, json_real(value));
}

double summary_number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

json_t *summary_row(const StoredFunction *function, uint32_t line) {
    return json_pack("{ss ss? sI}", "name", function->name, "path", function->path, "line",
                     (json_int_t)line);
}

static void print_plainly(const char *text) {
    for (; text && *text; text++)
        putchar(iscntrl((unsigned char)*text) ? '?' : *text);
}

void summary_print_text(const json_t *string) {
    print_plainly(json_string_value(string));
}

void summary_print_row(const json_t *row) {
    summary_print_text(json_object_get(row, "name"));
    const char *path = json_string_value(json_object_get(row, "path"));
    if (!path)
        return;
    fputs(" (", stdout);
    print_plainly(basename(path));
    double line = summary_number(row, "line");
    if (line > 0)
        printf(":%.0f", line);
    putchar(')');
}

static bool read_top(const char *text, uint32_t *top) {
    char *end = NULL;
    long number = strtol(text, &end, 10);
    *top = number < INT32_MAX ? (uint32_t)number : INT32_MAX;
    if (!*end && number > 0)
        return true;
    message_error("--top takes a whole number from 1 up, not '%s'", text);
    return false;
}

/* NULL after saying what is wrong. */
static const Command *find_command(const char *name, const ProfileRequest *request) {
    const Command *command = commands;
    while (command < commands + COUNT_OF(commands) && strcmp(command->name, name) != 0)
        command++;
    if (command == commands + COUNT_OF(commands))
        message_error("profile takes show, merge, overlap or classify (see 'tvm profile --help')");
    else if (request->path_count < command->least || request->path_count > command->most)
        message_error("profile %s takes %s (see 'tvm profile --help')", name, command->operands);
    else if (command->gather == profile_merge && !(request->output && request->output[0]))
        message_error("profile merge needs -o OUT");
    else if (command->gather != profile_merge && request->output)
        message_error("only profile merge takes -o");
    else if (command->gather != profile_show && (request->calls || request->locks))
        message_error("only profile show takes --calls and --locks");
    else
        return command;
    return NULL;
}

static int run_command(const Command *command, const ProfileRequest *request, bool as_json) {
    json_t *report = command->gather(request);
    if (!report)
        return EXIT_FAILURE;
    if (as_json)
        json_print(stdout, report);
    else
        command->print(report);
    json_decref(report);
    if (fflush(stdout) == 0)
        return EXIT_SUCCESS;
    message_error("cannot write the report: %s", strerror(errno));
    return EXIT_FAILURE;
}

int profile_main(int argc, char **argv) {
    enum { OPTION_CALLS = UCHAR_MAX + 1, OPTION_LOCKS, OPTION_TOP, OPTION_JSON, OPTION_HELP };
    static const struct option long_options[] = {
        {"calls", no_argument, NULL, OPTION_CALLS},   {"locks", no_argument, NULL, OPTION_LOCKS},
        {"top", required_argument, NULL, OPTION_TOP}, {"json", no_argument, NULL, OPTION_JSON},
        {"help", no_argument, NULL, OPTION_HELP},     {0},
    };
    ProfileRequest request = {.top = DEFAULT_TOP};
    bool as_json = false;
    for (int option; (option = getopt_long(argc, argv, ":o:", long_options, NULL)) != -1;) {
        switch (option) {
        case 'o': request.output = optarg; break;
        case OPTION_CALLS: request.calls = true; break;
        case OPTION_LOCKS: request.locks = true; break;
        case OPTION_TOP:
            if (!read_top(optarg, &request.top))
                return EXIT_USAGE;
            break;
        case OPTION_JSON: as_json = true; break;
        case OPTION_HELP: fputs(help, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm profile"); return EXIT_USAGE;
        }
    }
    const char *name = optind < argc ? argv[optind++] : "";
    request.paths = argv + optind;
    request.path_count = (uint32_t)(argc - optind);
    const Command *command = find_command(name, &request);
    return command ? run_command(command, &request, as_json) : EXIT_USAGE;
}
