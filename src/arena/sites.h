/* sites.h: the part of an arena's file that holds totals of memory and of waits, by stack.
 *
 * It is state and not a stream of events, so nothing can be dropped and become a false leak, and it
 * is current at the moment that the process dies. It starts on the page after the ring, and is
 * sparse: the probe maps it piece by piece. One thread at a time writes it. */
#ifndef WICK_ARENA_SITES_H
#define WICK_ARENA_SITES_H

#include "arena/layout.h"
#include "arena/settings.h"
#include "interpreters/functions.h"
#include "sys/machine.h"

enum {
    /* A sample stands for a fractional number of objects, so counts are in these parts of one. */
    SITE_OBJECT_PARTS = 1024,
    /* An interval below this asks for detail, and gets larger tables. */
    DETAILED_HEAP_INTERVAL = 32 * 1024,
    SITE_LOCK_OVERFLOW = 1, /* One lock too many to have its address kept. */
};

enum site_kind {
    SITE_HEAP,
    SITE_MAPPING,
    /* These use only `allocated`, for a count of waits and their nanoseconds. */
    SITE_HOLD_MUTEX,
    SITE_HOLD_RWLOCK,
    SITE_HOLD_FUTEX,
    SITE_WAIT_MUTEX,
    SITE_WAIT_RWLOCK,
    SITE_WAIT_CONDITION,
    SITE_WAIT_BARRIER,
    SITE_WAIT_JOIN,
    SITE_WAIT_SEMAPHORE,
    SITE_WAIT_FUTEX,
    SITE_SPAN, /* Its frames are a `struct span_key` (spans.h). */
    SITE_CUSTOM,
    SITE_TEXT,   /* Its frames are bytes, padded with NULs, which other sites refer to. */
    SITE_RANGES, /* Its frames are `struct site_range`s. */
    SITE_KINDS
};

struct site_amount {
    _Atomic uint64_t object_parts;
    _Atomic uint64_t bytes;
};

/* One of two independent estimates of the live heap (probe/memory/peak.h). */
enum { SITE_HALVES = 2 };

struct site_half {
    struct site_amount live;
    /* What was live at the peak, if `peak_number` is the store's. Otherwise the site has not
     * changed since that peak, and `live` is the answer. */
    struct site_amount at_peak;
    _Atomic uint64_t peak_number;
};

/* The moments at which the probe notes what is resident (probe/memory/resident.h). */
enum site_moment { MOMENT_HIGHWATER, MOMENT_EXIT, SITE_MOMENTS };

/* Where a mapping or a large block lies. An unused one is empty. */
struct site_range {
    uint64_t start, end;
    uint64_t bytes; /* Its part of its site's live total. */
    uint32_t site, next_free;
};

struct site {
    struct site_amount live;
    struct site_amount allocated; /* Ever. */
    struct site_half halves[SITE_HALVES];
    uint64_t resident_bytes[SITE_MOMENTS];
    uint32_t next : 31;      /* For the probe's index. */
    uint32_t backs_heap : 1; /* Heap blocks have been seen in its mappings. */

    /* The key, which never changes. A site with no frames holds what found the store full. */
    uint16_t n_frames;
    uint8_t kind;
    uint8_t truncated : 1;
    uint8_t thinning : 7; /* Of its heap samples, one in 2 to this power was kept. */
    char thread_name[ARENA_NAME_BYTES];
    uint64_t lock; /* Its place, packed as a frame is; SITE_LOCK_OVERFLOW; or 0. */
    /* The offsets of text sites in the store, or 0. */
    uint32_t labels;
    uint32_t custom; /* Which custom profile. For a wait, the heap site of its lock instead. */
    uint64_t frames[];
};

struct site_marks {
    uint64_t resident_bytes[SITE_MOMENTS]; /* The process's; 0 until the sites have theirs. */
    /* The rest is the probe's. */
    uint64_t first_most_bytes, grown_bytes, fallen_bytes;
    uint32_t first_free_range;
};

struct site_store {
    _Atomic uint64_t used;                      /* Bytes of `sites` that are complete. */
    _Atomic uint64_t live_bytes;                /* Of all sites. */
    _Atomic uint64_t peak_numbers[SITE_HALVES]; /* Each grows at a new peak. */
    struct site_marks marks;
    _Alignas(8) char sites[]; /* One after another. */
};

static inline size_t site_bytes(size_t n_frames)
{
    return sizeof(struct site) + n_frames * sizeof(uint64_t);
}

/* At the start of a page of any size, and the same on every processor. */
static inline size_t sites_offset(const struct settings *settings)
{
    enum { ALIGNMENT = 64 * 1024 };
    _Static_assert(ALIGNMENT % MAX_PAGE_BYTES == 0, "the sites are mapped by themselves");
    return (arena_bytes(settings->ring_words) + ALIGNMENT - 1) & -(size_t)ALIGNMENT;
}

static inline size_t sites_capacity(const struct settings *settings)
{
    return (size_t)(settings->heap_interval < DETAILED_HEAP_INTERVAL ? 512 : 16) << 20;
}

/* The names of interpreted functions follow the sites. */
static inline size_t functions_offset(const struct settings *settings)
{
    return sites_offset(settings) + sites_capacity(settings);
}

/* The file ends with room that only agents use: a log of the module records that they have read,
 * for the next agent if one is killed. Each has a word with its size before it. */
enum { MODULE_LOG_BYTES = 1 << 20 };

static inline size_t arena_file_bytes(const struct settings *settings)
{
    return functions_offset(settings) + FUNCTION_TABLE_BYTES + MODULE_LOG_BYTES;
}

#endif
