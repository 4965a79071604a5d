#include "viewer/sections.h"

#include "base/error.h"
#include "selection/timed.h"

#include <sys/param.h>

enum { MAX_BARS = 120 };

struct writing {
    const struct selection *selection;
    bool is_first;
    struct page_profile page;
    struct filter_outcome outcome; /* Of all sections. */
};

static int add_events(void *context, struct timed_profile *timed, struct wick_error *err)
{
    struct writing *const writing = context;
    return page_profile_add_events(&writing->page, timed->profile, &timed->times,
                                   input_period(&writing->selection->options), err);
}

/* Tells whether all of the windows have them. */
static int walk_events(struct writing *writing, const input_vec *inputs,
                       struct input_options options, bool *has_events, struct wick_error *err)
{
    struct timed_walk walk = {.visit = add_events, .context = writing};
    options.warn = NULL; /* Adding them up has had its say. */
    const int status = selection_walk(writing->selection, inputs, &options, &walk, err);
    *has_events = walk.n_sums == 0;
    return status;
}

/* Filters a sum, adds it as a section, and frees its profile. */
static int add_section(struct writing *writing, struct input_sum *sum, int64_t bar_ns,
                       bool has_events, struct wick_error *err)
{
    const struct selection *const selection = writing->selection;
    int64_t wholes[WICK_PROFILE_MAX_SAMPLE_TYPES];
    size_t type;
    int status =
        writing->is_first
            ? wick_profile_find_sample_type(sum->profile, selection->options.type, &type, err)
            : WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < sum->profile->types.count; i++) {
        struct sums sums;
        status = sums_take(&sums, sum->profile, i, err);
        wholes[i] = sums_whole(sums);
    }
    const struct page_section section = {.profile = sum->profile,
                                         .bar_ns = bar_ns,
                                         .extent = sum->extent,
                                         .has_events = has_events,
                                         .n_windows = sum->n_profiles + sum->n_idle,
                                         .wholes = wholes};
    struct filter_outcome *const all = &writing->outcome, own = *all;
    status = status ?: selection_filter(selection, sum->profile, &own, err)
                           ?: page_profile_add(&writing->page, &section, err);
    *all = (struct filter_outcome){all->unmatched & own.unmatched, all->is_empty && own.is_empty,
                                   own.keys};
    wick_profile_free(sum->profile);
    sum->profile = NULL;
    return status;
}

static struct writing begin(const struct selection *selection, bool is_first)
{
    return (struct writing){selection, is_first, .outcome = {.unmatched = ~0U, .is_empty = true}};
}

static int finish(struct writing *writing, int status, byte_vec *bytes, struct wick_error *err)
{
    if (status == WICK_OK && writing->page.n_sections == 0)
        status = wick_fail(err, WICK_ERR_NOT_FOUND,
                           "no profile starts in that period or reaches into it");
    if (status == WICK_OK && writing->is_first)
        selection_explain(writing->selection, &writing->outcome);
    status = status ?: page_profile_write(&writing->page, bytes, err);
    page_profile_free(&writing->page);
    return status;
}

/* So that a large profile with none is not read twice. */
static bool may_have_events(const struct selection *selection, const struct input_sum *sum)
{
    int64_t bytes = 0, time_ns;
    for (size_t i = 0; i < selection->n_inputs; i++)
        if (file_name_time(basename(selection->inputs[i]), &time_ns) &&
            !file_is_snapshot(basename(selection->inputs[i])))
            bytes += times_file_bytes(selection->inputs[i], time_ns);
    return sum->has_own_times || (bytes > 0 && bytes <= 4 * (int64_t)SECTIONS_MAX_TIMES_BYTES);
}

int sections_write_one(const struct selection *selection, bool is_base, bool wants_events,
                       bool is_first, byte_vec *bytes, struct wick_error *err)
{
    struct writing writing = begin(selection, is_first);
    writing.page.normalizes = is_base && selection->normalizes;
    struct input_sum sum;
    bool has_events = false;
    int status = selection_read_side(selection, is_base, &sum, err);
    if (status == WICK_OK && wants_events && may_have_events(selection, &sum)) {
        input_vec inputs = {0};
        status =
            inputs_open(&inputs, selection->inputs, selection->n_inputs, &selection->options, err)
                ?: walk_events(&writing, &inputs, selection->options, &has_events, err);
        inputs_close(&inputs);
    }
    status =
        status
            ?: add_section(&writing, &sum, has_events ? sum.extent.since_ns : 0, has_events, err);
    wick_profile_free(sum.profile);
    return finish(&writing, status, bytes, err);
}

