/* progress.h: a bar on stderr, shown only if that is a terminal and the work has taken a while.
 * A zeroed one has not started. */
#ifndef WICK_CLI_PROGRESS_H
#define WICK_CLI_PROGRESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct progress {
    int64_t next_draw_ns;
    bool is_shown;
};

void progress_update(struct progress *progress, size_t n_done, size_t n_profiles);

/* Call it before printing anything else. The next update brings the bar back. */
void progress_clear(struct progress *progress);

#endif
