/* model.c: a profile's life, and reading it through the public interface. */
#include "profile/model.h"

#include "base/error.h"

#include <stdio.h>

struct wick_profile *wick_profile_new(void)
{
    struct wick_profile *const profile = calloc(1, sizeof *profile);
    if (!profile)
        return NULL;
    if (interner_add_text(&profile->strings, "") == INTERNER_NONE) {
        wick_profile_free(profile);
        return NULL;
    }
    for (size_t i = 0; i < PROFILE_N_TEXTS; i++)
        profile->texts[i] = profile_intern(profile, NULL);
    return profile;
}

void wick_profile_free(struct wick_profile *profile)
{
    if (!profile)
        return;
    interner_free(&profile->strings);
    vec_free(&profile->comments);
    vec_free(&profile->types);
    vec_free(&profile->mappings);
    vec_free(&profile->functions);
    vec_free(&profile->locations);
    vec_free(&profile->lines);
    vec_free(&profile->samples);
    vec_free(&profile->frames);
    vec_free(&profile->values);
    vec_free(&profile->labels);
    profile_drop_indexes(profile);
    free(profile);
}

void profile_drop_indexes(struct wick_profile *profile)
{
    hash_index_free(&profile->mapping_index);
    hash_index_free(&profile->function_index);
    hash_index_free(&profile->location_index);
    hash_index_free(&profile->sample_index);
}

bool id_tables_init(struct id_tables *tables, const struct wick_profile *profile)
{
    const size_t n_mappings = profile->mappings.count + 1;
    const size_t n_functions = profile->functions.count + 1;
    wick_id *const ids =
        calloc(n_mappings + n_functions + profile->locations.count + 1, sizeof *ids);
    if (ids)
        *tables = (struct id_tables){ids, ids + n_mappings, ids + n_mappings + n_functions};
    return ids != NULL;
}

void id_tables_free(struct id_tables *tables)
{
    free(tables->mappings);
}

bool profile_allocated(struct wick_profile *profile, bool succeeded)
{
    if (!succeeded && profile_is_sound(profile))
        (void)wick_fail_memory(&profile->failure);
    return succeeded;
}

const char *profile_intern(struct wick_profile *profile, const char *text)
{
    const uint32_t number = text && *text ? interner_add_text(&profile->strings, text) : 0;
    const bool added = profile_allocated(profile, number != INTERNER_NONE);
    return interner_text(&profile->strings, added ? number : 0);
}

size_t wick_profile_count(const struct wick_profile *profile, enum wick_profile_table table)
{
    switch (table) {
    case WICK_PROFILE_SAMPLE_TYPES:
        return profile->types.count;
    case WICK_PROFILE_SAMPLES:
        return profile->samples.count;
    case WICK_PROFILE_MAPPINGS:
        return profile->mappings.count;
    case WICK_PROFILE_LOCATIONS:
        return profile->locations.count;
    case WICK_PROFILE_FUNCTIONS:
        return profile->functions.count;
    case WICK_PROFILE_COMMENTS:
        return profile->comments.count;
    }
    return 0;
}

int64_t wick_profile_get_number(const struct wick_profile *profile, enum wick_profile_number field)
{
    return (size_t)field < PROFILE_N_NUMBERS ? profile->numbers[field] : 0;
}

const char *wick_profile_get_text(const struct wick_profile *profile, enum wick_profile_text field)
{
    return (size_t)field < PROFILE_N_TEXTS ? profile->texts[field] : NULL;
}

const char *wick_profile_get_comment(const struct wick_profile *profile, size_t index)
{
    return index < profile->comments.count ? profile->comments.items[index] : NULL;
}

bool wick_profile_get_sample_type(const struct wick_profile *profile, size_t index,
                                  struct wick_value_type *type)
{
    if (index >= profile->types.count)
        return false;
    *type = profile->types.items[index];
    return true;
}

bool wick_profile_get_mapping(const struct wick_profile *profile, wick_id id,
                              struct wick_mapping *mapping)
{
    if (!id_is_within(id, profile->mappings.count))
        return false;
    *mapping = profile->mappings.items[id - 1];
    return true;
}

bool wick_profile_get_function(const struct wick_profile *profile, wick_id id,
                               struct wick_function *function)
{
    if (!id_is_within(id, profile->functions.count))
        return false;
    *function = profile->functions.items[id - 1];
    return true;
}

bool wick_profile_get_location(const struct wick_profile *profile, wick_id id,
                               struct wick_location *location)
{
    if (!id_is_within(id, profile->locations.count))
        return false;
    *location = profile_location(profile, id - 1);
    return true;
}

bool wick_profile_get_sample(const struct wick_profile *profile, size_t index,
                             struct wick_sample *sample)
{
    if (index >= profile->samples.count)
        return false;
    *sample = profile_sample(profile, index);
    return true;
}

struct type_list profile_list_types(const struct wick_profile *profile)
{
    struct type_list list = {"none"};
    size_t used = 0;
    for (size_t i = 0; i < profile->types.count && used < sizeof list.text; i++)
        used += (size_t)snprintf(list.text + used, sizeof list.text - used, "%s%s", i ? ", " : "",
                                 profile->types.items[i].type);
    return list;
}

int wick_profile_find_sample_type(const struct wick_profile *profile, const char *name,
                                  size_t *index, struct wick_error *err)
{
    if (profile->types.count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "the profile has no sample types");

    const char *const wanted = name ? name : profile->texts[WICK_PROFILE_DEFAULT_SAMPLE_TYPE];
    for (size_t i = 0; *wanted && i < profile->types.count; i++) {
        if (strcmp(profile->types.items[i].type, wanted) == 0) {
            *index = i;
            return WICK_OK;
        }
    }
    if (name)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no sample type '%s'; the profile has %s", name,
                         profile_list_types(profile).text);
    *index = profile->types.count - 1;
    return WICK_OK;
}
