#include "report/top.h"

#include "base/error.h"
#include "profile/names.h"
#include "profile/string_set.h"

/* The profile's own copy of `text`, or NULL if nothing in it can have that text. */
static const char *find_string(const struct wick_profile *profile, const char *text)
{
    const uint32_t number = interner_find(&profile->strings, text, strlen(text));
    return number == INTERNER_NONE ? NULL : interner_text(&profile->strings, number);
}

static bool has_label(const struct wick_sample *sample, const char *key, const char *text)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (sample->labels[i].key == key && sample->labels[i].text == text)
            return true;
    return false;
}

static void tally_stack(struct top *top, const struct frame_names *frames, const wick_id *stack,
                        size_t depth, int64_t value)
{
    struct top_tally *const tallies = top->tallies.items;
    const uint32_t *const starts = frames->starts;
    const uint32_t *const numbers = frames->numbers.items;
    const uint64_t sample = ++top->n_samples;

    tallies[numbers[starts[stack[0] - 1]]].flat += value;
    for (size_t i = 0; i < depth; i++) {
        for (uint32_t at = starts[stack[i] - 1]; at < starts[stack[i]]; at++) {
            struct top_tally *const tally = &tallies[numbers[at]];
            tally->cum += value & -(int64_t)(tally->last_sample != sample);
            tally->last_sample = sample;
        }
    }
}

static int tally_samples(struct top *top, const struct wick_profile *profile, size_t column,
                         const struct pruning *pruning, const struct frame_names *frames,
                         struct wick_error *err)
{
    const char *const base_key = find_string(profile, "pprof::base");
    const char *const base_text = find_string(profile, "true");

    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        const int64_t value = sample.values[column];
        if (value == INT64_MIN ||
            __builtin_add_overflow(top->magnitude, llabs(value), &top->magnitude))
            return wick_fail(err, WICK_ERR_LIMIT,
                             "the total of '%s' overflows 64 bits at sample %zu", top->type, i + 1);
        if (base_key && has_label(&sample, base_key, base_text))
            top->base_magnitude += llabs(value);

        const size_t hidden = pruning_hidden_frames(pruning, profile, &sample);
        if (value != 0 && hidden < sample.n_locations)
            tally_stack(top, frames, sample.locations + hidden, sample.n_locations - hidden, value);
    }
    top->total = top->base_magnitude ? top->base_magnitude : top->magnitude;
    return WICK_OK;
}

static bool cover_names(struct top *top)
{
    while (top->tallies.count < top->names.entries.count)
        if (!vec_push(&top->tallies, (struct top_tally){0}))
            return false;
    return true;
}

static bool add_comment(struct top *top, const char *comment)
{
    return !*comment || interner_add_text(&top->comments, comment) != INTERNER_NONE;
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

/* A pattern that cannot be used is no reason to withhold the report, which then says so. */
static bool prepare_pruning(struct top *top, const struct wick_profile *profile,
                            struct pruning *pruning)
{
    struct wick_error problem;
    const int status = pruning_init(pruning, profile, &problem);
    if (status == WICK_OK || status == WICK_ERR_MEMORY)
        return status == WICK_OK;
    error_prefix(&problem, "the profile's drop_frames was not applied");
    return add_comment(top, problem.message);
}

static int tally_profile(struct top *top, const struct wick_profile *profile, size_t column,
                         struct wick_error *err)
{
    struct pruning pruning;
    struct frame_names frames = {0};
    const bool ready = prepare_pruning(top, profile, &pruning) &&
                       frame_names_init(&frames, profile, &pruning, &top->names) &&
                       cover_names(top);
    int status = ready ? frame_names_check(&frames, profile, err) : wick_fail_memory(err);
    if (status == WICK_OK)
        status = tally_samples(top, profile, column, &pruning, &frames, err);
    frame_names_free(&frames);
    pruning_free(&pruning);
    return status;
}

static int compare_rows(const void *left, const void *right)
{
    const struct top_row *const a = left;
    const struct top_row *const b = right;
    if (llabs(a->flat) != llabs(b->flat))
        return llabs(a->flat) > llabs(b->flat) ? -1 : 1;
    return strcmp(a->name, b->name);
}

static bool rank_rows(struct top *top)
{
    top->rows.count = 0;
    for (uint32_t number = 0; number < top->tallies.count; number++) {
        const struct top_tally *const tally = &top->tallies.items[number];
        const struct top_row row = {interner_text(&top->names, number), tally->flat, tally->cum};
        if ((row.flat || row.cum) && !vec_push(&top->rows, row))
            return false;
    }
    if (top->rows.count > 1)
        qsort(top->rows.items, top->rows.count, sizeof *top->rows.items, compare_rows);
    return true;
}

static const char *keep_text(struct top *top, const char *text)
{
    const uint32_t number = interner_add_text(&top->names, text);
    return number == INTERNER_NONE ? NULL : interner_text(&top->names, number);
}

static int adopt_header(struct top *top, const struct wick_profile *profile,
                        struct wick_value_type type, struct wick_error *err)
{
    if (!top->type) {
        top->type = keep_text(top, type.type);
        top->unit = keep_text(top, type.unit);
    }
    if (!top->type || !top->unit)
        return wick_fail_memory(err);
    if (strcmp(type.type, top->type) != 0 || strcmp(type.unit, top->unit) != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT, "cannot add %s in %s to %s in %s", type.type,
                         type.unit, top->type, top->unit);
    if (__builtin_add_overflow(top->duration_ns, profile->numbers[WICK_PROFILE_DURATION_NS],
                               &top->duration_ns))
        return wick_fail(err, WICK_ERR_LIMIT, "the total duration overflows 64 bits");
    if (!adopt_comments(top, profile))
        return wick_fail_memory(err);
    top->n_profiles++;
    return WICK_OK;
}

int top_add(struct top *top, const struct wick_profile *profile, const char *type,
            struct wick_error *err)
{
    if (!profile_is_sound(profile))
        return wick_profile_validate(profile, err);
    if (!type && top->type && *top->type)
        type = top->type;

    size_t column;
    int status = wick_profile_find_sample_type(profile, type, &column, err);
    if (status == WICK_OK)
        status = adopt_header(top, profile, profile->types.items[column], err);
    if (status == WICK_OK)
        status = tally_profile(top, profile, column, err);
    if (status == WICK_OK && !rank_rows(top))
        status = wick_fail_memory(err);
    return status;
}

void top_free(struct top *top)
{
    vec_free(&top->rows);
    vec_free(&top->tallies);
    interner_free(&top->comments);
    interner_free(&top->names);
    *top = (struct top){0};
}
