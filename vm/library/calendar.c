/* os.date, os.time and os.difftime. */
#include "vm/library/arguments.h"
#include "vm/library/buffer.h"
#include "vm/library/modules.h"
#include "vm/runtime/access.h"

#include <time.h>

enum {
    CONVERSION_BYTES = 256, /* more than any one conversion of strftime yields */
    REQUIRED = -1,
    DERIVED = -2,
};

/* A number in a date table. */
typedef struct DateField {
    const char *name;
    size_t offset; /* in struct tm */
    int origin;    /* the number that struct tm keeps as zero */
    int otherwise; /* what os.time takes if it is absent; or REQUIRED; or DERIVED, never read */
} DateField;

static const DateField date_fields[] = {
    {"year", offsetof(struct tm, tm_year), 1900, REQUIRED},
    {"month", offsetof(struct tm, tm_mon), 1, REQUIRED},
    {"day", offsetof(struct tm, tm_mday), 0, REQUIRED},
    {"hour", offsetof(struct tm, tm_hour), 0, 12},
    {"min", offsetof(struct tm, tm_min), 0, 0},
    {"sec", offsetof(struct tm, tm_sec), 0, 0},
    {"yday", offsetof(struct tm, tm_yday), 1, DERIVED},
    {"wday", offsetof(struct tm, tm_wday), 1, DERIVED},
};

static int *field_in(struct tm *date, const DateField *field) {
    return (int *)((char *)date + field->offset);
}

static void write_date(Vm *vm, Value table, struct tm *date) {
    for (const DateField *field = date_fields; field < date_fields + COUNT_OF(date_fields); field++)
        access_set_field(vm, table, string_from_text(vm, field->name),
                         value_from_small((int64_t)*field_in(date, field) + field->origin));
    if (date->tm_isdst >= 0)
        access_set_field(vm, table, string_from_text(vm, "isdst"),
                         value_from_boolean(date->tm_isdst > 0));
}

static int read_field(Vm *vm, Value table, const DateField *field) {
    Value value = access_get_field(vm, table, string_from_text(vm, field->name));
    if (value == VALUE_NIL) {
        if (field->otherwise == REQUIRED)
            vm_error(vm, "field '%s' missing in date table", field->name);
        return field->otherwise;
    }
    int64_t number;
    if (!value_to_integer(value, &number))
        vm_error(vm, "field '%s' is not an integer", field->name);
    int shifted;
    if (__builtin_sub_overflow(number, field->origin, &shifted))
        vm_error(vm, "field '%s' is out-of-bound", field->name);
    return shifted;
}

static Value os_time(Vm *vm, Value *arguments, int count) {
    if (argument_is_nil(arguments, count, 1))
        return value_from_integer(vm, time(NULL));
    Value table = value_from_object(argument_table(vm, arguments, count, 1));
    struct tm date = {0};
    for (const DateField *field = date_fields; field->otherwise != DERIVED; field++)
        *field_in(&date, field) = read_field(vm, table, field);
    Value summer = access_get_field(vm, table, string_from_text(vm, "isdst"));
    date.tm_isdst = summer == VALUE_NIL ? -1 : value_is_truthy(summer);
    time_t moment = mktime(&date);
    write_date(vm, table, &date);
    if (moment == -1)
        vm_error(vm, "time result cannot be represented in this installation");
    return value_from_integer(vm, moment);
}

static bool is_among(char letter, const char *letters) {
    return letter != '\0' && strchr(letters, letter);
}

/* The length of the C99 conversion that follows a '%', or 0 if there is none. */
static size_t conversion_length(const char *conversion) {
    if (conversion[0] == 'E')
        return is_among(conversion[1], "cCxXyY") ? 2 : 0;
    if (conversion[0] == 'O')
        return is_among(conversion[1], "deHImMSuUVwWy") ? 2 : 0;
    return is_among(conversion[0], "aAbBcCdDeFgGhHIjmMnprRStTuUVwWxXyYzZ%");
}

static Value format_date(Vm *vm, const char *at, const char *end, const struct tm *date) {
    Buffer text;
    buffer_start(&text, vm);
    for (; at < end; at++) {
        if (*at != '%') {
            buffer_add_byte(&text, *at);
            continue;
        }
        size_t length = conversion_length(at + 1);
        if (length == 0)
            argument_error(vm, 1,
                           string_format(vm, "invalid conversion specifier '%s'", at)->bytes);
        char conversion[sizeof "%Ec"] = {0};
        memcpy(conversion, at, length + 1);
        char *to = buffer_reserve(&text, CONVERSION_BYTES);
        text.cursor += strftime(to, CONVERSION_BYTES, conversion, date);
        at += length;
    }
    return buffer_finish(&text);
}

static Value os_date(Vm *vm, Value *arguments, int count) {
    const String *format = argument_is_nil(arguments, count, 1)
                               ? string_from_text(vm, "%c")
                               : argument_string(vm, arguments, count, 1);
    time_t moment = argument_integer_or(vm, arguments, count, 2, time(NULL));
    bool universal = format->bytes[0] == '!';
    struct tm date;
    if (!(universal ? gmtime_r : localtime_r)(&moment, &date))
        vm_error(vm, "date result cannot be represented in this installation");
    if (strcmp(format->bytes + universal, "*t") != 0)
        return format_date(vm, format->bytes + universal, format->bytes + format->length, &date);
    Value table = value_from_object(table_new(vm, 0, COUNT_OF(date_fields) + 1));
    write_date(vm, table, &date);
    return table;
}

static Value os_difftime(Vm *vm, Value *arguments, int count) {
    time_t later = argument_integer(vm, arguments, count, 1);
    return value_from_float(difftime(later, argument_integer(vm, arguments, count, 2)));
}

void calendar_add(Vm *vm, Table *os) {
    static const LibraryFunction functions[] = {
        {"date", os_date},
        {"difftime", os_difftime},
        {"time", os_time},
        {0},
    };
    library_add(vm, os, functions, VALUE_NIL);
}
