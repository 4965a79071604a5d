#include "agent/record/schedule.h"

#include "agent/record/recording.h"
#include "agent/record/timetable.h"
#include "base/loop.h"
#include "base/units.h"
#include "collect/sources/resident/resident.h"

#include <stdio.h>
#include <sys/param.h>

#define NEVER INT64_MAX
/* When the last process has ended, the agent is told that the run is over within this time. */
#define ENDING_NS (100 * NS_PER_MS)

/* A trigger takes the recording over, rather than run beside it: stored windows never overlap, so
 * they can be added up. */
struct schedule {
    const struct parts *parts;
    const struct schedule_plan *plan;
    struct alarm alarm;
    bool is_enabled;
    struct slot slot; /* The present or the next one, while enabled. */
    uint64_t random;
    int64_t trigger_ends_ns; /* NEVER while none is running. */
    int64_t listen_again_ns;
    char reason[MAX_TRIGGER_REASON_BYTES];
    uint64_t n_triggers;
};

static bool is_triggered(const struct schedule *schedule)
{
    return schedule->trigger_ends_ns != NEVER;
}

static void plan_slot(struct schedule *schedule, struct slot last)
{
    const int64_t unix_ns = clock_ns(CLOCK_REALTIME);
    schedule->random = hash_pair(schedule->random, (uint64_t)unix_ns);
    schedule->slot =
        timetable_next(schedule->plan, last, clock_ns(CLOCK_MONOTONIC), unix_ns, schedule->random);
}

static bool wants_sampling(const struct schedule *schedule)
{
    return is_triggered(schedule) ||
           (schedule->is_enabled && schedule->slot.start_ns <= clock_ns(CLOCK_MONOTONIC));
}

static void write_window(struct schedule *schedule, const char *reason, bool goes_on)
{
    struct recording *const recording = schedule->parts->recording;
    if (!recording->is_running)
        return;
    if (!goes_on)
        recording_pause(recording);
    recording_write(recording, &(struct recording_window){.reason = reason});
}

static int64_t time_before_ns(const struct schedule *schedule)
{
    const struct schedule_plan *plan = schedule->plan;
    if (plan->has_before)
        return plan->before_ns;
    int64_t before_ns = schedule->parts->collector->may_trigger ? DEFAULT_BEFORE_NS : 0;
    for (size_t i = 0; i < plan->n_span_triggers; i++)
        before_ns = MAX(before_ns, DEFAULT_BEFORE_NS + plan->span_triggers[i].length_ns);
    return before_ns;
}

/* Starts the recording if that is due, and sets the alarm for the next change. */
static void proceed(struct schedule *schedule)
{
    struct recording *const recording = schedule->parts->recording;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC), before_ns = time_before_ns(schedule);
    if (!recording->is_running && is_triggered(schedule)) {
        recording_resume_for_trigger(recording, schedule->reason);
    } else if (!recording->is_running && wants_sampling(schedule)) {
        recording_resume(recording);
    } else if (!recording->is_running && before_ns > 0 &&
               (!recording->is_listening || now_ns >= schedule->listen_again_ns)) {
        recording_listen(recording);
        schedule->listen_again_ns = now_ns + before_ns;
    }
    schedule->parts->standby->state->is_enabled = schedule->is_enabled;
    recording->is_enabled = schedule->is_enabled || is_triggered(schedule);

    int64_t next_ns = schedule->trigger_ends_ns;
    if (!is_triggered(schedule) && schedule->is_enabled)
        next_ns = recording->is_running ? schedule->slot.end_ns : schedule->slot.start_ns;
    alarm_set(&schedule->alarm,
              recording->is_listening ? MIN(next_ns, schedule->listen_again_ns) : next_ns);
}

void schedule_poll(struct schedule *schedule)
{
    const struct recording *recording = schedule->parts->recording;
    if (!recording->is_running && !recording->is_listening && time_before_ns(schedule) > 0)
        proceed(schedule);
}

/* Whether the run may be over, so that its last profile is about to cover this window. */
static bool may_be_ending(const struct schedule *schedule, int64_t now)
{
    const int64_t due_ns =
        is_triggered(schedule) ? schedule->trigger_ends_ns : schedule->slot.end_ns;
    return schedule->parts->collector->processes.count == 0 &&
           schedule->parts->recording->is_running && now - due_ns < ENDING_NS;
}

