/* span_stack.h: weaves the names of a span, and of those around it, into its call stack. */
#ifndef WICK_COLLECT_SOURCES_PROBE_SPAN_STACK_H
#define WICK_COLLECT_SOURCES_PROBE_SPAN_STACK_H

#include "arena/spans.h"
#include "collect/kinds/kind.h"
#include "collect/sources/probe/link.h"

/* Gives the sink one sample. The key, and what it refers to in the arena, are not trusted. */
void span_stack_add_sample(struct process *process, const struct span_key *key,
                           struct sample sample, struct sink sink);

#endif
