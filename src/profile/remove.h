/* remove.h: takes samples, frames and unused entries out of a profile, in place. */
#ifndef WICK_PROFILE_REMOVE_H
#define WICK_PROFILE_REMOVE_H

#include "profile/model.h"

/* Returns whether to keep the sample. `stack` is its locations, writable. The editor may put a
 * shorter stack at the start of that, and lower `n_locations` to match. */
typedef bool sample_editor(struct wick_sample *sample, wick_id *stack, void *context);

void remove_samples(struct wick_profile *profile, sample_editor *edit, void *context);

/* Moves a sample that lies past the end of the tables, which were cut short, onto their end. */
void remove_gap_before_sample(struct wick_profile *profile, size_t index);

bool sample_is_zero(const struct wick_sample *sample);

/* Returns whether there were any. */
bool remove_zero_samples(struct wick_profile *profile);

/* Removes the locations, functions and mappings that no sample leads to, but for the first mapping,
 * and renumbers the rest. Returns false, having changed nothing, if memory ran out. */
bool remove_unused(struct wick_profile *profile);

#endif
