/* entry.h: the bytes of one waiting upload. Every later release must read this version.
 *
 *      0   8  "WICKSPL\n"
 *      8   4  The version, 1. Numbers are little-endian.
 *     12   4  How many parts have arrived.
 *     16   2  Strikes: how often it failed while later uploads went through.
 *     18   2  Crashes: how often in a row a process began to read it, and never finished encoding.
 *     20   4  The complement of the words at 12 and 16, exclusive-ored. All three are rewritten.
 *     24   8  XXH64, with seed 0, of all that follows.
 *     32  16  The upload's id.
 *     48      Strings that end with NUL: the destination's identity, the kind, the service, each
 *             label's key and value, and an empty one. Then the profile, as gzipped pprof. */
#ifndef WICK_UPLOAD_SPOOL_ENTRY_H
#define WICK_UPLOAD_SPOOL_ENTRY_H

#include "upload/exporter.h"

enum { SPOOL_VERSION = 1 };

struct spool_entry {
    uint32_t n_arrived;
    uint16_t n_strikes, n_crashes;
    const char *identity;
    struct upload upload;

    byte_vec bytes; /* The strings point into these. */
    VEC(struct upload_label) labels;
    struct wick_profile *profile;
};

/* `pprof` is the upload's profile, serialized. Returns false if memory ran out. */
bool spool_entry_encode(const char *identity, const struct upload *upload, const byte_vec *pprof,
                        byte_vec *bytes);

/* Fills in the counts from the entry's `bytes`. Fails with WICK_ERR_FORMAT if they are damaged, and
 * with WICK_ERR_LIMIT if they are of a newer version. */
int spool_entry_read_header(struct spool_entry *entry, struct wick_error *err);

/* Fills in all of it, and fails likewise. The caller frees the entry either way. */
int spool_entry_decode(struct spool_entry *entry, struct wick_error *err);

/* Rewrites the counts in the entry's file. */
bool spool_entry_save_counts(const struct spool_entry *entry, int fd);

void spool_entry_free(struct spool_entry *entry);

/* The hash that the format uses, which never changes. */
uint64_t spool_hash(const void *bytes, size_t size);

#endif
