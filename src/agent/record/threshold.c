#include "agent/record/threshold.h"

/* A reading that hovers about the level has crossed it once. */
#define REARMING_SHARE 0.9

bool threshold_is_due(struct threshold *threshold, double reading, int64_t now_ns)
{
    if (reading < REARMING_SHARE * threshold->level)
        threshold->is_spent = false;
    return threshold->level > 0 && reading >= threshold->level && !threshold->is_spent &&
           now_ns >= threshold->cool_at_ns;
}

void threshold_spend(struct threshold *threshold, int64_t cool_at_ns)
{
    threshold->is_spent = true;
    threshold->cool_at_ns = cool_at_ns;
}
