/* Fills in cli/pages/frame.html. */
#include "cli/page.h"

#include "cli/output.h"

#include <string.h>
#include <strings.h>

/* Makes `name` a string with the contents of a file. mk/pages.mk tells make of them. */
#define EMBED(name, file)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"cli/pages/" file                          \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_frame, "frame.html");
EMBED(page_style, "style.css");
EMBED(page_elements, "elements.js");
EMBED(page_log_body, "log.html");
EMBED(page_log_script, "log.js");
EMBED(page_cpu_body, "cpu.html");
EMBED(page_cpu_script, "cpu.js");

/* More than a page shows. */
enum { REAL_DIGITS = 12 };

typedef struct Filled {
    Page page;
    const json_t *data;
} Filled;

bool page_is_named(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, ".html") == 0;
}

/* Within a script element only '<' means anything to HTML, and JSON has one only in a string. */
static int write_escaped(const char *bytes, size_t length, void *out) {
    for (size_t i = 0; i < length; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            fputc(bytes[i], out);
    }
    return 0;
}

static void write_part(const Filled *filled, const char *name, FILE *out) {
    bool is_log = filled->page == PAGE_LOG;
    const char *const parts[][2] = {
        {"title}}", is_log ? "Predictions" : "CPU profile"},      {"style}}", page_style},
        {"body}}", is_log ? page_log_body : page_cpu_body},       {"elements}}", page_elements},
        {"script}}", is_log ? page_log_script : page_cpu_script},
    };
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strncmp(name, parts[i][0], strlen(parts[i][0])) == 0) {
            fputs(parts[i][1], out);
            return;
        }
    }
    json_dump_callback(filled->data, write_escaped, out,
                       JSON_COMPACT | JSON_REAL_PRECISION(REAL_DIGITS));
}

static void write_frame(FILE *out, const void *filled) {
    const char *next = page_frame;
    for (const char *gap; (gap = strstr(next, "{{")); next = strstr(gap, "}}") + strlen("}}")) {
        fwrite(next, 1, (size_t)(gap - next), out);
        write_part(filled, gap + strlen("{{"), out);
    }
    fputs(next, out);
}

bool page_write(const char *path, Page page, json_t *data) {
    bool written = output_write(path, write_frame, &(Filled){page, data});
    json_decref(data);
    return written;
}
