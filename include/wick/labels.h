/* wick/labels.h: tags every sample of a thread. See wick.h for what holds for every call. */
#ifndef WICK_LABELS_H
#define WICK_LABELS_H

#include <wick/api.h>

WICK_API_BEGIN

/* Sets a label on this thread. A NULL value removes the key. New threads inherit the labels. */
void wick_label_set(const char *key, const char *value);

/* Removes every label of this thread. */
void wick_labels_clear(void);

/* A set of labels. NULL is the empty set. It has one owner: a thread, or the program. */
struct wick_labels;

/* Returns a copy of this thread's set, which is the caller's. */
struct wick_labels *wick_labels_save(void);

/* Gives `labels` to this thread, and the thread's former set to the caller. */
struct wick_labels *wick_labels_swap(struct wick_labels *labels);

void wick_labels_free(struct wick_labels *labels);

WICK_API_END

#endif
