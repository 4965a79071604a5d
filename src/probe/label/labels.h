/* labels.h: each thread's labels (wick/labels.h), as the rest of the probe sees them. */
#ifndef WICK_PROBE_LABEL_LABELS_H
#define WICK_PROBE_LABEL_LABELS_H

#include "probe/ledger.h"

/* NULL if the thread has none. */
extern PROBE_LOCAL struct wick_labels *current_labels;

/* A hash of the calling thread's labels: equal for equal sets, in any thread; 0 for none. */
static inline uint64_t labels_identity(void)
{
    return current_labels ? current_labels->identity : 0;
}

/* Copies the calling thread's labels (arena/labels.h) into room for LABELS_MAX_BYTES, and returns
 * how many words they fill. Async-signal-safe. */
size_t labels_copy(uint64_t *words);

/* The calling thread's labels as a text site, or 0 for none. It needs the ledger's lock. */
site_id labels_site(void);

/* In the creator, for a thread about to be made. */
void labels_inherit(struct thread *thread);

/* In the thread itself; or the second in its creator, if it could not be made. A set that a thread
 * has begun with is freed by a destructor of its own, as in any other thread. */
void labels_begin_thread(struct thread *thread);
void labels_end_thread(struct thread *thread);

/* For each new arena but the first: tells the agent where threads keep the labels they have. */
void labels_announce(void);

#endif