/* The first entry past those that share a bar with `first`. */
static size_t end_of_bar(const struct timeline *timeline, size_t first)
{
    const struct timeline_entry *const entries = timeline->entries.items;
    const size_t count = timeline->entries.count;
    const int64_t whole_ns = entries[count - 1].window.since_ns - entries[0].window.since_ns;
    const int64_t width_ns = count > MAX_BARS ? whole_ns / MAX_BARS + 1 : 1;
    size_t end = first + 1;
    while (end < count && entries[end].window.since_ns - entries[first].window.since_ns < width_ns)
        end++;
    return end;
}

/* The first of the entries whose events there is room for. The last always has. */
static size_t find_first_timed(const struct timeline *timeline)
{
    size_t first = timeline->entries.count;
    int64_t bytes = 0;
    for (size_t i = first; timeline->may_have_times && i-- > 0;) {
        const struct timeline_entry *const entry = &timeline->entries.items[i];
        const int64_t own = timeline_times_bytes(timeline, entry->window.since_ns);
        if (bytes > 0 && bytes + own > SECTIONS_MAX_TIMES_BYTES)
            break;
        bytes += own;
        first = own > 0 || !entry->file ? i : first;
    }
    return bytes > 0 ? first : timeline->entries.count;
}

static int add_windows(struct writing *writing, const struct timeline *timeline,
                       struct wick_error *err)
{
    const struct selection *const selection = writing->selection;
    const struct timeline_entry *const entries = timeline->entries.items;
    const size_t count = timeline->entries.count, first_timed = find_first_timed(timeline);
    int status = WICK_OK;
    for (size_t first = 0, end; status == WICK_OK && first < count; first = end) {
        end = end_of_bar(timeline, first);
        if (first < first_timed)
            end = MIN(end, first_timed);
        struct input_options options = selection->options;
        options.starts = input_starts(&options);
        options.has_starts = true;
        if (first > 0)
            options.starts.since_ns = entries[first].window.since_ns;
        if (end < count)
            options.starts.until_ns = entries[end].window.since_ns;

        struct input_sum sum;
        bool has_events = false;
        status = selection_read(selection, &timeline->inputs, &options, &sum, err);
        if (status == WICK_ERR_NOT_FOUND) {
            status = WICK_OK; /* It ends just short of the period. */
            continue;
        }
        if (status == WICK_OK && first >= first_timed)
            status = walk_events(writing, &timeline->inputs, options, &has_events, err);
        const int64_t bar_ns = MAX(entries[first].window.since_ns, sum.extent.since_ns);
        status = status ?: add_section(writing, &sum, bar_ns, has_events, err);
        wick_profile_free(sum.profile);
    }
    return status;
}

/* Each section is what --until would give for its bar. One more, with no bar, is for the page to
 * show when no range is chosen. */
static int add_snapshots(struct writing *writing, const struct timeline *timeline,
                         struct wick_error *err)
{
    const size_t count = timeline->entries.count;
    const struct input_options *const whole = &writing->selection->options;
    int64_t start_ns = timeline_start_ns(timeline, timeline->entries.items);
    int status = WICK_OK;
    for (size_t first = 0, end; status == WICK_OK && first <= count; first = end) {
        struct input_options options = *whole;
        const int64_t bar_ns = first < count ? start_ns : 0;
        end = first < count ? end_of_bar(timeline, first) : first + 1;
        if (first < count) {
            start_ns = end < count ? timeline_start_ns(timeline, &timeline->entries.items[end])
                                   : MIN(input_period(whole).until_ns, INT64_MAX - 1);
            options.has_period = true;
            options.period = (struct period){INT64_MIN, start_ns};
        }
        struct input_sum sum;
        status = selection_read(writing->selection, &timeline->inputs, &options, &sum, err);
        if (status == WICK_OK)
            status = add_section(writing, &sum, bar_ns, false, err);
        else if (first < count && status != WICK_ERR_MEMORY)
            status = WICK_OK; /* The oldest cannot be read, and has had its warning. */
        wick_profile_free(sum.profile);
    }
    return status;
}

int sections_write_bars(const struct selection *selection, const struct timeline *timeline,
                        bool is_first, byte_vec *bytes, struct wick_error *err)
{
    struct writing writing = begin(selection, is_first);
    const int status = timeline->entries.count == 0 ? WICK_OK
                       : timeline->is_snapshot      ? add_snapshots(&writing, timeline, err)
                                                    : add_windows(&writing, timeline, err);
    return finish(&writing, status, bytes, err);
}
