/* peek.c: a function's callers and callees. */
#include "base/units.h"
#include "report/function/report.h"

static void print_calls(const struct function_report *report, const struct part *whole,
                        enum part_kind kind, const char *title, struct table *table)
{
    size_t count;
    const struct part *calls = breakdown_parts(&report->breakdown, whole, kind, &count);
    if (count == 0)
        return;
    table_line(table, STYLE_PLAIN, "%s", "");
    table_cell(table, STYLE_BOLD, "share");
    table_cell(table, STYLE_BOLD, "cost");
    report_add_error_title(&report->common, table);
    table_name(table, STYLE_BOLD, "", title);
    for (size_t i = 0; i < count; i++) {
        table_cell(table, STYLE_PLAIN, units_percent(calls[i].cum, llabs(whole->cum)).text);
        function_report_cell(report, table, calls[i].cum);
        report_add_error(&report->common, table, calls[i].cum, calls[i].variance);
        table_name(table, STYLE_PLAIN, calls[i].is_inlined ? "(inline) " : "", calls[i].name);
    }
}

static void print(const struct function_report *report, const struct part *whole,
                  struct table *table)
{
    print_calls(report, whole, PART_CALLER, "called by", table);
    print_calls(report, whole, PART_CALLEE, "calls", table);
}

static json_t *calls_as_json(const struct function_report *report, const struct part *whole,
                             enum part_kind kind)
{
    size_t count;
    const struct part *calls = breakdown_parts(&report->breakdown, whole, kind, &count);
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        array = report_json_append(
            array, json_pack("{s:o, s:I, s:b}", "name", report_json_text(calls[i].name), "value",
                             (json_int_t)calls[i].cum, "inlined", calls[i].is_inlined));
    return array;
}

static bool describe(const struct function_report *report, const struct part *whole, json_t *object)
{
    return json_object_set_new(object, "callers", calls_as_json(report, whole, PART_CALLER)) == 0 &&
           json_object_set_new(object, "callees", calls_as_json(report, whole, PART_CALLEE)) == 0;
}

const struct function_section section_peek = {print, describe};
