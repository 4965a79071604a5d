/* caveats.h: says what a profile is missing, why, and what to do about it. The sentences travel as
 * the profile's comments, so whoever opens the file sees them. */
#ifndef WICK_COLLECT_CAVEATS_H
#define WICK_COLLECT_CAVEATS_H

#include "collect/collector.h"
#include "collect/kinds/kind.h"

#include <wick/profile.h>

void caveat_add(struct wick_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* What had gone wrong before a window began, and is not that window's to tell. A zeroed one is the
 * start of the run. Trouble that lasts as long as its process is told until that has ended. */
struct caveat_baseline {
    uint64_t counters[ARENA_COUNTERS];
    uint64_t n_unprobed_runs, n_deaths, n_denied, refused_arenas, unread_labels, dropped_names,
        n_lost_records, n_late_samples;
    struct resident_sampler resident;
};

struct caveat_baseline caveats_baseline(const struct collector *collector);

/* Adds what the probes and the collector have counted since the baseline that bears on the kind.
 * `pid` is the one process that the profile covers, or 0. */
void caveats_add_window(const struct collector *collector, const struct kind *kind,
                        const struct caveat_baseline *baseline, pid_t pid, int64_t resident_bytes,
                        struct wick_profile *profile);

/* Names the keys that have lost values in this profile. */
void caveats_add_overflowed_labels(const struct label_table *labels, struct wick_profile *profile);

/* How the comments on resident size begin. */
#define COMMENT_UNSEEN "Small processes that ended within a moment are missing. Processes: "
#define COMMENT_RESIDENT "Resident size when last seen: "

/* Why such a program runs without the probe, and the cure: a phrase to follow its name. NULL for
 * a kind that needs no excuse. */
const char *caveat_for_executable(enum executable_kind kind);

#endif
