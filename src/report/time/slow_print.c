#include "report/time/slow.h"

#include "base/clock.h"
#include "base/datetime.h"
#include "base/error.h"
#include "base/terminal.h"
#include "base/text.h"
#include "base/units.h"
#include "report/json.h"
#include "report/print/shorten.h"

#include <inttypes.h>
#include <sys/param.h>

/* Earlier times count from a machine's boot, as perf's do. */
#define EARLIEST_DATE_NS (INT64_C(1000000000) * NS_PER_SECOND)

enum { INDENT = 10, NAME_WIDTH = 48, PIPED_WIDTH = 200 };

static const struct {
    const char *title, *key, *kind;
} sorts[SLOW_SORTS] = {
    [SLOW_STRETCH] = {"Unusual stretches", "stretches", "cpu"},
    [SLOW_SPAN] = {"Longest spans", "spans", "spans"},
    [SLOW_WAIT] = {"Longest waits", "waits", "block"},
};

static struct datetime format_time(int64_t time_ns)
{
    struct datetime seconds;
    snprintf(seconds.text, sizeof seconds.text, "@%" PRId64 ".%03d",
             MAX(time_ns, 0) / NS_PER_SECOND, (int)(MAX(time_ns, 0) % NS_PER_SECOND / NS_PER_MS));
    return time_ns < EARLIEST_DATE_NS ? seconds : datetime_format_ms(time_ns);
}

/* To free. NULL if memory ran out. */
static char *make_command(const struct slow *slow, const struct slow_context *context,
                          enum slow_sort sort, const struct finding *finding)
{
    const char *const kind = slow->stretch_kind ?: sorts[sort].kind;
    const bool names_kind = strcmp(kind, "cpu") != 0 || sort == SLOW_WAIT;
    char tid[32] = "", *command;
    if (finding->tid > 0)
        snprintf(tid, sizeof tid, " --tid %d", finding->tid);
    return asprintf(&command, "wick tree%s%s%s --since %s --until %s%s",
                    names_kind ? " --kind " : "",
                    !names_kind                ? ""
                    : strcmp(kind, "cpu") == 0 ? sorts[sort].kind
                                               : kind,
                    tid, format_time(finding->period.since_ns).text,
                    format_time(finding->period.until_ns + NS_PER_MS).text, context->inputs) < 0
               ? NULL
               : command;
}

struct label_cursor {
    const char *key, *value, *next, *end;
};

static struct label_cursor labels_of(const struct slow *slow, const struct finding *finding)
{
    const struct interned text = slow->texts.entries.items[finding->main.labels];
    return (struct label_cursor){.next = text.bytes, .end = text.bytes + text.size};
}

static bool next_label(struct label_cursor *cursor)
{
    if (cursor->next >= cursor->end)
        return false;
    cursor->key = cursor->next;
    cursor->value = strchr(cursor->key, '\0') + 1;
    cursor->next = strchr(cursor->value, '\0') + 1;
    return true;
}

static const char *find_label(const struct slow *slow, const struct finding *finding,
                              const char *key)
{
    for (struct label_cursor label = labels_of(slow, finding); next_label(&label);)
        if (strcmp(label.key, key) == 0)
            return label.value;
    return NULL;
}

static const char *thread_of(const struct slow *slow, const struct finding *finding)
{
    return find_label(slow, finding, "thread") ?: find_label(slow, finding, "comm") ?: "";
}

/* A stretch's state, a span's name, or what was waited for. */
static const char *subject_of(const struct slow *slow, enum slow_sort sort,
                              const struct finding *finding)
{
    if (sort == SLOW_SPAN)
        return paths_name(&slow->paths, finding->main.path) ?: "";
    return find_label(slow, finding, sort == SLOW_WAIT ? "wait" : "state") ?: "running";
}

static void print_heading(const struct slow *slow, enum slow_sort sort,
                          const struct finding *finding, struct terminal terminal, FILE *out)
{
    static const char *const shown[] = {"pid", "tid", "thread", "comm", "state", "wait", "event"};
    const char *const thread = thread_of(slow, finding);
    fprintf(out, "%s%*s%s  %s  %s", terminal_style(terminal, STYLE_BOLD), INDENT - 2,
            units_format(period_length_ns(finding->period), "nanoseconds").text,
            terminal_style(terminal, STYLE_PLAIN), format_time(finding->period.since_ns).text,
            terminal_style(terminal, STYLE_BOLD));
    text_print(out, subject_of(slow, sort, finding));
    fprintf(out, "%s  on ", terminal_style(terminal, STYLE_PLAIN));
    text_print(out, *thread ? thread : "a thread");
    if (finding->tid > 0)
        fprintf(out, " (%d)", finding->tid);
    for (struct label_cursor label = labels_of(slow, finding); next_label(&label);) {
        bool is_shown = strcmp(label.key, "process") == 0 && strcmp(label.value, thread) == 0;
        for (size_t i = 0; i < ARRAY_COUNT(shown); i++)
            is_shown |= strcmp(label.key, shown[i]) == 0;
        if (is_shown)
            continue;
        fputs("  ", out);
        text_print(out, label.key);
        fputc('=', out);
        text_print(out, label.value);
    }
    fputc('\n', out);
}

