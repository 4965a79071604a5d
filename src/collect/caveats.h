/* caveats.h: says what a profile is missing, why, and what to do about it. The sentences travel as
 * the profile's comments, so whoever opens the file sees them. */
#ifndef WICK_COLLECT_CAVEATS_H
#define WICK_COLLECT_CAVEATS_H

#include "collect/collector.h"

#include <wick/profile.h>

void caveat_add(struct wick_profile *profile, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Adds everything that the probes and the collector have counted. */
void caveats_add_all(const struct collector *collector, struct wick_profile *profile);

/* Why such a program runs without the probe, and the cure: a phrase to follow its name. NULL for
 * a kind that needs no excuse. */
const char *caveat_for_executable(enum executable_kind kind);

#endif
