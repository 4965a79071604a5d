/* times.h: when the samples of one profile happened, and on which threads.
 *
 * A profile's sample is a sum. An event is a part of that sum with a time: an instant, such as a
 * CPU sample, or a stretch, such as a sleep. Events need not add up to their sample, since fast
 * spans have none, and the oldest of a long window are let go. */
#ifndef WICK_TIMES_TIMES_H
#define WICK_TIMES_TIMES_H

#include "profile/model.h"

/* In Unix time. It has its start, and not its end. */
struct period {
    int64_t since_ns, until_ns;
};

#define PERIOD_ALWAYS ((struct period){INT64_MIN, INT64_MAX})

static inline bool period_holds(struct period period, int64_t time_ns)
{
    return time_ns >= period.since_ns && time_ns < period.until_ns;
}

static inline struct period period_overlap(struct period a, struct period b)
{
    return (struct period){a.since_ns > b.since_ns ? a.since_ns : b.since_ns,
                           a.until_ns < b.until_ns ? a.until_ns : b.until_ns};
}

/* 0 for one that ends before it starts, and at most INT64_MAX. */
static inline int64_t period_length_ns(struct period period)
{
    int64_t length_ns = 0;
    return period.until_ns > period.since_ns &&
                   __builtin_sub_overflow(period.until_ns, period.since_ns, &length_ns)
               ? INT64_MAX
               : length_ns;
}

struct time_event {
    int64_t start_ns;
    int64_t length_ns; /* 0 for an instant. */
    /* Its part of the sample's first value, and of its last that is not 0. A stretch's amount is
     * time, spread evenly over it. */
    int64_t count, amount;
    uint32_t sample; /* An index in the profile. */
    int32_t pid, tid;
};

static inline int64_t time_event_end_ns(const struct time_event *event)
{
    return event->start_ns + event->length_ns;
}

/* How much of the event is in the period, from 0 to 1. */
static inline double time_event_share(const struct time_event *event, struct period period)
{
    if (event->length_ns == 0)
        return period_holds(period, event->start_ns);
    const struct period own = {event->start_ns, time_event_end_ns(event)};
    return (double)period_length_ns(period_overlap(own, period)) / (double)event->length_ns;
}

/* A zeroed one is that of a profile with only sums. */
struct times {
    bool is_known;
    struct period window;
    int64_t kept_since_ns; /* Later than the window's start if older events were let go. */
    uint64_t n_let_go;     /* Those, and events that came too fast to keep. */
    VEC(struct time_event) events;
};

/* The column of the sample's values that its events' amounts are of; 0 if it has only a count. */
size_t times_amount_column(const struct wick_sample *sample);

/* Orders the events by thread, and then by start. */
void times_sort(struct times *times);

/* Whether two periods differ by too little to matter: a window that starts a moment late is still
 * the one that its round time asks for. `gap_ns` is how far one reaches into or out of the other.
 */
bool period_gap_is_slight(int64_t gap_ns, struct period window, struct period period);

/* What `times_cut` did with the part of the profile that has no events. */
struct cut_outcome {
    int64_t left_out; /* An amount, of `whole`. */
    int64_t whole;
    bool has_sums; /* It was kept, though some of it may be from outside the period. */
};

/* Leaves in the profile's values what happened in the period; on one thread, unless `tid` is 0.
 * What has no events stays if the period has the whole window, or reaches into the part of it whose
 * events were let go. No sample is removed. Returns false if memory ran out. */
bool times_cut(const struct times *times, struct period period, int32_t tid,
               struct wick_profile *profile, struct cut_outcome *outcome);

#endif
