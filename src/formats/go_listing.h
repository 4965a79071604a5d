/* go_listing.h: a goroutine dump with its lines as Go printed them. */
#ifndef WICK_FORMATS_GO_LISTING_H
#define WICK_FORMATS_GO_LISTING_H

#include "formats/slice.h"

#include <wick/profile.h>

/* `read` is the profile that was read from `text`. The result has its samples and labels, but:
 *   - a function's system name is the whole line, arguments included;
 *   - its file is the whole line below, or "" if there is none, and line numbers are 0;
 *   - "created by" and notes such as "...52 frames elided..." are frames, with no plain name;
 *   - the label `state` is all that the header has in brackets.
 * Returns NULL if the goroutines are not there in plain text, as when it is compressed. */
struct wick_profile *go_listing_new(struct slice text, const struct wick_profile *read);

#endif
