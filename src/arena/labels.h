/* labels.h: a set of labels as the probe writes it: "key\0value\0key\0value\0", in the order of
 * the keys, padded with NULs to whole words. */
#ifndef WICK_ARENA_LABELS_H
#define WICK_ARENA_LABELS_H

enum { LABELS_MAX_BYTES = 1024 };

#endif
