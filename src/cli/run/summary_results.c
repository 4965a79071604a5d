#include "cli/run/summary_results.h"

#include "agent/record/recording.h"
#include "base/clock.h"
#include "base/file_time.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/command.h"
#include "collect/caveats.h"
#include "input/input.h"
#include "report/print/shorten.h"
#include "report/wrappers.h"

#include <inttypes.h>
#include <sys/wait.h>
#include <wick/profile_edit.h>

enum {
    TOP_ROWS = 5,

    FEW_SAMPLES = 20,
    DESCRIBED_CUSTOMS = 3,
    NOTABLE_HEAP_BYTES = 4 * 1024 * 1024,
    NOTABLE_RESIDENT_BYTES = 32 * 1024 * 1024,
};

static const struct top *top_of(const struct results *results, const struct kind *kind)
{
    return &results->tops[kind_find(kind->name, strlen(kind->name))];
}

static bool has_caveat(const struct top *top)
{
    vec_for_each (comment, &top->comments.entries)
        if (!text_starts_with(comment->bytes, COMMENT_SERVICE))
            return true;
    return false;
}

static void print_too_short(const struct summary *summary, struct usage usage)
{
    const int64_t period_ns = (int64_t)summary->plan->settings.cpu_period_ns;
    cli_note("no samples: the command used %s of CPU, and wick takes one every %s of it. Give it "
             "more work%s.",
             units_format(usage.user_ns + usage.system_ns, "nanoseconds").text,
             units_format(period_ns, "nanoseconds").text,
             summary->plan->hz < MAX_HZ ? ", or raise the rate with --hz 10000" : "");
}

static void print_cpu(const struct summary *summary, struct usage usage, const struct top *top)
{
    const int64_t period_ns = (int64_t)summary->plan->settings.cpu_period_ns;
    const int64_t samples = top->total / period_ns;

    if (samples > 0) {
        cli_note("%s of CPU in %s, from %s sample%s at %.0f Hz%s",
                 units_format(top->total, top->unit).text,
                 units_format(top->duration_ns, "nanoseconds").text,
                 units_format(samples, "count").text, samples == 1 ? "" : "s",
                 1e9 / (double)period_ns,
                 samples < FEW_SAMPLES ? " (too few to trust: run longer, or raise --hz)" : "");
        top_print_summary(top, TOP_ROWS, stderr);
    } else if (top->type && summary->plan->target) {
        cli_note("no CPU samples: it was idle");
    } else if (top->type && !has_caveat(top) && summary->command_is_sampled) {
        print_too_short(summary, usage);
    }
}

/* After a kill, who held the memory; otherwise one line, if there was much. Returns the kind that
 * is worth a look, or NULL. */
static const struct kind *print_memory(const struct supervisor *supervisor,
                                       const struct results *results)
{
    const struct top *heap = top_of(results, &kind_heap);
    const struct top *peak = top_of(results, &kind_peak);
    bool was_killed = WIFSIGNALED(supervisor->status) && WTERMSIG(supervisor->status) != SIGINT &&
                      WTERMSIG(supervisor->status) != SIGTERM;
    was_killed |= results->saw_death;
    if (heap->total > 0 && (was_killed || !top_of(results, &kind_cpu)->type)) {
        cli_note("%s of heap was live at the end, held by:",
                 units_format(heap->total, "bytes").text);
        top_print_summary(heap, TOP_ROWS, stderr);
        return &kind_heap;
    }
    if (peak->total < NOTABLE_HEAP_BYTES || peak->rows.count == 0)
        return NULL;
    char subject[64] = "the heap peaked at";
    if (results->n_peaks > 1)
        snprintf(subject, sizeof subject, "the heap peaks of %zu processes add up to",
                 results->n_peaks);
    cli_note("%s %s, %s of it from %s", subject, units_format(peak->total, "bytes").text,
             units_percent(peak->rows.items[0].flat, peak->total).text,
             shorten_for_sentence(peak->rows.items[0].name).text);
    return &kind_peak;
}

