/* totals.h: what a process has allocated or waited for since it began. The arena holds
 * running totals anyway, so the agent keeps nothing for this. */
#ifndef WICK_AGENT_CONTROL_TOTALS_H
#define WICK_AGENT_CONTROL_TOTALS_H

#include "collect/kinds/kind.h"

/* Replaces a kind with the snapshot kind of its totals, or fails if it has none. */
int control_totals_kind(const struct kind **kind, struct wick_error *err);

#endif
