#include "report/report.h"

#include "base/error.h"
#include "base/text.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/model.h"
#include <math.h>
#include <sys/param.h>

enum { MAX_NOTES = 5, MAX_NOTE_WIDTH = 400 };

void report_free(struct report *report)
{
    wick_profile_free(report->profile);
    report->profile = NULL;
    noise_free(&report->noise);
    json_decref(report->more_json);
    report->more_json = NULL;
}

bool report_is_blank(const struct report *report)
{
    return report->is_filtered ? report->sums.magnitude == 0
                               : report->sums.magnitude == report->sums.before &&
                                     strcmp(report->type.type, "cpu") == 0;
}

bool report_is_noise(const struct report *report, int64_t change, struct variance variance)
{
    return report->is_comparison && change != 0 &&
           !noise_is_exceeded(&report->noise, variance, change);
}

void report_add_error(const struct report *report, struct table *table, int64_t value,
                      struct variance variance)
{
    if (!report->noise.samples)
        return;
    const bool is_noise = report_is_noise(report, value, variance);
    const int64_t error = llround(MIN(noise_error(&report->noise, variance), 0x1p62));
    char text[sizeof(struct quantity) + 8] = "";
    if (value != 0)
        snprintf(text, sizeof text, "%s±%s", is_noise ? "~ " : "",
                 units_format(error, report->type.unit).text);
    table_close_cell(table, STYLE_DIM, text);
}

void report_add_error_title(const struct report *report, struct table *table)
{
    if (report->noise.samples)
        table_close_cell(table, STYLE_BOLD, "error");
}

void report_explain_noise(const struct report *report, struct table *table)
{
    table_line(table, STYLE_PLAIN, "%s", "");
    table_line(table, STYLE_DIM, "~ within the noise of sampling (two errors); %s would resolve it",
               sampling_remedy(&report->noise.sampling));
}

json_t *report_json_error(const struct report *report, json_t *row, int64_t value,
                          struct variance variance)
{
    if (report->noise.sampling.model == SAMPLING_UNKNOWN)
        return row;
    const double error = noise_error(&report->noise, variance);
    const bool is_whole = error == 0 || (error >= 1000 && error < 0x1p62);
    const bool is_significant = noise_is_exceeded(&report->noise, variance, value);
    if (json_object_set_new(row, "error",
                            is_whole ? json_integer(llround(error)) : json_real(error)) == 0 &&
        (!report->is_comparison ||
         json_object_set_new(row, "significant", json_boolean(is_significant)) == 0))
        return row;
    json_decref(row);
    return NULL;
}

static struct quantity with_sign(const struct report *report, int64_t value, struct quantity plain)
{
    if (!report->is_comparison || value <= 0 || plain.text[0] == '<' || plain.text[0] == '-')
        return plain;
    struct quantity result = {"+"};
    memcpy(result.text + 1, plain.text, sizeof result.text - 1);
    return result;
}

struct quantity report_value(const struct report *report, int64_t value)
{
    return with_sign(report, value, units_format(value, report->type.unit));
}

struct quantity report_share(const struct report *report, int64_t value)
{
    return with_sign(report, value, units_percent(value, report->total));
}

static void describe_change(const struct report *report, FILE *out)
{
    const struct sums sums = report->sums;
    fprintf(out, "%s -> %s, ", units_format(sums.before, report->type.unit).text,
            units_format(sums.before + sums.net, report->type.unit).text);
    if (sums.net == 0)
        fputs("no change", out);
    else
        fputs(report_value(report, sums.net).text, out);
    if (sums.net != 0 && sums.before != 0)
        fprintf(out, " (%s)",
                with_sign(report, sums.net, units_percent(sums.net, sums.before)).text);
    if (report_is_noise(report, sums.net, report->noise.total))
        fputs(", within the noise", out);
    if (report->is_filtered)
        fprintf(out, "; shares are of the whole base, %s",
                units_format(report->total, report->type.unit).text);
}

static void describe_total(const struct report *report, FILE *out)
{
    if (report->sums.magnitude != report->total)
        fprintf(out, "%s (%s) of ", report_value(report, report->sums.magnitude).text,
                report_share(report, report->sums.magnitude).text);
    fputs(report_value(report, report->total).text, out);

    const int64_t duration_ns = wick_profile_get_number(report->profile, WICK_PROFILE_DURATION_NS);
    if (duration_ns <= 0 || sample_type_is_snapshot(report->type.type))
        return;
    fprintf(out, " over %s", units_format(duration_ns, "nanoseconds").text);
    const double cores =
        (double)report->total * (double)units_time_scale(report->type.unit) / (double)duration_ns;
    if (strcmp(report->type.type, "cpu") == 0 && cores >= 0.005)
        fprintf(out, " (%.2f cores)", cores);
}

void report_add_heading(const struct report *report, struct table *table)
{
    char text[256] = "";
    FILE *const out = fmemopen(text, sizeof text, "w");
    if (!out) {
        table->has_failed = true;
        return;
    }
    (report->is_comparison ? describe_change : describe_total)(report, out);
    if (report->n_profiles > 1)
        fprintf(out, ", from %zu profiles", report->n_profiles);
    fclose(out);
    table_line(table, STYLE_BOLD, "%s: %s", report->type.type, text);
    table_line(table, STYLE_PLAIN, "%s", "");
}

const char *report_why_empty(const struct report *report)
{
    if (report->is_filtered && report->sums.magnitude == 0)
        return "Nothing is left after the filters.";
    if (report->is_comparison)
        return "Nothing changed.";
    if (wick_profile_count(report->profile, WICK_PROFILE_SAMPLES) == 0)
        return strcmp(report->type.type, "cpu") == 0 ? "The profile has no samples. For time off "
                                                       "the CPU, try wick slow or --kind wall."
                                                     : "The profile has no samples.";
    return "No function has a value of this sample type; --type picks another.";
}

void report_add_notes(const struct report *report, struct table *table)
{
    if (report->is_comparison && report->noise.sampling.model == SAMPLING_WAITS)
        table_line(table, STYLE_DIM,
                   "Contention itself often varies between runs by more than the error.");
    size_t count = 0;
    vec_for_each (comment, &report->profile->comments) {
        if (!**comment || comment_is_bookkeeping(*comment) || count++ >= MAX_NOTES)
            continue;
        if (count == 1)
            table_line(table, STYLE_PLAIN, "%s", "");
        const size_t size = text_head(*comment, MAX_NOTE_WIDTH);
        table_line(table, STYLE_YELLOW, "note: %.*s%s", (int)size, *comment,
                   (*comment)[size] ? "..." : "");
    }
    if (count > MAX_NOTES)
        table_line(table, STYLE_YELLOW, "note: and %zu more, which 'wick info' lists",
                   count - MAX_NOTES);
}

json_t *report_as_json(const struct report *report, json_t *rows)
{
    json_t *const document =
        json_pack("{s:o, s:o, s:I}", "type", report_json_text(report->type.type), "unit",
                  report_json_text(report->type.unit), "total", (json_int_t)report->total);
    const int64_t matched = report->is_comparison ? report->sums.before : report->sums.magnitude;
    int failed = 0;
    if (report->is_filtered)
        failed |= json_object_set_new(document, "matched", json_integer(matched));
    if (report->is_comparison)
        failed |= json_object_set_new(document, "change", json_integer(report->sums.net));
    if (report->more_json)
        failed |= json_object_update(document, report->more_json);
    failed |= json_object_set_new(document, "rows", rows);
    if (!failed)
        return document;
    json_decref(document);
    return NULL;
}
