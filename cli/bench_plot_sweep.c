/* A sweep as SVG: three panels side by side, with the ratios along each and a line for each number
 * of threads. Exact counting stands apart on the left. No text of the user's gets into the file. */
#include "cli/bench_plot.h"
#include "cli/bench_sweep.h"

#include <math.h>

enum {
    PANEL_HEIGHT = 220,
    LEAST_PANEL_WIDTH = 260,
    RATIO_WIDTH = 44,
    LEFT = 64, /* of each panel, for its scale */
    TOP = 44,
    BOTTOM = 76,
    RIGHT = 20,
    LEGEND_WIDTH = 110,
    MOST_STEPS = 5,
};

typedef struct Panel {
    const char *title, *unit;
    SweepFigure figure;
    double scale;
    double anchor; /* a value that the scale always reaches */
} Panel;

static const Panel panels[] = {
    {"Time over tier 0", "%", SWEEP_OVERHEAD, 100, 0},
    {"Overlap with the exact profile", "%", SWEEP_OVERLAP, 100, 100},
    {"Deoptimizations, with the compiler on", "", SWEEP_DEOPTS, 1, 0},
};

typedef struct Axes {
    double left, width, spacing;
    double lowest, highest, step;
} Axes;

static double value_at(const BenchPlan *plan, const Panel *panel, uint32_t row) {
    return bench_sweep_figure(plan, row, panel->figure) * panel->scale;
}

/* Round steps that cover all values, and whole ones for counts. */
static void fit_scale(Axes *axes, const BenchPlan *plan, const Panel *panel) {
    double lowest = panel->anchor;
    double highest = panel->anchor;
    for (uint32_t row = 0; row < plan->rows.count; row++) {
        lowest = fmin(lowest, value_at(plan, panel, row));
        highest = fmax(highest, value_at(plan, panel, row));
    }
    if (highest - lowest < 1e-6)
        *(panel->anchor > 0 ? &lowest : &highest) += panel->anchor > 0 ? -1 : 1;
    double least = fmax((highest - lowest) / MOST_STEPS, panel->unit[0] ? 0.01 : 1);
    double power = pow(10, floor(log10(least)));
    axes->step = power * (least <= power       ? 1
                          : least <= 2 * power ? 2
                          : least <= 5 * power ? 5
                                               : 10);
    axes->lowest = floor(lowest / axes->step + 1e-6) * axes->step;
    axes->highest = ceil(highest / axes->step - 1e-6) * axes->step;
}

static double x_of(const Axes *axes, uint32_t place) {
    return axes->left + (place - SWEEP_EXACT_ROW + 0.5) * axes->spacing;
}

static double y_of(const Axes *axes, double value) {
    return TOP + PANEL_HEIGHT * (axes->highest - value) / (axes->highest - axes->lowest);
}

static void draw_axes(FILE *out, const BenchPlan *plan, const Panel *panel, const Axes *axes) {
    double middle = axes->left + axes->width / 2;
    fprintf(out, "<text x='%.1f' y='%d' font-weight='bold'>%s</text>\n", middle, TOP - 18,
            panel->title);
    for (long i = 0; i <= lround((axes->highest - axes->lowest) / axes->step); i++) {
        double value = (double)(lround(axes->lowest / axes->step) + i) * axes->step;
        fprintf(out,
                "<path d='M%.1f %.1fh%.1f' stroke='#ddd'/>"
                "<text x='%.1f' y='%.1f' text-anchor='end'>%g%s</text>\n",
                axes->left, y_of(axes, value), axes->width, axes->left - 6, y_of(axes, value) + 4,
                value, panel->unit);
    }
    for (uint32_t place = SWEEP_EXACT_ROW; place < plan->series_length; place++)
        fprintf(out, "<text x='%.1f' y='%d'>%s</text>\n", x_of(axes, place),
                TOP + PANEL_HEIGHT + 20, plan->rows.items[place].counting);
    fprintf(out, "<text x='%.1f' y='%d' fill='#666'>ratio</text>\n", middle,
            TOP + PANEL_HEIGHT + 38);
}

/* Later series have smaller dots, so that equal values all show. */
static void draw_dot(FILE *out, double x, double y, uint32_t series) {
    fprintf(out, "<circle cx='%.1f' cy='%.1f' r='%.1f' fill='%s'/>\n", x, y, 2 + 3.0 / (series + 1),
            bench_plot_colour(series));
}

static void draw_series(FILE *out, const BenchPlan *plan, const Panel *panel, const Axes *axes,
                        uint32_t series) {
    double before = NAN;
    for (uint32_t place = SWEEP_EXACT_ROW; place < plan->series_length; place++) {
        double y = y_of(axes, value_at(plan, panel, series * plan->series_length + place));
        if (isfinite(y) && isfinite(before) && place > SWEEP_FIRST_RATIO_ROW)
            fprintf(out, "<path d='M%.1f %.1fL%.1f %.1f' stroke='%s' stroke-width='1.5'/>\n",
                    x_of(axes, place - 1), before, x_of(axes, place), y, bench_plot_colour(series));
        if (isfinite(y))
            draw_dot(out, x_of(axes, place), y, series);
        before = y;
    }
}

void bench_plot_sweep(FILE *out, const void *context) {
    const BenchPlan *plan = context;
    uint32_t series_count = plan->rows.count / plan->series_length;
    uint32_t places = plan->series_length - SWEEP_EXACT_ROW;
    double width = fmax(LEAST_PANEL_WIDTH, places * RATIO_WIDTH);
    size_t panel_count = COUNT_OF(panels);
    bench_plot_start(out, (double)panel_count * (LEFT + width) + RIGHT, TOP + PANEL_HEIGHT + BOTTOM,
                     "Cost and accuracy of tvm's counters");
    for (size_t i = 0; i < panel_count; i++) {
        Axes axes = {LEFT + (double)i * (LEFT + width), width, .spacing = width / places};
        fit_scale(&axes, plan, &panels[i]);
        draw_axes(out, plan, &panels[i], &axes);
        for (uint32_t series = 0; series < series_count; series++)
            draw_series(out, plan, &panels[i], &axes, series);
    }
    for (uint32_t series = 0; series < series_count; series++) {
        int x = LEFT + (int)series * LEGEND_WIDTH;
        int y = TOP + PANEL_HEIGHT + BOTTOM - 14;
        uint32_t threads = plan->rows.items[(size_t)series * plan->series_length].threads;
        draw_dot(out, x, y - 4, series);
        fprintf(out, "<text x='%d' y='%d' text-anchor='start'>%u thread%s</text>\n", x + 10, y,
                threads, threads == 1 ? "" : "s");
    }
    fputs("</svg>\n", out);
}
