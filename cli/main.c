/* tvm's entry point: a subcommand if the first argument names one, otherwise a run of a script. */
#include "cli/bench.h"
#include "cli/cache_command.h"
#include "cli/compare.h"
#include "cli/predict.h"
#include "cli/profile_command.h"
#include "cli/run.h"
#include "cli/train.h"
#include "vm/base.h"

#include <string.h>

/* Each gets the arguments from its own name on. */
static const struct {
    const char *name;
    int (*main)(int argc, char **argv);
} subcommands[] = {
    {"bench", bench_main},     {"cache", cache_main},     {"compile", compile_main},
    {"compare", compare_main}, {"predict", predict_main}, {"profile", profile_main},
    {"train", train_main},
};

int main(int argc, char **argv) {
    for (size_t i = 0; argc > 1 && i < COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].main(argc - 1, argv + 1);
    return run_main(argc, argv);
}
