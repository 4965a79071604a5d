/* sections.h: puts what a selection gives into a page's profile, with its events. */
#ifndef WICK_VIEWER_SECTIONS_H
#define WICK_VIEWER_SECTIONS_H

#include "viewer/page_profile.h"
#include "viewer/timeline.h"

/* The times files whose events one answer holds: some two million. web/loader.js knows it too. */
enum { SECTIONS_MAX_TIMES_BYTES = 8 << 20 };

/* Each fills `bytes` with a page's profile. The first that the user sees must have the sample type
 * that was asked for, and gets warnings about the filters. */

/* One section, for the inputs or the bases. */
int sections_write_one(const struct selection *selection, bool is_base, bool wants_events,
                       bool is_first, byte_vec *bytes, struct wick_error *err);

/* A section for each bar of the timeline. The newest have their events. */
int sections_write_bars(const struct selection *selection, const struct timeline *timeline,
                        bool is_first, byte_vec *bytes, struct wick_error *err);

#endif
