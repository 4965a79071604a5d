#include "binaries/symbolize.h"

#include "profile/model.h"

#include <stdio.h>
#include <unistd.h>

/* A location that could be improved. */
struct wanted {
    wick_id mapping;
    uint32_t index;
};

size_t symbolize_lines(struct wick_profile *profile, const struct symbol_frame *frames,
                       size_t count, struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH])
{
    if (count > WICK_PROFILE_MAX_INLINE_DEPTH) {
        frames += count - WICK_PROFILE_MAX_INLINE_DEPTH;
        count = WICK_PROFILE_MAX_INLINE_DEPTH;
    }
    for (size_t i = 0; i < count; i++) {
        const struct wick_function function = {frames[i].name, frames[i].system_name,
                                               frames[i].file, frames[i].start_line};
        lines[i] =
            (struct wick_line){wick_profile_add_function(profile, &function), frames[i].line, 0};
    }
    return count;
}

void symbolize_note_gap(struct wick_profile *profile, const char *path, const char *gap)
{
    char *comment;
    if (gap && asprintf(&comment, "The debug information of %s %s.", path, gap) >= 0) {
        wick_profile_add_comment(profile, comment);
        free(comment);
    }
}

/* How much is known of a frame. */
enum knowledge { KNOWS_NOTHING, KNOWS_BOUNDS, KNOWS_NAME, KNOWS_FILE };

static enum knowledge knowledge_of(const char *name, const char *file)
{
    const char *offset = strrchr(name, '+');
    if (*name == '\0')
        return KNOWS_NOTHING;
    if (offset && strncmp(offset, "+0x", 3) == 0)
        return KNOWS_BOUNDS;
    return *file ? KNOWS_FILE : KNOWS_NAME;
}

static enum knowledge knowledge_at(const struct wick_profile *profile, size_t index)
{
    const struct wick_location location = profile_location(profile, index);
    if (location.n_lines == 0)
        return KNOWS_NOTHING;
    const struct wick_function *function =
        &profile->functions.items[location.lines[location.n_lines - 1].function - 1];
    return knowledge_of(function->name, function->filename);
}

static bool improve(struct wick_profile *profile, size_t index, struct symbolizer *symbolizer,
                    uint64_t address)
{
    const struct symbol_frame *frames;
    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    size_t count = symbolizer_lookup(symbolizer, address, &frames);
    if (!profile_allocated(profile, count > 0) ||
        knowledge_of(frames[count - 1].name, frames[count - 1].file) <=
            knowledge_at(profile, index))
        return false;

    count = symbolize_lines(profile, frames, count, lines);
    const struct index_range range = {(uint32_t)profile->lines.count, (uint32_t)count};
    if (!profile_is_sound(profile) ||
        !profile_allocated(profile, vec_append(&profile->lines, lines, count)))
        return false;
    profile->locations.items[index].lines = range;
    return true;
}

static void symbolize_mapping(struct wick_profile *profile, const struct wanted *wanted,
                              size_t count, const struct symbolize_options *options)
{
    struct wick_mapping *const mapping = &profile->mappings.items[wanted->mapping - 1];
    struct symbolize_outcome outcome = {mapping->filename, mapping->build_id, .n_wanted = count};
    struct mapped_file file;
    struct symbolizer *symbolizer = NULL;

    outcome.match = mapped_file_find(profile, wanted->mapping, &options->search, &file);
    /* A debug file's own name would make a poor MODULE. */
    const bool is_binary = file.fd >= 0 && file.headers.code[0].p_filesz > 0;
    if (file.fd >= 0 &&
        symbolizer_open(file.fd, is_binary || !*mapping->filename ? file.path : mapping->filename,
                        &symbolizer, NULL) == WICK_OK) {
        outcome.source = file.path;
        for (size_t i = 0; i < count; i++) {
            uint64_t address;
            outcome.n_improved +=
                mapped_file_address(&file, mapping,
                                    profile->locations.items[wanted[i].index].address, &address) &&
                improve(profile, wanted[i].index, symbolizer, address);
        }
        symbolize_note_gap(profile, file.path, symbolizer_gap(symbolizer));
    }
    if (outcome.n_improved > 0) {
        mapping->has_functions = true;
        if (symbolizer_has_dwarf(symbolizer))
            mapping->has_filenames = mapping->has_line_numbers = mapping->has_inline_frames = true;
        /* They were hashed with what they held before. */
        hash_index_free(&profile->mapping_index);
        hash_index_free(&profile->location_index);
    }
    if (options->report)
        options->report(&outcome, options->context);
    symbolizer_close(symbolizer);
    if (file.fd >= 0)
        close(file.fd);
}

static int compare_wanted(const void *left, const void *right)
{
    const struct wanted *a = left;
    const struct wanted *b = right;
    if (a->mapping != b->mapping)
        return a->mapping < b->mapping ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

int symbolize_profile(struct wick_profile **profile_slot, const struct symbolize_options *options,
                      struct wick_error *err)
{
    static const struct symbolize_options defaults = {0};
    struct wick_profile *const profile = *profile_slot;
    VEC(struct wanted) wanted = {0};
    options = options ?: &defaults;

    const enum knowledge enough = options->adds_lines ? KNOWS_FILE : KNOWS_NAME;
    for (uint32_t i = 0; profile_is_sound(profile) && i < profile->locations.count; i++) {
        const wick_id mapping = profile->locations.items[i].mapping;
        if (mapping != 0 && knowledge_at(profile, i) < enough)
            profile_allocated(profile, vec_push(&wanted, (struct wanted){mapping, i}));
    }
    if (wanted.count > 1)
        qsort(wanted.items, wanted.count, sizeof *wanted.items, compare_wanted);
    for (size_t first = 0, end = 0; first < wanted.count && profile_is_sound(profile);
         first = end) {
        while (end < wanted.count && wanted.items[end].mapping == wanted.items[first].mapping)
            end++;
        symbolize_mapping(profile, wanted.items + first, end - first, options);
    }
    vec_free(&wanted);
    return profile_is_sound(profile) ? WICK_OK : wick_profile_validate(profile, err);
}
