/* relabel.h: puts the user's labels on a profile's samples. */
#ifndef WICK_AGENT_RECORD_RELABEL_H
#define WICK_AGENT_RECORD_RELABEL_H

#include "upload/exporter.h"

#include <wick/profile.h>

/* Returns a copy in which each sample has each label, unless it had that key. NULL if memory ran
 * out. The profile must have been built by adding, so that no two of its entries are equal. */
struct wick_profile *relabel(const struct wick_profile *profile, const struct upload_label *labels,
                             size_t n_labels);

#endif
