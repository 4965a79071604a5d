/* memory_map.h: stacks of bare addresses, and the list of mappings that follows them.
 * The map is read first, so that each location gets its mapping when it is made. */
#ifndef WICK_FORMATS_MEMORY_MAP_H
#define WICK_FORMATS_MEMORY_MAP_H

#include "formats/reading.h"

struct region {
    struct wick_mapping mapping;
    wick_id id;
};

/* A zeroed one is empty. */
struct memory_map {
    VEC(struct region) regions; /* By address. */
};

/* Adds the executable mappings that `text` lists to the profile, the main program first. */
void memory_map_read(struct memory_map *map, struct reading *reading, struct slice text);

/* Reads the map under a heading such as "MAPPED_LIBRARIES:", and takes it off the end of what is
 * yet to be read. Returns false if there is none. */
bool memory_map_read_section(struct memory_map *map, struct reading *reading);

/* The same, with a warning if there is none. */
void memory_map_expect_section(struct memory_map *map, struct reading *reading);

void memory_map_free(struct memory_map *map);

/* Whether the base name of the address's file matches an extended shell pattern. */
bool memory_map_file_matches(const struct memory_map *map, uint64_t address, const char *pattern);

/* Pushes the location of an address. One outside the map gets a nameless mapping of everything. */
void memory_map_push(const struct memory_map *map, struct reading *reading, uint64_t address);

/* Pushes a list of return addresses, "0x4005d6 0x400412", each less 1 so as to lie in its call. */
void memory_map_push_callers(const struct memory_map *map, struct reading *reading,
                             struct slice list);

/* For a line that is not the record that `shape` shows: ignores a comment, fails on what must be a
 * damaged record, and skips anything else. */
void pass_over_non_record(struct reading *reading, struct slice line, const char *shape);

#endif
