#include "agent/record/triggers.h"

#include "agent/plan.h"
#include "agent/record/threshold.h"
#include "base/clock.h"
#include "base/loop.h"
#include "base/units.h"
#include "collect/process.h"
#include "collect/sources/probe/demand.h"
#include "proc/procfs.h"
#include "store/log.h"

#include <stdio.h>

#define CHECK_INTERVAL_NS (500 * NS_PER_MS)

struct cpu_reading {
    pid_t pid;
    int64_t cpu_ns;
};

typedef VEC(struct cpu_reading) cpu_readings;

struct triggers {
    const struct parts *parts;
    struct alarm alarm;
    struct threshold cpu, resident;
    cpu_readings readings; /* By pid. */
    int64_t checked_ns;

    struct sink next; /* Spans are seen on their way to it. */
    int64_t span_cools_at_ns[MAX_SPAN_TRIGGERS];
    const struct span_trigger *due; /* Or NULL. */
    int64_t due_length_ns;
};

static struct triggers all_triggers;

static int compare_readings(const void *left, const void *right)
{
    return ((const struct cpu_reading *)left)->pid - ((const struct cpu_reading *)right)->pid;
}

/* Since the last check, as a percentage of one core. */
static double read_cpu_percent(struct triggers *triggers, int64_t now_ns)
{
    const struct collector *collector = triggers->parts->collector;
    const cpu_readings *last = &triggers->readings;
    cpu_readings readings = {0};
    if (collector->processes.count == 0 || !vec_reserve(&readings, collector->processes.count))
        return 0;
    int64_t used_ns = 0;
    vec_for_each (process, &collector->processes) {
        const struct cpu_reading reading = {(*process)->pid, process_read_cpu_ns(*process)};
        const struct cpu_reading *before = last->count ? bsearch(&reading, last->items, last->count,
                                                                 sizeof reading, compare_readings)
                                                       : NULL;
        /* One that has only now joined may have been running for long. */
        const int64_t age_ns = now_ns - (*process)->started_ns;
        if (!before)
            used_ns += reading.cpu_ns < age_ns ? reading.cpu_ns : age_ns;
        else if (reading.cpu_ns > before->cpu_ns)
            used_ns += reading.cpu_ns - before->cpu_ns;
        readings.items[readings.count++] = reading;
    }
    qsort(readings.items, readings.count, sizeof *readings.items, compare_readings);
    vec_free(&triggers->readings);
    triggers->readings = readings;
    return 100 * (double)used_ns / (double)(now_ns - triggers->checked_ns);
}

static int64_t read_resident_bytes(const struct collector *collector)
{
    int64_t bytes = 0;
    vec_for_each (process, &collector->processes) {
        const int64_t kb = procfs_status_number((*process)->pid, "VmRSS");
        bytes += kb > 0 ? kb * 1024 : 0;
    }
    return bytes;
}

static bool fire(const struct parts *parts, const char *reason)
{
    struct wick_error err;
    if (schedule_trigger(parts->schedule, 0, reason, &err) != WICK_OK)
        return false;
    log_line("triggered: %s", reason);
    return true;
}

static void see_sample(void *context, const struct sample *sample)
{
    struct triggers *const triggers = context;
    const struct schedule_plan *plan = &triggers->parts->plan->schedule;
    sink_add(triggers->next, sample);
    if (sample->kind != &kind_spans || sample->n_frames == 0 || sample->frames->type != FRAME_NAMED)
        return;
    const char *name =
        pool_text(&triggers->parts->collector->names, (uint32_t)sample->frames->address);
    for (size_t i = 0; i < plan->n_span_triggers && !triggers->due; i++) {
        if (sample->length_ns >= plan->span_triggers[i].length_ns &&
            sample->time_ns >= triggers->span_cools_at_ns[i] &&
            strcmp(name, plan->span_triggers[i].name) == 0) {
            triggers->due = &plan->span_triggers[i];
            triggers->due_length_ns = sample->length_ns;
        }
    }
}

/* A span that ends while a trigger is running is in that one's window. */
void triggers_poll(const struct parts *parts, int64_t now_ns)
{
    const struct schedule_plan *plan = &parts->plan->schedule;
    const struct span_trigger *due = all_triggers.due;
    schedule_poll(parts->schedule);
    if (!due)
        return;
    char reason[MAX_TRIGGER_REASON_BYTES];
    snprintf(reason, sizeof reason, "the span '%.128s' took %s, and --trigger-span is %s",
             due->name, units_format(all_triggers.due_length_ns, "nanoseconds").text,
             units_format(due->length_ns, "nanoseconds").text);
    if (fire(parts, reason))
        all_triggers.span_cools_at_ns[due - plan->span_triggers] = now_ns + plan->cooldown_ns;
    all_triggers.due = NULL;
}

static void check(void *context)
{
    struct triggers *const triggers = context;
    const struct parts *parts = triggers->parts;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    const double percent = triggers->cpu.level > 0 ? read_cpu_percent(triggers, now_ns) : 0;
    const int64_t bytes = triggers->resident.level > 0 ? read_resident_bytes(parts->collector) : 0;
    char reason[MAX_TRIGGER_REASON_BYTES];
    if (threshold_is_due(&triggers->cpu, percent, now_ns)) {
        snprintf(reason, sizeof reason, "CPU use was %.0f%% of a core, and --trigger-cpu is %g%%",
                 percent, triggers->cpu.level);
        if (fire(parts, reason))
            threshold_spend(&triggers->cpu, now_ns + parts->plan->schedule.cooldown_ns);
    }
    if (threshold_is_due(&triggers->resident, (double)bytes, now_ns)) {
        snprintf(reason, sizeof reason, "resident size was %s, and --trigger-rss is %s",
                 units_format(bytes, "bytes").text,
                 units_format(parts->plan->schedule.trigger_resident_bytes, "bytes").text);
        if (fire(parts, reason))
            threshold_spend(&triggers->resident, now_ns + parts->plan->schedule.cooldown_ns);
    }
    triggers->checked_ns = now_ns;
    alarm_set(&triggers->alarm, now_ns + CHECK_INTERVAL_NS);
}

bool triggers_start(const struct parts *parts)
{
    struct triggers *const triggers = &all_triggers;
    const struct schedule_plan *plan = &parts->plan->schedule;
    *triggers = (struct triggers){.parts = parts,
                                  .cpu.level = plan->trigger_cpu_percent,
                                  .resident.level = (double)plan->trigger_resident_bytes,
                                  .checked_ns = clock_ns(CLOCK_MONOTONIC),
                                  .next = parts->collector->sink};
    if (plan->n_span_triggers > 0)
        parts->collector->sink = (struct sink){see_sample, triggers};
    if (plan->trigger_cpu_percent <= 0 && plan->trigger_resident_bytes == 0)
        return true;
    if (!loop_add_alarm(parts->loop, &triggers->alarm, check, triggers))
        return false;
    alarm_set(&triggers->alarm, triggers->checked_ns + CHECK_INTERVAL_NS);
    return true;
}
