/* page_profile.h: profiles in the form that web/decode.js reads. Only the page that the same build
 * wrote reads it, so it is no stored format.
 *
 * It is gzip of varints. A list is its length and then its items; a text is a number in the first.
 *
 *     the bytes of all texts, each followed by a NUL
 *     whether a profile that is compared with this one is first scaled to its total
 *     the default sample type
 *     types:      type, unit, whether every section has it, whether it measures a state
 *     functions:  name, label or "" for the same, file, module, and its name in other builds:
 *                 "" for the same, or "[]" if it is only an address
 *     runs:       a list of function, and twice the line plus 1 for system code. All but the
 *                 first are inlined.
 *     nodes:      the distance back to the parent, run. Node 0, the root, is left out.
 *     label sets: a list of key, value
 *     sections:   its bar's start, its own start and its end, in ms; its duration in us;
 *                 the number of windows; a list of comments; a list of file, build id;
 *                 for each type, the whole before filtering;
 *                 for each type, its sampling: model, count type, amount type, interval, remedy;
 *                 a list of samples: node, label set, a value for each type;
 *                 0 if it has only sums, or else when its events begin, in ms plus 1;
 *                 the number of its events, and a list of threads: pid, tid, a list of events.
 *     an event:   its start in us, from the end of the thread's last or the section's start;
 *                 its length in us; its sample; its count; its amount, less the last instant's, or
 *                 for a stretch in us and less its length.
 *
 * Values and differences are zigzagged. A sample's node is relative to the previous sample's. */
#ifndef WICK_VIEWER_PAGE_PROFILE_H
#define WICK_VIEWER_PAGE_PROFILE_H

#include "profile/pprof/wire.h"
#include "times/times.h"
#include "viewer/page_stacks.h"

/* One profile, or one stretch of a timeline. Sections share their functions and stacks. */
struct page_section {
    const struct wick_profile *profile;
    int64_t bar_ns; /* Where it begins on a timeline, or 0. */
    struct period extent;
    bool has_events; /* Those added since the last section are all that it has times for. */
    size_t n_windows;
    const int64_t *wholes; /* By sample type: what 100% is. */
};

struct page_type {
    uint32_t type, unit;
    bool is_common;
};

/* A zeroed one is empty. */
struct page_profile {
    bool normalizes;

    struct page_stacks stacks;
    VEC(struct page_type) types; /* The first section's. */
    uint32_t default_type;
    struct interner label_sets; /* Of pairs of texts. */
    struct wire_writer sections;
    size_t n_sections;

    /* For the next section. An event's sample is a number in `rows`. */
    struct times times;
    struct interner rows; /* Of a node and a label set. */
};

/* Adds a window's events, as far as they are in the period, to the next section. */
int page_profile_add_events(struct page_profile *page, const struct wick_profile *profile,
                            const struct times *times, struct period period,
                            struct wick_error *err);

/* After a failure, `page` is fit only to be freed. */
int page_profile_add(struct page_profile *page, const struct page_section *section,
                     struct wick_error *err);

/* Fills `bytes`, which starts empty and which the caller frees either way. */
int page_profile_write(const struct page_profile *page, byte_vec *bytes, struct wick_error *err);

void page_profile_free(struct page_profile *page);

#endif
