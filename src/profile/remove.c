#include "profile/remove.h"

/* Moves a range's items down to the end of what is kept so far, which `*kept` counts. */
static struct index_range keep_range(void *items, size_t item_size, struct index_range range,
                                     size_t *kept)
{
    if (range.count > 0 && range.first != *kept)
        memmove((char *)items + *kept * item_size, (char *)items + range.first * item_size,
                range.count * item_size);
    range.first = (uint32_t)*kept;
    *kept += range.count;
    return range;
}

void remove_gap_before_sample(struct wick_profile *profile, size_t index)
{
    const struct profile_sample sample = profile->samples.items[index];
    const size_t n_types = profile->types.count;
    memmove(profile->values.items + profile->values.count, profile->values.items + index * n_types,
            n_types * sizeof(int64_t));
    profile->values.count += n_types;
    profile->samples.items[profile->samples.count++] = (struct profile_sample){
        keep_range(profile->frames.items, sizeof(wick_id), sample.frames, &profile->frames.count),
        keep_range(profile->labels.items, sizeof(struct wick_label), sample.labels,
                   &profile->labels.count),
    };
}

void remove_samples(struct wick_profile *profile, sample_editor *edit, void *context)
{
    const size_t count = profile->samples.count;
    profile->samples.count = profile->values.count = 0;
    profile->frames.count = profile->labels.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct index_range *const frames = &profile->samples.items[i].frames;
        struct wick_sample sample = profile_sample(profile, i);
        if (edit(&sample, range_items(&profile->frames, *frames), context)) {
            frames->count = (uint32_t)sample.n_locations;
            remove_gap_before_sample(profile, i);
        }
    }
    hash_index_free(&profile->sample_index);
}

bool sample_is_zero(const struct wick_sample *sample)
{
    for (size_t i = 0; i < sample->n_values; i++)
        if (sample->values[i] != 0)
            return false;
    return true;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the signature is `sample_editor`
static bool has_value(struct wick_sample *sample, wick_id *stack, void *context)
{
    (void)stack;
    (void)context;
    return !sample_is_zero(sample);
}

bool remove_zero_samples(struct wick_profile *profile)
{
    const size_t before = profile->samples.count;
    remove_samples(profile, has_value, NULL);
    return profile->samples.count < before;
}

/* Keeps the entries whose id is marked in `ids`, and replaces each mark with the new id. */
static void keep_marked(void *items, size_t item_size, size_t *count, wick_id *ids)
{
    size_t kept = 0;
    for (uint32_t i = 0; i < *count; i++)
        if (ids[i + 1])
            ids[i + 1] = keep_range(items, item_size, (struct index_range){i, 1}, &kept).first + 1;
    ids[0] = 0;
    *count = kept;
}

static void remove_locations(struct wick_profile *profile, wick_id *ids)
{
    vec_for_each (frame, &profile->frames)
        ids[*frame] = 1;
    keep_marked(profile->locations.items, sizeof(struct profile_location),
                &profile->locations.count, ids);
    vec_for_each (frame, &profile->frames)
        *frame = ids[*frame];

    size_t n_lines = 0;
    vec_for_each (location, &profile->locations)
        location->lines =
            keep_range(profile->lines.items, sizeof(struct wick_line), location->lines, &n_lines);
    profile->lines.count = n_lines;
}

static void remove_functions(struct wick_profile *profile, wick_id *ids)
{
    vec_for_each (line, &profile->lines)
        ids[line->function] = 1;
    keep_marked(profile->functions.items, sizeof(struct wick_function), &profile->functions.count,
                ids);
    vec_for_each (line, &profile->lines)
        line->function = ids[line->function];
}

static void remove_mappings(struct wick_profile *profile, wick_id *ids)
{
    if (profile->mappings.count > 0)
        ids[1] = 1;
    vec_for_each (location, &profile->locations)
        ids[location->mapping] = 1;
    keep_marked(profile->mappings.items, sizeof(struct wick_mapping), &profile->mappings.count,
                ids);
    vec_for_each (location, &profile->locations)
        location->mapping = ids[location->mapping];
}

bool remove_unused(struct wick_profile *profile)
{
    struct id_tables ids;
    if (!id_tables_init(&ids, profile))
        return false;
    remove_locations(profile, ids.locations);
    remove_functions(profile, ids.functions);
    remove_mappings(profile, ids.mappings);
    id_tables_free(&ids);
    profile_drop_indexes(profile);
    return true;
}
