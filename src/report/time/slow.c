/* A run is a time for which one thread stayed under one node of the call tree, awake or not.
 * Threads with the same name share a tree. docs/time.md says which runs count as unusual. */
#include "report/time/slow.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "report/labels.h"

#include <math.h>
#include <sys/param.h>

#define SHORTEST_STRETCH_NS (50 * NS_PER_MS)
/* Samples lie further apart than this only if the thread stopped running. */
#define MAX_GAP_NS (15 * NS_PER_MS)
#define USUAL_PERIOD_NS 1e7
#define RARE_SHARE 0.1
#define CHANCE 0.01

enum { KEPT_FINDINGS = 3, KEPT_LENGTHS = 8, ENOUGH_RUNS = 2 * KEPT_LENGTHS };

/* Keys of nodes that are no function. Those of threads' names follow. */
enum { KEY_SPANS, KEY_WAITS, KEY_UNBROKEN_SLEEP, KEY_THREADS };

struct slow_place {
    uint32_t depth;
    uint64_t n_runs;
    double total_ns; /* For a root of threads: how long they lived. */
    float longest_ns[KEPT_LENGTHS];
    float sleep_period_ns;
    finding_vec best;
};

struct run {
    uint32_t node;
    int64_t start_ns;
    double n_looks;
    /* The Boyer-Moore vote, by time: an activity that has most of the run wins it. */
    struct slow_activity main;
    int64_t lead_ns;
};

struct slow_thread {
    int32_t pid, tid;
    VEC(struct run) runs; /* Open ones, by depth. */
    int64_t end_ns;
};

/* A window's sample, as it is first needed. */
struct described {
    struct slow_activity activity;
    bool is_known;
};

/* Gives every node its place. */
static bool add_places(struct slow *slow)
{
    while (slow->places.count < slow->paths.tree.nodes.count) {
        const uint32_t node = (uint32_t)slow->places.count;
        const uint32_t depth =
            node ? slow->places.items[paths_parent(&slow->paths, node)].depth + 1 : 0;
        if (!vec_push(&slow->places, (struct slow_place){.depth = depth}))
            return false;
    }
    return true;
}

static uint32_t keep_labels(struct slow *slow, const struct wick_sample *sample)
{
    VEC(char) text = {0};
    bool is_whole = true;
    for (size_t i = 0; i < sample->n_labels; i++) {
        struct quantity digits;
        const char *const parts[] = {sample->labels[i].key,
                                     label_value(&sample->labels[i], &digits)};
        for (size_t k = 0; k < ARRAY_COUNT(parts); k++) {
            const size_t size = strlen(parts[k]) + 1;
            is_whole = is_whole && vec_append(&text, parts[k], size);
        }
    }
    const uint32_t number =
        is_whole ? interner_add(&slow->texts, text.items ?: "", text.count) : INTERNER_NONE;
    vec_free(&text);
    return number;
}

static bool describe(struct slow *slow, enum slow_sort sort, uint32_t index,
                     struct described *described)
{
    if (described->is_known)
        return true;
    const struct wick_sample sample = profile_sample(slow->paths.window.profile, index);
    const uint32_t name = interner_add_text(&slow->texts, sample_thread_name(&sample));
    const uint32_t key = sort == SLOW_SPAN   ? KEY_SPANS
                         : sort == SLOW_WAIT ? KEY_WAITS
                                             : KEY_THREADS + name;
    *described = (struct described){
        {paths_of_sample(&slow->paths, paths_child(&slow->paths, 0, PATH_OWN_KEY + key), index),
         keep_labels(slow, &sample), sample_is_asleep(&sample)},
        true};
    return name != INTERNER_NONE && described->activity.path != PREFIX_TREE_NONE &&
           described->activity.labels != INTERNER_NONE && add_places(slow);
}

static void count_run(struct slow *slow, struct finding finding, int64_t shortest_ns)
{
    struct slow_place *const place = &slow->places.items[finding.place];
    const int64_t length_ns = period_length_ns(finding.period);
    place->n_runs++;
    place->total_ns += (double)length_ns;
    size_t at = KEPT_LENGTHS;
    for (; at > 0 && place->longest_ns[at - 1] < (float)length_ns; at--)
        if (at < KEPT_LENGTHS)
            place->longest_ns[at] = place->longest_ns[at - 1];
    if (at < KEPT_LENGTHS)
        place->longest_ns[at] = (float)length_ns;

    finding_vec *const best = &place->best;
    if (length_ns < shortest_ns ||
        period_length_ns(period_overlap(finding.period, slow->period)) == 0)
        return;
    if (!vec_push(best, finding)) {
        slow->has_failed = true;
        return;
    }
    for (at = best->count - 1; at > 0 && period_length_ns(best->items[at - 1].period) < length_ns;
         at--)
        best->items[at] = best->items[at - 1];
    best->items[at] = finding;
    best->count = MIN(best->count, KEPT_FINDINGS);
}

