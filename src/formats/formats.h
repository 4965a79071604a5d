/* formats.h: the formats that wick reads, told apart by their content. */
#ifndef WICK_FORMATS_FORMATS_H
#define WICK_FORMATS_FORMATS_H

#include "profile/gzip.h"

/* Both functions get bytes that are already inflated, and never none. */
struct format {
    const char *name;
    /* Judges by the start alone, so that a damaged file still gets its own format's error. */
    bool (*recognises)(const uint8_t *bytes, size_t size);
    profile_parser *parse;
};

extern const struct format format_pprof;

/* Reads any format, gzipped or not. On failure `*profile` is NULL. */
int formats_parse(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                  struct wick_error *err);

#endif
