/* fold.h: shrinks a profile without changing the total of any series.
 *
 * The heaviest samples stay whole. The others lose their trace links, and then as many frames at
 * the leaf end as it takes. */
#ifndef WICK_UPLOAD_SERIES_FOLD_H
#define WICK_UPLOAD_SERIES_FOLD_H

#include <wick/profile.h>

enum { CHUNK_MAX_SAMPLES = 16000 };

/* Replaces the profile if it has too many samples, or takes more than `max_bytes` as plain pprof.
 * No value may be negative. */
int chunk_fold(struct wick_profile **profile, size_t max_bytes, struct wick_error *err);

#endif
