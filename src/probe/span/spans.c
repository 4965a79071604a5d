/* spans.c: begins and ends spans (wick/spans.h). A beginning finds the span's total, so that an end
 * has only to add to it. */
#include "probe/intervals.h"
#include "probe/label/labels.h"
#include "probe/span/profile.h"
#include "probe/span/stack.h"
#include "probe/span/thread.h"

#include <time.h>

enum { SHARDS = 16, PLACE_BITS = 8 };
_Static_assert(SPAN_MAX_OPEN == 1 << PLACE_BITS, "a serial ends with its span's place");

/* The words of a `struct wick_span`. The first is the generation above the thread's number. */
enum { OWNER, SERIAL };

static const struct wick_span no_span;

static inline uint64_t now_ns(void)
{
    const uint64_t scale = probe.settings.cycle_scale;
    if (scale != 0)
        return (uint64_t)((unsigned __int128)machine_cycles() * scale >> 32);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static inline uint64_t serial_of(const struct open_span *span)
{
    return atomic_load_explicit(&span->serial, memory_order_relaxed);
}

static inline bool is_abandoned(const struct open_span *span)
{
    return atomic_load_explicit(&span->abandoned, memory_order_relaxed) == serial_of(span);
}

static inline void remove_span(struct span_thread *thread, struct open_span **link)
{
    struct open_span *const span = *link;
    *link = span->next;
    span->next = thread->spare;
    thread->spare = span;
    atomic_store_explicit(&span->serial, 0, memory_order_relaxed);
    if (span->profile)
        span_profile_release(span->profile);
}

/* Leaves its self time to its parent. Nothing inside it may be open. */
static void drop_span(struct span_thread *thread, struct open_span **link)
{
    if ((*link)->parent)
        (*link)->parent->inner_ns += (*link)->inner_ns;
    remove_span(thread, link);
}

__attribute__((cold, noinline)) static void
report_slow(const struct span_thread *thread, const struct open_span *span, uint64_t elapsed_ns)
{
    if (span->profile)
        return;
    const char *const site = (const char *)span->total - offsetof(struct site, allocated);
    intervals_report(COUNTER_UNTIMED_SPANS,
                     (struct interval_record){.site = (site_id)(site - thread->index->store),
                                              .length_ns = elapsed_ns,
                                              .count_parts = SITE_OBJECT_PARTS,
                                              .amount_ns = elapsed_ns - span->inner_ns});
}

static inline void record_span(struct span_thread *thread, struct open_span **link, uint64_t end_ns)
{
    const struct open_span *const span = *link;
    /* The counters of two processors may differ a little. */
    const uint64_t measured = (int64_t)(end_ns - span->start_ns) > 0 ? end_ns - span->start_ns : 0;
    const uint64_t elapsed = measured > span->inner_ns ? measured : span->inner_ns;
    atomic_fetch_add_explicit(&span->total->object_parts, SITE_OBJECT_PARTS, memory_order_relaxed);
    atomic_fetch_add_explicit(&span->total->bytes, elapsed - span->inner_ns, memory_order_relaxed);
    if (elapsed >= SPAN_SLOW_NS)
        report_slow(thread, span, elapsed);
    if (span->parent)
        span->parent->inner_ns += elapsed;
    remove_span(thread, link);
}

/* The innermost open span of a profile. Abandoned ones on the way are dropped. */
static inline struct open_span *innermost(struct span_thread *thread,
                                          const struct wick_span_profile *profile)
{
    struct open_span **link = &thread->newest;
    while (*link) {
        if ((*link)->profile != profile)
            link = &(*link)->next;
        else if (is_abandoned(*link))
            drop_span(thread, link);
        else
            break;
    }
    return *link;
}

/* Frees the places of abandoned spans, whatever their profile, and wherever they lie. */
static void sweep(struct span_thread *thread)
{
    for (struct open_span **link = &thread->newest; *link;) {
        const struct open_span *const span = *link;
        if (!is_abandoned(span)) {
            link = &(*link)->next;
            continue;
        }
        for (struct open_span *inner = thread->newest; inner != span; inner = inner->next)
            if (inner->parent == span)
                inner->parent = span->parent;
        drop_span(thread, link);
    }
}

static inline struct open_span *take_place(struct span_thread *thread)
{
    if (!thread->spare && thread->n_used < SPAN_MAX_OPEN)
        return &thread->spans[thread->n_used++];
    if (!thread->spare)
        sweep(thread);
    struct open_span *const span = thread->spare;
    if (span)
        thread->spare = span->next;
    return span;
}

static inline site_id find_labels(struct span_thread *thread)
{
    const uint64_t identity = labels_identity();
    if (identity == 0)
        return 0;
    struct recent_labels *const recent = &thread->labels[(identity >> 32) % SPAN_RECENT_LABELS];
    if (recent->identity != identity) {
        const struct span_index_key key = {.first = identity, .item = SPAN_LABELS};
        *recent = (struct recent_labels){identity, span_index_get(thread->index, key, NULL)};
    }
    return recent->site;
}

static inline site_id find_thread_name(struct span_thread *thread)
{
    if (thread->name_site == 0 || thread->name_version != own_name.version) {
        const char *const name = thread_name_get();
        thread->name_version = own_name.version;
        thread->name_site = span_index_text(thread->index, name) ?: SPAN_PATH_LOST;
    }
    return thread->name_site;
}

/* As room runs out it does without labels and the thread's name, and at last without the path. */
static inline struct site_amount *find_total(struct span_thread *thread, site_id path,
                                             bool *is_whole)
{
    const struct span_key key = {path, find_labels(thread), find_thread_name(thread),
                                 thread->number % SHARDS};
    site_id total = span_index_total(thread->index, &key);
    if (total == 0) {
        *is_whole = false;
        total = span_index_total(thread->index, &(struct span_key){.path = path});
    }
    return span_index_amount(thread->index, total);
}

static inline void describe(struct span_thread *thread, struct open_span *span, const char *name,
                            const struct wick_span_options *options,
                            const struct span_caller *caller)
{
    struct span_index *const index = thread->index;
    struct span_path path = {span->parent ? span->parent->path : 0,
                             span_index_text(index, name && *name ? name : "[unnamed]"), 0};
    bool is_whole = true;
    if (!(options->flags & WICK_SPAN_NAMES_ONLY)) {
        const struct span_frames stack =
            span_stack_walk(caller, options->skip_frames, &thread->places, thread->frames);
        path.stack = stack.count > 0 ? span_index_stack(index, &stack) : 0;
        is_whole = path.stack != 0;
    }
    span->path = (path.name != 0 ? span_index_path(index, &path) : 0) ?: SPAN_PATH_LOST;
    span->total = span->profile ? span_profile_total(span->profile, span->path, find_labels(thread))
                                : find_total(thread, span->path, &is_whole);
    /* If recording stopped meanwhile, that is why, and the span will not be recorded at all. */
    if ((!is_whole || span->path == SPAN_PATH_LOST) && probe_is_active() &&
        thread->generation == probe.generation)
        probe_count(COUNTER_SPANS_WITHOUT_ROOM, 1);
}

static inline struct wick_span open_span(struct span_thread *thread, const char *name,
                                         const struct wick_span_options *options,
                                         const struct span_caller *caller)
{
    const bool is_nested = thread->newest != NULL;
    const uint64_t entered_ns = is_nested ? now_ns() : 0;
    if (options->profile && !span_profile_hold(options->profile, thread->generation))
        return no_span;
    struct open_span *const span = take_place(thread);
    if (!span) {
        span_profile_release(options->profile);
        probe_count(COUNTER_SPANS_TOO_DEEP, 1);
        return no_span;
    }
    span->profile = options->profile;
    span->parent = innermost(thread, span->profile);
    describe(thread, span, name, options, caller);

    const uint64_t serial = ++thread->last_serial << PLACE_BITS | (uint64_t)(span - thread->spans);
    atomic_store_explicit(&span->serial, serial, memory_order_relaxed);
    span->inner_ns = 0;
    span->next = thread->newest;
    thread->newest = span;

    const uint64_t left_ns = now_ns();
    if (is_nested)
        thread->own_ns += left_ns - entered_ns;
    span->start_ns = left_ns - thread->own_ns;
    return (struct wick_span){{(uint64_t)thread->generation << 32 | thread->number, serial}};
}

/* The fields that the caller's struct has. */
static inline struct wick_span_options read_options(const struct wick_span_options *given)
{
    struct wick_span_options options = {0};
    if (given && given->size >= offsetof(struct wick_span_options, profile)) {
        options.flags = given->flags;
        options.skip_frames = given->skip_frames;
    }
    if (given && given->size >= sizeof options)
        options.profile = given->profile;
    return options;
}

__attribute__((noinline)) static struct wick_span begin(const char *name,
                                                        const struct wick_span_options *given,
                                                        uint64_t return_address, uint64_t sp,
                                                        uint64_t fp)
{
    const struct wick_span_options options = read_options(given);
    struct span_thread *thread = current_span_thread;
    if ((!options.profile && !(probe.settings.records & RECORDS_SPANS)) ||
        (thread && thread->is_busy))
        return no_span;
    if (!thread || thread->generation != probe.generation)
        thread = span_thread_prepare();
    if (!thread || !thread->index)
        return no_span;

    thread->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    const struct wick_span span =
        open_span(thread, name, &options, &(struct span_caller){return_address, sp, fp});
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = false;
    return span;
}

struct wick_span wick_span_begin(const char *name)
{
    if (!probe_is_active())
        return no_span;
    const struct span_caller caller = SPAN_CALLER();
    return begin(name, NULL, caller.return_address, caller.sp, caller.fp);
}

struct wick_span wick_span_begin_with(const char *name, const struct wick_span_options *options)
{
    if (!probe_is_active())
        return no_span;
    const struct span_caller caller = SPAN_CALLER();
    return begin(name, options, caller.return_address, caller.sp, caller.fp);
}

/* Its own thread drops it when it next looks. */
static void end_elsewhere(uint32_t number, uint64_t serial)
{
    struct span_thread *const owner = span_thread_find(number);
    struct open_span *const span = owner ? &owner->spans[serial % SPAN_MAX_OPEN] : NULL;
    if (span && span->serial == serial)
        span->abandoned = serial;
    probe_count(COUNTER_SPANS_ON_OTHER_THREAD, 1);
}

/* One that was cut short has been counted as out of order already. */
static void end_again(struct span_thread *thread, uint64_t serial)
{
    for (size_t i = 0; i < SPAN_MAX_OPEN; i++) {
        if (thread->cut_short[i] == serial) {
            thread->cut_short[i] = 0;
            return;
        }
    }
    probe_count(COUNTER_SPANS_ENDED_TWICE, 1);
}

/* Ends what is open inside `span`, and returns the link to it. */
static struct open_span **end_inner(struct span_thread *thread, const struct open_span *span,
                                    uint64_t end_ns)
{
    struct open_span **link = &thread->newest;
    while (*link != span) {
        if ((*link)->profile != span->profile) {
            link = &(*link)->next;
        } else if (is_abandoned(*link)) {
            drop_span(thread, link);
        } else {
            thread->cut_short[thread->n_cut_short++ % SPAN_MAX_OPEN] = serial_of(*link);
            probe_count(COUNTER_SPANS_OUT_OF_ORDER, 1);
            record_span(thread, link, end_ns);
        }
    }
    return link;
}

__attribute__((noinline)) static void end(uint64_t owner, uint64_t serial)
{
    if (owner >> 32 != probe.generation || !probe_is_active())
        return;
    struct span_thread *const thread = current_span_thread;
    if (!thread || thread->generation != owner >> 32 || thread->number != (uint32_t)owner ||
        serial >> PLACE_BITS < thread->first_serial) {
        end_elsewhere((uint32_t)owner, serial);
        return;
    }
    if (thread->is_busy)
        return;
    const uint64_t end_ns = now_ns() - thread->own_ns;
    const struct open_span *const span = &thread->spans[serial % SPAN_MAX_OPEN];
    if (serial_of(span) != serial || is_abandoned(span)) {
        end_again(thread, serial);
        return;
    }
    thread->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    record_span(thread, thread->newest == span ? &thread->newest : end_inner(thread, span, end_ns),
                end_ns);
    atomic_signal_fence(memory_order_seq_cst);
    thread->is_busy = false;
}

void wick_span_end(struct wick_span span)
{
    if (span.opaque[SERIAL] != 0)
        end(span.opaque[OWNER], span.opaque[SERIAL]);
}