static void close_runs(struct slow *slow, struct slow_thread *thread, size_t kept)
{
    for (; thread->runs.count > kept; thread->runs.count--) {
        const struct run *const run = &thread->runs.items[thread->runs.count - 1];
        count_run(slow,
                  (struct finding){{run->start_ns, thread->end_ns},
                                   thread->pid,
                                   thread->tid,
                                   run->main,
                                   run->node,
                                   .n_looks = run->n_looks},
                  SHORTEST_STRETCH_NS);
    }
}

/* A run's place in `runs` is its node's depth less this: above it are node 0 and the thread's. */
enum { ROOT_DEPTHS = 2 };

static bool is_open(const struct slow *slow, const struct slow_thread *thread, uint32_t node)
{
    const size_t at = slow->places.items[node].depth - (size_t)ROOT_DEPTHS;
    return at < thread->runs.count && thread->runs.items[at].node == node;
}

static void open_runs(struct slow *slow, struct slow_thread *thread, uint32_t leaf,
                      int64_t start_ns)
{
    uint32_t shared = leaf;
    while (slow->places.items[shared].depth >= ROOT_DEPTHS && !is_open(slow, thread, shared))
        shared = paths_parent(&slow->paths, shared);
    close_runs(slow, thread, slow->places.items[shared].depth + 1 - ROOT_DEPTHS);
    const size_t count = slow->places.items[leaf].depth + 1 - ROOT_DEPTHS;
    if (!vec_reserve(&thread->runs, count - thread->runs.count)) {
        slow->has_failed = true;
        return;
    }
    thread->runs.count = count;
    for (uint32_t node = leaf; node != shared; node = paths_parent(&slow->paths, node))
        thread->runs.items[slow->places.items[node].depth - ROOT_DEPTHS] =
            (struct run){.node = node, .start_ns = start_ns};
}

static void vote(struct slow_thread *thread, struct slow_activity activity, int64_t weight_ns,
                 double n_looks)
{
    vec_for_each (run, &thread->runs) {
        const bool is_same = run->main.path == activity.path && run->main.labels == activity.labels;
        run->n_looks += n_looks;
        run->lead_ns += is_same ? weight_ns : -weight_ns;
        if (run->lead_ns < 0)
            *run = (struct run){run->node, run->start_ns, run->n_looks, activity, -run->lead_ns};
    }
}

/* NULL if memory ran out. */
static struct slow_thread *find_thread(struct slow *slow, const struct time_event *event)
{
    const int32_t ids[] = {event->pid, event->tid};
    const uint32_t number = vec_reserve(&slow->threads, 1)
                                ? interner_add(&slow->thread_ids, ids, sizeof ids)
                                : INTERNER_NONE;
    if (number == slow->threads.count)
        slow->threads.items[slow->threads.count++] =
            (struct slow_thread){.pid = event->pid, .tid = event->tid};
    return number == INTERNER_NONE ? NULL : &slow->threads.items[number];
}

/* The agent gives a sleep that no look found broken as one event. */
static void count_unbroken_sleep(struct slow *slow, const struct time_event *event,
                                 struct slow_activity activity, int64_t period_ns)
{
    const uint32_t node =
        paths_child(&slow->paths, activity.path, PATH_OWN_KEY + KEY_UNBROKEN_SLEEP);
    if (node == PREFIX_TREE_NONE || !add_places(slow)) {
        slow->has_failed = true;
        return;
    }
    slow->places.items[node].sleep_period_ns = (float)period_ns;
    count_run(slow,
              (struct finding){{event->start_ns, time_event_end_ns(event)},
                               event->pid,
                               event->tid,
                               activity,
                               .place = node},
              MAX(3 * period_ns, SHORTEST_STRETCH_NS));
}

static uint32_t root_of(const struct slow *slow, uint32_t node)
{
    while (slow->places.items[node].depth >= ROOT_DEPTHS)
        node = paths_parent(&slow->paths, node);
    return node;
}

