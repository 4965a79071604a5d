/* maps.h: reads a process's /proc/PID/maps. That holds up its mmap calls, so do it seldom. */
#ifndef WICK_PROC_MAPS_H
#define WICK_PROC_MAPS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct mapping {
    uint64_t start, end, offset;
    bool is_code;
    dev_t device;
    ino_t inode;
    const char *path; /* Without " (deleted)". "[vdso]" and the like for no file, or else "". */
};

/* The mapping lasts for the call. Returning false ends the visit. */
typedef bool mapping_visitor(const struct mapping *mapping, void *context);

/* Returns false, with errno set, if the list cannot be opened. */
bool maps_visit(pid_t pid, mapping_visitor *visit, void *context);

#endif
