/* schedule.h: decides when the recording runs, and when its windows end. */
#ifndef WICK_AGENT_RECORD_SCHEDULE_H
#define WICK_AGENT_RECORD_SCHEDULE_H

#include "arena/spans.h"

#include <stdbool.h>
#include <stdint.h>
#include <wick/error.h>

#define MIN_WINDOW_NS INT64_C(10000000)
#define MAX_WINDOW_NS INT64_C(86400000000000)
#define DEFAULT_TRIGGER_NS INT64_C(10000000000)
#define DEFAULT_COOLDOWN_NS INT64_C(60000000000)

#define DEFAULT_BEFORE_NS INT64_C(5000000000)

enum { MAX_TRIGGER_REASON_BYTES = 256, MAX_SPAN_TRIGGERS = 16 };

struct span_trigger {
    char name[SPAN_MAX_NAME_BYTES + 1];
    int64_t length_ns;
};

struct parts;

/* What the user asked for. */
struct schedule_plan {
    int64_t every_ns; /* 0 for one window over the whole run. */
    int64_t for_ns;   /* 0 for all of each interval. */
    bool has_jitter;
    bool starts_disabled;
    int64_t trigger_ns; /* How long a trigger lasts by default; 0 for `for_ns`, or else 10 s. */
    double trigger_cpu_percent; /* Of one core. Both are 0 for no level. */
    int64_t trigger_resident_bytes;
    struct span_trigger span_triggers[MAX_SPAN_TRIGGERS];
    size_t n_span_triggers;
    int64_t cooldown_ns; /* Between two triggers by one level. */
    bool has_before;     /* Otherwise the time is kept if a span or the program may trigger. */
    int64_t before_ns;   /* The least that a trigger keeps of the time before it. */
};

/* Returns NULL if it ran out of memory or descriptors. */
struct schedule *schedule_start(const struct parts *parts);

void schedule_enable(struct schedule *schedule);

/* Writes the window so far. A trigger that is running goes on to its end. */
void schedule_disable(struct schedule *schedule);

/* Starts to keep the time before a trigger, if a program that may call for one has appeared. */
void schedule_poll(struct schedule *schedule);

/* Records every kind once, from the time before that was kept, even while disabled. A `duration_ns`
 * of 0 is the default. `reason` goes into the profiles' comments. Fails with WICK_ERR_BUSY if a
 * trigger is running. */
int schedule_trigger(struct schedule *schedule, int64_t duration_ns, const char *reason,
                     struct wick_error *err);

/* That of the running trigger, or NULL. */
const char *schedule_trigger_reason(const struct schedule *schedule);

/* When sampling starts next, on the monotonic clock; or INT64_MAX. */
int64_t schedule_next_start(const struct schedule *schedule);

struct schedule_status {
    bool is_enabled, is_sampling, is_triggered;
    bool is_writing, is_writing_trigger; /* A window has ended, and its files are yet to come. */
    bool is_holding_files;               /* That the disk would not take. */
    uint64_t n_windows, n_triggers;
    uint64_t n_files, n_failed_files;
    int64_t next_window_ns;  /* When the next one ends, in Unix time; or 0. */
    int64_t trigger_ends_ns; /* The same for the running trigger. */
};

struct schedule_status schedule_get_status(const struct schedule *schedule);

#endif
