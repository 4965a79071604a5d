/* labels.h: the program's own labels, from an arena to a profile. */
#ifndef WICK_COLLECT_LABELS_H
#define WICK_COLLECT_LABELS_H

#include "collect/collector.h"

/* Numbers a set as the probe wrote it (arena/labels.h), for `struct sample_labels`. The bytes are
 * not trusted. 0 is the empty set. */
uint32_t labels_number(struct collector *collector, const void *text, size_t size);

#endif