/* One line, for the process that was largest, if it was large. Returns whether the heap fails to
 * explain it. */
static bool print_highwater(const struct results *results)
{
    const struct top *top = top_of(results, &kind_highwater);
    if (top->total < NOTABLE_RESIDENT_BYTES || top->rows.count == 0)
        return false;
    cli_note("the resident size%s peaked at %s, %s of it in %s",
             results->n_highwaters > 1 ? " of the largest process" : "",
             units_format(top->total, "bytes").text,
             units_percent(top->rows.items[0].flat, top->total).text,
             shorten_for_sentence(top->rows.items[0].name).text);
    return top->total > 2 * top_of(results, &kind_peak)->total;
}

/* One line, if much memory was touched. Returns whether it was. */
static bool print_faults(const struct top *faults)
{
    if (faults->total < NOTABLE_HEAP_BYTES || faults->rows.count == 0)
        return false;
    cli_note("page faults brought in %s, %s of it for %s",
             units_format(faults->total, "bytes").text,
             units_percent(faults->rows.items[0].flat, faults->total).text,
             shorten_for_sentence(faults->rows.items[0].name).text);
    return true;
}

/* One line, if locks held threads up for a tenth of the run. Returns whether they did. */
static bool print_contention(const struct top *mutex)
{
    if (mutex->total == 0 || mutex->total < mutex->duration_ns / 10 || mutex->rows.count == 0)
        return false;
    cli_note("threads waited %s for locks, %s of it while %s held them",
             units_format(mutex->total, mutex->unit).text,
             units_percent(mutex->rows.items[0].flat, mutex->total).text,
             shorten_for_sentence(mutex->rows.items[0].name).text);
    return true;
}

/* A line for the spans, and for each of the first few custom profiles that hold something. Returns
 * the first kind that got one, or NULL. */
static const struct kind *print_own_kinds(const struct results *results)
{
    const struct top *spans = top_of(results, &kind_spans);
    const struct kind *first = spans->total > 0 && spans->rows.count > 0 ? &kind_spans : NULL;
    if (first)
        cli_note("spans took %s, %s of it in %s itself",
                 units_format(spans->total, spans->unit).text,
                 units_percent(spans->rows.items[0].flat, spans->total).text,
                 shorten_for_sentence(spans->rows.items[0].name).text);
    for (size_t i = MAX_KINDS, n_described = 0; i < MAX_FILES && n_described < DESCRIBED_CUSTOMS;
         i++) {
        const struct top *top = &results->tops[i];
        if (top->total == 0 || top->rows.count == 0)
            continue;
        cli_note("%s: %s held at the end, %s of it by %s", results->kinds[i]->name,
                 units_format(top->total, top->unit).text,
                 units_percent(top->rows.items[0].flat, top->total).text,
                 shorten_for_sentence(top->rows.items[0].name).text);
        first = first ?: results->kinds[i];
        n_described++;
    }
    return first;
}

/* Each once, though several profiles have it. */
static void print_comments(const struct summary *summary, const struct results *results,
                           bool with_resident_size)
{
    struct interner seen = {0};
    interner_add_text(&seen, summary->said ?: "");
    for (size_t i = 0; i < MAX_FILES; i++) {
        vec_for_each (comment, &results->tops[i].comments.entries) {
            const size_t n_seen = seen.entries.count;
            if (interner_add_text(&seen, comment->bytes) >= n_seen &&
                !text_starts_with(comment->bytes, COMMENT_SERVICE) &&
                !text_starts_with(comment->bytes, COMMENT_UNSEEN) &&
                (with_resident_size || !text_starts_with(comment->bytes, COMMENT_RESIDENT)))
                cli_note("%s", comment->bytes);
        }
    }
    interner_free(&seen);
}

