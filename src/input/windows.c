#include "input/windows.h"

#include "base/clock.h"
#include "profile/bookkeeping.h"
#include "profile/kinds.h"
#include "profile/values.h"

#include <math.h>
#include <sys/param.h>

/* The files of one window have one time in their names, or the next millisecond if that is taken.
 */
#define SAME_TIME_NS (2 * NS_PER_MS)
/* Under --for, a snapshot is taken a little after its window has ended. */
#define MAX_SNAPSHOT_DELAY_NS (100 * NS_PER_MS)

/* Several agents may share a directory, so the window that holds a moment need not be the last
 * that starts before it. */
enum { MAX_EARLIER_MISSES = 4 };

struct window {
    int64_t start_ns, duration_ns;
};

typedef VEC(struct window) window_vec;

struct period window_of_profile(const struct wick_profile *profile)
{
    const int64_t start_ns = profile->numbers[WICK_PROFILE_TIME_NS];
    int64_t end_ns;
    if (__builtin_add_overflow(start_ns, MAX(profile->numbers[WICK_PROFILE_DURATION_NS], 0),
                               &end_ns))
        end_ns = start_ns;
    return (struct period){start_ns, end_ns};
}

bool file_has_intervals(const char *name)
{
    const struct profile_kind *const kind =
        profile_kind_find(basename(name), file_kind_length(basename(name)));
    return kind && kind->of_intervals;
}

bool window_overlaps(struct period window, struct period period)
{
    if (window.until_ns <= window.since_ns)
        return period_holds(period, window.since_ns);
    return !period_gap_is_slight(period_length_ns(period_overlap(window, period)), window, period);
}

/* 0 if it cannot be read. */
static int64_t read_duration_ns(const struct source *file)
{
    struct wick_profile *profile;
    if (source_read(file->name, &profile, NULL) != WICK_OK)
        return 0;
    const int64_t duration_ns = wick_profile_get_number(profile, WICK_PROFILE_DURATION_NS);
    wick_profile_free(profile);
    return duration_ns > 0 && duration_ns < INT64_MAX / 2 - file->time_ns / 2 ? duration_ns : 0;
}

struct period windows_reaching(const struct input *input, const struct input_options *options)
{
    const struct period period = input_period(options), starts = input_starts(options);
    struct period reach = period;
    for (size_t i = input->sources.count, n_misses = 0; i-- > 0 && n_misses < MAX_EARLIER_MISSES;) {
        const struct source *const file = &input->sources.items[i];
        if (!file->has_time_in_name || file->time_ns >= period.since_ns ||
            file->time_ns < starts.since_ns)
            continue;
        /* A name's time is rounded down. */
        const int64_t duration_ns = read_duration_ns(file);
        if (duration_ns > 0 && file->time_ns + duration_ns + NS_PER_MS > period.since_ns)
            reach.since_ns = MIN(reach.since_ns, file->time_ns);
        else
            n_misses++;
    }
    if (file_has_intervals(input->sources.items[0].name))
        reach.until_ns = MIN(reach.until_ns, INT64_MAX - WINDOWS_REACH_NS) + WINDOWS_REACH_NS;
    return period_overlap(reach, starts);
}

