/* labels.h: the labels of another process's thread, read without waking it.
 *
 * Every thread keeps the address of its set at the same distance from its thread pointer, and the
 * probe puts that distance in the arena. So a change of labels has nothing to tell the agent. */
#ifndef WICK_REMOTE_LABELS_H
#define WICK_REMOTE_LABELS_H

#include "arena/labels.h"

#include <sys/types.h>

/* The arena's `labels_offset`, for a reader that is not the process's agent; or 0. */
uint64_t remote_labels_offset(pid_t pid);

/* `*pointer` remembers the thread pointer between calls, and starts as 0. Returns false, with
 * `labels` empty, if they cannot be found or were changing. The text is not checked. */
bool remote_labels_read(pid_t tid, uint64_t offset, uint64_t *pointer, struct label_text *labels);

#endif
