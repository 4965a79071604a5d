#include "report/top.h"

#include "base/error.h"
#include "profile/bookkeeping.h"
#include "profile/string_set.h"
#include "profile/tree/stacks.h"
#include "report/function/suggest.h"
#include "report/labels.h"

static bool cover_names(struct top *top)
{
    while (top->tallies.count < top->names.entries.count)
        if (!vec_push(&top->tallies, (struct top_tally){0}) ||
            !vec_push(&top->base_tallies, (struct top_tally){0}) ||
            !vec_push(&top->variances, (struct variance){0}))
            return false;
    return true;
}

static struct top_tally *tallies_for(struct top *top, const struct wick_sample *sample,
                                     int64_t value)
{
    return value < 0 && sample_is_base(sample) ? top->base_tallies.items : top->tallies.items;
}

static void tally_stack(struct top_tally *tallies, const struct frame_names *frames,
                        const wick_id *stack, size_t depth, uint64_t sample, int64_t value)
{
    const uint32_t *const starts = frames->starts;
    const uint32_t *const numbers = frames->numbers.items;

    tallies[numbers[starts[stack[0] - 1]]].flat += value;
    for (size_t i = 0; i < depth; i++) {
        for (uint32_t at = starts[stack[i] - 1]; at < starts[stack[i]]; at++) {
            struct top_tally *const tally = &tallies[numbers[at]];
            tally->cum += value & -(int64_t)(tally->last_sample != sample);
            tally->last_sample = sample;
        }
    }
}

/* To the leaf, or if ranked by cum to each function once. */
static void tally_variance(struct top *top, struct top_tally *tallies,
                           const struct frame_names *frames, const wick_id *stack, size_t depth,
                           size_t index)
{
    const uint64_t mark = ~(uint64_t)index;
    for (size_t i = 0; i < depth; i++) {
        for (uint32_t at = frames->starts[stack[i] - 1]; at < frames->starts[stack[i]]; at++) {
            const uint32_t name = frames->numbers.items[at];
            if (tallies[name].last_sample != mark)
                variance_add(&top->variances.items[name], top->noise->samples[index]);
            if (!top->is_by_cum)
                return;
            tallies[name].last_sample = mark;
        }
    }
}

static bool is_sampled(const struct top *top)
{
    return top->noise && top->noise->samples;
}

static bool add_comment(struct top *top, const char *comment)
{
    return !*comment || comment_is_bookkeeping(comment) ||
           interner_add_text(&top->comments, comment) != INTERNER_NONE;
}

/* A pattern that cannot be used is no reason to withhold the report, which then says so. */
static int tally_functions(struct top *top, const struct wick_profile *profile, size_t column,
                           struct wick_error *err)
{
    struct stacks stacks;
    int status = stacks_init_names(&stacks, profile, NULL, &top->names, &top->problem, err);
    stacks.type = column;
    if (top->problem.code != WICK_OK)
        error_prefix(&top->problem, "the profile's drop_frames was not applied");
    if (status == WICK_OK && !(add_comment(top, top->problem.message) && cover_names(top)))
        status = wick_fail_memory(err);
    for (size_t i = 0; status == WICK_OK && i < profile->samples.count; i++) {
        const struct wick_sample sample = stacks_sample(&stacks, i);
        if (*sample.values == 0 || sample.n_locations == 0)
            continue;
        struct top_tally *const tallies = tallies_for(top, &sample, *sample.values);
        tally_stack(tallies, &stacks.names, sample.locations, sample.n_locations, i + 1,
                    *sample.values);
        if (is_sampled(top))
            tally_variance(top, tallies, &stacks.names, sample.locations, sample.n_locations, i);
    }
    stacks_free(&stacks);
    return status;
}

static bool tally_label(struct top *top, const char *text, const struct wick_sample *sample,
                        size_t index, int64_t value)
{
    const uint32_t number = interner_add_text(&top->names, text);
    if (number == INTERNER_NONE || !cover_names(top))
        return false;
    struct top_tally *const tally = &tallies_for(top, sample, value)[number];
    if (tally->last_sample == index + 1)
        return true;
    *tally = (struct top_tally){tally->flat + value, tally->cum + value, index + 1};
    if (is_sampled(top))
        variance_add(&top->variances.items[number], top->noise->samples[index]);
    return true;
}

