/* kinds.h: what each kind is among a probe's sites. */
#ifndef WICK_COLLECT_SOURCES_PROBE_KINDS_H
#define WICK_COLLECT_SOURCES_PROBE_KINDS_H

#include "collect/sources/source.h"

/* A source's `read`. */
void probe_read_kind(struct process *process, const struct kind *kind, enum reading reading,
                     struct sink sink);

/* Takes a RECORD_INTERVAL. */
void probe_read_interval(struct process *process, const struct ring_record *record);

#endif
