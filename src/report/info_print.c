/* info_print.c: the facts of info.h, for people. */
#include "base/datetime.h"
#include "report/info.h"

#include <stdarg.h>

enum { BUILD_ID_DIGITS = 12 };

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int64_t number_of(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static struct quantity count_of(const json_t *object, const char *key)
{
    return units_format(number_of(object, key), "count");
}

__attribute__((format(printf, 3, 4))) static void add_fact(struct table *table, const char *term,
                                                           const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    table_cell(table, STYLE_BOLD, term);
    table_name(table, STYLE_PLAIN, "", text);
}

static void add_header(struct table *table, const json_t *info)
{
    const int64_t duration_ns = number_of(info, "duration_ns");
    add_fact(table, "format", "%s", text_of(info, "format"));
    if (number_of(info, "profiles") > 1)
        add_fact(table, "profiles", "%s", count_of(info, "profiles").text);
    if (number_of(info, "time_ns") > 0)
        add_fact(table, "start", "%s", datetime_format(number_of(info, "time_ns")).text);
    if (duration_ns > 0)
        add_fact(table, "duration", "%s", units_format(duration_ns, "nanoseconds").text);
    if (number_of(info, "period") > 0)
        add_fact(table, "period", "%s %s",
                 units_format(number_of(info, "period"), text_of(info, "period_unit")).text,
                 text_of(info, "period_type"));
    add_fact(table, "stacks", "%s, up to %s deep", count_of(info, "samples").text,
             count_of(info, "max_depth").text);
    add_fact(table, "functions", "%s", count_of(info, "functions").text);
    if (number_of(info, "unnamed_locations") > 0)
        add_fact(table, "locations", "%s, of which %s have no name",
                 count_of(info, "locations").text, count_of(info, "unnamed_locations").text);
    else
        add_fact(table, "locations", "%s", count_of(info, "locations").text);
    if (*text_of(info, "drop_frames"))
        add_fact(table, "drops", "%s", text_of(info, "drop_frames"));
}

static void add_type(struct table *table, const char *term, const json_t *type, const json_t *info)
{
    const bool is_chosen = strcmp(text_of(type, "type"), text_of(info, "type")) == 0;
    add_fact(table, term, "%s: %s%s", text_of(type, "type"),
             units_format(number_of(type, "total"), text_of(type, "unit")).text,
             is_chosen ? " (default)" : "");
}

static void add_label(struct table *table, const char *term, const json_t *label,
                      const json_t *info)
{
    (void)info;
    const json_t *const examples = json_object_get(label, "examples");
    char list[512] = "";
    for (size_t i = 0; i < json_array_size(examples); i++) {
        const size_t used = strlen(list);
        snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "",
                 json_string_value(json_array_get(examples, i)));
    }
    const int64_t n_more = number_of(label, "values") - (int64_t)json_array_size(examples);
    if (n_more > 0)
        add_fact(table, term, "%s: %s and %s more", text_of(label, "key"), list,
                 units_format(n_more, "count").text);
    else
        add_fact(table, term, "%s: %s", text_of(label, "key"), list);
}

static void add_mapping(struct table *table, const char *term, const json_t *mapping,
                        const json_t *info)
{
    (void)info;
    const char *const file = text_of(mapping, "file"), *const id = text_of(mapping, "build_id");
    const int64_t n_unnamed = number_of(mapping, "unnamed_locations");
    char lead[64], text[1024];
    snprintf(lead, sizeof lead, "%-*.*s  ", BUILD_ID_DIGITS, BUILD_ID_DIGITS,
             *id ? id : "no build id");
    snprintf(text, sizeof text, "%s%s", *file ? file : "<unknown>",
             n_unnamed == 0                                ? ""
             : n_unnamed < number_of(mapping, "locations") ? " (some names missing)"
                                                           : " (no names)");
    table_cell(table, STYLE_BOLD, term);
    table_name(table, STYLE_PLAIN, lead, text);
}

int info_print(const json_t *info, FILE *out, struct wick_error *err)
{
    static const struct {
        const char *key, *term;
        void (*add)(struct table *table, const char *term, const json_t *item, const json_t *info);
    } lists[] = {
        {"sample_types", "types", add_type},
        {"labels", "labels", add_label},
        {"mappings", "binaries", add_mapping},
    };
    struct table table = table_start(out);
    add_header(&table, info);
    for (size_t i = 0; i < ARRAY_COUNT(lists); i++) {
        const json_t *const items = json_object_get(info, lists[i].key);
        if (json_array_size(items) > 0)
            table_line(&table, STYLE_PLAIN, "%s", "");
        for (size_t j = 0; j < json_array_size(items); j++)
            lists[i].add(&table, j == 0 ? lists[i].term : "", json_array_get(items, j), info);
    }

    const json_t *const comments = json_object_get(info, "comments");
    if (json_array_size(comments) > 0)
        table_line(&table, STYLE_PLAIN, "%s", "");
    for (size_t i = 0; i < json_array_size(comments); i++)
        table_line(&table, STYLE_YELLOW, "note: %s",
                   json_string_value(json_array_get(comments, i)));
    return table_finish(&table, err);
}
