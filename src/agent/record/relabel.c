#include "agent/record/relabel.h"

#include <string.h>

static void copy_header(struct wick_profile *copy, const struct wick_profile *profile)
{
    struct wick_value_type type;
    for (size_t i = 0; wick_profile_get_sample_type(profile, i, &type); i++)
        wick_profile_add_sample_type(copy, type.type, type.unit);
    for (enum wick_profile_number field = WICK_PROFILE_TIME_NS; field <= WICK_PROFILE_PERIOD;
         field++)
        wick_profile_set_number(copy, field, wick_profile_get_number(profile, field));
    for (enum wick_profile_text field = WICK_PROFILE_PERIOD_TYPE; field <= WICK_PROFILE_DOC_URL;
         field++)
        wick_profile_set_text(copy, field, wick_profile_get_text(profile, field));
    for (size_t i = 0; i < wick_profile_count(profile, WICK_PROFILE_COMMENTS); i++)
        wick_profile_add_comment(copy, wick_profile_get_comment(profile, i));
}

/* Returns whether every entry kept its id. */
static bool copy_tables(struct wick_profile *copy, const struct wick_profile *profile)
{
    bool is_same = true;
    struct wick_mapping mapping;
    for (wick_id id = 1; wick_profile_get_mapping(profile, id, &mapping); id++)
        is_same &= wick_profile_add_mapping(copy, &mapping) == id;
    struct wick_function function;
    for (wick_id id = 1; wick_profile_get_function(profile, id, &function); id++)
        is_same &= wick_profile_add_function(copy, &function) == id;
    struct wick_location location;
    for (wick_id id = 1; wick_profile_get_location(profile, id, &location); id++)
        is_same &= wick_profile_add_location(copy, &location) == id;
    return is_same;
}

static bool has_key(const struct wick_sample *sample, const char *key)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, key) == 0)
            return true;
    return false;
}

struct wick_profile *relabel(const struct wick_profile *profile, const struct upload_label *labels,
                             size_t n_labels)
{
    struct wick_profile *const copy = wick_profile_new();
    copy_header(copy, profile);
    if (!copy_tables(copy, profile) || wick_profile_validate(profile, NULL) != WICK_OK) {
        wick_profile_free(copy);
        return NULL;
    }
    struct wick_label all[WICK_PROFILE_MAX_LABELS];
    struct wick_sample sample;
    for (size_t i = 0; wick_profile_get_sample(profile, i, &sample); i++) {
        for (size_t own = 0; own < sample.n_labels; own++)
            all[own] = sample.labels[own];
        sample.labels = all;
        for (size_t added = 0; added < n_labels && sample.n_labels < WICK_PROFILE_MAX_LABELS;
             added++)
            if (!has_key(&sample, labels[added].key))
                all[sample.n_labels++] =
                    (struct wick_label){.key = labels[added].key, .text = labels[added].value};
        wick_profile_append_sample(copy, &sample);
    }
    return copy;
}