static void ring(void *context)
{
    struct schedule *const schedule = context;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (may_be_ending(schedule, now)) {
        alarm_set(&schedule->alarm, now + MIN_WINDOW_NS);
        return;
    }
    const bool ends_trigger = now >= schedule->trigger_ends_ns;
    if (ends_trigger)
        schedule->trigger_ends_ns = NEVER;
    const bool ends_slot = now >= schedule->slot.end_ns;
    if (ends_slot)
        plan_slot(schedule, schedule->slot);
    if (ends_trigger || ends_slot)
        write_window(schedule, ends_trigger ? schedule->reason : NULL, wants_sampling(schedule));
    proceed(schedule);
}

struct schedule *schedule_start(const struct parts *parts)
{
    struct schedule *const schedule = malloc(sizeof *schedule);
    if (!schedule)
        return NULL;
    *schedule = (struct schedule){.parts = parts,
                                  .plan = &parts->plan->schedule,
                                  .is_enabled = parts->standby->state->is_enabled,
                                  .random = parts->plan->settings.socket_id,
                                  .trigger_ends_ns = NEVER};
    if (!loop_add_alarm(parts->loop, &schedule->alarm, ring, schedule)) {
        free(schedule);
        return NULL;
    }
    plan_slot(schedule, SLOT_NONE);
    if (!wants_sampling(schedule))
        recording_put_off(parts->recording);
    proceed(schedule);
    return schedule;
}

void schedule_enable(struct schedule *schedule)
{
    if (schedule->is_enabled)
        return;
    schedule->is_enabled = true;
    plan_slot(schedule, SLOT_NONE);
    proceed(schedule);
}

void schedule_disable(struct schedule *schedule)
{
    schedule->is_enabled = false;
    if (!is_triggered(schedule))
        write_window(schedule, NULL, false);
    proceed(schedule);
}

int schedule_trigger(struct schedule *schedule, int64_t duration_ns, const char *reason,
                     struct wick_error *err)
{
    if (duration_ns < 0 || duration_ns > MAX_WINDOW_NS)
        return wick_fail(err, WICK_ERR_ARGUMENT, "a trigger lasts for a day at most");
    if (is_triggered(schedule)) {
        const int64_t left_ns = schedule->trigger_ends_ns - clock_ns(CLOCK_MONOTONIC);
        return wick_fail(err, WICK_ERR_BUSY, "a trigger is already running, for another %s",
                         units_format(left_ns > 0 ? left_ns : 0, "nanoseconds").text);
    }
    const struct schedule_plan *plan = schedule->plan;
    const int64_t default_ns = plan->trigger_ns ?: plan->for_ns ?: DEFAULT_TRIGGER_NS;
    schedule->trigger_ends_ns = clock_ns(CLOCK_MONOTONIC) + (duration_ns ?: default_ns);
    schedule->n_triggers++;
    snprintf(schedule->reason, sizeof schedule->reason, "%s",
             reason && *reason ? reason : "on request");
    resident_look_at_all(schedule->parts->collector); /* It may not live to the window's end. */
    write_window(schedule, NULL, true);
    proceed(schedule);
    return WICK_OK;
}

const char *schedule_trigger_reason(const struct schedule *schedule)
{
    return is_triggered(schedule) ? schedule->reason : NULL;
}

int64_t schedule_next_start(const struct schedule *schedule)
{
    return schedule->is_enabled && !schedule->parts->recording->is_running ? schedule->slot.start_ns
                                                                           : NEVER;
}

struct schedule_status schedule_get_status(const struct schedule *schedule)
{
    const struct recording *recording = schedule->parts->recording;
    const int64_t to_unix_ns = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_MONOTONIC);
    struct schedule_status status = {.is_enabled = schedule->is_enabled,
                                     .is_sampling = recording->is_running,
                                     .is_triggered = is_triggered(schedule),
                                     .is_writing = recording->writer.n_windows_under_way > 0,
                                     .is_writing_trigger =
                                         recording->writer.n_triggers_under_way > 0,
                                     .is_holding_files = recording->writer.n_held > 0,
                                     .n_windows = recording->state->n_windows,
                                     .n_triggers = schedule->n_triggers,
                                     .n_files = recording->writer.n_files,
                                     .n_failed_files = recording->writer.n_lost_files};
    if (status.is_triggered)
        status.next_window_ns = status.trigger_ends_ns = schedule->trigger_ends_ns + to_unix_ns;
    else if (status.is_enabled && schedule->slot.end_ns != NEVER)
        status.next_window_ns = schedule->slot.end_ns + to_unix_ns;
    return status;
}
