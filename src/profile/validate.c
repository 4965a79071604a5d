#include "profile/validate.h"

#include "base/error.h"

int validate_limit(size_t count, size_t limit, const char *what, struct wick_error *err)
{
    if (count > limit)
        return wick_fail(err, WICK_ERR_LIMIT, "more %s than the limit of %zu", what, limit);
    return WICK_OK;
}

static int fail_unknown(const char *what, wick_id id, struct wick_error *err)
{
    return wick_fail(err, WICK_ERR_FORMAT, "the profile has no %s with id %u", what, id);
}

int validate_location(const struct wick_profile *profile, const struct wick_location *location,
                      struct wick_error *err)
{
    if (validate_limit(location->n_lines, WICK_PROFILE_MAX_INLINE_DEPTH, "lines in a location",
                       err))
        return WICK_ERR_LIMIT;
    if (location->mapping > profile->mappings.count)
        return fail_unknown("mapping", location->mapping, err);
    for (size_t i = 0; i < location->n_lines; i++)
        if (!id_is_within(location->lines[i].function, profile->functions.count))
            return fail_unknown("function", location->lines[i].function, err);
    return WICK_OK;
}

int validate_sample_shape(const struct wick_profile *profile, const struct wick_sample *sample,
                          struct wick_error *err)
{
    if (validate_limit(sample->n_locations, WICK_PROFILE_MAX_DEPTH, "frames in a stack", err) ||
        validate_limit(sample->n_labels, WICK_PROFILE_MAX_LABELS, "labels on a sample", err))
        return WICK_ERR_LIMIT;
    if (profile->types.count == 0)
        return wick_fail(err, WICK_ERR_FORMAT, "there is a sample but no sample type");
    if (sample->n_values != profile->types.count)
        return wick_fail(err, WICK_ERR_FORMAT, "a sample has %zu values; the profile declares %zu",
                         sample->n_values, profile->types.count);
    return WICK_OK;
}

int validate_sample(const struct wick_profile *profile, const struct wick_sample *sample,
                    struct wick_error *err)
{
    const int status = validate_sample_shape(profile, sample, err);
    if (status != WICK_OK)
        return status;
    for (size_t i = 0; i < sample->n_locations; i++)
        if (!id_is_within(sample->locations[i], profile->locations.count))
            return fail_unknown("location", sample->locations[i], err);
    return WICK_OK;
}

int wick_profile_validate(const struct wick_profile *profile, struct wick_error *err)
{
    int status = validate_built(profile, err);
    for (size_t i = 0; status == WICK_OK && i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        status = validate_location(profile, &location, err);
    }
    for (size_t i = 0; status == WICK_OK && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        status = validate_sample(profile, &sample, err);
    }
    return status;
}