static int tally_labels(struct top *top, const struct wick_profile *profile, size_t column,
                        struct wick_error *err)
{
    bool is_known = profile->samples.count == 0;
    bool added = true;
    for (size_t i = 0; added && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        bool has_label = false;
        for (size_t j = 0; added && j < sample.n_labels; j++) {
            struct quantity digits;
            if (strcmp(sample.labels[j].key, top->label) != 0)
                continue;
            is_known = has_label = true;
            added = tally_label(top, label_value(&sample.labels[j], &digits), &sample, i,
                                sample.values[column]);
        }
        if (!has_label)
            added = tally_label(top, NO_LABEL, &sample, i, sample.values[column]);
    }
    if (!added)
        return wick_fail_memory(err);
    if (!is_known)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no sample has the label '%s'; %s", top->label,
                         label_keys_describe(profile).text);
    return WICK_OK;
}

static int compare_rows(const void *left, const void *right, void *top)
{
    const struct top_row *const a = left;
    const struct top_row *const b = right;
    const int64_t a_size = llabs(top_cost(top, a)), b_size = llabs(top_cost(top, b));
    if (a_size != b_size)
        return a_size > b_size ? -1 : 1;
    return strcmp(a->name, b->name);
}

struct top_row top_row_of(const struct top *top, uint32_t number)
{
    const struct top_tally tally = top->tallies.items[number];
    const struct top_tally base = top->base_tallies.items[number];
    return (struct top_row){interner_text(&top->names, number),
                            tally.flat + base.flat,
                            tally.cum + base.cum,
                            -base.flat,
                            -base.cum,
                            top->variances.items[number]};
}

static bool rank_rows(struct top *top)
{
    for (uint32_t number = 0; number < top->tallies.count; number++) {
        const struct top_row row = top_row_of(top, number);
        if ((row.flat || row.cum) && !vec_push(&top->rows, row))
            return false;
    }
    if (top->rows.count > 1)
        qsort_r(top->rows.items, top->rows.count, sizeof *top->rows.items, compare_rows, top);
    return true;
}

static bool adopt_comments(struct top *top, const struct wick_profile *profile)
{
    struct string_set seen = {0};
    bool added = true;
    for (size_t i = 0; added && i < profile->comments.count; i++) {
        const char *const comment = profile->comments.items[i];
        const size_t n_seen = seen.strings.count;
        uint32_t number;
        added = string_set_add(&seen, comment, &number) &&
                (number < n_seen || add_comment(top, comment));
    }
    string_set_free(&seen);
    return added;
}

static const char *keep_text(struct top *top, const char *text)
{
    const uint32_t number = interner_add_text(&top->header, text);
    return number == INTERNER_NONE ? NULL : interner_text(&top->header, number);
}

/* Once the sums are known to fit, no tally can overflow. */
static int adopt_header(struct top *top, const struct wick_profile *profile, size_t column,
                        struct wick_error *err)
{
    top->type = keep_text(top, profile->types.items[column].type);
    top->unit = keep_text(top, profile->types.items[column].unit);
    top->duration_ns = profile->numbers[WICK_PROFILE_DURATION_NS];
    if (!top->type || !top->unit || !adopt_comments(top, profile))
        return wick_fail_memory(err);
    struct sums sums;
    const int status = sums_take(&sums, profile, column, err);
    top->total = sums_whole(sums);
    return status;
}

int top_add(struct top *top, const struct wick_profile *profile, const char *type,
            struct wick_error *err)
{
    if (!profile_is_sound(profile))
        return wick_profile_validate(profile, err);
    size_t column;
    int status = wick_profile_find_sample_type(profile, type, &column, err);
    if (status == WICK_OK)
        status = adopt_header(top, profile, column, err);
    if (status == WICK_OK)
        status = (top->label ? tally_labels : tally_functions)(top, profile, column, err);
    if (status == WICK_OK && !rank_rows(top))
        status = wick_fail_memory(err);
    return status;
}

int top_keep_function(struct top *top, const char *name, struct wick_error *err)
{
    const uint32_t number = interner_find(&top->names, name, strlen(name));
    if (number != INTERNER_NONE) {
        top->rows.count = 0;
        return vec_push(&top->rows, top_row_of(top, number)) ? WICK_OK : wick_fail_memory(err);
    }
    struct function_suggestions suggestions = {.typed = name};
    vec_for_each (row, &top->rows)
        function_suggestions_consider(&suggestions, row->name);
    vec_for_each (entry, &top->names.entries)
        function_suggestions_consider(&suggestions, entry->bytes);
    return function_suggestions_fail(&suggestions, err);
}

void top_free(struct top *top)
{
    vec_free(&top->rows);
    vec_free(&top->tallies);
    vec_free(&top->base_tallies);
    vec_free(&top->variances);
    interner_free(&top->comments);
    interner_free(&top->header);
    interner_free(&top->names);
    *top = (struct top){0};
}