static void add_stretch(struct slow *slow, struct slow_thread *thread,
                        const struct time_event *event, struct slow_activity activity)
{
    const struct wick_profile *const profile = slow->paths.window.profile;
    const struct wick_sample sample = profile_sample(profile, event->sample);
    const bool is_time =
        units_time_scale(profile->types.items[times_amount_column(&sample)].unit) == 1;
    const int64_t weight_ns = is_time ? MIN(event->amount, 1000 * SLOW_CONTEXT_NS) : 1;
    /* A sample with no length stands for the CPU time before it. */
    const struct period period = {event->length_ns ? event->start_ns : event->start_ns - weight_ns,
                                  time_event_end_ns(event)};
    const int64_t period_ns = MIN(MAX(profile->numbers[WICK_PROFILE_PERIOD], 1), SLOW_CONTEXT_NS);
    if (activity.is_asleep && event->amount < event->length_ns / 2)
        return; /* It is spread thinly over time in which the thread mostly ran. */
    if (activity.is_asleep)
        count_unbroken_sleep(slow, event, activity, period_ns);
    if (period.until_ns <= thread->end_ns) {
        if (is_open(slow, thread, activity.path))
            vote(thread, activity, weight_ns, 0);
        return;
    }
    if (period.since_ns - thread->end_ns > MAX_GAP_NS)
        close_runs(slow, thread, 0);
    const int64_t start_ns = MAX(period.since_ns, thread->end_ns);
    open_runs(slow, thread, activity.path, start_ns);
    slow->places.items[root_of(slow, activity.path)].total_ns +=
        (double)(period.until_ns - start_ns);
    thread->end_ns = period.until_ns;
    vote(thread, activity, weight_ns,
         activity.is_asleep ? (double)event->length_ns / (double)period_ns : 1);
}

int slow_add(struct slow *slow, const char *kind, const struct wick_profile *profile,
             const struct times *times, struct wick_error *err)
{
    const enum slow_sort sort = strcmp(kind, "spans") == 0   ? SLOW_SPAN
                                : strcmp(kind, "block") == 0 ? SLOW_WAIT
                                                             : SLOW_STRETCH;
    if (sort == SLOW_STRETCH && strcmp(kind, "wall") != 0 && strcmp(kind, "cpu") != 0)
        return WICK_OK;
    if (sort == SLOW_STRETCH) {
        slow->covered_ns += MIN(period_length_ns(times->window), INT64_MAX - slow->covered_ns);
        slow->stretch_kind = strcmp(kind, "wall") == 0 ? "wall" : "cpu";
    }
    slow->has_period |= period_length_ns(period_overlap(times->window, slow->period)) > 0;
    const int status = paths_enter(&slow->paths, profile, err);
    if (status != WICK_OK)
        return status;
    struct described *const samples = calloc(profile->samples.count + 1, sizeof *samples);
    struct slow_thread *thread = NULL;
    slow->has_failed |= !samples;
    for (size_t i = 0; samples && !slow->has_failed && i < times->events.count; i++) {
        const struct time_event *const event = &times->events.items[i];
        struct described *const sample = &samples[event->sample];
        if (sort == SLOW_STRETCH &&
            (!thread || thread->pid != event->pid || thread->tid != event->tid))
            thread = find_thread(slow, event);
        if (!describe(slow, sort, event->sample, sample) || (sort == SLOW_STRETCH && !thread))
            slow->has_failed = true;
        else if (sort == SLOW_STRETCH)
            add_stretch(slow, thread, event, sample->activity);
        else
            count_run(slow,
                      (struct finding){{event->start_ns, time_event_end_ns(event)},
                                       event->pid,
                                       event->tid,
                                       sample->activity,
                                       .place = sample->activity.path},
                      NS_PER_MS);
    }
    free(samples);
    return slow->has_failed ? wick_fail_memory(err) : WICK_OK;
}

static bool is_unusual(const struct slow *slow, const struct finding *finding)
{
    const struct slow_place *const place = &slow->places.items[finding->place];
    const double length_ns = (double)period_length_ns(finding->period);
    const double usual_ns = place->longest_ns[KEPT_LENGTHS - 1];
    const bool stands_out = place->n_runs >= ENOUGH_RUNS && length_ns >= 2 * usual_ns;
    if (place->sleep_period_ns > 0)
        return stands_out && usual_ns <= 2 * place->sleep_period_ns;

    const double whole_ns =
        MAX(slow->places.items[root_of(slow, finding->place)].total_ns, (double)slow->covered_ns);
    const double n_looks = whole_ns / USUAL_PERIOD_NS;
    const double share = MAX((place->total_ns - length_ns) / whole_ns, 1 / n_looks);
    const bool may_be_chance =
        finding->n_looks < 2 || n_looks * pow(share, finding->n_looks) > CHANCE;
    return !may_be_chance && length_ns <= whole_ns / 2 &&
           (share <= RARE_SHARE || (stands_out && !finding->main.is_asleep));
}