/* From the leaf, as far as fits a line. Returns false if memory ran out. */
static bool print_stack(const struct slow *slow, uint32_t node, size_t width, FILE *out)
{
    size_t used = INDENT;
    fprintf(out, "%*s", INDENT, "");
    for (const char *name; (name = paths_name(&slow->paths, node));
         node = paths_parent(&slow->paths, node)) {
        char *const text = shorten_name(name, NAME_WIDTH);
        if (!text)
            return false;
        const bool is_first = used == INDENT;
        used += text_width(text) + strlen(" < ");
        const bool fits = is_first || used + strlen("...") <= width;
        fprintf(out, "%s%s", is_first ? "" : " < ", fits ? text : "...");
        free(text);
        if (!fits)
            break;
    }
    fputc('\n', out);
    return true;
}

int slow_print(const struct slow *slow, const struct slow_context *context, FILE *out,
               struct wick_error *err)
{
    const struct terminal terminal = terminal_of(out);
    const char *const plain = terminal_style(terminal, STYLE_PLAIN);
    size_t n_printed = 0;
    for (enum slow_sort sort = 0; sort < SLOW_SORTS; sort++) {
        if (slow->found[sort].count > 0)
            fprintf(out, "%s%s%s%s\n", n_printed ? "\n" : "", terminal_style(terminal, STYLE_BOLD),
                    sorts[sort].title, plain);
        vec_for_each (finding, &slow->found[sort]) {
            print_heading(slow, sort, finding, terminal, out);
            char *const command = make_command(slow, context, sort, finding);
            /* A narrow terminal wraps it, or it would hold little but the C library's frames. */
            const bool is_whole =
                command &&
                print_stack(slow, finding->main.path, MAX(terminal.width ?: PIPED_WIDTH, 120), out);
            if (is_whole) {
                fprintf(out, "%*s%s", INDENT, "", terminal_style(terminal, STYLE_DIM));
                text_print(out, command);
                fprintf(out, "%s\n", plain);
            }
            free(command);
            if (!is_whole)
                return wick_fail_memory(err);
            n_printed++;
        }
    }
    if (n_printed == 0)
        fputs("Nothing stands out: no span or wait took 1ms, and no thread did anything unusual "
              "for 50ms.\n",
              out);
    else
        fprintf(out, "\n%sFor a browser, put view in place of tree.%s\n",
                terminal_style(terminal, STYLE_DIM), plain);
    const char *const yellow = terminal_style(terminal, STYLE_YELLOW);
    if (context->n_sums > 0)
        fprintf(out, "%snote: windows that have only sums, and were not searched: %zu%s\n", yellow,
                context->n_sums, plain);
    if (context->n_let_go > 0)
        fprintf(
            out,
            "%snote: %s events have no time: waits or spans that came too fast, or the oldest of a "
            "long window%s\n",
            yellow, units_format((int64_t)MIN(context->n_let_go, INT64_MAX), "count").text, plain);
    return WICK_OK;
}

static json_t *finding_as_json(const struct slow *slow, const struct slow_context *context,
                               enum slow_sort sort, const struct finding *finding)
{
    json_t *labels = json_object(), *stack = json_array();
    for (struct label_cursor label = labels_of(slow, finding); labels && next_label(&label);) {
        json_t *const key = report_json_text(label.key);
        json_object_set_new(labels, json_string_value(key), report_json_text(label.value));
        json_decref(key);
    }
    uint32_t node = finding->main.path;
    for (const char *name; (name = paths_name(&slow->paths, node));
         node = paths_parent(&slow->paths, node))
        stack = report_json_append(stack, report_json_text(name));
    char *const command = make_command(slow, context, sort, finding);
    // clang-format off
    json_t *const row = json_pack(
        "{s:o, s:s, s:I, s:I, s:i, s:i, s:o, s:o, s:o, s:o}",
        "name", report_json_text(subject_of(slow, sort, finding)),
        "time", format_time(finding->period.since_ns).text,
        "time_ns", (json_int_t)finding->period.since_ns,
        "duration_ns", (json_int_t)period_length_ns(finding->period),
        "pid", finding->pid,
        "tid", finding->tid,
        "thread", report_json_text(thread_of(slow, finding)),
        "labels", labels,
        "stack", stack,
        "command", command ? report_json_text(command) : NULL);
    // clang-format on
    free(command);
    return row;
}

int slow_print_json(const struct slow *slow, const struct slow_context *context, FILE *out,
                    struct wick_error *err)
{
    json_t *lists[SLOW_SORTS];
    for (enum slow_sort sort = 0; sort < SLOW_SORTS; sort++) {
        lists[sort] = json_array();
        vec_for_each (finding, &slow->found[sort])
            lists[sort] =
                report_json_append(lists[sort], finding_as_json(slow, context, sort, finding));
    }
    return report_json_print(json_pack("{s:o, s:o, s:o, s:I, s:I}", sorts[0].key, lists[0],
                                       sorts[1].key, lists[1], sorts[2].key, lists[2],
                                       "windows_without_times", (json_int_t)context->n_sums,
                                       "events_without_times", (json_int_t)context->n_let_go),
                             out, err);
}
