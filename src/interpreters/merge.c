#include "interpreters/merge.h"

#include <string.h>

/* What a callee saves first: its return address, and the registers with the interpreter's place. */
enum { CALL_BYTES = 56 };

static void append(struct merge *merge, const uint64_t *frames, size_t count)
{
    const size_t room = INTERPRETER_MAX_FRAMES - merge->n_merged;
    merge->is_cut |= count > room;
    count = count < room ? count : room;
    memcpy(merge->walk->room->merged + merge->n_merged, frames, count * sizeof *frames);
    merge->n_merged += count;
}

static void append_native(struct merge *merge, size_t end)
{
    append(merge, merge->native_frames + merge->next_native, end - merge->next_native);
    merge->next_native = end;
}

static void append_waiting(struct merge *merge)
{
    append(merge, merge->walk->room->waiting, merge->n_waiting);
    merge->n_waiting = 0;
}

static uint16_t module_of(const struct merge *merge, size_t native)
{
    return (uint16_t)(merge->native_frames[native] >> UNWIND_ADDRESS_BITS);
}

static bool is_given_up(const struct merge *merge)
{
    return merge->has_moved_on && !merge->walk->takes_later_frames;
}

bool merge_add_frame(struct merge *merge, uint64_t frame)
{
    if (merge->n_merged + merge->n_waiting < INTERPRETER_MAX_FRAMES) {
        merge->walk->room->waiting[merge->n_waiting++] = frame;
        return true;
    }
    /* Their anchor is out of reach. They belong above the next frame of the interpreter's. */
    size_t end = merge->next_native;
    while (end < merge->native.n_frames && module_of(merge, end) != merge->walk->module_id)
        end++;
    append_native(merge, end);
    append_waiting(merge);
    merge->has_begun = merge->is_cut = true;
    return false;
}

bool merge_add_anchor(struct merge *merge, uint64_t anchor)
{
    const struct interpreter_walk *walk = merge->walk;
    const uint64_t *sps = walk->room->stack_pointers;
    const size_t last = merge->native.n_frames - 1;
    if (merge->n_waiting == 0)
        return true;
    size_t at = merge->next_native;
    while (at < last &&
           !(sps[at] <= anchor && anchor < sps[at + 1] && module_of(merge, at) == walk->module_id))
        at++;
    const bool is_placed = at < last;
    const bool is_beyond = !is_placed && merge->native.end != UNWIND_ROOT && anchor >= sps[last];

    if (!merge->has_begun && walk->is_unchanged)
        merge->has_moved_on =
            !is_placed || at == 0 ||
            !walk->is_unchanged(walk->memory.context,
                                sps[at] - sps[0] > CALL_BYTES ? sps[at] - CALL_BYTES : sps[0],
                                sps[at + 1]);
    if (is_given_up(merge))
        return false;
    if (!is_placed && !is_beyond && !merge->has_moved_on) { /* It is not of this stack. */
        merge->n_waiting = 0;
        return true;
    }
    if (is_placed || is_beyond) {
        const size_t end = is_placed ? at : last + 1;
        if (merge->has_moved_on && !merge->has_placed)
            merge->next_native = end;
        append_native(merge, end);
        merge->has_placed = true;
    }
    append_waiting(merge);
    if (is_placed) {
        append_native(merge, at + 1);
        /* Generated code that calls it is there only to give perf the same name. */
        merge->next_native += module_of(merge, at + 1) == 0;
    }
    merge->has_begun = true;
    return !merge->is_cut;
}

struct interpreter_result merge_finish(struct merge *merge, uint64_t *frames)
{
    if (!merge->has_begun || is_given_up(merge))
        return (struct interpreter_result){merge->native, merge->has_moved_on, false};
    const bool is_whole = !merge->is_cut && (merge->has_placed || !merge->has_moved_on);
    if (is_whole)
        append_native(merge, merge->native.n_frames);
    memcpy(frames, merge->walk->room->merged, merge->n_merged * sizeof *frames);
    return (struct interpreter_result){
        {merge->n_merged, is_whole && !merge->is_cut ? merge->native.end : UNWIND_TOO_DEEP},
        merge->has_moved_on,
        merge->lacks_names};
}
