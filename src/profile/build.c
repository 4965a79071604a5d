/* build.c: the builders. Each appends its entry, and takes it off again if it has a duplicate. */
#include "profile/build.h"

#include "base/error.h"
#include "profile/duplicates.h"
#include "profile/remove.h"
#include "profile/validate.h"

/* `vec_append` for a source that may lie in the array itself, as an entry read back does. */
#define append_aliased(vec, source, n)                                                         \
    ({                                                                                         \
        const size_t at_ = ((uintptr_t)(source) - (uintptr_t)(vec)->items) / sizeof *(source); \
        vec_append(vec, at_ < (vec)->count ? (vec)->items + at_ : (source), n);                \
    })

static bool has_room(struct wick_profile *profile, size_t count, size_t limit, const char *what)
{
    return validate_limit(count, limit, what, &profile->failure) == WICK_OK;
}

/* Takes the last entry off a table of `*count` unless `duplicate` is that entry, and gives the id.
 */
static wick_id keep_if_new(const struct wick_profile *profile, size_t *count, size_t duplicate)
{
    if (duplicate != *count - 1)
        --*count;
    return profile_is_sound(profile) ? (wick_id)duplicate + 1 : 0;
}

void wick_profile_set_number(struct wick_profile *profile, enum wick_profile_number field,
                             int64_t number)
{
    if (!profile_is_sound(profile))
        return;
    if ((size_t)field < PROFILE_N_NUMBERS)
        profile->numbers[field] = number;
    else
        error_set(&profile->failure, WICK_ERR_ARGUMENT, "a profile has no number %d", (int)field);
}

void wick_profile_set_text(struct wick_profile *profile, enum wick_profile_text field,
                           const char *text)
{
    if (!profile_is_sound(profile))
        return;
    if ((size_t)field < PROFILE_N_TEXTS)
        profile->texts[field] = profile_intern(profile, text);
    else
        error_set(&profile->failure, WICK_ERR_ARGUMENT, "a profile has no text %d", (int)field);
}

void wick_profile_add_sample_type(struct wick_profile *profile, const char *type, const char *unit)
{
    if (!profile_is_sound(profile) ||
        !has_room(profile, profile->types.count + 1, WICK_PROFILE_MAX_SAMPLE_TYPES, "sample types"))
        return;
    const struct wick_value_type own = {profile_intern(profile, type),
                                        profile_intern(profile, unit)};
    if (profile->samples.count > 0)
        error_set(&profile->failure, WICK_ERR_ARGUMENT,
                  "sample type '%s' was added after the first sample", own.type);
    else
        profile_allocated(profile, vec_push(&profile->types, own));
}

void wick_profile_add_comment(struct wick_profile *profile, const char *comment)
{
    if (!profile_is_sound(profile))
        return;
    const char *const own = profile_intern(profile, comment);
    vec_for_each (known, &profile->comments)
        if (*known == own)
            return;
    profile_allocated(profile, vec_push(&profile->comments, own));
}

wick_id wick_profile_add_mapping(struct wick_profile *profile, const struct wick_mapping *mapping)
{
    if (!profile_is_sound(profile) ||
        !has_room(profile, profile->mappings.count + 1, WICK_PROFILE_MAX_ENTRIES, "mappings"))
        return 0;
    struct wick_mapping own = *mapping;
    own.filename = profile_intern(profile, mapping->filename);
    own.build_id = profile_intern(profile, mapping->build_id);
    if (!profile_allocated(profile, vec_push(&profile->mappings, own)))
        return 0;
    return keep_if_new(profile, &profile->mappings.count, duplicate_of_last_mapping(profile));
}

wick_id build_function(struct wick_profile *profile, const struct wick_function *function)
{
    if (!profile_is_sound(profile) ||
        !has_room(profile, profile->functions.count + 1, WICK_PROFILE_MAX_ENTRIES, "functions") ||
        !profile_allocated(profile, vec_push(&profile->functions, *function)))
        return 0;
    return keep_if_new(profile, &profile->functions.count, duplicate_of_last_function(profile));
}

wick_id wick_profile_add_function(struct wick_profile *profile,
                                  const struct wick_function *function)
{
    if (!profile_is_sound(profile))
        return 0;
    const struct wick_function own = {
        .name = profile_intern(profile, function->name),
        .system_name = profile_intern(profile, function->system_name),
        .filename = profile_intern(profile, function->filename),
        .start_line = function->start_line,
    };
    return build_function(profile, &own);
}

