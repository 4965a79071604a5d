#include "report/function/report.h"

void function_report_cell(const struct function_report *report, struct table *table, int64_t value)
{
    table_cell(table, table_heat(value, report->common.total),
               value ? report_value(&report->common, value).text : ".");
}

static bool is_shown(const struct function_report *report, size_t place)
{
    return report->max_functions == 0 || place < report->max_functions;
}

int function_report_print(const struct function_report *report,
                          const struct function_section *section, FILE *out, struct wick_error *err)
{
    struct table table =
        section == &section_peek ? table_start_for_functions(out) : table_start(out);
    size_t count = 0;

    vec_for_each (whole, &report->breakdown.parts) {
        if (whole->kind != PART_WHOLE || !is_shown(report, count++))
            continue;
        if (count > 1)
            table_line(&table, STYLE_PLAIN, "%s", "");
        table_line(&table, STYLE_BOLD, "%s", whole->name);
        table_line(&table, STYLE_PLAIN, "%s: %s (%s) in itself, %s (%s) with all it calls%s",
                   report->common.type.type, report_value(&report->common, whole->flat).text,
                   report_share(&report->common, whole->flat).text,
                   report_value(&report->common, whole->cum).text,
                   report_share(&report->common, whole->cum).text,
                   report_is_noise(&report->common, whole->cum, whole->variance) ? " ~" : "");
        section->print(report, whole, &table);
    }
    if (count > 0 && !is_shown(report, count - 1)) {
        table_line(&table, STYLE_PLAIN, "%s", "");
        table_line(&table, STYLE_DIM, "%zu more match (-n 0 shows all)",
                   count - report->max_functions);
    }
    bool has_noise = false;
    vec_for_each (part, &report->breakdown.parts)
        has_noise |= report_is_noise(&report->common, part->cum, part->variance);
    if (has_noise)
        report_explain_noise(&report->common, &table);
    report_add_notes(&report->common, &table);
    return table_finish(&table, err);
}

int function_report_print_json(const struct function_report *report,
                               const struct function_section *section, FILE *out,
                               struct wick_error *err)
{
    json_t *functions = json_array();
    vec_for_each (whole, &report->breakdown.parts) {
        if (!functions || whole->kind != PART_WHOLE ||
            !is_shown(report, json_array_size(functions)))
            continue;
        json_t *const object =
            json_pack("{s:o, s:I, s:I}", "name", report_json_text(whole->name), "flat",
                      (json_int_t)whole->flat, "cum", (json_int_t)whole->cum);
        if (json_array_append_new(functions, object) != 0 ||
            !section->describe(report, whole, object)) {
            json_decref(functions);
            functions = NULL;
        }
    }
    return report_json_print(json_pack("{s:o, s:o, s:I, s:o}", "type",
                                       report_json_text(report->common.type.type), "unit",
                                       report_json_text(report->common.type.unit), "total",
                                       (json_int_t)report->common.total, "functions", functions),
                             out, err);
}
