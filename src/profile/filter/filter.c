/* filter.c: focus, ignore, hide and show as Go's pprof has them, and labels. All that can fail is
 * done before the profile changes. */
#include "base/error.h"
#include "profile/filter/pattern.h"
#include "profile/model.h"
#include "profile/options.h"
#include "profile/remove.h"
#include "profile/validate.h"

#include <errno.h>

/* Which of a profile's functions and mappings a filter's pattern is found in. Both are by id, and
 * NULL if there was no pattern. */
struct matches {
    bool *functions; /* By name or by source file. */
    bool *mappings;
};

static int judge_all(struct matches *matches, struct pattern *pattern,
                     const struct wick_profile *profile, struct wick_error *err)
{
    matches->functions = calloc(profile->functions.count + 1, sizeof(bool));
    matches->mappings = calloc(profile->mappings.count + 1, sizeof(bool));
    if (!matches->functions || !matches->mappings)
        return wick_fail_memory(err);
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < profile->functions.count; i++) {
        bool *const verdict = &matches->functions[i + 1];
        status =
            pattern_match_string(pattern, profile->functions.items[i].name, strlen, verdict, err);
        if (status == WICK_OK && !*verdict)
            status = pattern_match_string(pattern, profile->functions.items[i].filename, strlen,
                                          verdict, err);
    }
    for (size_t i = 0; status == WICK_OK && i < profile->mappings.count; i++)
        status = pattern_match_string(pattern, profile->mappings.items[i].filename, strlen,
                                      &matches->mappings[i + 1], err);
    return status;
}

/* `expression` may be NULL or "". The caller frees `matches` either way. */
static int matches_init(struct matches *matches, const struct wick_profile *profile,
                        const char *expression, struct wick_error *err)
{
    *matches = (struct matches){0};
    if (!expression || !*expression)
        return WICK_OK;
    struct pattern *pattern;
    int status = pattern_compile_search(expression, &pattern, err);
    if (status == WICK_OK)
        status = judge_all(matches, pattern, profile, err);
    pattern_free(pattern);
    return status;
}

static void matches_free(struct matches *matches)
{
    free(matches->functions);
    free(matches->mappings);
    *matches = (struct matches){0};
}

static bool matches_location(const struct matches *matches, const struct wick_location *location)
{
    if (!matches->functions)
        return false;
    for (size_t i = 0; i < location->n_lines; i++)
        if (matches->functions[location->lines[i].function])
            return true;
    return matches->mappings[location->mapping];
}

/* Its strings are the profile's own. If that has no such string, the text is NULL and the key is
 * the start of the first pair that has it. */
struct wanted_label {
    const char *key;
    bool is_absence;
    const char *text;
    int64_t number;
    bool is_number;
};

struct compiled_filter {
    struct matches focus;
    struct matches ignore;
    struct matches hide, show;
    VEC(struct wanted_label) labels;
    uint8_t *marks; /* By location id: the parts that it falls to. Hidden means hidden whole. */
    unsigned given; /* These two are sums of `wick_filter_part`. */
    unsigned matched;
};

static const char *find_string(const struct wick_profile *profile, const char *text, size_t size)
{
    const uint32_t number = interner_find(&profile->strings, text, size);
    return number == INTERNER_NONE ? NULL : interner_text(&profile->strings, number);
}

static int read_label(struct compiled_filter *compiled, const struct wick_profile *profile,
                      const char *pair, struct wick_error *err)
{
    const char *const equals = pair ? strchr(pair, '=') : NULL;
    if (!equals || equals == pair)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the label '%s' is not KEY=VALUE",
                         pair ? pair : "");
    struct wanted_label label = {
        .key = find_string(profile, pair, (size_t)(equals - pair)),
        .is_absence = !equals[1],
        .text = find_string(profile, equals + 1, strlen(equals + 1)),
    };
    vec_for_each (earlier, &compiled->labels)
        if (!label.key && strncmp(earlier->key, pair, (size_t)(equals + 1 - pair)) == 0)
            label.key = earlier->key;
    label.key = label.key ?: pair;
    char *end;
    errno = 0;
    label.number = strtoll(equals + 1, &end, 10);
    label.is_number = errno == 0 && !*end && !label.is_absence;
    return vec_push(&compiled->labels, label) ? WICK_OK : wick_fail_memory(err);
}