static int longest_first(const void *left, const void *right)
{
    const struct finding *const a = left, *const b = right;
    const int64_t a_ns = period_length_ns(a->period), b_ns = period_length_ns(b->period);
    if (a_ns != b_ns)
        return a_ns > b_ns ? -1 : 1;
    return (a->period.since_ns > b->period.since_ns) - (a->period.since_ns < b->period.since_ns);
}

static int by_rank(const void *left, const void *right)
{
    const struct finding *const a = left, *const b = right;
    return a->rank != b->rank ? (a->rank < b->rank ? -1 : 1) : longest_first(a, b);
}

static int by_thread(const void *left, const void *right)
{
    const struct finding *const a = left, *const b = right;
    if (a->pid != b->pid || a->tid != b->tid)
        return (a->pid != b->pid ? a->pid < b->pid : a->tid < b->tid) ? -1 : 1;
    return longest_first(a, b);
}

static void sort_findings(finding_vec *found, int (*compare)(const void *, const void *))
{
    if (found->count > 1)
        qsort(found->items, found->count, sizeof *found->items, compare);
}

/* One stall is a run of every function on its stack. It keeps the longest, or one inside that which
 * is nearly as long, since that leaves out the work around it. */
static void drop_repeats(finding_vec *found)
{
    sort_findings(found, by_thread);
    size_t kept = 0, first = 0;
    vec_for_each (finding, found) {
        if (kept > 0 &&
            (found->items[first].pid != finding->pid || found->items[first].tid != finding->tid))
            first = kept;
        struct finding *other = &found->items[first];
        const int64_t length_ns = period_length_ns(finding->period);
        while (other < found->items + kept &&
               (other->main.is_asleep != finding->main.is_asleep ||
                period_length_ns(period_overlap(other->period, finding->period)) < length_ns / 2))
            other++;
        if (other == found->items + kept)
            found->items[kept++] = *finding;
        else if (length_ns > period_length_ns(other->period) / 10 * 9 &&
                 other->main.path == finding->main.path)
            other->period = period_overlap(other->period, finding->period);
    }
    found->count = kept;
}

int slow_finish(struct slow *slow, size_t count, struct wick_error *err)
{
    vec_for_each (thread, &slow->threads)
        close_runs(slow, thread, 0);
    for (uint32_t node = 1; node < slow->places.count; node++) {
        const struct slow_place *const place = &slow->places.items[node];
        for (unsigned rank = 0; rank < place->best.count; rank++) {
            const uint32_t key =
                slow->paths.tree.nodes.items[root_of(slow, node)].key - PATH_OWN_KEY;
            const enum slow_sort sort = key == KEY_SPANS   ? SLOW_SPAN
                                        : key == KEY_WAITS ? SLOW_WAIT
                                                           : SLOW_STRETCH;
            struct finding finding = place->best.items[rank];
            finding.rank = rank;
            if (sort != SLOW_STRETCH || is_unusual(slow, &finding))
                slow->has_failed |= !vec_push(&slow->found[sort], finding);
        }
    }
    drop_repeats(&slow->found[SLOW_STRETCH]);
    for (size_t sort = 0; sort < SLOW_SORTS; sort++) {
        finding_vec *const found = &slow->found[sort];
        sort_findings(found, by_rank);
        found->count = count > 0 ? MIN(found->count, count) : found->count;
        sort_findings(found, longest_first);
    }
    return slow->has_failed ? wick_fail_memory(err) : WICK_OK;
}

void slow_free(struct slow *slow)
{
    paths_free(&slow->paths);
    interner_free(&slow->texts);
    interner_free(&slow->thread_ids);
    vec_for_each (place, &slow->places)
        vec_free(&place->best);
    vec_free(&slow->places);
    vec_for_each (thread, &slow->threads)
        vec_free(&thread->runs);
    vec_free(&slow->threads);
    for (size_t sort = 0; sort < SLOW_SORTS; sort++)
        vec_free(&slow->found[sort]);
}