/* Quotes the folder, so that the line can be pasted into a shell. */
static void print_next(const char *folder, const struct kind *kind)
{
    char *const word = text_shell_word(folder);
    cli_note("next: wick top%s%s%s%s", kind == &kind_cpu ? "" : " --kind ",
             kind == &kind_cpu ? "" : kind->name, *folder ? " " : "", word ?: folder);
    free(word);
}

/* With `keeps_largest`, it takes the others out of the profile. */
static size_t count_processes(struct wick_profile *profile, bool keeps_largest)
{
    struct top by_pid = {.label = "pid"};
    const size_t count = top_add(&by_pid, profile, NULL, NULL) == WICK_OK ? by_pid.rows.count : 0;
    char label[32];
    if (keeps_largest && count > 1) {
        snprintf(label, sizeof label, "pid=%s", by_pid.rows.items[0].name);
        wick_profile_filter(profile,
                            &(struct wick_filter){.size = sizeof(struct wick_filter),
                                                  .labels = &(const char *){label},
                                                  .n_labels = 1},
                            NULL, NULL);
    }
    top_free(&by_pid);
    return count;
}

static void find_hints(struct results *results, const struct kind *kind,
                       struct wick_profile *profile)
{
    if (kind == &kind_cpu && profile)
        hints_find(&results->cpu_hints, top_of(results, kind), &(struct report){.profile = profile},
                   TOP_ROWS);
}

static void read_top(struct results *results, size_t place)
{
    const struct kind *kind = results->kinds[place];
    struct top *const top = &results->tops[place];
    struct wick_profile *profile;
    struct wick_error err;
    int status = source_read(results->paths[place], &profile, &err);
    if (status == WICK_OK && kind == &kind_peak)
        results->n_peaks = count_processes(profile, false);
    if (status == WICK_OK && kind == &kind_highwater)
        results->n_highwaters = count_processes(profile, true);
    if (status == WICK_OK && (kind->traits & KIND_OF_ALLOCATIONS))
        status = wrappers_skip(profile, &err);
    if (status != WICK_OK || top_add(top, profile, NULL, &err) != WICK_OK) {
        cli_fail(&err);
        top_free(top);
    }
    find_hints(results, kind, profile);
    wick_profile_free(profile);
}

/* Names the first file with something in it, and the others by their kinds. */
static void print_files(const struct summary *summary, const struct results *results,
                        const struct kind *notable)
{
    char others[MAX_FILES * sizeof ", " + MAX_FILES * CUSTOM_NAME_BYTES] = "";
    int first = -1;
    for (int i = 0; i < MAX_FILES; i++) {
        const size_t used = strlen(others);
        /* That a custom profile ended empty is news too. */
        const bool is_named = results->tops[i].total > 0 || (i >= MAX_KINDS && results->kinds[i]);
        if (is_named && first >= 0)
            snprintf(others + used, sizeof others - used, "%s %s", used ? "," : ", and beside it",
                     results->kinds[i]->name);
        else if (is_named)
            first = i;
    }
    if (first < 0)
        return;
    const char *folder = summary->directory_was_named ? summary->directory->path : "";
    cli_note("wrote %s%s", results->paths[first], others);
    print_next(folder, results->kinds[first]);
    if (notable && notable != results->kinds[first])
        print_next(folder, notable);
}

static void print_windows(const struct summary *summary, const struct results *results,
                          const struct kind *notable)
{
    const char *path = summary->directory->path;
    if (results->n_windows == 0 && results->has_nothing_to_write) {
        cli_note("nothing was written: %s", summary->plan->schedule.starts_disabled
                                                ? "profiling was never enabled or triggered"
                                                : "the command ended before the first window");
        return;
    }
    if (results->n_windows == 0)
        cli_note("the command ended before the first window, so %s has only its last state", path);
    else
        cli_note("%s window%s went to %s", units_format(results->n_windows, "count").text,
                 results->n_windows == 1 ? "" : "s", path);
    const char *folder = summary->directory_was_named ? path : "";
    if (top_of(results, &kind_cpu)->type)
        print_next(folder, &kind_cpu);
    if (notable)
        print_next(folder, notable);
}

