/* wick/labels.h: tags every sample of a thread. See wick.h for what holds for every call.
 *
 * Keys and values are UTF-8. What is wrong with one is counted, and stated in the profile:
 * - A byte that is not UTF-8 becomes U+FFFD, and a string over its limit is cut between characters.
 * - A NULL or empty key is refused, and so are wick's own: lock, pid, process, state, syscall,
 *   thread, tid and wait.
 * - A label that the set has no room for is refused, and the key loses its former value.
 *
 * A value for each request is fine. CPU and wall profiles keep 32,768 values of a key in each
 * profile; those of memory, waits and spans keep 128 for the life of the process. Samples with any
 * other value are still counted, under the value "[overflow]". */
#ifndef WICK_LABELS_H
#define WICK_LABELS_H

#include <wick/api.h>

#define WICK_LABEL_MAX_KEY 64    /* Bytes, without the NUL. */
#define WICK_LABEL_MAX_VALUE 256 /* Likewise. */
#define WICK_LABELS_MAX_COUNT 32 /* In one set. */
/* In one set. A label takes its key, its value (at least 10 bytes) and 2 more. */
#define WICK_LABELS_MAX_BYTES 1024

WICK_API_BEGIN

/* Sets a label on this thread. A NULL or empty value removes the key. New threads inherit the
 * labels. While no profiling runs it empties the set, so that no old value outlasts a restart. */
void wick_label_set(const char *key, const char *value);

/* Removes every label of this thread. */
void wick_labels_clear(void);

/* A set of labels. NULL is the empty set. It has one owner: a thread, which frees it as it ends, or
 * the program. That holds whether or not profiling runs. */
struct wick_labels;

/* Returns a copy of this thread's set, which is the caller's. NULL while no profiling runs. */
struct wick_labels *wick_labels_save(void);

/* Gives `labels` to this thread, and the thread's former set to the caller. Nothing is copied, so
 * keep the result and forget the argument:
 *
 *     struct wick_labels *own = wick_labels_swap(task->labels);
 *     run(task);
 *     task->labels = wick_labels_swap(own); */
struct wick_labels *wick_labels_swap(struct wick_labels *labels);

/* Frees a set that is the caller's. Any thread may. */
void wick_labels_free(struct wick_labels *labels);

WICK_API_END

#endif
