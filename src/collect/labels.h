/* labels.h: the program's own labels, from an arena to a sample. */
#ifndef WICK_COLLECT_LABELS_H
#define WICK_COLLECT_LABELS_H

#include "collect/collector.h"

/* Keeps what is well formed of a set as the probe wrote it (arena/labels.h), for
 * `struct sample_labels`. The bytes are not trusted, but must be the agent's own copy. The result
 * lasts until the next call, and is NULL for the empty set. */
const struct label_set *labels_check(struct collector *collector, const void *text, size_t size);

#endif
