/* target_perf_map.c: reads a JIT's map in two steps, as while it is being written. */
#include "target.h"

#include "symbols/perf_map.h"

#include <unistd.h>

static void run(const uint8_t *bytes, size_t size)
{
    struct perf_map *const map = perf_map_new();
    const int fd = memory_file(bytes, size / 2, size / 2);
    require(map, "no memory");
    perf_map_update(map, fd);
    require(pwrite(fd, bytes, size, 0) == (ssize_t)size, "cannot write the map");
    perf_map_update(map, fd);
    for (uint64_t address = 0; address < 0x400; address += 0x18) {
        const char *only = perf_map_only(map, address);
        const char *newest = perf_map_newest(map, address);
        require(!only || (newest && strcmp(only, newest) == 0), "the only name is not the newest");
    }
    perf_map_free(map);
    close(fd);
}

static void make_seeds(void)
{
    static const char lines[] = "10 100 first\n0x80 0x20 second name\n90 200 third\n10 8 first\n";
    byte_vec seed = {0};
    seed_append(&seed, lines, strlen(lines));
    seed_save(&seed);
    vec_free(&seed);
}

const struct target target_perf_map = {"perf-map", run, make_seeds};
