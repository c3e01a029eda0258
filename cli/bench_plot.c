/* Speeds as SVG: a line for each program, and on it a dot for each row, as far to the right as that
 * row was faster than the first. The scale is logarithmic, so equal distances are equal factors. */
#include "cli/bench_plot.h"

#include "cli/bench_plan.h"
#include "cli/json.h"

#include <math.h>
#include <string.h>

enum {
    LEFT = 130, /* for the programs' names */
    WIDTH = 640,
    RIGHT = 170, /* for the legend */
    TOP = 44,
    BOTTOM = 34,
    LINE_HEIGHT = 24,
};

/* In powers of two. */
typedef struct Scale {
    int lowest, highest;
} Scale;

void bench_plot_start(FILE *out, double width, double height, const char *title) {
    fprintf(out,
            "<svg xmlns='http://www.w3.org/2000/svg' width='%.0f' height='%.0f' font-size='12' "
            "font-family='sans-serif' text-anchor='middle'>\n<title>%s</title>\n"
            "<rect width='100%%' height='100%%' fill='white'/>\n",
            width, height, title);
}

const char *bench_plot_colour(uint32_t series) {
    /* Okabe and Ito's, which stay apart for colour-blind readers. */
    static const char *const colours[] = {"#0072b2", "#d55e00", "#009e73",
                                          "#cc79a7", "#e69f00", "#56b4e9"};
    return colours[series % COUNT_OF(colours)];
}

/* Ends a text element with a name that the user chose. */
static void finish_text(FILE *out, const char *name) {
    json_t *text = json_from_name(name);
    for (const char *c = json_string_value(text); *c; c++)
        if (strchr("<>&", *c))
            fprintf(out, "&#%d;", *c);
        else
            fputc((unsigned char)*c < ' ' ? ' ' : *c, out);
    json_decref(text);
    fputs("</text>\n", out);
}

/* The line after the programs is that of their mean. */
static double power_at(const BenchPlan *plan, uint32_t line, uint32_t row) {
    return log2(line < plan->programs.count
                    ? bench_ratio(&plan->programs.items[line], row, FIGURE_SECONDS)
                    : bench_mean_ratio(plan, row, FIGURE_SECONDS));
}

static Scale fit_scale(const BenchPlan *plan) {
    double lowest = 0;
    double highest = 1;
    for (uint32_t line = 0; line < plan->programs.count; line++)
        for (uint32_t row = 0; row < plan->rows.count; row++) {
            lowest = fmin(lowest, power_at(plan, line, row));
            highest = fmax(highest, power_at(plan, line, row));
        }
    return (Scale){(int)floor(lowest), (int)ceil(highest)};
}

static double x_of(Scale scale, double power) {
    return LEFT + WIDTH * (power - scale.lowest) / (scale.highest - scale.lowest);
}

static double y_of(uint32_t line) {
    return TOP + LINE_HEIGHT * (line + 0.5);
}

/* A warm row is a ring, in the colour of the same mode's cold row. */
static void draw_dot(FILE *out, const BenchPlan *plan, uint32_t row, double x, double y) {
    const BenchRow *rows = plan->rows.items;
    uint32_t twin = rows[row].is_warm ? 1 : row;
    while (twin < row && strncmp(rows[row].name, rows[twin].name, strlen(rows[twin].name)) != 0)
        twin++;
    const char *colour = bench_plot_colour(twin - 1);
    fprintf(out, "<circle cx='%.1f' cy='%.1f' r='%d' fill='%s' stroke='%s' stroke-width='2'/>\n", x,
            y, rows[row].is_warm ? 5 : 3, rows[row].is_warm ? "none" : colour, colour);
}

static void draw_line(FILE *out, const BenchPlan *plan, Scale scale, uint32_t line) {
    bool is_mean = line == plan->programs.count;
    fprintf(out, "<path d='M%d %.1fh%d' stroke='#eee'/><text x='%d' y='%.1f' text-anchor='end'%s>",
            LEFT, y_of(line), WIDTH, LEFT - 10, y_of(line) + 4,
            is_mean ? " font-weight='bold'" : "");
    finish_text(out, is_mean ? "Geometric mean" : plan->programs.items[line].name);
    for (uint32_t row = 1; row < plan->rows.count; row++)
        if (isfinite(power_at(plan, line, row)))
            draw_dot(out, plan, row, x_of(scale, power_at(plan, line, row)), y_of(line));
}

void bench_plot_speeds(FILE *out, const void *context) {
    const BenchPlan *plan = context;
    uint32_t lines = plan->programs.count + (plan->programs.count > 1);
    double height = LINE_HEIGHT * fmax(lines, plan->rows.count - 1);
    Scale scale = fit_scale(plan);
    bench_plot_start(out, LEFT + WIDTH + RIGHT, TOP + height + BOTTOM, "Speed of each engine");
    fprintf(out, "<text x='%d' y='%d' font-weight='bold'>Times as fast as ", LEFT + WIDTH / 2,
            TOP - 18);
    finish_text(out, plan->rows.items[0].name);
    for (int power = scale.lowest; power <= scale.highest; power++)
        fprintf(out, "<path d='M%.1f %dv%.0f' stroke='%s'/><text x='%.1f' y='%.0f'>%gx</text>\n",
                x_of(scale, power), TOP, height, power ? "#ddd" : "#666", x_of(scale, power),
                TOP + height + 18, exp2(power));
    for (uint32_t line = 0; line < lines; line++)
        draw_line(out, plan, scale, line);
    for (uint32_t row = 1; row < plan->rows.count; row++) {
        draw_dot(out, plan, row, LEFT + WIDTH + 30, y_of(row - 1));
        fprintf(out, "<text x='%d' y='%.1f' text-anchor='start'>", LEFT + WIDTH + 44,
                y_of(row - 1) + 4);
        finish_text(out, plan->rows.items[row].name);
    }
    fputs("</svg>\n", out);
}
