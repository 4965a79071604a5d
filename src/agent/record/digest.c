#include "agent/record/digest.h"

#include "base/hash_index.h"
#include "profile/bookkeeping.h"

#include <string.h>

static uint64_t digest_location(const struct wick_profile *profile, wick_id id)
{
    struct wick_location location = {0};
    struct wick_function function = {.name = ""};
    wick_profile_get_location(profile, id, &location);
    if (location.n_lines > 0)
        wick_profile_get_function(profile, location.lines[0].function, &function);
    return hash_pair(location.address, hash_text(function.name));
}

uint64_t digest_samples(const struct wick_profile *profile)
{
    uint64_t sum = 0;
    struct wick_sample sample;
    for (size_t i = 0; wick_profile_get_sample(profile, i, &sample); i++) {
        uint64_t hash = hash_bytes(sample.values, sample.n_values * sizeof *sample.values);
        for (size_t depth = 0; depth < sample.n_locations; depth++)
            hash = hash_pair(hash, digest_location(profile, sample.locations[depth]));
        for (size_t at = 0; at < sample.n_labels; at++) {
            const struct wick_label *label = &sample.labels[at];
            hash = hash_pair(hash_pair(hash, hash_text(label->key)),
                             hash_pair(hash_text(label->text), (uint64_t)label->number));
        }
        sum += hash;
    }
    return sum;
}

uint64_t digest_comments(const struct wick_profile *profile)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < wick_profile_count(profile, WICK_PROFILE_COMMENTS); i++)
        if (!comment_is_bookkeeping(wick_profile_get_comment(profile, i)))
            sum += hash_text(wick_profile_get_comment(profile, i));
    return sum;
}
