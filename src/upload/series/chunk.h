/* chunk.h: turns an upload into profiles that pass Pyroscope's default limits, which hold for its
 * OTLP receiver too. Their totals add up to the upload's.
 *
 * A window is split, and a snapshot is folded (series/fold.h). */
#ifndef WICK_UPLOAD_SERIES_CHUNK_H
#define WICK_UPLOAD_SERIES_CHUNK_H

#include "upload/series/profile_name.h"
#include "upload/series/series.h"

struct chunk {
    const struct upload *upload;
    const struct series *series; /* Has the service's name and the labels of the whole upload. */
    struct profile_name name;
    /* Its strings are UTF-8, its labels are text, each location has a name, and no two samples are
     * alike. No value is negative: those of TYPE are under TYPE_negative, without their sign. */
    const struct wick_profile *profile;
    size_t number; /* From 0. */
};

/* Appends the chunk's requests. */
typedef int chunk_encoder(const struct chunk *chunk, upload_parts *parts, struct wick_error *err);

/* Encodes each chunk. With `copies_mappings`, they leave room for a copy of each mapping for each
 * sample that uses it, which the server makes of OTLP before it applies its limits. */
int chunks_encode(struct series *series, const struct upload *upload, bool copies_mappings,
                  chunk_encoder *encode, upload_parts *parts, struct wick_error *err);

/* A UUID for a chunk's sample type. */
void chunk_id(const struct chunk *chunk, size_t type, uint8_t id[static 16]);

#endif
