#include "profile/duplicates.h"

typedef uint64_t hash_entry(const struct wick_profile *profile, size_t index);
typedef bool compare_entries(const struct wick_profile *profile, size_t i, size_t j);

static size_t find_or_index(struct wick_profile *profile, struct hash_index *index, uint64_t hash,
                            compare_entries *equal)
{
    const uint32_t last = index->count;
    struct hash_search search = hash_index_search(index, hash);
    for (uint32_t at; hash_index_next(index, &search, &at);)
        if (equal(profile, at, last))
            return at;
    profile_allocated(profile, hash_index_add(index, hash, last));
    return last;
}

static size_t find_duplicate(struct wick_profile *profile, struct hash_index *index, size_t count,
                             hash_entry *hash, compare_entries *equal)
{
    const size_t last = count - 1;
    while (index->count < last)
        if (!profile_allocated(profile,
                               hash_index_add(index, hash(profile, index->count), index->count)))
            return last;
    return find_or_index(profile, index, hash(profile, last), equal);
}

/* Strings are interned, so their addresses stand for them. */
static uint64_t hash_strings(const char *a, const char *b)
{
    return hash_pair((uintptr_t)a, (uintptr_t)b);
}

static uint64_t hash_mapping(const struct wick_profile *profile, size_t index)
{
    const struct wick_mapping *const mapping = &profile->mappings.items[index];
    return hash_pair(hash_strings(mapping->filename, mapping->build_id), mapping->memory_start);
}

static bool equal_mappings(const struct wick_profile *profile, size_t i, size_t j)
{
    const struct wick_mapping *const a = &profile->mappings.items[i];
    const struct wick_mapping *const b = &profile->mappings.items[j];
    return a->memory_start == b->memory_start && a->memory_limit == b->memory_limit &&
           a->file_offset == b->file_offset && a->filename == b->filename &&
           a->build_id == b->build_id && a->has_functions == b->has_functions &&
           a->has_filenames == b->has_filenames && a->has_line_numbers == b->has_line_numbers &&
           a->has_inline_frames == b->has_inline_frames;
}

size_t duplicate_of_last_mapping(struct wick_profile *profile)
{
    return find_duplicate(profile, &profile->mapping_index, profile->mappings.count, hash_mapping,
                          equal_mappings);
}

static uint64_t hash_function(const struct wick_profile *profile, size_t index)
{
    const struct wick_function *const function = &profile->functions.items[index];
    return hash_pair(hash_strings(function->name, function->system_name),
                     hash_pair((uintptr_t)function->filename, (uint64_t)function->start_line));
}

static bool equal_functions(const struct wick_profile *profile, size_t i, size_t j)
{
    const struct wick_function *const a = &profile->functions.items[i];
    const struct wick_function *const b = &profile->functions.items[j];
    return a->name == b->name && a->system_name == b->system_name && a->filename == b->filename &&
           a->start_line == b->start_line;
}

size_t duplicate_of_last_function(struct wick_profile *profile)
{
    return find_duplicate(profile, &profile->function_index, profile->functions.count,
                          hash_function, equal_functions);
}

static uint64_t hash_location(const struct wick_profile *profile, size_t index)
{
    const struct wick_location location = profile_location(profile, index);
    uint64_t hash = hash_pair(location.mapping, location.address);
    for (size_t i = 0; i < location.n_lines; i++)
        hash = hash_pair(
            hash + location.lines[i].function,
            hash_pair((uint64_t)location.lines[i].line, (uint64_t)location.lines[i].column));
    return hash;
}

static bool equal_locations(const struct wick_profile *profile, size_t i, size_t j)
{
    const struct wick_location a = profile_location(profile, i);
    const struct wick_location b = profile_location(profile, j);
    if (a.mapping != b.mapping || a.address != b.address || a.is_folded != b.is_folded ||
        a.n_lines != b.n_lines)
        return false;
    for (size_t k = 0; k < a.n_lines; k++)
        if (a.lines[k].function != b.lines[k].function || a.lines[k].line != b.lines[k].line ||
            a.lines[k].column != b.lines[k].column)
            return false;
    return true;
}

size_t duplicate_of_last_location(struct wick_profile *profile)
{
    return find_duplicate(profile, &profile->location_index, profile->locations.count,
                          hash_location, equal_locations);
}

static uint64_t hash_sample(const struct wick_profile *profile, size_t index)
{
    const struct wick_sample sample = profile_sample(profile, index);
    uint64_t hash = hash_bytes(sample.locations, sample.n_locations * sizeof(wick_id));
    /* A sum, so that the order of the labels does not matter. */
    for (size_t i = 0; i < sample.n_labels; i++)
        hash += hash_pair(hash_strings(sample.labels[i].key, sample.labels[i].text),
                          (uint64_t)sample.labels[i].number);
    return hash;
}

static size_t count_label(const struct wick_sample *sample, const struct wick_label *label)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label *const other = &sample->labels[i];
        count += other->key == label->key && other->text == label->text &&
                 other->number == label->number && other->unit == label->unit;
    }
    return count;
}

static bool equal_samples(const struct wick_profile *profile, size_t i, size_t j)
{
    const struct wick_sample a = profile_sample(profile, i);
    const struct wick_sample b = profile_sample(profile, j);
    if (a.n_locations != b.n_locations || a.n_labels != b.n_labels)
        return false;
    if (a.n_locations && memcmp(a.locations, b.locations, a.n_locations * sizeof(wick_id)) != 0)
        return false;
    for (size_t k = 0; k < a.n_labels; k++)
        if (count_label(&a, &a.labels[k]) != count_label(&b, &a.labels[k]))
            return false;
    return true;
}

size_t duplicate_of_last_sample(struct wick_profile *profile)
{
    return find_duplicate(profile, &profile->sample_index, profile->samples.count, hash_sample,
                          equal_samples);
}

/* The first sample that was indexed with this hash, or NULL. */
static const struct profile_sample *likely_duplicate(const struct wick_profile *profile,
                                                     uint64_t hash)
{
    struct hash_search search = hash_index_search(&profile->sample_index, hash);
    uint32_t at;
    return hash_index_next(&profile->sample_index, &search, &at) ? &profile->samples.items[at]
                                                                 : NULL;
}

void duplicates_prefetch_samples(const struct wick_profile *profile, size_t first, size_t count,
                                 uint64_t *hashes)
{
    enum { FRAMES_PER_CACHE_LINE = 16 };
    const struct hash_index *const index = &profile->sample_index;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_sample(profile, first + i);
        if (index->slots)
            __builtin_prefetch(&index->slots[hash_index_search(index, hashes[i]).slot]);
    }
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(likely_duplicate(profile, hashes[i]));
    for (size_t i = 0; i < count; i++) {
        const struct profile_sample *const duplicate = likely_duplicate(profile, hashes[i]);
        if (!duplicate)
            continue;
        const struct wick_sample sample =
            profile_sample(profile, (size_t)(duplicate - profile->samples.items));
        __builtin_prefetch(sample.values);
        __builtin_prefetch(sample.labels);
        for (size_t k = 0; k < sample.n_locations; k += FRAMES_PER_CACHE_LINE)
            __builtin_prefetch(sample.locations + k);
    }
}

size_t duplicate_of_hashed_sample(struct wick_profile *profile, uint64_t hash)
{
    return find_or_index(profile, &profile->sample_index, hash, equal_samples);
}
