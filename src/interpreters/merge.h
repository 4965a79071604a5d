/* merge.h: builds one stack out of native frames and interpreted ones.
 *
 * Each native call of the interpreter runs some interpreted frames, and keeps a record of them in
 * its own frame. So the address of that record, its anchor, says which native frame it is. */
#ifndef WICK_INTERPRETERS_MERGE_H
#define WICK_INTERPRETERS_MERGE_H

#include "interpreters/interpreter.h"

struct merge {
    const struct interpreter_walk *walk;
    const uint64_t *native_frames;
    struct unwind_result native;
    size_t next_native;
    size_t n_waiting, n_merged;
    size_t n_steps; /* Frames followed, which garbage could make endless. */

    bool has_begun, has_placed, has_moved_on, is_cut, lacks_names;
};

/* Both return whether more is wanted. Frames come leaf first, and then the anchor of their call. */
bool merge_add_frame(struct merge *merge, uint64_t frame);
bool merge_add_anchor(struct merge *merge, uint64_t anchor);

/* Writes the stack over the native one, if it has interpreted frames. */
struct interpreter_result merge_finish(struct merge *merge, uint64_t *frames);

#endif
