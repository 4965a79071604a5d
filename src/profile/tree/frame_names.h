/* frame_names.h: each location as the names that a report shows for it, as small numbers.
 *
 * A frame with no name is "[base name of its mapping]", or "<unknown>". */
#ifndef WICK_PROFILE_TREE_FRAME_NAMES_H
#define WICK_PROFILE_TREE_FRAME_NAMES_H

#include "profile/filter/drop_frames.h"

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

/* Inlining multiplies a stack's depth, so a small file could keep a report busy for hours. Fails
 * with WICK_ERR_LIMIT if the stacks hold more than 2^28 names, and more than 32 for each location.
 */
int frame_names_check(const struct frame_names *frames, const struct wick_profile *profile,
                      struct wick_error *err);

void frame_names_free(struct frame_names *frames);

#endif
