/* From a job to a shared object: libgccjit writes assembly, and `as` and `ld` do the rest.
 *
 * libgccjit could run those two itself, but goes through GCC's driver, collect2 and the LTO plugin,
 * which costs more than the tools do and needs GCC's own files at run time. */
#include "jit/gccjit/server.h"

#include "jit/gccjit/job.h"
#include "jit/gccjit/options.h"
#include "jit/gccjit/positions.h"
#include "jit/gccjit/translate.h"
#include "jit/gccjit/verify.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_FILE "log"
#define ASSEMBLY_FILE "unit.s"
#define LOCATED_FILE "located.s" /* as GCC writes it, if positions are wanted */
#define GIMPLE_FILE "unit.gimple"
#define OBJECT_FILE "unit.o"
#define LIBRARY_FILE "unit.so"

/* libgccjit leaks a little with every job and keeps what its largest job needed. A fresh process
 * costs about one small job. */
enum { RETIREMENT_BYTES = 100 * 1024 * 1024 };

static char *const ASSEMBLE[] = {"as", "-o", OBJECT_FILE, ASSEMBLY_FILE, NULL};

/* With code and headers in one segment and no RELRO, a library takes two mappings and not five. */
static char *const LINK[] = {
    "ld",        "-shared",       "-Bsymbolic", "--hash-style=gnu", "-znoseparate-code",
    "-znorelro", "-znoexecstack", "-o",         LIBRARY_FILE,       OBJECT_FILE,
    NULL};

PRINTF_LIKE(1) _Noreturn static void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vdprintf(STDERR_FILENO, format, arguments);
    va_end(arguments);
    dprintf(STDERR_FILENO, "\n");
    _exit(EXIT_FAILURE);
}

static void start_log(void) {
    int log = open(LOG_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, S_IRUSR | S_IWUSR);
    if (log < 0)
        _exit(EXIT_FAILURE);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close(log);
}

char *server_last_words(void) {
    FILE *log = fopen(LOG_FILE, "r");
    if (!log)
        return NULL;
    char *line = NULL;
    size_t capacity = 0;
    bool found = false;
    /* GCC notes each disabled pass, and both it and `as` put a heading above an error. */
    while (!found && getline(&line, &capacity, log) > 0)
        found = line[0] != '\n' && !strstr(line, "note: ") && !strstr(line, ":\n") &&
                strncmp(line, "during ", strlen("during ")) != 0;
    fclose(log);
    if (found)
        return line;
    free(line);
    return NULL;
}

static void compile(const Job *job) {
    gcc_jit_context *context = gcc_jit_context_acquire();
    options_apply(context);
    bool has_positions = job->wants & WANT_POSITIONS;
    if (has_positions)
        gcc_jit_context_add_command_line_option(context, "-g1");
    if (job->wants & WANT_UNWINDING)
        gcc_jit_context_add_command_line_option(context, "-fasynchronous-unwind-tables");
    if (job->wants & WANT_GIMPLE)
        gcc_jit_context_add_command_line_option(context, "-fdump-tree-optimized=" GIMPLE_FILE);
    for (uint32_t i = 0; i < job->functions.count; i++) {
        const LowFunction *function = &job->functions.items[i];
        uint32_t position = 0;
        const char *fault = verify_function(function, &position);
        if (fault)
            give_up("%s, statement %u: %s", function->name, position, fault);
    }
    translate_functions(context, job->functions.items, job->functions.count, has_positions);
    if (!gcc_jit_context_get_first_error(context))
        gcc_jit_context_compile_to_file(context, GCC_JIT_OUTPUT_KIND_ASSEMBLER,
                                        has_positions ? LOCATED_FILE : ASSEMBLY_FILE);
    if (gcc_jit_context_get_first_error(context))
        give_up("libgccjit: %s", gcc_jit_context_get_first_error(context));
    gcc_jit_context_release(context);
    if (has_positions && !positions_tabulate(LOCATED_FILE, ASSEMBLY_FILE))
        give_up("cannot write %s: %s", ASSEMBLY_FILE, strerror(errno));
}

static void run_tool(char *const command[]) {
    pid_t tool = 0;
    int error = posix_spawnp(&tool, command[0], NULL, NULL, command, environ);
    if (error)
        give_up("cannot run %s (from binutils): %s", command[0], strerror(error));
    int status = 0;
    if (waitpid(tool, &status, 0) < 0 || status != 0)
        give_up("%s did not succeed", command[0]);
}

static char *read_file(const char *path, uint32_t *size) {
    struct stat status;
    int file = open(path, O_RDONLY);
    if (file < 0 || fstat(file, &status) < 0)
        give_up("cannot open %s: %s", path, strerror(errno));
    if (status.st_size > PROTOCOL_PART_LIMIT)
        give_up("%s is too large", path);
    *size = (uint32_t)status.st_size;
    char *bytes = memory_zeroed(*size, 1);
    if (read(file, bytes, *size) != status.st_size)
        give_up("cannot read %s", path);
    close(file);
    return bytes;
}

static uint64_t peak_bytes(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (uint64_t)usage.ru_maxrss * 1024;
}

static void serve(const Job *job) {
    double start = clock_seconds();
    compile(job);
    run_tool(ASSEMBLE);
    run_tool(LINK);

    ReplyHeader header = {.peak_bytes = peak_bytes()};
    char *library = read_file(LIBRARY_FILE, &header.object_bytes);
    char *assembly =
        job->wants & WANT_ASSEMBLY ? read_file(ASSEMBLY_FILE, &header.text_bytes) : NULL;
    uint32_t gimple_bytes = 0;
    char *gimple = job->wants & WANT_GIMPLE ? read_file(GIMPLE_FILE, &gimple_bytes) : NULL;
    header.gimple_bytes = gimple_bytes;
    header.seconds = clock_seconds() - start;
    job_reply(&header, library, assembly, gimple);
    free(library);
    free(assembly);
    free(gimple);

    /* Writing over a file makes some file systems send it to the disk; a new one stays in memory.
     */
    const char *files[] = {ASSEMBLY_FILE, LOCATED_FILE, GIMPLE_FILE,
                           OBJECT_FILE,   LIBRARY_FILE, LOG_FILE};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        unlink(files[i]);
}

int server_run(void) {
    setenv("LC_ALL", "C", true); /* the tools start sooner */
    do {
        start_log();
        Job job;
        if (!job_receive(&job))
            give_up("the job is damaged");
        serve(&job);
        job_release(&job);
    } while (peak_bytes() < RETIREMENT_BYTES);
    return SERVER_RETIRED;
}
