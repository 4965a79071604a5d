/* sum.h: adds one profile's comments and samples, and what they refer to, to a sum. */
#ifndef WICK_PROFILE_MERGE_SUM_H
#define WICK_PROFILE_MERGE_SUM_H

#include "profile/merge/align.h"
#include "profile/merge/fingerprint.h"
#include "profile/string_set.h"

struct sum {
    struct wick_profile *profile;
    struct interner mapping_keys; /* Number N is the key of the mapping with id N + 1. */
    struct fingerprint_table locations;
    struct string_set comments;
    bool is_one_window; /* Otherwise it drops the comment that numbers a window. */
};

enum sum_mode {
    SUM_ADD,
    SUM_SUBTRACT,
    SUM_SUBTRACT_LABELLED, /* Also gives each sample the label of a base. */
};

/* The alignment has been applied. An error fails the sum's profile. */
void sum_add(struct sum *sum, const struct wick_profile *input, const struct alignment *alignment,
             enum sum_mode mode);

/* Leaves the sum zeroed. */
void sum_free(struct sum *sum);

#endif
