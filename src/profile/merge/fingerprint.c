#include "profile/merge/fingerprint.h"

#include "base/clock.h"
#include "profile/string_set.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { PAGE_BYTES = 4096, LONG_TEXT_BYTES = 512, FIRST_SLOTS = 64, PREFETCH_DISTANCE = 16 };

/* A location is hashed as one of these for its mapping and address, then one for each line. */
struct part {
    XXH128_hash_t owner;
    uint64_t numbers[2];
};

struct hasher {
    uint64_t seed;
    struct string_set long_texts; /* Hashed once, however many entries share them. */
    VEC(XXH128_hash_t) long_hashes;
    VEC(XXH128_hash_t) mappings; /* These two are by id. */
    VEC(XXH128_hash_t) functions;
    VEC(struct part) parts;
    bool out_of_memory;
};

struct mapping_key mapping_key(const struct wick_mapping *mapping)
{
    return (struct mapping_key){
        .pages = (mapping->memory_limit - mapping->memory_start + PAGE_BYTES - 1) / PAGE_BYTES,
        .file_offset = mapping->file_offset,
        .identity = *mapping->build_id ? mapping->build_id : mapping->filename,
    };
}

static XXH128_hash_t hash(const struct hasher *hasher, const void *bytes, size_t size)
{
    return XXH3_128bits_withSeed(bytes, size, hasher->seed);
}

static XXH128_hash_t wide_hash(struct hasher *hasher, const char *text)
{
    const size_t size = strnlen(text, LONG_TEXT_BYTES);
    if (size < LONG_TEXT_BYTES)
        return hash(hasher, text, size);
    uint32_t at;
    if (!hasher->out_of_memory && string_set_add(&hasher->long_texts, text, &at) &&
        (at < hasher->long_hashes.count ||
         vec_push(&hasher->long_hashes, hash(hasher, text, strlen(text)))))
        return hasher->long_hashes.items[at];
    hasher->out_of_memory = true;
    return (XXH128_hash_t){0};
}

static bool hash_owners(struct hasher *hasher, const struct wick_profile *input)
{
    if (!vec_reserve(&hasher->mappings, input->mappings.count + 1) ||
        !vec_reserve(&hasher->functions, input->functions.count + 1) ||
        !vec_reserve(&hasher->parts, WICK_PROFILE_MAX_INLINE_DEPTH + 1))
        return false;
    hasher->mappings.items[0] = (XXH128_hash_t){0};
    for (size_t i = 0; i < input->mappings.count; i++) {
        const struct mapping_key key = mapping_key(&input->mappings.items[i]);
        const struct part part = {wide_hash(hasher, key.identity), {key.pages, key.file_offset}};
        hasher->mappings.items[i + 1] = hash(hasher, &part, sizeof part);
    }
    for (size_t i = 0; i < input->functions.count; i++) {
        const struct wick_function *const function = &input->functions.items[i];
        const XXH128_hash_t name = wide_hash(hasher, function->name);
        const XXH128_hash_t fields[] = {
            name,
            function->system_name == function->name ? name
                                                    : wide_hash(hasher, function->system_name),
            wide_hash(hasher, function->filename),
            {(uint64_t)function->start_line, 0},
        };
        hasher->functions.items[i + 1] = hash(hasher, fields, sizeof fields);
    }
    return !hasher->out_of_memory;
}

static struct fingerprint hash_location(struct hasher *hasher, const struct wick_profile *input,
                                        size_t index)
{
    const struct wick_location location = profile_location(input, index);
    const uint64_t start =
        location.mapping ? input->mappings.items[location.mapping - 1].memory_start : 0;
    struct part *const parts = hasher->parts.items;
    parts[0] = (struct part){hasher->mappings.items[location.mapping],
                             {location.address - start, location.is_folded}};
    for (size_t i = 0; i < location.n_lines; i++) {
        const struct wick_line *const line = &location.lines[i];
        parts[i + 1] = (struct part){hasher->functions.items[line->function],
                                     {(uint64_t)line->line, (uint64_t)line->column}};
    }
    const XXH128_hash_t whole = hash(hasher, parts, (location.n_lines + 1) * sizeof *parts);
    return (struct fingerprint){.low = whole.low64, .high = (uint32_t)whole.high64};
}

/* The slot that holds the fingerprint, or else the free one where it belongs. */
static struct fingerprint *find_slot(const struct fingerprint_table *table,
                                     struct fingerprint print)
{
    for (size_t at = print.low;; at++) {
        struct fingerprint *const slot = &table->slots[at & (table->n_slots - 1)];
        if (slot->id == 0 || (slot->low == print.low && slot->high == print.high))
            return slot;
    }
}

struct fingerprint *fingerprints_look_up(struct fingerprint_table *table,
                                         const struct wick_profile *input, wick_id *ids)
{
    if (table->count == 0)
        table->seed = hash_pair((uintptr_t)table, (uint64_t)clock_ns(CLOCK_MONOTONIC));
    const size_t count = input->locations.count;
    struct hasher hasher = {.seed = table->seed};
    struct fingerprint *const prints =
        hash_owners(&hasher, input) ? calloc(count + 1 + PREFETCH_DISTANCE, sizeof *prints) : NULL;
    for (size_t i = 0; prints && i < count; i++)
        prints[i + 1] = hash_location(&hasher, input, i);
    for (size_t id = 1; prints && table->slots && id <= count; id++) {
        const size_t ahead = prints[id + PREFETCH_DISTANCE].low & (table->n_slots - 1);
        __builtin_prefetch(&table->slots[ahead]);
        ids[id] = find_slot(table, prints[id])->id;
    }
    string_set_free(&hasher.long_texts);
    vec_free(&hasher.long_hashes);
    vec_free(&hasher.mappings);
    vec_free(&hasher.functions);
    vec_free(&hasher.parts);
    return prints;
}

static bool grow(struct fingerprint_table *table)
{
    const struct fingerprint_table old = *table;
    table->n_slots = old.slots ? 2 * old.n_slots : FIRST_SLOTS;
    table->slots = calloc(table->n_slots, sizeof *table->slots);
    if (!table->slots) {
        *table = old;
        return false;
    }
    for (size_t i = 0; old.slots && i < old.n_slots; i++)
        if (old.slots[i].id != 0)
            *find_slot(table, old.slots[i]) = old.slots[i];
    free(old.slots);
    return true;
}

bool fingerprints_add(struct fingerprint_table *table, struct fingerprint print)
{
    if (table->count >= table->n_slots / 2 && !grow(table))
        return false;
    struct fingerprint *const slot = find_slot(table, print);
    table->count += slot->id == 0;
    *slot = print;
    return true;
}
