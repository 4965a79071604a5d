/* input.h: from what the user names to profiles. */
#ifndef WICK_INPUT_INPUT_H
#define WICK_INPUT_INPUT_H

#include "base/vec.h"

#include <wick/profile.h>

#define INPUT_DEFAULT_KIND "cpu"

/* Things that each hold one profile. A zeroed list is empty. */
struct sources {
    VEC(char *) names;
};

/* Adds what `input` stands for:
 *   a file, or "-"   itself;
 *   a directory      its files of one kind, oldest first, or failing that its newest run's;
 *   NULL             those of the newest run under ./wick-profiles.
 * A NULL `kind` is the default. Finding none is an error that says what there is. */
int sources_add(struct sources *sources, const char *input, const char *kind,
                struct wick_error *err);

void sources_free(struct sources *sources);

/* What messages call a source. */
const char *source_title(const char *name);

/* Errors name the source. On failure `*profile` is NULL. */
int source_read(const char *name, struct wick_profile **profile, struct wick_error *err);

#endif
