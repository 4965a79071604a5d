#include "report/info.h"

#include "base/error.h"
#include "profile/bookkeeping.h"
#include "profile/model.h"
#include "profile/string_set.h"
#include "report/labels.h"

#include <sys/param.h>

enum { MAX_EXAMPLES = 5 };

static int types_as_json(const struct wick_profile *profile, json_t **types, struct wick_error *err)
{
    *types = json_array();
    for (size_t i = 0; *types && i < profile->types.count; i++) {
        struct sums sums;
        const int status = sums_take(&sums, profile, i, err);
        if (status != WICK_OK) {
            json_decref(*types);
            return status;
        }
        const struct wick_value_type type = profile->types.items[i];
        *types = report_json_append(
            *types, json_pack("{s:o, s:o, s:I}", "type", report_json_text(type.type), "unit",
                              report_json_text(type.unit), "total", (json_int_t)sums.net));
    }
    return WICK_OK;
}

/* The keys, and the distinct values of each. */
struct census {
    struct string_set keys;
    struct interner pairs;
    json_t *entries; /* By the key's number. */
};

static bool count_label(struct census *census, const struct wick_label *label)
{
    uint32_t key;
    if (!string_set_add(&census->keys, label->key, &key))
        return false;
    if (key == json_array_size(census->entries) &&
        json_array_append_new(census->entries,
                              json_pack("{s:o, s:i, s:[]}", "key", report_json_text(label->key),
                                        "values", 0, "examples")) != 0)
        return false;

    /* A profile's equal strings have one address. */
    const uint64_t pair[] = {key, (uintptr_t)label->text, (uint64_t)label->number};
    const size_t n_known = census->pairs.entries.count;
    const uint32_t number = interner_add(&census->pairs, pair, sizeof pair);
    if (number != n_known)
        return number != INTERNER_NONE;

    const json_t *const entry = json_array_get(census->entries, key);
    json_t *const count = json_object_get(entry, "values");
    json_integer_set(count, json_integer_value(count) + 1);
    struct quantity digits;
    return json_integer_value(count) > MAX_EXAMPLES ||
           json_array_append_new(json_object_get(entry, "examples"),
                                 report_json_text(label_value(label, &digits))) == 0;
}

static json_t *labels_as_json(const struct wick_profile *profile)
{
    struct census census = {.entries = json_array()};
    bool counted = true;
    for (size_t i = 0; counted && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        for (size_t j = 0; counted && j < sample.n_labels; j++)
            counted = count_label(&census, &sample.labels[j]);
    }
    string_set_free(&census.keys);
    interner_free(&census.pairs);
    if (!counted)
        json_decref(census.entries);
    return counted ? census.entries : NULL;
}

static json_t *mappings_as_json(const struct wick_profile *profile)
{
    struct {
        json_int_t all, unnamed;
    } *const counts = calloc(profile->mappings.count + 1, sizeof *counts);
    if (!counts)
        return NULL;
    vec_for_each (location, &profile->locations) {
        counts[location->mapping].all++;
        counts[location->mapping].unnamed += location->lines.count == 0;
    }
    json_t *mappings = json_array();
    for (size_t i = 0; mappings && i < profile->mappings.count; i++) {
        const struct wick_mapping *const mapping = &profile->mappings.items[i];
        mappings = report_json_append(
            mappings, json_pack("{s:o, s:o, s:I, s:I}", "file", report_json_text(mapping->filename),
                                "build_id", report_json_text(mapping->build_id), "locations",
                                counts[i + 1].all, "unnamed_locations", counts[i + 1].unnamed));
    }
    free(counts);
    return mappings;
}

static json_t *comments_as_json(const struct wick_profile *profile)
{
    struct string_set seen = {0};
    json_t *comments = json_array();
    for (size_t i = 0; comments && i < profile->comments.count; i++) {
        const char *const comment = profile->comments.items[i];
        uint32_t number;
        if (comment_is_bookkeeping(comment))
            continue;
        if (!string_set_add(&seen, comment, &number))
            comments = report_json_append(comments, NULL);
        else if (number == json_array_size(comments))
            comments = report_json_append(comments, report_json_text(comment));
    }
    string_set_free(&seen);
    return comments;
}

int info_gather(const struct report *report, json_t **info, struct wick_error *err)
{
    const struct wick_profile *const profile = report->profile;
    json_t *types;
    const int status = types_as_json(profile, &types, err);
    if (status != WICK_OK)
        return status;
    json_int_t max_depth = 0, n_unnamed = 0;
    vec_for_each (sample, &profile->samples)
        max_depth = MAX(max_depth, sample->frames.count);
    vec_for_each (location, &profile->locations)
        n_unnamed += location->lines.count == 0;

    // clang-format off
    *info = json_pack(
        "{s:s, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o, s:I, s:I, s:I, s:I, s:I, s:o, s:o, s:o, s:o}",
        "format", report->format,
        "profiles", (json_int_t)report->n_profiles,
        "time_ns", (json_int_t)profile->numbers[WICK_PROFILE_TIME_NS],
        "duration_ns", (json_int_t)profile->numbers[WICK_PROFILE_DURATION_NS],
        "period", (json_int_t)profile->numbers[WICK_PROFILE_PERIOD],
        "period_type", report_json_text(profile->texts[WICK_PROFILE_PERIOD_TYPE]),
        "period_unit", report_json_text(profile->texts[WICK_PROFILE_PERIOD_UNIT]),
        "type", report_json_text(report->type.type),
        "sample_types", types,
        "samples", (json_int_t)profile->samples.count,
        "max_depth", max_depth,
        "functions", (json_int_t)profile->functions.count,
        "locations", (json_int_t)profile->locations.count,
        "unnamed_locations", n_unnamed,
        "drop_frames", report_json_text(profile->texts[WICK_PROFILE_DROP_FRAMES]),
        "labels", labels_as_json(profile),
        "mappings", mappings_as_json(profile),
        "comments", comments_as_json(profile));
    // clang-format on
    return *info ? WICK_OK : wick_fail_memory(err);
}
