/* threshold.h: decides when a reading has crossed a level. It reads no clock of its own. */
#ifndef WICK_AGENT_RECORD_THRESHOLD_H
#define WICK_AGENT_RECORD_THRESHOLD_H

#include <stdbool.h>
#include <stdint.h>

/* Set `level`, and leave the rest zero. */
struct threshold {
    double level;  /* 0 for none. */
    bool is_spent; /* It has fired, and the reading has not yet fallen to nine tenths of the level.
                    */
    int64_t cool_at_ns;
};

/* Takes a reading. Returns whether to fire, and keeps doing so until `threshold_spend` is called,
 * so a crossing that comes at a bad time is put off for as long as the reading stays up. */
bool threshold_is_due(struct threshold *threshold, double reading, int64_t now_ns);

void threshold_spend(struct threshold *threshold, int64_t cool_at_ns);

#endif