static size_t count_before(const source_vec *files, int64_t time_ns)
{
    size_t low = 0;
    for (size_t high = files->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (files->items[middle].time_ns < time_ns)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The first file past the window that the file at `index` begins. */
static size_t next_window(const source_vec *files, size_t index)
{
    return count_before(files, files->items[index].time_ns + SAME_TIME_NS);
}

static bool is_about(int64_t a, int64_t b)
{
    return llabs(a - b) <= b / 50;
}

/* Retention deletes the oldest files first, but spares the newest of each kind. */
static bool may_be_spared(const source_vec *files, size_t index)
{
    const char *const file = basename(files->items[index].name);
    for (size_t i = index + 1; i < files->count; i++)
        if (strncmp(basename(files->items[i].name), file, file_kind_length(file) + 1) == 0)
            return false;
    return true;
}

/* While the schedule keeps its step, one window's length tells the next one's, unread. */
static bool find_in_other_kinds(const struct input *input, int64_t since_ns, int64_t until_ns,
                                window_vec *idle)
{
    const source_vec *const files = &input->windows;
    int64_t last_step_ns = 0, last_duration_ns = 0;
    for (size_t at = count_before(files, since_ns), next;
         at < files->count && files->items[at].time_ns < until_ns; at = next) {
        struct window window = {files->items[at].time_ns, 0};
        next = next_window(files, at);
        bool is_idle = true, is_left_over = window.start_ns < input->sources.items[0].time_ns;
        for (size_t i = count_before(files, window.start_ns - SAME_TIME_NS + 1); i < next; i++) {
            is_idle &= !files->items[i].is_chosen;
            is_left_over = is_left_over && may_be_spared(files, i);
        }
        if (!is_idle || is_left_over)
            continue;
        const int64_t step_ns =
            next < files->count ? files->items[next].time_ns - window.start_ns : 0;
        if (step_ns > 0 && is_about(last_step_ns, step_ns))
            window.duration_ns = is_about(last_duration_ns, step_ns) ? step_ns : last_duration_ns;
        for (size_t i = at; i < next && window.duration_ns == 0; i++)
            window.duration_ns = read_duration_ns(&files->items[i]);
        if (window.duration_ns > 0 && !vec_push(idle, window))
            return false;
        last_step_ns = step_ns;
        last_duration_ns = window.duration_ns;
    }
    return true;
}

/* A file's place on a grid of this step in Unix time, or -1 if it is off the grid. */
static int64_t place_on_grid(const struct source *file, int64_t step_ns)
{
    const int64_t late_ns = file->time_ns % step_ns;
    return late_ns <= step_ns / 10 ? file->time_ns / step_ns : -1;
}

/* The --every of a directory that was recorded with no pauses, or else 0. Its windows start at
 * multiples of their own length. With --for they would start at multiples of a multiple of it, and
 * with --jitter anywhere. */
static int64_t find_unbroken_interval_ns(const source_vec *files)
{
    int64_t longest_ns = 0; /* A run's first and last windows are short. */
    for (size_t i = 1; i <= 3; i++)
        longest_ns = MAX(longest_ns, read_duration_ns(&files->items[files->count * i / 4]));
    if (longest_ns < 10 * NS_PER_MS)
        return 0;
    /* People choose round numbers. */
    const double digit = pow(10, floor(log10((double)longest_ns * 1.03)) - 1);
    int64_t every_ns = 0;
    for (int i = 0; i < 2 && !every_ns; i++) {
        const double unit = i == 0 ? 5 * digit : digit;
        const int64_t round_ns = (int64_t)(round((double)longest_ns / unit) * unit);
        if (llabs(round_ns - longest_ns) <= round_ns / 20)
            every_ns = round_ns;
    }

    const size_t count = MIN(files->count, (size_t)1000);
    for (int64_t factor = 1; every_ns > 0 && factor <= 100; factor++) {
        size_t n_fitting = 0;
        for (size_t i = 0; i < count; i++) {
            const int64_t place = place_on_grid(&files->items[i], every_ns);
            n_fitting += place >= 0 && place % factor == 0;
        }
        if ((n_fitting * 4 >= count * 3) != (factor == 1))
            return 0;
    }
    return every_ns;
}

/* Whether two files are from an agent that stored nothing in idle windows, and share a process. */
static bool are_of_one_older_run(const struct source *first, const struct source *second)
{
    struct wick_profile *a = NULL, *b = NULL;
    struct interner pids = {0};
    bool is_shared = false;
    if (source_read(first->name, &a, NULL) == WICK_OK && profile_run_window(a).number == 0 &&
        source_read(second->name, &b, NULL) == WICK_OK && profile_list_pids(a, &pids))
        for (size_t i = 0; i < b->samples.count && !is_shared; i++) {
            const struct wick_sample sample = profile_sample(b, i);
            const int64_t pid = sample_pid(&sample);
            is_shared = interner_find(&pids, &pid, sizeof pid) != INTERNER_NONE;
        }
    interner_free(&pids);
    wick_profile_free(a);
    wick_profile_free(b);
    return is_shared;
}

/* Where no kind was stored in every window, a gap in an unbroken schedule is idle if the same
 * process is on both sides of it. */
static bool find_in_gaps(const source_vec *files, int64_t since_ns, int64_t until_ns,
                         window_vec *idle)
{
    const int64_t every_ns = files->count >= 4 ? find_unbroken_interval_ns(files) : 0;
    for (size_t i = MAX(count_before(files, since_ns), 1);
         every_ns > 0 && i < files->count && files->items[i - 1].time_ns < until_ns; i++) {
        const struct source *const before = &files->items[i - 1], *const after = &files->items[i];
        const int64_t end = (after->time_ns + every_ns / 10) / every_ns;
        if (before->time_ns / every_ns + 1 >= end || !are_of_one_older_run(before, after))
            continue;
        /* A run's first window may span a boundary, and so may one of an agent that was held up. */
        const int64_t ended_ns = before->time_ns + MAX(read_duration_ns(before), every_ns / 5);
        const int64_t first = (ended_ns - every_ns / 10) / every_ns + 1;
        for (int64_t start_ns = first * every_ns; start_ns < end * every_ns; start_ns += every_ns)
            if (start_ns >= since_ns && start_ns < until_ns &&
                !vec_push(idle, (struct window){start_ns, every_ns}))
                return false;
    }
    return true;
}

bool windows_find_idle(const struct input *input, const struct input_options *options,
                       period_vec *idle)
{
    if (input->is_snapshot || !input->sources.items[0].has_time_in_name)
        return true;
    const struct period period = input_period(options);
    struct period starts = period;
    const size_t n_before = count_before(&input->windows, period.since_ns);
    if (n_before > 0)
        starts.since_ns = input->windows.items[n_before - 1].time_ns - SAME_TIME_NS + 1;
    starts = period_overlap(starts, input_starts(options));

    const bool has_wall = interner_find(&input->kinds, "wall", strlen("wall")) != INTERNER_NONE;
    window_vec found = {0};
    bool is_whole =
        find_in_other_kinds(input, starts.since_ns, starts.until_ns, &found) &&
        (has_wall || find_in_gaps(&input->windows, starts.since_ns, starts.until_ns, &found));
    vec_for_each (each, &found) {
        const struct period window = {each->start_ns, each->start_ns + each->duration_ns};
        if (window_overlaps(window, period))
            is_whole = is_whole && vec_push(idle, period_overlap(window, period));
    }
    vec_free(&found);
    return is_whole;
}

int64_t windows_start_of_snapshot(const struct input *input, const struct source *snapshot)
{
    const size_t n_before = count_before(&input->windows, snapshot->time_ns - SAME_TIME_NS);
    if (n_before == 0)
        return snapshot->time_ns;
    const struct source *const window = &input->windows.items[n_before - 1];
    const int64_t duration_ns = read_duration_ns(window);
    const int64_t delay_ns = snapshot->time_ns - window->time_ns - duration_ns;
    if (delay_ns > MIN(duration_ns / 2, MAX_SNAPSHOT_DELAY_NS))
        return snapshot->time_ns;
    return snapshot == input->sources.items ? window->time_ns
                                            : MAX(window->time_ns, snapshot[-1].time_ns);
}
