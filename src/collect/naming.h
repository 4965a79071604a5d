/* naming.h: turns a table of raw stacks into a profile's samples, with names and lines. */
#ifndef WICK_COLLECT_NAMING_H
#define WICK_COLLECT_NAMING_H

#include "collect/kinds/kind.h"

#include <wick/profile.h>

/* Returns false if memory ran out. */
bool naming_add_samples(struct collector *collector, const struct kind *kind,
                        const struct stack_table *table, struct wick_profile *profile);

/* The tables of a few binaries are kept from one profile to the next, until this is called. */
void naming_release(struct collector *collector);

#endif
