/* drop_frames.h: what a profile's drop_frames and keep_frames take off its stacks, exactly as Go's
 * pprof has it. The profile itself is not changed. A zeroed `struct pruning` takes nothing off. */
#ifndef WICK_PROFILE_FILTER_DROP_FRAMES_H
#define WICK_PROFILE_FILTER_DROP_FRAMES_H

#include "profile/model.h"

struct pruning {
    uint32_t *dropped; /* By location id: the lines up to the outermost one that matches. */
};

/* Fails, leaving `pruning` zeroed, if a pattern is malformed or too costly. */
int pruning_init(struct pruning *pruning, const struct wick_profile *profile,
                 struct wick_error *err);

void pruning_free(struct pruning *pruning);

/* How many of a location's innermost lines to leave out, wherever it remains in a stack. */
size_t pruning_hidden_lines(const struct pruning *pruning, const struct wick_profile *profile,
                            wick_id location);

/* How many locations to leave out at the leaf end of a sample. */
size_t pruning_hidden_frames(const struct pruning *pruning, const struct wick_profile *profile,
                             const struct wick_sample *sample);

#endif
