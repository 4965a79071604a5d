/* go_labels.h: a goroutine's labels as Go prints them: {key: value, "other": "a \"b\""}. */
#ifndef WICK_FORMATS_GO_LABELS_H
#define WICK_FORMATS_GO_LABELS_H

#include "formats/reading.h"

/* Adds them to the sample being read. */
void go_labels_read(struct reading *reading, struct slice text);

#endif
