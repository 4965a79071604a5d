#include "probe/memory/resident.h"

#include "sys/residency.h"
#include "sys/thread_status.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>

enum {
    RANGES_AT_ONCE = 32,
    BUDGET_WINDOWS = 256, /* With its bisections, about half a millisecond. */
    /* The kernel is asked after so many bytes, or this part of the last mark. */
    FIRST_GROWTH_BYTES = 1 << 20,
    GROWTH_BYTES = 4 << 20,
    GROWTH_STEPS = 4,
    RELEASE_BYTES = 2 << 20,
    RELEASE_STEPS = 32,
};

static bool is_recorded(void)
{
    return probe.settings.records & RECORDS_RESIDENT;
}

static struct site_marks *marks(void)
{
    return &((struct site_store *)ledger_at(0))->marks;
}

void resident_unlist(range_id range)
{
    if (range == 0)
        return;
    *resident_range(range) = (struct site_range){.next_free = marks()->first_free_range};
    marks()->first_free_range = range;
}

range_id resident_list(uintptr_t start, uintptr_t end, site_id site, uint64_t bytes)
{
    if (!is_recorded())
        return 0;
    const site_id more =
        marks()->first_free_range != 0
            ? 0
            : ledger_append(SITE_RANGES, RANGES_AT_ONCE * sizeof(struct site_range));
    for (size_t i = 0; more != 0 && i < RANGES_AT_ONCE; i++)
        resident_unlist((range_id)(more + sizeof(struct site) + i * sizeof(struct site_range)));

    const range_id range = marks()->first_free_range;
    if (range == 0) {
        probe_count(COUNTER_UNLISTED_RANGES, 1);
        return 0;
    }
    marks()->first_free_range = resident_range(range)->next_free;
    *resident_range(range) = (struct site_range){start, end, bytes, site, 0};
    return range;
}

static uint64_t count_resident(void *context, uint64_t address, uint64_t n_pages)
{
    (void)context;
    uint8_t states[RESIDENCY_WINDOW_PAGES] = {0};
    uint64_t count = 0;
    raw_syscall(SYS_mincore, address, n_pages * page_bytes(), states);
    for (size_t i = 0; i < sizeof states; i++)
        count += states[i] & 1;
    return count;
}

static size_t count_ranges(const struct site *site)
{
    return site->kind == SITE_RANGES ? site->n_frames * sizeof(uint64_t) / sizeof(struct site_range)
                                     : 0;
}

/* NULL for an unused range, or an allocator's. */
static struct site *owner_of(const struct site_range *range)
{
    struct site *const site = ledger_at(range->site);
    return range->site != 0 && !site->backs_heap ? site : NULL;
}

static void mark(enum site_moment moment, uint64_t resident_bytes)
{
    struct residency residency = {.count = count_resident};
    for (struct site *site = NULL; (site = ledger_next_site(site));) {
        const struct site_range *ranges = (const struct site_range *)site->frames;
        if (site->kind <= SITE_MAPPING)
            site->resident_bytes[moment] = site->live.bytes;
        for (size_t i = 0; i < count_ranges(site); i++)
            if (owner_of(&ranges[i]))
                residency_add(&residency, ranges[i].start, ranges[i].end);
    }
    residency_plan(&residency, BUDGET_WINDOWS);
    for (struct site *site = NULL; (site = ledger_next_site(site));) {
        const struct site_range *ranges = (const struct site_range *)site->frames;
        for (size_t i = 0; i < count_ranges(site); i++) {
            struct site *const owner = owner_of(&ranges[i]);
            if (!owner)
                continue;
            const double missing = residency_missing(&residency, ranges[i].start, ranges[i].end);
            uint64_t *const bytes = &owner->resident_bytes[moment];
            *bytes -= MIN(*bytes, (uint64_t)(missing * (double)ranges[i].bytes));
        }
    }
    marks()->resident_bytes[moment] = resident_bytes;
}

static bool may_mark(void)
{
    return is_recorded() && !(probe.settings.forbidden & CALLS_TO_MARK);
}

static bool is_step_up(uint64_t bytes, uint64_t steps)
{
    const uint64_t marked = marks()->resident_bytes[MOMENT_HIGHWATER];
    return bytes >= ARENA_LARGE_BYTES && bytes > marked + marked / steps;
}

/* The kernel's figure carries over an exec, so the first may be another program's. */
static void check(uint64_t steps)
{
    struct rusage usage = {0};
    raw_syscall(SYS_getrusage, RUSAGE_THREAD, &usage);
    const uint64_t most_bytes = (uint64_t)usage.ru_maxrss * 1024;
    if (marks()->first_most_bytes == 0)
        marks()->first_most_bytes = most_bytes;
    else if (most_bytes > marks()->first_most_bytes && is_step_up(most_bytes, steps))
        mark(MOMENT_HIGHWATER, most_bytes);
}

/* Adds to a stretch that the opposite change shortens. Returns whether it has become long. */
static bool stretch(uint64_t *length, uint64_t *opposite, uint64_t bytes, uint64_t least,
                    uint64_t steps)
{
    *opposite -= MIN(*opposite, bytes);
    *length += bytes;
    if (*length < MAX(least, marks()->resident_bytes[MOMENT_HIGHWATER] / steps))
        return false;
    *length = 0;
    return true;
}

void resident_after_growth(uint64_t bytes)
{
    struct site_marks *const state = marks();
    if (!may_mark())
        return;
    if (stretch(&state->grown_bytes, &state->fallen_bytes, bytes, GROWTH_BYTES, GROWTH_STEPS)) {
        probe.arena->is_large = true;
        check(GROWTH_STEPS);
    } else if (state->first_most_bytes == 0 && state->grown_bytes >= FIRST_GROWTH_BYTES) {
        check(GROWTH_STEPS);
    }
}

void resident_before_release(uint64_t bytes)
{
    struct site_marks *const state = marks();
    if (may_mark() &&
        stretch(&state->fallen_bytes, &state->grown_bytes, bytes, RELEASE_BYTES, RELEASE_STEPS))
        check(RELEASE_STEPS);
}

static void mark_exit(const struct ledger_visit *visit, void *argument)
{
    (void)visit, (void)argument;
    struct thread_status status;
    if (!thread_status_read(AT_FDCWD, THREAD_STATUS_OWN, &status))
        return;
    probe.arena->exit_sizes = status.sizes;
    if (may_mark() && probe.arena->has_used_sites && ledger_lock()) {
        mark(MOMENT_EXIT, status.sizes.resident_bytes);
        ledger_unlock();
    }
}

void resident_before_exit(void)
{
    if (probe_is_active() && probe.arena->is_large && probe_owns_process())
        ledger_enter(mark_exit, NULL);
}
