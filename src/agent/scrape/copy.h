/* copy.h: copies samples into a profile whose addresses suit scrapers.
 *
 * Scrapers tell stacks apart by address alone, and real addresses do not serve: processes load one
 * binary in different places and different binaries in one place, and frames such as [lost] have
 * none. So a binary's place follows from a hash of its identity, and the address of a frame with no
 * binary from its name. Offsets into files stay true, and no real address is given away. */
#ifndef WICK_AGENT_SCRAPE_COPY_H
#define WICK_AGENT_SCRAPE_COPY_H

#include "profile/model.h"

enum { COPY_MAX_VALUES = 4 };

/* A profile in which an address has one location. Zero it, and give it a new profile. */
struct copy {
    struct wick_profile *profile;
    struct interner addresses; /* Number N is that of location N + 1. */
};

/* A new one with the header, comments and main binary of `from`, but no sample type. */
struct copy copy_begin(const struct wick_profile *from);

void copy_add_main_binary(struct copy *copy, const struct wick_profile *from);
void copy_add_types(struct copy *copy, const struct wick_profile *from);

/* Hands over the profile. */
struct wick_profile *copy_end(struct copy *copy);

uint64_t copy_address_of(const struct wick_profile *from, wick_id location);

/* Adds a sample whose stack is in `from`. */
void copy_sample(struct copy *copy, const struct wick_profile *from, struct wick_sample sample);

/* Leaves out the labels that name one process, thread or trace. `room` must hold
 * WICK_PROFILE_MAX_LABELS. */
void copy_keep_lasting_labels(struct wick_sample *sample, struct wick_label *room);

/* Adds every sample, with its values from column `first_value` on. */
void copy_samples(struct copy *copy, const struct wick_profile *from, size_t first_value,
                  bool keeps_all_labels);

#endif
