/* values.h: sums and changes whole columns of a profile's values. None of these drops a sample. */
#ifndef WICK_PROFILE_VALUES_H
#define WICK_PROFILE_VALUES_H

#include "profile/model.h"

/* Fails with WICK_ERR_LIMIT. */
int values_overflow(const char *type, struct wick_error *err);

/* Takes a factor for each sample type. Changes nothing on failure. */
int values_scale(struct wick_profile *profile, const double *factors, struct wick_error *err);

/* Keeps the sample types with these indexes. Returns false, having changed nothing, if memory ran
 * out. */
bool values_select(struct wick_profile *profile, const size_t *columns, size_t count);

double values_total(const struct wick_profile *profile, size_t column);

/* Of one sample type. */
struct sums {
    int64_t net;       /* With signs. In a comparison, the change. */
    int64_t magnitude; /* Without signs, so no other sum of these samples is larger. */
    int64_t before;    /* The magnitude of the base's samples. */
};

/* Fails if the magnitude overflows. */
int sums_take(struct sums *sums, const struct wick_profile *profile, size_t type_index,
              struct wick_error *err);

/* What shares are taken of: in a comparison, the base. */
static inline int64_t sums_whole(struct sums sums)
{
    return sums.before ?: sums.magnitude;
}

/* Whether it is one of the base's, in a comparison. */
bool sample_is_base(const struct wick_sample *sample);

/* Its label "pid", or 0. */
int64_t sample_pid(const struct wick_sample *sample);
/* Adds each sample's pid, if it has one, as an int64_t. Returns false if memory ran out. */
bool profile_list_pids(const struct wick_profile *profile, struct interner *pids);

#endif
