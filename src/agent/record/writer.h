/* writer.h: where the recording's profiles go: to the destinations, and with the user's labels into
 * the directory. */
#ifndef WICK_AGENT_RECORD_WRITER_H
#define WICK_AGENT_RECORD_WRITER_H

#include "agent/parts.h"

#include <limits.h>
#include <wick/profile.h>

/* How the comment that names the service begins. */
#define COMMENT_SERVICE "Service: "

struct store {
    const struct parts *parts;
    uint64_t n_files, n_failed_files;
    uint64_t n_failed_in_outage; /* Since files were last written without trouble. */
    uint64_t n_failed_before_round;
    uint64_t n_files_before_round;
};

/* `path` gets the file's. The profile may gain comments. */
int store_write(struct store *store, const char *kind, struct wick_profile *profile,
                char path[static PATH_MAX], struct wick_error *err);

/* Logs the failure that has just happened, if it is the first of an outage. */
void store_log_failure(struct store *store, const struct wick_error *err);

/* Call after a window's files. If all were written, an outage is over, and the log says so. A disk
 * with room for the small files alone would otherwise seem to recover in every window. */
void store_end_round(struct store *store);

#endif
