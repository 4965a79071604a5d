/* profile.h: the totals of a separate span profile. They are private memory, and refer to the
 * paths in the arena. No function takes a lock. */
#ifndef WICK_PROBE_SPAN_PROFILE_H
#define WICK_PROBE_SPAN_PROFILE_H

#include "probe/ledger.h"

#include <wick/spans.h>

/* Keeps it from being freed. Returns false, with no hold, if it is of another arena. */
bool span_profile_hold(struct wick_span_profile *profile, uint32_t generation);

/* Takes NULL too. */
void span_profile_release(struct wick_span_profile *profile);

/* The total never moves. Without room for it, it is that of the lost spans. */
struct site_amount *span_profile_total(struct wick_span_profile *profile, site_id path,
                                       site_id labels);

#endif