/* Adds up the run's windows of each kind that the summary describes, or the last of very many. */
static void read_windows(const struct summary *summary, const struct run_state *state,
                         struct results *results)
{
    const struct kind *const described[] = {&kind_cpu, &kind_mutex, &kind_spans, &kind_faults};
    for (size_t i = 0; i < ARRAY_COUNT(described); i++) {
        const int place = kind_place(described[i]);
        char *const path = results->paths[place];
        struct wick_merger *const merger = wick_merger_new();
        struct wick_profile *sum = NULL;
        int64_t duration_ns = 0;
        for (const struct recent_window *window = state->recent;
             window < state->recent + RECENT_WINDOWS; window++) {
            struct wick_profile *profile = NULL;
            const int64_t time_ns = window->file_times_ns[place];
            /* A file that has been deleted since takes its time with it. */
            if (time_ns == 0 || (snprintf(path, PATH_MAX, "%s/%s-%s.pb.gz",
                                          summary->directory->path, described[i]->name,
                                          file_time_format(time_ns / NS_PER_MS).text) < PATH_MAX &&
                                 source_read(path, &profile, NULL) == WICK_OK &&
                                 wick_merger_add(merger, profile, NULL) == WICK_OK))
                duration_ns += window->duration_ns;
            wick_profile_free(profile);
        }
        path[0] = '\0';
        if (wick_merger_take(merger, &sum, NULL) == WICK_OK &&
            top_add(&results->tops[place], sum, NULL, NULL) != WICK_OK)
            top_free(&results->tops[place]);
        results->tops[place].duration_ns = duration_ns;
        find_hints(results, described[i], sum);
        wick_profile_free(sum);
        wick_merger_free(merger);
    }
    if (results->n_windows > RECENT_WINDOWS)
        cli_note("in the last %s:",
                 units_format(top_of(results, &kind_cpu)->duration_ns, "nanoseconds").text);
}

void summary_print_results(const struct summary *summary, const struct supervisor *supervisor,
                           struct results *results)
{
    if (results->is_divided)
        read_windows(summary, supervisor->standby.state, results);
    else if (results->has_nothing_to_write)
        cli_note("nothing was written: the command used no spans or custom profiles, and "
                 "--profiles asks for no other kind");
    for (size_t i = 0; i < MAX_FILES; i++)
        if (results->paths[i][0])
            read_top(results, i);
    const struct usage usage =
        summary->plan->target ? supervisor->standby.state->usage : supervisor->usage;
    print_cpu(summary, usage, top_of(results, &kind_cpu));
    for (size_t i = 0; i < results->cpu_hints.count; i++)
        cli_note("hint: %s", results->cpu_hints.texts[i]);
    if (results->is_finishing && !results->has_nothing_to_write)
        cli_note("the kernel counted %s user, %s system and %s page faults%s",
                 units_format(usage.user_ns, "nanoseconds").text,
                 units_format(usage.system_ns, "nanoseconds").text,
                 units_format(usage.n_faults, "count").text,
                 top_of(results, &kind_cpu)->total >
                         2 * (usage.user_ns + usage.system_ns) + NS_PER_SECOND / 10
                     ? ", without processes that nobody waited for"
                     : "");
    const struct kind *notable = print_memory(supervisor, results);
    if (print_highwater(results) && notable != &kind_heap)
        notable = &kind_highwater;
    notable = print_faults(top_of(results, &kind_faults)) && !notable ? &kind_faults : notable;
    const bool was_contended = print_contention(top_of(results, &kind_mutex));
    const struct kind *own = print_own_kinds(results);
    print_comments(summary, results, notable == &kind_heap);
    if (was_contended && notable != &kind_heap)
        notable = &kind_mutex;
    if (results->is_divided)
        print_windows(summary, results, notable ?: own);
    else
        print_files(summary, results, notable ?: own);
    for (size_t i = 0; i < MAX_FILES; i++)
        top_free(&results->tops[i]);
}
