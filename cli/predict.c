/* `tvm predict`: compiles the script, and explains all its branches or those asked for. */
#include "cli/predict.h"

#include "cli/json.h"
#include "cli/message.h"
#include "cli/output.h"
#include "cli/predict_report.h"
#include "cli/run_predictor.h"
#include "predictor/source_file.h"
#include "vm/bytecode/chunk.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>

/* Without --explain, this many of a branch's hundreds of causes are kept. */
enum { CAUSES_KEPT = 10 };

static const char help[] =
    "usage: tvm predict [options] SCRIPT\n"
    "\n"
    "Prints the script with the probability that --profile=static gives each branch, and the main\n"
    "reasons. The script does not run.\n"
    "\n"
    "  --explain=SITE    what each feature adds, for a site of a log or at [FILE:]LINE[:COLUMN]\n"
    "  --predictor=NAME  model (default) or heuristics\n"
    "  --model=FILE      a model made by tvm train\n"
    "  --json            print the figures as JSON\n"
    "  --help\n";

typedef struct Query {
    const char *path, *model_path;
    const char *site_text; /* NULL for all branches */
    SitePattern site;
    bool by_heuristics, as_json;
    Judge judge;
} Query;

static void explain_function(const Query *query, const Prototype *prototype,
                             Explanations *explanations) {
    Terms terms = terms_build(prototype);
    Extractor extractor = extractor_open(&terms);
    for (uint32_t pc = 0; pc < prototype->length; pc++) {
        if (!branch_is_at(prototype, pc) ||
            (query->site_text && !site_pattern_matches(&query->site, prototype, pc)))
            continue;
        Explanation explanation = explanation_make(&query->judge, &extractor, pc);
        if (!query->site_text && explanation.cause_count > CAUSES_KEPT)
            explanation.cause_count = CAUSES_KEPT;
        explanation.causes =
            memory_resize(explanation.causes, explanation.cause_count + 1, sizeof(Cause));
        VECTOR_PUSH(*explanations, explanation);
    }
    extractor_close(&extractor);
    terms_free(&terms);
}

static int compare_positions(const void *a, const void *b) {
    const Explanation *first = a;
    const Explanation *second = b;
    SourcePosition one = first->prototype->positions[first->pc];
    SourcePosition other = second->prototype->positions[second->pc];
    if (one.line != other.line)
        return one.line < other.line ? -1 : 1;
    if (one.column != other.column)
        return one.column < other.column ? -1 : 1;
    return (first->pc > second->pc) - (first->pc < second->pc);
}

static void print_json(const Query *query, const Explanations *explanations) {
    json_t *sites = json_array();
    for (uint32_t i = 0; i < explanations->count; i++)
        json_array_append_new(sites, predict_to_json(&explanations->items[i]));
    char name[JUDGE_NAME_SIZE];
    run_predictor_name(&query->judge, name);
    json_t *json =
        json_pack("{so ss so}", "file", json_from_name(query->path), "model", name, "sites", sites);
    json_print(stdout, json);
    json_decref(json);
}

static bool print(const Query *query, const Explanations *explanations) {
    if (query->site_text && explanations->count == 0) {
        message_error("%s has no branch at %s; without --explain, all are shown", query->path,
                      query->site_text);
        return false;
    }
    if (query->as_json) {
        print_json(query, explanations);
    } else if (query->site_text) {
        for (uint32_t i = 0; i < explanations->count; i++) {
            fputs(i > 0 ? "\n" : "", stdout);
            predict_print_explanation(&explanations->items[i]);
        }
    } else {
        FILE *source = fopen(query->path, "re");
        if (!source) {
            message_error("cannot open %s: %s", query->path, strerror(errno));
            return false;
        }
        predict_print_listing(source, explanations);
        fclose(source);
    }
    return output_flush("the predictions");
}

static bool predict(const Query *query) {
    char *error = NULL;
    Prototype *main = source_file_compile(query->path, &error);
    if (!main) {
        message_error("%s", error);
        free(error);
        return false;
    }
    Explanations explanations = {0};
    for (uint32_t i = 0; i < main->chunk->prototypes.count; i++)
        explain_function(query, main->chunk->prototypes.items[i], &explanations);
    if (explanations.count > 0)
        qsort(explanations.items, explanations.count, sizeof(Explanation), compare_positions);
    bool succeeded = print(query, &explanations);
    for (uint32_t i = 0; i < explanations.count; i++)
        free(explanations.items[i].causes);
    free(explanations.items);
    prototype_release(main);
    return succeeded;
}

/* False after saying what is wrong. */
static bool check_query(Query *query, const char *predictor, int script_count) {
    query->by_heuristics = strcmp(predictor, "heuristics") == 0;
    if (!query->by_heuristics && strcmp(predictor, "model") != 0)
        message_error("--predictor takes model or heuristics, not '%s'", predictor);
    else if (query->by_heuristics && query->model_path)
        message_error("--model and --predictor=heuristics exclude each other");
    else if (query->site_text &&
             !site_pattern_parse(&query->site, query->site_text, strlen(query->site_text)))
        message_error("--explain takes a site of a log or [FILE:]LINE[:COLUMN], not '%s'",
                      query->site_text);
    else if (script_count != 1)
        message_error("predict needs one script (see 'tvm predict --help')");
    else
        return true;
    return false;
}

int predict_main(int argc, char **argv) {
    enum {
        OPTION_EXPLAIN = UCHAR_MAX + 1,
        OPTION_PREDICTOR,
        OPTION_MODEL,
        OPTION_JSON,
        OPTION_HELP
    };
    static const struct option long_options[] = {
        {"explain", required_argument, NULL, OPTION_EXPLAIN},
        {"predictor", required_argument, NULL, OPTION_PREDICTOR},
        {"model", required_argument, NULL, OPTION_MODEL},
        {"json", no_argument, NULL, OPTION_JSON},
        {"help", no_argument, NULL, OPTION_HELP},
        {0},
    };
    Query query = {0};
    const char *predictor = "model";
    for (int option; (option = getopt_long(argc, argv, ":", long_options, NULL)) != -1;) {
        switch (option) {
        case OPTION_EXPLAIN: query.site_text = optarg; break;
        case OPTION_PREDICTOR: predictor = optarg; break;
        case OPTION_MODEL: query.model_path = optarg; break;
        case OPTION_JSON: query.as_json = true; break;
        case OPTION_HELP: fputs(help, stdout); return EXIT_SUCCESS;
        default: message_bad_option(option, argv, "tvm predict"); return EXIT_USAGE;
        }
    }
    if (!check_query(&query, predictor, argc - optind))
        return EXIT_USAGE;
    query.path = argv[optind];
    if (!run_predictor_choose(&query.judge, query.by_heuristics, query.model_path))
        return EXIT_FAILURE;
    bool succeeded = predict(&query);
    if (query.model_path)
        model_free(&query.judge.model);
    return succeeded ? EXIT_SUCCESS : EXIT_FAILURE;
}
