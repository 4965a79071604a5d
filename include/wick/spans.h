/* wick/spans.h: exact counts and self time of named stretches of code. See wick.h for what holds
 * for every call.
 *
 * A span counts when it ends, with the labels that its thread had when it began. Its self time is
 * its elapsed time, less that of the spans inside it on the same thread and in the same profile.
 *
 * Misuse is counted, and the `spans` profile's comments report it:
 * - Ending a span again does nothing.
 * - Ending a span ends those still open inside it, in its profile.
 * - A span that another thread ends, or whose thread ends first, is left out.
 * A span that is open across a fork ends in the parent only. One open across `wick_stop` is left
 * out.
 *
 * Limits: 256 spans open on a thread, and more are left out. Names are cut to 255 bytes. A process
 * has 8 MiB for its distinct names, stacks and totals. As that fills, new spans lose their labels,
 * then their stacks, then their names, but never their count or time. */
#ifndef WICK_SPANS_H
#define WICK_SPANS_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>
#include <wick/capture.h>

WICK_API_BEGIN

/* Opaque. Its size never changes. A zeroed one is a span that records nothing. */
struct wick_span {
    uint64_t opaque[2];
};

/* Spans kept apart from the process's `spans` profile, such as those of one request. */
struct wick_span_profile;

enum { WICK_SPAN_NAMES_ONLY = 1 }; /* No unwinding: it stands right on the enclosing span. */

struct wick_span_options {
    size_t size;
    uint32_t flags;
    uint32_t skip_frames;              /* Of wrappers around the call, unless inlined. */
    struct wick_span_profile *profile; /* NULL for the process's. */
};

/* A NULL or empty name becomes "[unnamed]". Unknown options are ignored. */
struct wick_span wick_span_begin(const char *name);
struct wick_span wick_span_begin_with(const char *name, const struct wick_span_options *options);
void wick_span_end(struct wick_span span);

/* Returns NULL while no profiling runs. Threads may share one. It records until profiling stops,
 * and not in a forked child. It grows with its distinct stacks and labels, up to 5 MiB. */
struct wick_span_profile *wick_span_profile_new(void);

/* Gives the spans that have ended since the last take. If it fails, they are kept. */
int wick_span_profile_take(struct wick_span_profile *profile, struct wick_bytes *pprof,
                           struct wick_error *err);

/* Spans that are still open in it may be ended afterwards. */
void wick_span_profile_free(struct wick_span_profile *profile);

WICK_API_END

#endif
