/* The command line of `tvm bench`. */
#include "cli/bench.h"

#include "cli/bench_plot.h"
#include "cli/bench_sweep.h"
#include "cli/output.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PROCEED = -1 };

enum {
    DEFAULT_RUNS = 3, /* the fewest whose median ignores one disturbed run */
    LARGEST_NUMBER = 100000,
};

static const char USAGE[] =
    "usage: tvm bench [options] SCRIPT [ARGS]\n"
    "       tvm bench [options] --suite=FILE\n"
    "\n"
    "Times a script in each tier and mode, in interleaved child processes, and checks that\n"
    "every run succeeds and prints the same. Ratios are to the first row.\n"
    "\n"
    "  --runs=N           timed runs of each row (default 3)\n"
    "  --timeout=SECONDS  kill a run that takes longer; it counts as failed\n"
    "  --only=ROWS        just these standard rows, in this order, with commas between:\n"
    "                     tier0,tier1-dynamic,tier1-random,none,static,dynamic,random,\n"
    "                     and with a filled code cache none-warm,...,random-warm\n"
    "  --peer=COMMAND     add a row, before those, for another Lua engine, such as luajit\n"
    "  --variant=OPTIONS  add a row, after those, for tvm with these options\n"
    "  --suite=FILE       several programs, one a line: NAME DIRECTORY SCRIPT [ARGS]\n"
    "  --ratios=LIST      instead of those rows, tier 1's cost, overlap and deoptimizations\n"
    "                     at each sampling ratio, such as 1,2,8,64,1024,auto\n"
    "  --threads=LIST     the same with so many threads running the script, such as 1,2\n"
    "  --plot=FILE.svg    plot the speeds, or those figures (which otherwise go to ratios.svg)\n"
    "  --status-only      do not compare outputs, for programs that print times\n"
    "  --no-log           skip the extra, logged run that gives the miss rate\n"
    "  --json             print the figures as JSON\n"
    "  --help             print this\n";

typedef struct Request {
    const char *suite, *only;
    const char *ratios, *threads, *plot;
    BenchWords variants;
    bool json;
} Request;

static bool parse_number(const char *option, const char *text, uint32_t *result) {
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number > LARGEST_NUMBER)
        return BENCH_FAIL("--%s takes a number from 1 to %d, not '%s'", option, LARGEST_NUMBER,
                          text);
    *result = (uint32_t)number;
    return true;
}

/* Returns PROCEED, leaving optind at the script, or else the exit status. */
static int parse_options(int argc, char **argv, BenchPlan *plan, Request *request) {
    enum {
        RUNS = 256,
        TIMEOUT,
        ONLY,
        PEER,
        VARIANT,
        SUITE,
        RATIOS,
        THREADS,
        PLOT,
        STATUS_ONLY,
        NO_LOG,
        JSON,
        HELP
    };
    static const struct option options[] = {
        {"runs", required_argument, NULL, RUNS},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"only", required_argument, NULL, ONLY},
        {"peer", required_argument, NULL, PEER},
        {"variant", required_argument, NULL, VARIANT},
        {"suite", required_argument, NULL, SUITE},
        {"status-only", no_argument, NULL, STATUS_ONLY},
        {"no-log", no_argument, NULL, NO_LOG},
        {"json", no_argument, NULL, JSON},
        {"ratios", required_argument, NULL, RATIOS},
        {"threads", required_argument, NULL, THREADS},
        {"plot", required_argument, NULL, PLOT},
        {"help", no_argument, NULL, HELP},
        {0},
    };
    for (bool ok = true; ok;) {
        int option = getopt_long(argc, argv, "+:", options, NULL);
        switch (option) {
        case -1: return PROCEED;
        case RUNS: ok = parse_number("runs", optarg, &plan->runs); break;
        case TIMEOUT: ok = parse_number("timeout", optarg, &plan->timeout); break;
        case ONLY: request->only = optarg; break;
        case PEER: ok = bench_add_peer(plan, optarg); break;
        case VARIANT: VECTOR_PUSH(request->variants, optarg); break;
        case SUITE: request->suite = optarg; break;
        case RATIOS: request->ratios = optarg; break;
        case THREADS: request->threads = optarg; break;
        case PLOT: request->plot = optarg; break;
        case STATUS_ONLY: plan->status_only = true; break;
        case NO_LOG: plan->no_log = true; break;
        case JSON: request->json = true; break;
        case HELP: fputs(USAGE, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm bench"); return EXIT_USAGE;
        }
    }
    return EXIT_USAGE;
}

