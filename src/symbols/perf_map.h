/* perf_map.h: names of generated code, from the "START SIZE NAME" lines that a JIT appends to
 * /tmp/perf-PID.map. The file is untrusted, and may be read while it is being written. */
#ifndef WICK_SYMBOLS_PERF_MAP_H
#define WICK_SYMBOLS_PERF_MAP_H

#include <stdbool.h>
#include <stdint.h>

/* Past a limit, addresses lose their names rather than keep stale ones. */
enum {
    PERF_MAP_MAX_LINE_BYTES = 16 << 10,
    PERF_MAP_MAX_NAME_BYTES = 64 << 20, /* Distinct names, with their bookkeeping. */
    PERF_MAP_MAX_RANGES = 1 << 20,      /* Then the map forgets them, and starts again. */
};

struct perf_map;

/* Returns an empty map, or NULL if memory ran out. */
struct perf_map *perf_map_new(void);
void perf_map_free(struct perf_map *map);

/* Reads the whole lines that `fd` has gained since the last call. Cheap when there are none.
 * A file that was truncated or rewritten is read again, and its lines count as newer. */
void perf_map_update(struct perf_map *map, int fd);

/* The name in the newest line that covers `address`, or NULL. Valid until `perf_map_free`. */
const char *perf_map_newest(struct perf_map *map, uint64_t address);

/* The same, but NULL if lines with different names cover `address`: for a sample of unknown age. */
const char *perf_map_only(struct perf_map *map, uint64_t address);

/* The number of lines that were malformed or past a limit, and of ranges forgotten. */
uint64_t perf_map_dropped(const struct perf_map *map);

#endif
