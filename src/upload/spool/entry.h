/* entry.h: the bytes of one waiting upload. Every later release must read each version.
 *
 *      0   8  "WICKSPL\n"
 *      8   4  The version, 1 or 2. Numbers are little-endian.
 *     12   4  How many parts have arrived.
 *     16   2  Strikes: how often it failed while later uploads went through.
 *     18   2  Crashes, in version 1: how often in a row a process died while encoding it.
 *     20   4  The complement of the words at 12 and 16, exclusive-ored. All three are rewritten.
 *     24   8  XXH64, with seed 0, of all that follows.
 *     32  16  The upload's id.
 *     48      Strings that end with NUL: the destination's identity, the kind, the service, each
 *             label's key and value, and an empty one. Then the content, gzipped.
 *
 * The content of version 2 is the requests' bodies, as a repeated protobuf field. That of version 1
 * is the profile, as pprof, which must be encoded for each attempt. */
#ifndef WICK_UPLOAD_SPOOL_ENTRY_H
#define WICK_UPLOAD_SPOOL_ENTRY_H

#include "upload/exporter.h"

enum { SPOOL_VERSION = 2 };

struct spool_entry {
    uint32_t version, n_arrived;
    uint16_t n_strikes, n_crashes;
    const char *identity;
    struct upload upload; /* Has a profile only in version 1, */
    upload_parts parts;   /* which has none of these. */

    byte_vec bytes; /* The strings point into these. */
    VEC(struct upload_label) labels;
    struct wick_profile *profile;
};

/* Each returns false if memory ran out. The caller frees what they fill either way. */
bool spool_entry_pack(const upload_parts *parts, byte_vec *content);
bool spool_entry_encode(const char *identity, const struct upload *upload, const byte_vec *content,
                        byte_vec *bytes);

/* Fills in the version and counts from the entry's `bytes`. Fails with WICK_ERR_FORMAT if they are
 * damaged, and with WICK_ERR_LIMIT if they are of a newer version. */
int spool_entry_read_header(struct spool_entry *entry, struct wick_error *err);

/* Fills in all of it, and fails likewise. The caller frees the entry either way. */
int spool_entry_decode(struct spool_entry *entry, struct wick_error *err);

/* Rewrites the counts in the entry's file. */
bool spool_entry_save_counts(const struct spool_entry *entry, int fd);

void spool_entry_free(struct spool_entry *entry);

/* The hash that the format uses, which never changes. */
uint64_t spool_hash(const void *bytes, size_t size);

#endif
