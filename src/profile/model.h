/* model.h: a profile in memory, for code that walks a whole one.
 *
 * Everything is in flat arrays, so a profile of millions of frames is a dozen allocations. The
 * entry with id N is item N - 1. Every string is interned: within a profile, equal strings are the
 * same pointer, and none is NULL. Every id refers to an entry, since the builders and the parser
 * let no other in. */
#ifndef WICK_PROFILE_MODEL_H
#define WICK_PROFILE_MODEL_H

#include "base/interner.h"

#include <wick/profile.h>

enum {
    PROFILE_N_NUMBERS = WICK_PROFILE_PERIOD + 1,
    PROFILE_N_TEXTS = WICK_PROFILE_DOC_URL + 1,
};

/* A run of items in one of the profile's arrays. */
struct index_range {
    uint32_t first;
    uint32_t count;
};

struct profile_location {
    uint64_t address;
    struct index_range lines;
    wick_id mapping;
    bool is_folded;
};

/* Its values are row N of `values`. Here and in locations, ranges ascend and never overlap. */
struct profile_sample {
    struct index_range frames; /* The leaf first. */
    struct index_range labels;
};

struct wick_profile {
    struct interner strings; /* Number 0 is "". */
    int64_t numbers[PROFILE_N_NUMBERS];
    const char *texts[PROFILE_N_TEXTS];
    VEC(const char *) comments;
    VEC(struct wick_value_type) types;
    VEC(struct wick_mapping) mappings;
    VEC(struct wick_function) functions;
    VEC(struct profile_location) locations;
    VEC(struct wick_line) lines;
    VEC(struct profile_sample) samples;
    VEC(wick_id) frames;
    VEC(int64_t) values;
    VEC(struct wick_label) labels;

    /* For the builders to find equal entries. Each covers the start of its table and catches up on
     * use, so a profile that is only parsed and read never pays for them. */
    struct hash_index mapping_index;
    struct hash_index function_index;
    struct hash_index location_index;
    struct hash_index sample_index;

    struct wick_error failure; /* The first error in building. */
};

/* The first item of a range, or NULL if it is empty. */
#define range_items(vec, range) ((range).count ? (vec)->items + (range).first : NULL)

static inline bool id_is_within(wick_id id, size_t count)
{
    return id != 0 && id <= count;
}

static inline struct wick_location profile_location(const struct wick_profile *profile,
                                                    size_t index)
{
    const struct profile_location *const location = &profile->locations.items[index];
    return (struct wick_location){
        .mapping = location->mapping,
        .address = location->address,
        .lines = range_items(&profile->lines, location->lines),
        .n_lines = location->lines.count,
        .is_folded = location->is_folded,
    };
}

static inline struct wick_sample profile_sample(const struct wick_profile *profile, size_t index)
{
    const struct profile_sample *const sample = &profile->samples.items[index];
    return (struct wick_sample){
        .locations = range_items(&profile->frames, sample->frames),
        .n_locations = sample->frames.count,
        .values = profile->values.items + index * profile->types.count,
        .n_values = profile->types.count,
        .labels = range_items(&profile->labels, sample->labels),
        .n_labels = sample->labels.count,
    };
}

/* Whether building may go on. */
static inline bool profile_is_sound(const struct wick_profile *profile)
{
    return profile && profile->failure.code == WICK_OK;
}

/* For code that changes entries in place. The builders make the indexes again if they need them. */
void profile_drop_indexes(struct wick_profile *profile);

struct type_list {
    char text[400];
};

/* For a message: "samples, cpu", or "none". */
struct type_list profile_list_types(const struct wick_profile *profile);

/* An id for each of a profile's ids, 0 included. All start as 0. */
struct id_tables {
    wick_id *mappings;
    wick_id *functions;
    wick_id *locations;
};

/* Returns false, with nothing to free, if memory ran out. */
bool id_tables_init(struct id_tables *tables, const struct wick_profile *profile);
void id_tables_free(struct id_tables *tables);

/* Returns `succeeded`, and if it is false records that memory ran out. */
bool profile_allocated(struct wick_profile *profile, bool succeeded);

/* The profile's own copy of `text`, which may be NULL. Gives "" and fails the profile if memory
 * ran out. */
const char *profile_intern(struct wick_profile *profile, const char *text);

#endif
