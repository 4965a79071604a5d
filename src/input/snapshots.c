#include "input/snapshots.h"

#include "input/url.h"
#include "profile/kinds.h"
#include "profile/remove.h"
#include "profile/values.h"

#include <sys/stat.h>

/* How far back to look for a higher window number than the newest name has. */
enum { MAX_SEARCHED_FILES = 256, MAX_SEARCHED_BYTES = 1024 * 1024 };

static struct run_window read_window(const struct source *file)
{
    struct wick_profile *profile;
    if (source_read(file->name, &profile, NULL) != WICK_OK)
        return (struct run_window){0};
    const struct run_window window = profile_run_window(profile);
    wick_profile_free(profile);
    return window;
}

/* The directory's own time shows a step however many files there are, and in files with no window
 * numbers. The numbers show it in a copy of the directory too. */
const struct source *snapshots_find_newest(const struct input *input, bool *is_shared)
{
    const struct source *const files = input->sources.items;
    size_t at = input->sources.count - 1;
    while (at > 0 && source_predates_clock_step(&files[at], input->changed_ns))
        at--;

    const struct source *newest = &files[at];
    struct run_window highest = at > 0 ? read_window(newest) : (struct run_window){0};
    off_t n_bytes = 0;
    bool has_seen_other = false;
    for (size_t n_files = 0; highest.number > 0 && at-- > 0 && n_files < MAX_SEARCHED_FILES;
         n_files++) {
        struct stat status;
        if (stat(files[at].name, &status) == 0 && (n_bytes += status.st_size) > MAX_SEARCHED_BYTES)
            break;
        const struct run_window window = read_window(&files[at]);
        *is_shared |= has_seen_other && window.run == highest.run;
        has_seen_other |= window.number > 0 && window.run != highest.run;
        if (window.run == highest.run && window.number > highest.number) {
            highest = window;
            newest = &files[at];
        }
    }
    return newest;
}

/* Servers may be on different machines, where pids mean nothing to one another. */
bool snapshot_is_traceable(const char *name, const struct wick_profile *profile)
{
    size_t type;
    if (url_is(name) || wick_profile_find_sample_type(profile, NULL, &type, NULL) != WICK_OK)
        return false;
    return file_is_snapshot(basename(name)) ||
           sample_type_is_snapshot(profile->types.items[type].type);
}

enum relation { UNRELATED, MAY_SHARE_PROCESSES, ONE_RUN };

/* A pid is one process, unless the files are known to be from different runs. */
static enum relation relate(const struct snapshot *a, const struct snapshot *b)
{
    const char *const file_a = basename(a->name), *const file_b = basename(b->name);
    if (file_is_snapshot(file_a) && file_is_snapshot(file_b) &&
        (file_kind_length(file_a) != file_kind_length(file_b) ||
         strncmp(file_a, file_b, file_kind_length(file_a)) != 0))
        return UNRELATED;
    if (a->window.number > 0 && b->window.number > 0)
        return a->window.run == b->window.run ? ONE_RUN : UNRELATED;
    if (!file_name_time(file_a, NULL) || !file_name_time(file_b, NULL))
        return MAY_SHARE_PROCESSES;
    const size_t folder = (size_t)(file_a - a->name);
    return folder == (size_t)(file_b - b->name) && strncmp(a->name, b->name, folder) == 0
               ? ONE_RUN
               : UNRELATED;
}

static bool is_newer(const struct snapshot *a, const struct snapshot *b)
{
    if (a->window.number > 0 && b->window.number > 0 && a->window.number != b->window.number)
        return a->window.number > b->window.number;
    return a->time_ns > b->time_ns;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is `sample_editor`
static bool is_of_other_process(struct wick_sample *sample, wick_id *stack, void *pids)
{
    (void)stack;
    const int64_t pid = sample_pid(sample);
    return interner_find(pids, &pid, sizeof pid) == INTERNER_NONE;
}

/* A snapshot that names no process, as when nothing is held, speaks for its whole run. */
static void replace(struct snapshot *older, struct snapshot *newer, enum relation relation)
{
    if (older->pids.entries.count == 0 || newer->pids.entries.count == 0) {
        older->is_replaced |= relation == ONE_RUN;
        return;
    }
    bool is_shared = false;
    vec_for_each (pid, &newer->pids.entries)
        is_shared |= interner_find(&older->pids, pid->bytes, pid->size) != INTERNER_NONE;
    if (is_shared)
        remove_samples(older->profile, is_of_other_process, &newer->pids);
    older->is_replaced |= older->profile->samples.count == 0;
}

static void snapshot_free(struct snapshot *snapshot)
{
    wick_profile_free(snapshot->profile);
    interner_free(&snapshot->pids);
}

bool snapshot_set_add(struct snapshot_set *set, const char *name, const char *format,
                      struct wick_profile *profile)
{
    struct snapshot added = {
        .profile = profile, .name = name, .format = format, .window = profile_run_window(profile)};
    if (!file_name_time(basename(name), &added.time_ns))
        added.time_ns = profile->numbers[WICK_PROFILE_TIME_NS];
    if (!profile_list_pids(profile, &added.pids) || !vec_reserve(&set->kept, 1)) {
        snapshot_free(&added);
        return false;
    }
    vec_for_each (other, &set->kept) {
        const enum relation relation = relate(other, &added);
        if (relation != UNRELATED && is_newer(other, &added))
            replace(&added, other, relation);
        else if (relation != UNRELATED)
            replace(other, &added, relation);
    }
    set->kept.items[set->kept.count++] = added;

    size_t n_kept = 0;
    vec_for_each (snapshot, &set->kept) {
        if (snapshot->is_replaced)
            snapshot_free(snapshot);
        else
            set->kept.items[n_kept++] = *snapshot;
    }
    set->n_replaced += set->kept.count - n_kept;
    set->kept.count = n_kept;
    return true;
}

bool snapshot_set_spans_time(const struct snapshot_set *set)
{
    vec_for_each (snapshot, &set->kept)
        for (const struct snapshot *other = set->kept.items; other < snapshot; other++)
            if (relate(other, snapshot) == ONE_RUN)
                return true;
    return false;
}

void snapshot_set_free(struct snapshot_set *set)
{
    vec_for_each (snapshot, &set->kept)
        snapshot_free(snapshot);
    vec_free(&set->kept);
}
