/* naming.h: turns a table of raw stacks into a profile's samples, with names and lines. */
#ifndef WICK_COLLECT_NAMING_H
#define WICK_COLLECT_NAMING_H

#include "collect/collector.h"

#include <wick/profile.h>

/* Reads one binary at a time, and keeps none of its tables. Returns false if memory ran out. */
bool naming_add_samples(struct collector *collector, const struct stack_table *table,
                        struct wick_profile *profile);

#endif
