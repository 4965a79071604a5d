/* values.h: changes whole columns of a profile's values. None of these drops a sample. */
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

#endif