static bool add_sweep_rows(BenchPlan *plan, const Request *request) {
    if (request->only || request->variants.count || plan->rows.count)
        return BENCH_FAIL("--ratios and --threads exclude --only, --variant and --peer");

    return bench_add_sweep(plan, request->ratios ? request->ratios : "64",
                           request->threads ? request->threads : "1");
}

static bool add_tvm_rows(BenchPlan *plan, const Request *request) {
    const char *suffix = request->plot ? strrchr(request->plot, '.') : ".svg";
    if (!suffix || strcasecmp(suffix, ".svg") != 0)
        return BENCH_FAIL("--plot takes a file name that ends in .svg, not '%s'", request->plot);
    if (request->ratios || request->threads)
        return add_sweep_rows(plan, request);
    if (!bench_add_standard_rows(plan, request->only))
        return false;
    for (uint32_t i = 0; i < request->variants.count; i++)
        if (!bench_add_variant(plan, request->variants.items[i]))
            return false;
    return plan->rows.count > 0 || BENCH_FAIL("--only leaves no row to run");
}

static bool has_one_source(const Request *request, const char *script) {
    if (request->suite && script)
        return BENCH_FAIL("bench takes a script or --suite, not both");
    return request->suite || script ||
           BENCH_FAIL("bench needs a script or --suite (see 'tvm bench --help')");
}

/* A peer may be unable to run a program, as long as some row can. Nothing else may go wrong. */
static bool program_passed(const BenchPlan *plan, const BenchProgram *program) {
    bool ran = false;
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        BenchOutcome outcome = program->cells[row].outcome;
        if (outcome == BENCH_DIFFERS || (outcome == BENCH_FAILED && !plan->rows.items[row].is_peer))
            return false;
        ran |= outcome == BENCH_AGREES;
    }
    return ran;
}

static int run(BenchPlan *plan, const Request *request, char **command) {
    if (!has_one_source(request, command[0]) || !add_tvm_rows(plan, request))
        return EXIT_USAGE;
    bool ok = request->suite ? bench_add_suite(plan, request->suite)
                             : bench_add_program(plan, command[0], NULL, command);
    const char *plot = request->plot || !plan->series_length ? request->plot : "ratios.svg";
    if (!ok || (plot && !output_check(plot)) || !bench_measure(plan))
        return EXIT_FAILURE;

    if (plan->series_length)
        (request->json ? bench_print_sweep_json : bench_print_sweep)(plan);
    else if (request->json)
        bench_print_json(plan);
    else if (request->suite)
        bench_print_suite(plan);
    else
        bench_print_rows(plan);
    if (plot) {
        ok = output_write(plot, plan->series_length ? bench_plot_sweep : bench_plot_speeds, plan);
        if (ok)
            message_error("wrote %s", plot);
    }
    if (fflush(stdout) != 0)
        ok = BENCH_FAIL("cannot write the report: %s", strerror(errno));
    for (uint32_t i = 0; i < plan->programs.count; i++)
        ok &= program_passed(plan, &plan->programs.items[i]);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}

int bench_main(int argc, char **argv) {
    BenchPlan plan = {.runs = DEFAULT_RUNS};
    Request request = {0};
    int status = parse_options(argc, argv, &plan, &request);
    if (status == PROCEED)
        status = run(&plan, &request, argv + optind);
    free(request.variants.items);
    bench_release_plan(&plan);
    return status;
}
