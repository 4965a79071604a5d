/* stacks.h: one sample type of a profile, with each location as the frames that a report shows. */
#ifndef WICK_PROFILE_TREE_STACKS_H
#define WICK_PROFILE_TREE_STACKS_H

#include "profile/filter/drop_frames.h"

/* A frame with no name is "[base name of its mapping]", or "<unknown>". */
struct frame_names {
    /* The location with id N has `numbers` from starts[N - 1] up to starts[N]: at least one, and
     * the most deeply inlined first. */
    uint32_t *starts;
    VEC(uint32_t) numbers;
};

struct stacks {
    const struct wick_profile *profile;
    size_t type;
    struct pruning pruning;
    struct frame_names names;
    struct wick_frame *frames; /* Beside `names.numbers`. */
};

/* The frames' names are put in `names`; their file names are the profile's. The caller frees
 * `stacks` either way. */
int stacks_init(struct stacks *stacks, const struct wick_profile *profile, const char *sample_type,
                struct interner *names, struct wick_error *err);

/* The same without `frames`. If `problem` is not NULL, a drop_frames that cannot be used is no
 * failure, and is described there. */
int stacks_init_names(struct stacks *stacks, const struct wick_profile *profile,
                      const char *sample_type, struct interner *names, struct wick_error *problem,
                      struct wick_error *err);
void stacks_free(struct stacks *stacks);

/* A sample less the locations that drop_frames cuts off. Its first value is the chosen type's. */
struct wick_sample stacks_sample(const struct stacks *stacks, size_t index);

/* Where a location lies in `frames`. */
static inline struct index_range stacks_location(const struct stacks *stacks, wick_id id)
{
    const uint32_t *const starts = stacks->names.starts;
    return (struct index_range){starts[id - 1], starts[id] - starts[id - 1]};
}

#endif
