/* summary.h: the few lines that `wick run` prints when its command has ended. */
#ifndef WICK_CLI_RUN_SUMMARY_H
#define WICK_CLI_RUN_SUMMARY_H

#include "launch/supervisor.h"

struct summary {
    const struct plan *plan;
    const struct directory *directory;
    const char *said; /* A caveat that the user has had already, or NULL. */

    bool directory_was_named;
    bool command_is_sampled;
    bool quiet; /* Only failures are printed. */
};

/* Waits for the agent's reports, and prints what they say. Returns false if a profile was lost. */
bool summary_print(const struct summary *summary, const struct supervisor *supervisor);

#endif
