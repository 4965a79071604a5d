/* fingerprint.h: recognizes the locations that a sum already has, without reading the sum.
 *
 * Comparing a location field by field takes a dozen dependent cache misses, through its lines,
 * functions and strings. A 96-bit hash of all those takes one, which can be fetched ahead. The odds
 * that any two in a full table collide are 2^-47, and the hash is seeded anew for each sum. */
#ifndef WICK_PROFILE_MERGE_FINGERPRINT_H
#define WICK_PROFILE_MERGE_FINGERPRINT_H

#include "profile/model.h"

struct fingerprint {
    uint64_t low;
    uint32_t high;
    wick_id id; /* In the sum, or 0. */
};

/* A zeroed table is empty. */
struct fingerprint_table {
    struct fingerprint *slots;
    size_t n_slots; /* A power of two. */
    size_t count;
    uint64_t seed;
};

/* What two runs of a binary share, wherever it was loaded. */
struct mapping_key {
    uint64_t pages;
    uint64_t file_offset;
    const char *identity;
};

struct mapping_key mapping_key(const struct wick_mapping *mapping);

/* Gives the fingerprints of the input's locations by id, to free, and puts in `ids` the sum's id
 * for each that the table knows. Returns NULL if memory ran out. */
struct fingerprint *fingerprints_look_up(struct fingerprint_table *table,
                                         const struct wick_profile *input, wick_id *ids);

/* Returns false if memory ran out. */
bool fingerprints_add(struct fingerprint_table *table, struct fingerprint print);

#endif
