/* align.h: brings a sum and its next input to the same sample types and units. */
#ifndef WICK_PROFILE_MERGE_ALIGN_H
#define WICK_PROFILE_MERGE_ALIGN_H

#include "profile/model.h"

/* What turns the values of each side into the finer of their two units. */
struct conversion {
    int64_t sum;
    int64_t input;
};

struct column {
    size_t in_sum;
    size_t in_input;
    struct conversion factors;
};

struct alignment {
    VEC(struct column) columns; /* The types that both have, in the sum's order. */
    struct conversion period;
};

/* Fails with WICK_ERR_ARGUMENT if the two cannot be merged. The caller frees `columns` either way.
 */
int alignment_plan(struct alignment *alignment, const struct wick_profile *sum,
                   const struct wick_profile *input, struct wick_error *err);

/* Cuts the sum to the common types, converts it, and merges the input's header into its own. An
 * error fails the sum. */
void alignment_apply(const struct alignment *alignment, struct wick_profile *sum,
                     const struct wick_profile *input);

#endif
