/* pool.h: memory for sets of labels, apart from the host's allocator. It takes no lock, so a
 * fork may come at any time. Memory is reused and never returned to the kernel. */
#ifndef WICK_PROBE_LABEL_POOL_H
#define WICK_PROBE_LABEL_POOL_H

#include "arena/labels.h"

enum { LABEL_POOL_MAX_BYTES = 256 << 20 };

/* A set with this size and no text yet, or NULL. `size` is whole words, up to LABELS_MAX_BYTES. */
struct wick_labels *label_pool_take(size_t size);

/* `set` may be NULL. */
void label_pool_give(struct wick_labels *set);

/* Between these, the calling thread keeps a few sets at hand, so that it can change its labels
 * without touching what other threads use. */
void label_pool_begin_thread(void);
void label_pool_end_thread(void);

#endif
