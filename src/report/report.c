#include "report/report.h"

#include "base/error.h"
#include "base/text.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/model.h"

enum { MAX_NOTES = 5, MAX_NOTE_WIDTH = 400 };

bool sample_is_base(const struct wick_sample *sample)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, WICK_BASE_LABEL_KEY) == 0 &&
            strcmp(sample->labels[i].text, WICK_BASE_LABEL_TEXT) == 0)
            return true;
    return false;
}

int sums_take(struct sums *sums, const struct wick_profile *profile, size_t type_index,
              struct wick_error *err)
{
    *sums = (struct sums){0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const int64_t value = sample.values[type_index];
        if (value == INT64_MIN ||
            __builtin_add_overflow(sums->magnitude, llabs(value), &sums->magnitude))
            return wick_fail(err, WICK_ERR_LIMIT,
                             "the total of '%s' overflows 64 bits at sample %zu",
                             profile->types.items[type_index].type, i + 1);
        sums->net += value;
        if (value < 0 && sample_is_base(&sample))
            sums->before -= value;
    }
    return WICK_OK;
}

static struct quantity with_sign(const struct scope *scope, int64_t value, struct quantity plain)
{
    if (!scope->is_comparison || value <= 0 || plain.text[0] == '<' || plain.text[0] == '-')
        return plain;
    struct quantity result = {"+"};
    memcpy(result.text + 1, plain.text, sizeof result.text - 1);
    return result;
}

struct quantity scope_value(const struct scope *scope, int64_t value)
{
    return with_sign(scope, value, units_format(value, scope->type.unit));
}

struct quantity scope_share(const struct scope *scope, int64_t value)
{
    return with_sign(scope, value, units_percent(value, scope->total));
}

static void describe_change(const struct scope *scope, FILE *out)
{
    const struct sums sums = scope->sums;
    fprintf(out, "%s -> %s, ", units_format(sums.before, scope->type.unit).text,
            units_format(sums.before + sums.net, scope->type.unit).text);
    if (sums.net == 0)
        fputs("no change", out);
    else
        fputs(scope_value(scope, sums.net).text, out);
    if (sums.net != 0 && sums.before != 0)
        fprintf(out, " (%s)",
                with_sign(scope, sums.net, units_percent(sums.net, sums.before)).text);
    if (scope->is_filtered)
        fprintf(out, "; shares are of the whole base, %s",
                units_format(scope->total, scope->type.unit).text);
}

static void describe_total(const struct scope *scope, FILE *out)
{
    if (scope->sums.magnitude != scope->total)
        fprintf(out, "%s (%s) of ", scope_value(scope, scope->sums.magnitude).text,
                scope_share(scope, scope->sums.magnitude).text);
    fputs(scope_value(scope, scope->total).text, out);

    const int64_t duration_ns = wick_profile_get_number(scope->profile, WICK_PROFILE_DURATION_NS);
    if (duration_ns <= 0 || sample_type_is_snapshot(scope->type.type))
        return;
    fprintf(out, " over %s", units_format(duration_ns, "nanoseconds").text);
    const double cores =
        (double)scope->total * (double)units_time_scale(scope->type.unit) / (double)duration_ns;
    if (strcmp(scope->type.type, "cpu") == 0 && cores >= 0.005)
        fprintf(out, " (%.2f cores)", cores);
}

void scope_add_heading(const struct scope *scope, struct table *table)
{
    char text[256] = "";
    FILE *const out = fmemopen(text, sizeof text, "w");
    if (!out) {
        table->has_failed = true;
        return;
    }
    (scope->is_comparison ? describe_change : describe_total)(scope, out);
    if (scope->n_profiles > 1)
        fprintf(out, ", from %zu profiles", scope->n_profiles);
    fclose(out);
    table_line(table, STYLE_BOLD, "%s: %s", scope->type.type, text);
    table_line(table, STYLE_PLAIN, "%s", "");
}

const char *scope_why_empty(const struct scope *scope)
{
    if (scope->is_filtered && scope->sums.magnitude == 0)
        return "Nothing is left after the filters.";
    if (scope->is_comparison)
        return "Nothing changed.";
    if (wick_profile_count(scope->profile, WICK_PROFILE_SAMPLES) == 0)
        return "The profile has no samples.";
    return "No function has a value of this sample type; --type picks another.";
}

void scope_add_notes(const struct scope *scope, struct table *table)
{
    size_t count = 0;
    vec_for_each (comment, &scope->profile->comments) {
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

json_t *scope_as_json(const struct scope *scope, json_t *rows)
{
    json_t *const document =
        json_pack("{s:o, s:o, s:I}", "type", report_json_text(scope->type.type), "unit",
                  report_json_text(scope->type.unit), "total", (json_int_t)scope->total);
    const int64_t matched = scope->is_comparison ? scope->sums.before : scope->sums.magnitude;
    int failed = 0;
    if (scope->is_filtered)
        failed |= json_object_set_new(document, "matched", json_integer(matched));
    if (scope->is_comparison)
        failed |= json_object_set_new(document, "change", json_integer(scope->sums.net));
    failed |= json_object_set_new(document, "rows", rows);
    if (!failed)
        return document;
    json_decref(document);
    return NULL;
}
