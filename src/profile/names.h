/* names.h: each location as the names that a report shows for it, as small numbers.
 *
 * A frame with no name is "[base name of its mapping]", or "<unknown>". */
#ifndef WICK_PROFILE_NAMES_H
#define WICK_PROFILE_NAMES_H

#include "profile/prune.h"

struct frame_names {
    /* The location with id N has `numbers` from starts[N - 1] up to starts[N]: at least one, and
     * the most deeply inlined first. */
    uint32_t *starts;
    VEC(uint32_t) numbers;
};

/* The numbers are those of `names`, which several profiles may share. Returns false if memory ran
 * out. The caller frees `frames` either way. */
bool frame_names_init(struct frame_names *frames, const struct wick_profile *profile,
                      const struct pruning *pruning, struct interner *names);

void frame_names_free(struct frame_names *frames);

#endif
