/* span_profile.h: reads the totals of a span profile that a process keeps apart. */
#ifndef WICK_COLLECT_SOURCES_PROBE_SPAN_PROFILE_H
#define WICK_COLLECT_SOURCES_PROBE_SPAN_PROFILE_H

#include "collect/process.h"
#include "collect/take.h"

#include <wick/profile.h>

/* Takes the payload of a REQUEST_SPAN_PROFILE, which is not trusted. Returns NULL on failure. */
struct take *span_profile_read(struct process *process, const void *payload, size_t size,
                               struct wick_error *err);

#endif
