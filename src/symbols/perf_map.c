#include "symbols/perf_map.h"

#include "base/interner.h"
#include "symbols/range_map.h"

#include <ctype.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_OVERHEAD_BYTES = 48,
    MAX_UPDATE_BYTES = 256 << 20, /* The rest waits for the next update. */
    FINGERPRINT_BYTES = 256,
};

struct perf_map {
    struct interner names;
    size_t name_bytes;
    struct range_map ranges;
    bool forgot; /* Ranges were discarded, so no name is known to be an address's only one. */
    uint64_t dropped;

    struct stat status; /* When the file was last read to its end. */
    off_t offset;       /* Of the first byte not consumed. */
    uint64_t fingerprint;
    bool in_long_line;
};

struct perf_map *perf_map_new(void)
{
    return calloc(1, sizeof(struct perf_map));
}

void perf_map_free(struct perf_map *map)
{
    if (!map)
        return;
    interner_free(&map->names);
    range_map_free(&map->ranges);
    free(map);
}

static const char *skip_blanks(const char *at, const char *end)
{
    while (at < end && (*at == ' ' || *at == '\t'))
        at++;
    return at;
}

/* Reads a hexadecimal number and the blanks after it. Returns what follows, or NULL. */
static const char *parse_field(const char *at, const char *end, uint64_t *value)
{
    if (end - at > 2 && at[0] == '0' && (at[1] == 'x' || at[1] == 'X'))
        at += 2;
    const char *const digits = at;
    for (*value = 0; at < end && isxdigit((unsigned char)*at); at++) {
        if (*value >> 60)
            return NULL;
        *value = *value << 4 | (unsigned)(*at <= '9' ? *at - '0' : (*at | 0x20) - 'a' + 10);
    }
    const char *const next = skip_blanks(at, end);
    return at > digits && next > at ? next : NULL;
}

/* Returns INTERNER_NONE past the limit. */
static uint32_t add_name(struct perf_map *map, const char *name, size_t length)
{
    if (map->name_bytes + length + NAME_OVERHEAD_BYTES > PERF_MAP_MAX_NAME_BYTES)
        return interner_find(&map->names, name, length);

    const size_t n_known = map->names.entries.count;
    const uint32_t number = interner_add(&map->names, name, length);
    if (map->names.entries.count > n_known)
        map->name_bytes += length + NAME_OVERHEAD_BYTES;
    return number;
}

static void forget_ranges(struct perf_map *map)
{
    map->dropped += range_map_count(&map->ranges);
    map->forgot = true;
    range_map_free(&map->ranges);
}

/* `whole`: false for the beginning of a line that is too long. */
static void add_line(struct perf_map *map, const char *at, const char *end, bool whole)
{
    uint64_t start = 0;
    uint64_t size = 0;

    while (end > at && isspace((unsigned char)end[-1]))
        end--;
    if (at == end)
        return;
    at = parse_field(skip_blanks(at, end), end, &start);
    at = at ? parse_field(at, end, &size) : NULL;
    if (!at || start + size < start || memchr(at, '\0', (size_t)(end - at))) {
        map->dropped++;
        return;
    }
    /* A name that cannot be kept still hides the older ones. */
    const uint32_t name = whole ? add_name(map, at, (size_t)(end - at)) : INTERNER_NONE;
    map->dropped += name == INTERNER_NONE;
    if (range_map_count(&map->ranges) >= PERF_MAP_MAX_RANGES)
        forget_ranges(map);
    if (!range_map_set(&map->ranges, start, start + size, name))
        forget_ranges(map);
}

/* Returns how many bytes were consumed: all but a last line that may yet be finished. */
static size_t add_lines(struct perf_map *map, const char *text, size_t size)
{
    const char *const end = text + size;
    const char *line = text;

    for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line)));
         line = newline + 1) {
        if (!map->in_long_line)
            add_line(map, line, newline, true);
        map->in_long_line = false;
    }
    if (line > text || size < PERF_MAP_MAX_LINE_BYTES)
        return (size_t)(line - text);
    if (!map->in_long_line)
        add_line(map, text, end, false);
    map->in_long_line = true;
    return size;
}

/* A hash of the first and last bytes consumed. It changes if the file is written anew, as a JVM
 * does, even if that leaves it longer. */
static uint64_t take_fingerprint(const struct perf_map *map, int fd)
{
    char ends[2][FINGERPRINT_BYTES] = {0};
    const off_t size = map->offset < FINGERPRINT_BYTES ? map->offset : FINGERPRINT_BYTES;

    if (pread(fd, ends[0], (size_t)size, 0) != size ||
        pread(fd, ends[1], (size_t)size, map->offset - size) != size)
        return 0;
    return hash_bytes(ends, sizeof ends);
}

void perf_map_update(struct perf_map *map, int fd)
{
    struct stat status;
    char text[PERF_MAP_MAX_LINE_BYTES];

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return;
    if (status.st_ino == map->status.st_ino && status.st_size == map->status.st_size &&
        memcmp(&status.st_mtim, &map->status.st_mtim, sizeof status.st_mtim) == 0)
        return;
    if (status.st_size < map->offset || take_fingerprint(map, fd) != map->fingerprint) {
        map->offset = 0;
        map->in_long_line = false;
    }
    for (const off_t first = map->offset; map->offset - first < MAX_UPDATE_BYTES;) {
        const ssize_t size = pread(fd, text, sizeof text, map->offset);
        if (size < 0)
            break;
        const size_t consumed = add_lines(map, text, (size_t)size);
        if (consumed == 0) {
            map->status = status;
            break;
        }
        map->offset += (off_t)consumed;
    }
    map->fingerprint = take_fingerprint(map, fd);
}

static const char *find_name(const struct perf_map *map, uint64_t address, bool *contested)
{
    uint32_t name;

    if (!range_map_find(&map->ranges, address, &name, contested) || name == INTERNER_NONE)
        return NULL;
    return interner_text(&map->names, name);
}

const char *perf_map_newest(struct perf_map *map, uint64_t address)
{
    bool contested;
    return find_name(map, address, &contested);
}

const char *perf_map_only(struct perf_map *map, uint64_t address)
{
    bool contested;
    const char *const name = find_name(map, address, &contested);
    return contested || map->forgot ? NULL : name;
}

uint64_t perf_map_dropped(const struct perf_map *map)
{
    return map->dropped;
}
