#include "times/times.h"

#include "base/clock.h"

#include <math.h>
#include <sys/param.h>

#define MAX_SLIGHT_GAP_NS (50 * NS_PER_MS)

enum { SLIGHT_PARTS = 100 };

size_t times_amount_column(const struct wick_sample *sample)
{
    size_t column = sample->n_values - 1;
    while (column > 1 && sample->values[column] == 0)
        column--;
    return column;
}

static int compare_events(const void *left, const void *right)
{
    const struct time_event *const a = left, *const b = right;
    if (a->pid != b->pid || a->tid != b->tid)
        return (a->pid != b->pid ? a->pid < b->pid : a->tid < b->tid) ? -1 : 1;
    if (a->start_ns != b->start_ns)
        return a->start_ns < b->start_ns ? -1 : 1;
    return (a->length_ns < b->length_ns) - (a->length_ns > b->length_ns); /* The outer first. */
}

void times_sort(struct times *times)
{
    if (times->events.count > 1)
        qsort(times->events.items, times->events.count, sizeof *times->events.items,
              compare_events);
}

bool period_gap_is_slight(int64_t gap_ns, struct period window, struct period period)
{
    const int64_t shorter_ns = MIN(period_length_ns(window), period_length_ns(period));
    const int64_t rounding_ns = MIN(shorter_ns / 4, NS_PER_MS); /* Of the times in names. */
    return gap_ns <= MIN(MAX(shorter_ns / SLIGHT_PARTS, rounding_ns), MAX_SLIGHT_GAP_NS);
}

/* Of a sample's count or amount. */
struct parts {
    double inside, outside;
};

static int64_t value_left(int64_t sum, struct parts parts, bool keeps_rest, bool rounds_up)
{
    const double left = keeps_rest ? (double)sum - parts.outside : parts.inside;
    if (keeps_rest && parts.outside == 0)
        return sum;
    return llround(MIN(MAX(rounds_up ? ceil(left - 1e-9) : left, 0), 0x1p62));
}

bool times_cut(const struct times *times, struct period period, int32_t tid,
               struct wick_profile *profile, struct cut_outcome *outcome)
{
    struct {
        struct parts count, amount;
    } *const samples = calloc(profile->samples.count + 1, sizeof *samples);
    if (!samples)
        return false;
    vec_for_each (event, &times->events) {
        const double share = tid == 0 || event->tid == tid ? time_event_share(event, period) : 0;
        samples[event->sample].count.inside += share * (double)event->count;
        samples[event->sample].count.outside += (1 - share) * (double)event->count;
        samples[event->sample].amount.inside += share * (double)event->amount;
        samples[event->sample].amount.outside += (1 - share) * (double)event->amount;
    }

    const int64_t inside_ns = period_length_ns(period_overlap(times->window, period));
    const bool is_whole =
        period_gap_is_slight(period_length_ns(times->window) - inside_ns, times->window, period);
    const struct period let_go = {times->window.since_ns, times->kept_since_ns};
    const bool needs_sums = period_length_ns(period_overlap(let_go, period)) > 0;
    const bool keeps_rest = tid == 0 && (is_whole || needs_sums);
    /* Part of a wait is still a wait, but part of a wall sample is only so much time. */
    const bool rounds_up = strcmp(profile->types.items[0].type, "samples") != 0;

    double whole = 0, timed = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        int64_t *const values = profile->values.items + i * sample.n_values;
        const size_t column = times_amount_column(&sample);
        const struct parts amount = column > 0 ? samples[i].amount : samples[i].count;
        whole += (double)values[column];
        timed += amount.inside + amount.outside;
        values[0] = value_left(values[0], samples[i].count, keeps_rest, rounds_up);
        if (column > 0)
            values[column] = value_left(values[column], amount, keeps_rest, false);
    }
    free(samples);
    const bool leaves_out = !keeps_rest && inside_ns > 0;
    *outcome = (struct cut_outcome){
        .left_out = leaves_out ? (int64_t)MIN(MAX(whole - timed, 0), 0x1p62) : 0,
        .whole = inside_ns > 0 ? (int64_t)MIN(MAX(whole, 0), 0x1p62) : 0,
        .has_sums = keeps_rest && !is_whole};
    return true;
}
