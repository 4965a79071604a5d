#include "agent/plan.h"

#include "agent/cycles.h"
#include "agent/sandbox.h"
#include "arena/layout.h"
#include "base/clock.h"
#include "collect/sources/outside/events.h"
#include "sys/machine.h"
#include "sys/perf_clock.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

enum {
    /* The ring holds 64-frame stacks from every CPU for twice the agent's longest pause. */
    SAMPLE_WORDS = 68,
    RING_MS = 600,
    MIN_RING_WORDS = 1 << 16,
    MAX_RING_WORDS = 1 << 22,
};

struct plan plan_default(const char *program, pid_t target)
{
    return (struct plan){.program = program,
                         .target = target,
                         .hz = DEFAULT_HZ,
                         .heap_interval = DEFAULT_HEAP_INTERVAL,
                         .block_threshold_ns = DEFAULT_BLOCK_THRESHOLD_NS};
}

bool plan_watches_all(const struct plan *plan)
{
    return plan->settings.has_kernel_frames || (plan->settings.records & RECORDS_FAULTS);
}

int plan_choose_kinds(struct plan *plan, const char *list, struct wick_error *err)
{
    for (size_t i = 0; kinds[i]; i++)
        plan->kinds[i] =
            !list && (plan->target ? !(kinds[i]->records & ~(uint64_t)RECORDS_FROM_OUTSIDE)
                                   : kinds[i] != &kind_faults);

    for (const char *name = list; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL) {
        name += strspn(name, " ");
        size_t length = strcspn(name, ",");
        while (length > 0 && name[length - 1] == ' ')
            length--;
        const int place = kind_find(name, length);
        if (place < 0)
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "'%.*s' is no kind of profile; the kinds are: " KIND_NAMES "custom",
                             (int)length, name);
        if (plan->target && (kinds[place]->records & ~(uint64_t)RECORDS_FROM_OUTSIDE))
            return wick_fail(err, WICK_ERR_ARGUMENT, PLAN_NEEDS_PROBE, kinds[place]->name);
        plan->kinds[place] = true;
    }
    return WICK_OK;
}

static void settle_rate(struct plan *plan)
{
    struct settings *const settings = &plan->settings;
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    settings->tick_ns = (uint64_t)timespec_ns(tick);
    settings->cpu_period_ns = (uint64_t)((NS_PER_SECOND + plan->hz / 2) / plan->hz);
    if (settings->cpu_period_ns >= settings->tick_ns)
        return;

    const long fd = settings->forbidden & CALLS_FOR_PERF_CLOCK
                        ? -EPERM
                        : perf_clock_open(settings->cpu_period_ns);
    if (fd >= 0) {
        close((int)fd);
        return;
    }
    settings->cpu_period_ns = settings->tick_ns;
    snprintf(plan->rate_caveat, sizeof plan->rate_caveat,
             "Sampled at %.0f Hz, the kernel's tick, and not %" PRId64 " Hz: a higher rate needs a "
             "perf clock (%s). Set kernel.perf_event_paranoid to 2 or less, and in a container "
             "allow perf_event_open.",
             1e9 / (double)settings->tick_ns, plan->hz, strerror((int)-fd));
}

/* A prime, so as not to keep step with a loop. */
static uint64_t choose_fault_period(int64_t heap_interval)
{
    uint64_t period = (uint64_t)heap_interval / page_bytes() ?: 1;
    for (uint64_t factor = 2; factor * factor <= period; factor++)
        if (period % factor == 0)
            period++, factor = 1;
    return period;
}

static void settle_kernel_frames(struct plan *plan)
{
    struct wick_error err = {WICK_ERR_SYSTEM, "a seccomp filter forbids perf_event_open"};
    plan->settings.has_kernel_frames = !(plan->settings.forbidden & CALLS_FOR_PERF_CLOCK) &&
                                       events_check(true, &err) == WICK_OK &&
                                       kernel_symbols_read(&plan->kernel_symbols, &err) == WICK_OK;
    if (!plan->settings.has_kernel_frames)
        snprintf(plan->kernel_caveat, sizeof plan->kernel_caveat,
                 "There are no kernel frames: %.600s.", err.message);
}

int plan_settle(struct plan *plan, struct wick_error *err)
{
    struct settings *const settings = &plan->settings;
    uint64_t secrets[3];
    if (getrandom(secrets, sizeof secrets, 0) != sizeof secrets)
        return wick_fail_errno(err, "cannot get random numbers");
    *settings = (struct settings){
        .version = ARENA_VERSION,
        .socket_id = secrets[0],
        .token = secrets[1],
        .request_socket_id = secrets[2],
        .ring_words = MIN_RING_WORDS,
        .heap_interval = (uint64_t)plan->heap_interval,
        .block_threshold_ns = (uint64_t)plan->block_threshold_ns,
        .fault_period = choose_fault_period(plan->heap_interval),
        .wall_period_ns = (uint64_t)(NS_PER_SECOND / (plan->wall_hz ?: DEFAULT_WALL_HZ))};
    for (size_t i = 0; kinds[i]; i++)
        if (plan->kinds[i])
            settings->records |= plan->target ? kinds[i]->records : kind_draws_on(kinds[i]);
    struct stat space;
    settings->is_contained =
        stat("/proc/self/ns/pid", &space) == 0 && space.st_ino != FIRST_PID_NAMESPACE_INODE;
    sandbox_describe(settings);
    settle_rate(plan);
    if (plan->wants_kernel_frames && (settings->records & RECORDS_CPU))
        settle_kernel_frames(plan);
    if (settings->records & (RECORDS_WAITS | RECORDS_HOLDS | RECORDS_SPANS))
        settings->cycle_scale = cycles_measure_scale();

    const uint64_t words_per_second = (uint64_t)sysconf(_SC_NPROCESSORS_ONLN) * SAMPLE_WORDS *
                                      (NS_PER_SECOND / settings->cpu_period_ns);
    while (settings->ring_words < MAX_RING_WORDS &&
           settings->ring_words < words_per_second * RING_MS / 1000)
        settings->ring_words *= 2;
    return WICK_OK;
}
