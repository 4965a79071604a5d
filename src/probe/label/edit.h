/* edit.h: the text of a set after one change, by the rules of wick/labels.h. */
#ifndef WICK_PROBE_LABEL_EDIT_H
#define WICK_PROBE_LABEL_EDIT_H

#include "arena/labels.h"

/* The set and both strings may be NULL. Counts what it refuses or mends. Returns false if the key
 * is refused, and then the set stays as it is. */
bool label_edit(const struct wick_labels *set, const char *key, const char *value,
                struct label_text *edited);

#endif
