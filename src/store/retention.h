/* retention.h: keeps a directory within an age and a size, on a thread of its own, so that a slow
 * disk or a huge directory never delays sampling. retention_sweep.h says what is deleted. */
#ifndef WICK_STORE_RETENTION_H
#define WICK_STORE_RETENTION_H

#include "store/directory.h"

#include <stdint.h>

/* 0 is no limit. */
struct retention_plan {
    int64_t max_age_ns;
    int64_t max_bytes;
};

/* Sweeps at once. Returns NULL, which the other functions accept, if the plan has no limit or the
 * thread cannot be started; the latter is logged. The directory must outlast it. */
struct retention *retention_start(const struct retention_plan *plan,
                                  const struct directory *directory);

/* Call after writing files. It does not wait. */
void retention_wake(struct retention *retention);

/* Sweeps once more, and frees it. After two seconds it returns anyway, so exit soon after. */
void retention_finish(struct retention *retention);

#endif
