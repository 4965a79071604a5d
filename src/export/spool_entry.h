/* spool_entry.h: the bytes of one waiting upload. Every later release must read this version.
 *
 *      0   8  "WICKSPL\n"
 *      8   4  The version, 1. Numbers are little-endian.
 *     12   4  How many parts have arrived.
 *     16   4  Strikes: how often it failed while later uploads went through.
 *     20   4  The complement of those two, exclusive-ored. These three are rewritten in place.
 *     24   8  XXH64, with seed 0, of all that follows.
 *     32  16  The upload's id.
 *     48      Strings that end with NUL: the destination's identity, the kind, the service, each
 *             label's key and value, and an empty one. Then the profile, as gzipped pprof. */
#ifndef WICK_EXPORT_SPOOL_ENTRY_H
#define WICK_EXPORT_SPOOL_ENTRY_H

#include "export/exporter.h"

enum { SPOOL_VERSION = 1 };

struct spool_entry {
    uint32_t n_arrived, n_strikes;
    const char *identity;
    struct upload upload;

    byte_vec bytes; /* The strings point into these. */
    VEC(struct upload_label) labels;
    struct wick_profile *profile;
};

/* `pprof` is the upload's profile, serialized. Returns false if memory ran out. */
bool spool_entry_encode(const char *identity, const struct upload *upload, const byte_vec *pprof,
                        byte_vec *bytes);

/* Fills in the entry from its `bytes`. Fails with WICK_ERR_FORMAT if they are damaged, and with
 * WICK_ERR_LIMIT if they are of a newer version. The caller frees the entry either way. */
int spool_entry_decode(struct spool_entry *entry, struct wick_error *err);

/* Rewrites the counts in the entry's file. */
bool spool_entry_save_counts(const struct spool_entry *entry, int fd);

void spool_entry_free(struct spool_entry *entry);

/* The hash that the format uses, which never changes. */
uint64_t spool_hash(const void *bytes, size_t size);

#endif
