/* wick/spans.h: exact counts and self time of named stretches of code. See wick.h for what holds
 * for every call. */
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

enum { WICK_SPAN_NAMES_ONLY = 1 }; /* Its stack is the enclosing spans' names alone. */

struct wick_span_options {
    size_t size;
    uint32_t flags;
    uint32_t skip_frames;              /* Of wrappers around the call. */
    struct wick_span_profile *profile; /* NULL for the process's. */
};

struct wick_span wick_span_begin(const char *name);
struct wick_span wick_span_begin_with(const char *name, const struct wick_span_options *options);
void wick_span_end(struct wick_span span);

/* Returns NULL while no profiling runs. Threads may share one. */
struct wick_span_profile *wick_span_profile_new(void);

/* Gives the spans that have ended since the last take. */
int wick_span_profile_take(struct wick_span_profile *profile, struct wick_bytes *pprof,
                           struct wick_error *err);

void wick_span_profile_free(struct wick_span_profile *profile);

WICK_API_END

#endif
