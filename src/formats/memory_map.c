/* memory_map.c: a line is "start-end r-xp offset dev inode path", as in /proc/PID/maps, or
 * "start-end: path (@offset) build-id", or "name=value", which defines $name for later paths. */
#include "formats/memory_map.h"

#include <fnmatch.h>

enum { MAX_VARIABLES = 16, MAX_VARIABLE_BYTES = 4096 };

struct variables {
    struct slice names[MAX_VARIABLES];
    struct slice values[MAX_VARIABLES];
    size_t count;
};

static void define_variable(struct variables *variables, struct slice line)
{
    const char *const equals = slice_find(line, '=');
    if (!equals || variables->count == MAX_VARIABLES || slice_size(line) > MAX_VARIABLE_BYTES)
        return;
    variables->names[variables->count] = slice_trim((struct slice){line.at, equals});
    variables->values[variables->count++] = slice_trim((struct slice){equals + 1, line.end});
}

static const char *expand_path(struct reading *reading, const struct variables *variables,
                               struct slice path)
{
    const char *const slash = slice_find(path, '/');
    struct slice name = {path.at, slash ? slash : path.end};
    if (!take_literal(&name, "$"))
        return reading_text(reading, path);
    for (size_t i = 0; i < variables->count; i++) {
        if (!slice_equals(name, variables->names[i]))
            continue;
        const struct slice value = variables->values[i], tail = {name.end, path.end};
        reading->scratch.count = 0;
        const bool joined = vec_append(&reading->scratch, value.at, slice_size(value)) &&
                            vec_append(&reading->scratch, tail.at, slice_size(tail)) &&
                            vec_push(&reading->scratch, '\0');
        if (profile_allocated(reading->profile, joined))
            return profile_intern(reading->profile, reading->scratch.items);
    }
    return reading_text(reading, path);
}

/* Takes a word such as "r-xp", if there is one. Returns false if it forbids execution. */
static bool take_permissions(struct slice *line)
{
    struct slice rest = *line, word;
    if (!take_word(&rest, &word))
        return true;
    for (const char *at = word.at; at < word.end; at++)
        if (*at == '\0' || !strchr("-rwxps", *at))
            return true;
    *line = rest;
    return slice_find(word, 'x') != NULL;
}

/* Reads what follows the permissions, and gives the path. */
static struct slice parse_file(struct reading *reading, struct slice line,
                               struct wick_mapping *mapping)
{
    struct slice rest = line, word;
    uint64_t offset, ignored;
    if (take_hex(&rest, &offset) && take_hex(&rest, &ignored) && take_literal(&rest, ":") &&
        take_hex(&rest, &ignored) && take_decimal(&rest, &ignored)) {
        mapping->file_offset = offset;
        struct slice path = slice_trim(rest);
        const bool is_deleted =
            cut_bracketed(&path, &word) && slice_equals(word, slice_of("deleted"));
        return is_deleted ? path : slice_trim(rest);
    }
    struct slice path = {line.at, line.at};
    take_word(&line, &path);
    if (take_literal(&line, "(@") && take_hex(&line, &mapping->file_offset))
        take_literal(&line, ")");
    if (take_word(&line, &word))
        mapping->build_id = reading_text(reading, word);
    return path;
}

/* Adds the mapping, or extends the last one if it is the next piece of that. */
static void add_region(struct memory_map *map, struct reading *reading, struct wick_mapping next)
{
    if (map->regions.count > 0) {
        struct wick_mapping *const last = &map->regions.items[map->regions.count - 1].mapping;
        const uint64_t next_offset = last->file_offset + last->memory_limit - last->memory_start;
        if (last->memory_limit == next.memory_start && strcmp(last->filename, next.filename) == 0 &&
            (next.file_offset == 0 || next.file_offset == next_offset)) {
            last->memory_limit = next.memory_limit;
            return;
        }
    }
    profile_allocated(reading->profile, vec_push(&map->regions, (struct region){.mapping = next}));
}

static bool is_program(const char *path)
{
    for (const char *at = path; (at = strstr(at, ".so")); at++)
        if (at[3] == '\0' || ((at[3] == '.' || at[3] == '_') && is_digit(at[4])))
            return false;
    return *path != '\0' && *path != '[';
}

