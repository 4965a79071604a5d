/* triggers.h: triggers the schedule when the tree's CPU use or resident size crosses a level, or a
 * span is slow. */
#ifndef WICK_AGENT_RECORD_TRIGGERS_H
#define WICK_AGENT_RECORD_TRIGGERS_H

#include "agent/parts.h"

/* Does nothing if the plan has no level. Returns false if it ran out of descriptors. */
bool triggers_start(const struct parts *parts);

/* Acts on what the last round of draining has brought. */
void triggers_poll(const struct parts *parts, int64_t now_ns);

#endif
