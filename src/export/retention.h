/* retention.h: keeps a directory within an age and a size, deleting only wick's own files. */
#ifndef WICK_EXPORT_RETENTION_H
#define WICK_EXPORT_RETENTION_H

#include <stdint.h>

/* 0 is no limit. */
struct retention_plan {
    int64_t max_age_ns;
    int64_t max_bytes;
};

#endif