static int prepare(struct compiled_filter *compiled, const struct wick_profile *profile,
                   const struct wick_filter *filter, struct wick_error *err)
{
    compiled->marks = calloc(profile->locations.count + 1, sizeof *compiled->marks);
    if (!compiled->marks)
        return wick_fail_memory(err);
    int status = matches_init(&compiled->focus, profile, filter->focus, err);
    if (status == WICK_OK)
        status = matches_init(&compiled->ignore, profile, filter->ignore, err);
    if (status == WICK_OK)
        status = matches_init(&compiled->hide, profile, filter->hide, err);
    if (status == WICK_OK)
        status = matches_init(&compiled->show, profile, filter->show, err);
    for (size_t i = 0; status == WICK_OK && i < filter->n_labels; i++)
        status = read_label(compiled, profile, filter->labels[i], err);
    compiled->given = (compiled->focus.functions ? WICK_FILTER_FOCUS : 0U) |
                      (compiled->ignore.functions ? WICK_FILTER_IGNORE : 0U) |
                      (compiled->hide.functions ? WICK_FILTER_HIDE : 0U) |
                      (compiled->show.functions ? WICK_FILTER_SHOW : 0U) |
                      (compiled->labels.count ? WICK_FILTER_LABELS : 0U);
    return status;
}

/* Keeps the lines of a location that match, or those that do not. Returns false, and leaves it, if
 * none would stay. */
static bool keep_lines(const struct matches *matches, bool keeps_matching,
                       struct wick_profile *profile, struct profile_location *location)
{
    if (matches->mappings[location->mapping])
        return keeps_matching;
    struct wick_line *const lines = profile->lines.items + location->lines.first;
    uint32_t kept = 0;
    for (size_t i = 0; i < location->lines.count; i++)
        if (matches->functions[lines[i].function] == keeps_matching)
            lines[kept++] = lines[i];
    if (kept > 0)
        location->lines.count = kept;
    return kept > 0;
}

static void mark_locations(struct compiled_filter *compiled, struct wick_profile *profile)
{
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        unsigned mark = 0;
        if (!compiled->focus.functions || matches_location(&compiled->focus, &location))
            mark |= WICK_FILTER_FOCUS;
        if (matches_location(&compiled->ignore, &location))
            mark |= WICK_FILTER_IGNORE;
        if (matches_location(&compiled->hide, &location)) {
            compiled->matched |= WICK_FILTER_HIDE;
            if (!keep_lines(&compiled->hide, false, profile, &profile->locations.items[i]))
                mark |= WICK_FILTER_HIDE;
        }
        compiled->matched |= mark;
        if (compiled->show.functions && !(mark & WICK_FILTER_HIDE)) {
            if (keep_lines(&compiled->show, true, profile, &profile->locations.items[i]))
                compiled->matched |= WICK_FILTER_SHOW;
            else
                mark |= WICK_FILTER_HIDE;
        }
        compiled->marks[i + 1] = (uint8_t)mark;
    }
}

static bool has_wanted_value(const struct compiled_filter *compiled,
                             const struct wick_sample *sample, const char *key)
{
    bool has_key = false;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label *const label = &sample->labels[i];
        if (label->key != key)
            continue;
        has_key = true;
        vec_for_each (wanted, &compiled->labels)
            if (wanted->key == key &&
                (*label->text ? label->text == wanted->text
                              : wanted->is_number && label->number == wanted->number))
                return true;
    }
    vec_for_each (wanted, &compiled->labels)
        if (wanted->key == key && wanted->is_absence && !has_key)
            return true;
    return false;
}

static bool filter_sample(struct wick_sample *sample, wick_id *stack, void *context)
{
    struct compiled_filter *const compiled = context;
    vec_for_each (wanted, &compiled->labels)
        if (!has_wanted_value(compiled, sample, wanted->key))
            return false;
    compiled->matched |= WICK_FILTER_LABELS;
    if (compiled->given == WICK_FILTER_LABELS)
        return true;

    unsigned marks = 0;
    size_t kept = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        marks |= compiled->marks[stack[i]];
        if (!(compiled->marks[stack[i]] & WICK_FILTER_HIDE))
            stack[kept++] = stack[i];
    }
    sample->n_locations = kept;
    return kept > 0 && (marks & (WICK_FILTER_FOCUS | WICK_FILTER_IGNORE)) == WICK_FILTER_FOCUS;
}

int wick_profile_filter(struct wick_profile *profile, const struct wick_filter *filter,
                        unsigned *unmatched, struct wick_error *err)
{
    struct wick_filter own;
    struct compiled_filter compiled = {0};
    int status = validate_built(profile, err);
    if (status == WICK_OK)
        status = options_read(&own, sizeof own, filter, err);
    if (status == WICK_OK)
        status = prepare(&compiled, profile, &own, err);
    if (status == WICK_OK && compiled.given != 0) {
        mark_locations(&compiled, profile);
        remove_samples(profile, filter_sample, &compiled);
        profile_drop_indexes(profile);
    }
    if (unmatched)
        *unmatched = status == WICK_OK ? compiled.given & ~compiled.matched : 0;
    matches_free(&compiled.focus);
    matches_free(&compiled.ignore);
    matches_free(&compiled.hide);
    matches_free(&compiled.show);
    vec_free(&compiled.labels);
    free(compiled.marks);
    return status;
}
