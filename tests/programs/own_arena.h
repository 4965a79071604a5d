/* own_arena.h: finds the arena of the process itself. */
#ifndef WICK_TESTS_OWN_ARENA_H
#define WICK_TESTS_OWN_ARENA_H

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Goes by the offset, since any allocation may have the sites mapped below the arena's start. */
static inline void *own_arena(size_t *size)
{
    char line[512];
    FILE *const maps = fopen("/proc/self/maps", "r");
    do
        if (!maps || !fgets(line, sizeof line, maps))
            errx(1, "no arena");
    while (!strstr(line, "memfd:wick") || !strstr(line, " rw-s 00000000 "));
    fclose(maps);
    char *dash;
    const unsigned long start = strtoul(line, &dash, 16);
    *size = strtoul(dash + 1, NULL, 16) - start;
    return (void *)start;
}

#endif
