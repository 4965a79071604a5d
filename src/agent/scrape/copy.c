#include "agent/scrape/copy.h"

/* Binaries get 4 GiB each below this, and names the addresses from here to 2^63. */
#define NAMES_START (UINT64_C(1) << 62)
#define BINARY_BITS 32

static struct wick_mapping moved(struct wick_mapping mapping)
{
    const uint64_t size = mapping.memory_limit - mapping.memory_start;
    const uint64_t hash =
        hash_pair(hash_pair(hash_text(mapping.filename), hash_text(mapping.build_id)), size);
    mapping.memory_start =
        ((hash % ((NAMES_START >> BINARY_BITS) - 1) + 1) << BINARY_BITS) + mapping.file_offset;
    mapping.memory_limit = mapping.memory_start + size;
    return mapping;
}

uint64_t copy_address_of(const struct wick_profile *from, wick_id id)
{
    const struct wick_location location = profile_location(from, id - 1);
    if (location.mapping != 0) {
        const struct wick_mapping mapping = from->mappings.items[location.mapping - 1];
        return location.address - mapping.memory_start + moved(mapping).memory_start;
    }
    uint64_t hash = 0;
    for (size_t i = 0; i < location.n_lines; i++) {
        const struct wick_line line = location.lines[i];
        hash = hash_pair(hash ^ hash_text(from->functions.items[line.function - 1].name),
                         (uint64_t)line.line);
    }
    return NAMES_START | hash % NAMES_START;
}

static wick_id copy_mapping(struct copy *copy, const struct wick_profile *from, wick_id id)
{
    if (!id_is_within(id, from->mappings.count))
        return 0;
    const struct wick_mapping mapping = moved(from->mappings.items[id - 1]);
    return wick_profile_add_mapping(copy->profile, &mapping);
}

static wick_id copy_location(struct copy *copy, const struct wick_profile *from, wick_id id)
{
    const uint64_t address = copy_address_of(from, id);
    const uint32_t number = interner_add(&copy->addresses, &address, sizeof address);
    if (!profile_allocated(copy->profile, number != INTERNER_NONE))
        return 0;
    if (number < copy->profile->locations.count)
        return number + 1;

    struct wick_location location = profile_location(from, id - 1);
    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    for (size_t i = 0; i < location.n_lines; i++) {
        lines[i] = location.lines[i];
        lines[i].function =
            wick_profile_add_function(copy->profile, &from->functions.items[lines[i].function - 1]);
    }
    location.lines = lines;
    location.address = address;
    location.mapping = copy_mapping(copy, from, location.mapping);
    return wick_profile_add_location(copy->profile, &location);
}

void copy_add_main_binary(struct copy *copy, const struct wick_profile *from)
{
    if (copy->profile && copy->profile->mappings.count == 0)
        copy_mapping(copy, from, 1);
}

struct copy copy_begin(const struct wick_profile *from)
{
    struct copy copy = {.profile = wick_profile_new()};
    for (int i = 0; i < PROFILE_N_NUMBERS; i++)
        wick_profile_set_number(copy.profile, i, from->numbers[i]);
    for (int i = 0; i < PROFILE_N_TEXTS; i++)
        wick_profile_set_text(copy.profile, i, from->texts[i]);
    vec_for_each (comment, &from->comments)
        wick_profile_add_comment(copy.profile, *comment);
    copy_add_main_binary(&copy, from);
    return copy;
}

void copy_add_types(struct copy *copy, const struct wick_profile *from)
{
    vec_for_each (type, &from->types)
        wick_profile_add_sample_type(copy->profile, type->type, type->unit);
}

struct wick_profile *copy_end(struct copy *copy)
{
    interner_free(&copy->addresses);
    return copy->profile;
}

void copy_sample(struct copy *copy, const struct wick_profile *from, struct wick_sample sample)
{
    if (!profile_is_sound(copy->profile))
        return;
    wick_id stack[sample.n_locations + 1];
    for (size_t i = 0; i < sample.n_locations; i++)
        stack[i] = copy_location(copy, from, sample.locations[i]);
    sample.locations = stack;
    wick_profile_add_sample(copy->profile, &sample);
}

static bool is_lasting(const char *key)
{
    static const char *const fleeting[] = {"pid", "tid", "span_id", "trace_id"};
    for (size_t i = 0; i < ARRAY_COUNT(fleeting); i++)
        if (strcmp(key, fleeting[i]) == 0)
            return false;
    return true;
}

void copy_keep_lasting_labels(struct wick_sample *sample, struct wick_label *room)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++)
        if (is_lasting(sample->labels[i].key))
            room[count++] = sample->labels[i];
    sample->labels = room;
    sample->n_labels = count;
}

void copy_samples(struct copy *copy, const struct wick_profile *from, size_t first_value,
                  bool keeps_all_labels)
{
    struct wick_label labels[WICK_PROFILE_MAX_LABELS];
    for (size_t i = 0; copy->profile && i < from->samples.count; i++) {
        struct wick_sample sample = profile_sample(from, i);
        int64_t values[COPY_MAX_VALUES] = {0};
        memcpy(values + first_value, sample.values, sample.n_values * sizeof *values);
        sample.values = values;
        sample.n_values = copy->profile->types.count;
        if (!keeps_all_labels)
            copy_keep_lasting_labels(&sample, labels);
        copy_sample(copy, from, sample);
    }
}