wick_id wick_profile_add_location(struct wick_profile *profile,
                                  const struct wick_location *location)
{
    if (!profile_is_sound(profile) ||
        validate_location(profile, location, &profile->failure) != WICK_OK ||
        !has_room(profile, profile->locations.count + 1, WICK_PROFILE_MAX_ENTRIES, "locations") ||
        !has_room(profile, profile->lines.count + location->n_lines, UINT32_MAX, "lines"))
        return 0;
    const struct profile_location own = {
        .address = location->address,
        .lines = {(uint32_t)profile->lines.count, (uint32_t)location->n_lines},
        .mapping = location->mapping,
        .is_folded = location->is_folded,
    };
    if (!profile_allocated(profile,
                           append_aliased(&profile->lines, location->lines, location->n_lines) &&
                               vec_push(&profile->locations, own)))
        return 0;

    const size_t duplicate = duplicate_of_last_location(profile);
    if (duplicate != profile->locations.count - 1)
        profile->lines.count = own.lines.first;
    return keep_if_new(profile, &profile->locations.count, duplicate);
}

wick_id wick_profile_add_frame(struct wick_profile *profile, const char *name)
{
    const struct wick_function function = {.name = name};
    const struct wick_line line = {.function = wick_profile_add_function(profile, &function)};
    return wick_profile_add_location(profile,
                                     &(struct wick_location){.lines = &line, .n_lines = 1});
}

static void intern_label(struct wick_profile *profile, struct wick_label *label)
{
    label->key = profile_intern(profile, label->key);
    label->text = profile_intern(profile, label->text);
    label->unit = profile_intern(profile, *label->text ? NULL : label->unit);
    if (*label->text)
        label->number = 0;
}

static bool push_sample(struct wick_profile *profile, const struct wick_sample *sample)
{
    if (!has_room(profile, profile->samples.count + 1, WICK_PROFILE_MAX_ENTRIES, "samples") ||
        !has_room(profile, profile->frames.count + sample->n_locations, UINT32_MAX, "frames") ||
        !has_room(profile, profile->labels.count + sample->n_labels, UINT32_MAX, "labels"))
        return false;
    const struct profile_sample own = {
        .frames = {(uint32_t)profile->frames.count, (uint32_t)sample->n_locations},
        .labels = {(uint32_t)profile->labels.count, (uint32_t)sample->n_labels},
    };
    return profile_allocated(
        profile, append_aliased(&profile->frames, sample->locations, sample->n_locations) &&
                     append_aliased(&profile->values, sample->values, sample->n_values) &&
                     append_aliased(&profile->labels, sample->labels, sample->n_labels) &&
                     vec_push(&profile->samples, own));
}

void wick_profile_append_sample(struct wick_profile *profile, const struct wick_sample *sample)
{
    if (!profile_is_sound(profile) ||
        validate_sample(profile, sample, &profile->failure) != WICK_OK ||
        !push_sample(profile, sample))
        return;
    for (size_t i = profile->labels.count - sample->n_labels; i < profile->labels.count; i++)
        intern_label(profile, &profile->labels.items[i]);
}

/* Adds the last sample to its duplicate, and takes it off. */
static void merge_last_sample(struct wick_profile *profile, size_t duplicate)
{
    const size_t last = profile->samples.count - 1;
    if (duplicate == last)
        return;

    const size_t n_types = profile->types.count;
    int64_t *const sums = &profile->values.items[duplicate * n_types];
    for (size_t i = 0; i < n_types; i++)
        if (__builtin_add_overflow(sums[i], profile->values.items[last * n_types + i], &sums[i]))
            error_set(&profile->failure, WICK_ERR_LIMIT, "a sum of '%s' values overflows 64 bits",
                      profile->types.items[i].type);
    profile->frames.count = profile->samples.items[last].frames.first;
    profile->labels.count = profile->samples.items[last].labels.first;
    profile->values.count -= n_types;
    profile->samples.count--;
}

size_t build_add_sample(struct wick_profile *profile, const struct wick_sample *sample)
{
    wick_profile_append_sample(profile, sample);
    if (!profile_is_sound(profile))
        return 0;
    const size_t index = duplicate_of_last_sample(profile);
    merge_last_sample(profile, index);
    return index;
}

void wick_profile_add_sample(struct wick_profile *profile, const struct wick_sample *sample)
{
    build_add_sample(profile, sample);
}

void build_sample(struct wick_profile *profile, const struct wick_sample *sample)
{
    if (profile_is_sound(profile) &&
        validate_sample_shape(profile, sample, &profile->failure) == WICK_OK)
        push_sample(profile, sample);
}

void build_merge_samples(struct wick_profile *profile)
{
    const size_t first = profile->sample_index.count, count = profile->samples.count - first;
    if (!profile_is_sound(profile) || count == 0)
        return;
    uint64_t hashes[SAMPLE_BATCH];
    duplicates_prefetch_samples(profile, first, count, hashes);

    /* Each goes back on the end of those that are kept, which is never past where it lies. */
    profile->frames.count = profile->samples.items[first].frames.first;
    profile->labels.count = profile->samples.items[first].labels.first;
    profile->values.count = first * profile->types.count;
    profile->samples.count = first;
    for (size_t i = 0; i < count && profile_is_sound(profile); i++) {
        remove_gap_before_sample(profile, first + i);
        merge_last_sample(profile, duplicate_of_hashed_sample(profile, hashes[i]));
    }
}