static int compare_starts(const void *left, const void *right)
{
    const struct region *const a = left, *const b = right;
    return (a->mapping.memory_start > b->mapping.memory_start) -
           (a->mapping.memory_start < b->mapping.memory_start);
}

static void add_mappings(struct memory_map *map, struct wick_profile *profile)
{
    vec_for_each (region, &map->regions) {
        if (is_program(region->mapping.filename)) {
            wick_profile_add_mapping(profile, &region->mapping);
            break;
        }
    }
    vec_for_each (region, &map->regions)
        region->id = wick_profile_add_mapping(profile, &region->mapping);
    if (map->regions.items)
        qsort(map->regions.items, map->regions.count, sizeof *map->regions.items, compare_starts);
}

void memory_map_read(struct memory_map *map, struct reading *reading, struct slice text)
{
    struct variables variables = {0};
    for (struct slice line; reading_is_sound(reading) && slice_next_line(&text, &line);) {
        struct wick_mapping mapping = {0};
        struct slice rest = line;
        if (!take_hex(&rest, &mapping.memory_start) || !take_literal(&rest, "-") ||
            !take_hex(&rest, &mapping.memory_limit)) {
            define_variable(&variables, line);
            continue;
        }
        take_literal(&rest, ":");
        if (!take_permissions(&rest) || mapping.memory_limit <= mapping.memory_start)
            continue;
        mapping.filename = expand_path(reading, &variables, parse_file(reading, rest, &mapping));
        add_region(map, reading, mapping);
    }
    add_mappings(map, reading->profile);
}

bool memory_map_read_section(struct memory_map *map, struct reading *reading)
{
    struct slice text = reading->rest;
    const char *start = text.at;
    for (struct slice line; slice_next_line(&text, &line); start = text.at) {
        if (take_literal(&line, "MAPPED_LIBRARIES:") || take_literal(&line, "--- Memory map:")) {
            memory_map_read(map, reading, text);
            reading->rest.end = start;
            return true;
        }
    }
    return false;
}

void memory_map_expect_section(struct memory_map *map, struct reading *reading)
{
    if (!memory_map_read_section(map, reading))
        reading_warn(reading, "the profile ends with no memory map, so it may be cut short");
}

void memory_map_free(struct memory_map *map)
{
    vec_free(&map->regions);
}

static const struct region *find_region(const struct memory_map *map, uint64_t address)
{
    size_t low = 0, high = map->regions.count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (map->regions.items[middle].mapping.memory_start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && address < map->regions.items[low - 1].mapping.memory_limit
               ? &map->regions.items[low - 1]
               : NULL;
}

bool memory_map_file_matches(const struct memory_map *map, uint64_t address, const char *pattern)
{
    const struct region *const region = find_region(map, address);
    return region && fnmatch(pattern, basename(region->mapping.filename), FNM_EXTMATCH) == 0;
}

static wick_id mapping_of(const struct memory_map *map, struct reading *reading, uint64_t address)
{
    const struct region *const region = find_region(map, address);
    return region ? region->id
                  : wick_profile_add_mapping(reading->profile,
                                             &(struct wick_mapping){.memory_limit = UINT64_MAX});
}

void memory_map_push(const struct memory_map *map, struct reading *reading, uint64_t address)
{
    wick_id id = reading_recall(reading, &address, sizeof address);
    if (id == 0) {
        const struct wick_location location = {.mapping = mapping_of(map, reading, address),
                                               .address = address};
        id = reading_remember(reading, &address, sizeof address,
                              wick_profile_add_location(reading->profile, &location));
    }
    reading_push(reading, id);
}

void memory_map_push_callers(const struct memory_map *map, struct reading *reading,
                             struct slice list)
{
    while (!slice_is_empty(list) && reading_is_sound(reading)) {
        struct slice rest = list;
        uint64_t address;
        if (!take_literal(&rest, "0x") || !take_hex(&list, &address))
            reading_fail_expected(reading, "an address such as 0x4005d6", list);
        else
            memory_map_push(map, reading, address - 1);
    }
}

void pass_over_non_record(struct reading *reading, struct slice line, const char *shape)
{
    if (*line.at == '#')
        return;
    if (slice_search(line, "@ 0x") || reading_line_is_unfinished(reading))
        reading_fail_expected(reading, shape, line);
    else
        reading_skip_line(reading);
}
