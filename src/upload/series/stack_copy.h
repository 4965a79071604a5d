/* stack_copy.h: copies stacks to a new profile, in a form that no service drops or cuts. */
#ifndef WICK_UPLOAD_SERIES_STACK_COPY_H
#define WICK_UPLOAD_SERIES_STACK_COPY_H

#include "profile/copy.h"

enum { CHUNK_MAX_DEPTH = 1000, CHUNK_MAX_STRING_BYTES = 16384 };

/* Failures are those of `to`, where they stick. */
struct stack_copy {
    struct wick_profile *to;
    struct copier copier;
    wick_id stack[CHUNK_MAX_DEPTH + 1];
};

/* Makes `to`, with the numbers, comments and main mapping of `from`, and without its types. Returns
 * false, with nothing to free, if memory ran out. */
bool stack_copy_begin(struct stack_copy *copy, const struct wick_profile *from,
                      const struct pruning *pruning);

/* Gives the new profile to the caller. */
struct wick_profile *stack_copy_end(struct stack_copy *copy);

/* Replaces the sample's stack with a copy that lasts until the next call. Frames further than
 * `depth` from the root become one, "[folded]". */
void stack_copy_stack(struct stack_copy *copy, struct wick_sample *sample, size_t depth);

#endif
