/* fold.h: shrinks a profile without changing the total of any series.
 *
 * The heaviest samples stay whole. The others lose their trace links, and then as many frames at
 * the leaf end as it takes. */
#ifndef WICK_UPLOAD_SERIES_FOLD_H
#define WICK_UPLOAD_SERIES_FOLD_H

#include <wick/profile.h>

enum {
    CHUNK_MAX_SAMPLES = 16000,
    CHUNK_MAX_BYTES = 1920 * 1024, /* A burst of 2 MiB, less the labels of the series. */
};

/* What the server's copies of its mappings add to a sample. */
size_t chunk_copied_bytes(const struct wick_profile *profile, const struct wick_sample *sample);

/* Replaces the profile if it has too many samples, or takes too many bytes as plain pprof. No value
 * may be negative. */
int chunk_fold(struct wick_profile **profile, bool copies_mappings, struct wick_error *err);

#endif
