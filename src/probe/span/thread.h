/* thread.h: each thread's open spans. The memory passes to a later thread, and is never
 * unmapped. In a forked child it is all zero. */
#ifndef WICK_PROBE_SPAN_THREAD_H
#define WICK_PROBE_SPAN_THREAD_H

#include "probe/span/index.h"
#include "unwind/unwind.h"

#include <wick/spans.h>

enum { SPAN_MAX_THREADS = 1 << 16, SPAN_RECENT_LABELS = 64 };

struct open_span {
    _Atomic uint64_t serial;    /* 0 once it has ended. */
    _Atomic uint64_t abandoned; /* Equals `serial` if another thread has ended it. */
    struct open_span *next;     /* The one begun before it; or the next spare one. */
    struct open_span *parent;   /* The nearest of those in its profile. */
    struct wick_span_profile *profile;
    struct site_amount *total;
    uint64_t start_ns, inner_ns;
    site_id path;
};

struct span_thread {
    uint32_t generation;      /* Of the arena that the rest is for. */
    uint32_t number;          /* From 1; 0 in a forked child. */
    struct span_index *index; /* NULL if there is none to be had. */
    volatile bool is_busy;    /* In a call, which a handler or an allocator may interrupt. */

    uint64_t first_serial, last_serial; /* Of this thread's spans. */
    uint64_t own_ns; /* Spent by the probe inside open spans, whose clock stood still meanwhile. */
    struct open_span *newest, *spare;
    size_t n_used; /* Of `spans`. */

    uint32_t name_version;
    site_id name_site;
    struct recent_labels {
        uint64_t identity;
        site_id site;
    } labels[SPAN_RECENT_LABELS];

    struct open_span spans[SPAN_MAX_OPEN];

    /* The latest serials of spans that ended with an enclosing one. */
    size_t n_cut_short;
    uint64_t cut_short[SPAN_MAX_OPEN];

    struct unwind_places places;
    uint64_t frames[ARENA_MAX_FRAMES];
};

extern PROBE_LOCAL struct span_thread *current_span_thread;

/* Readies the calling thread for the present arena. Returns NULL if there is no memory. */
struct span_thread *span_thread_prepare(void);

/* The thread that has or last had that number, or NULL. */
struct span_thread *span_thread_find(uint32_t number);

#endif
