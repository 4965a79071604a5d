#include "collect/sources/probe/span_stack.h"

#include "collect/collector.h"
#include "collect/process.h"
#include "collect/sources/probe/sites.h"

struct call_stack {
    uint64_t frames[ARENA_MAX_FRAMES];
    size_t count;
    bool truncated;
};

/* Leaf first. It keeps the last place for the mark of a truncated stack. */
struct woven {
    struct frame frames[PROCESS_MAX_FRAMES];
    size_t count;
};

static void append(struct woven *woven, struct frame frame)
{
    if (woven->count == PROCESS_MAX_FRAMES)
        woven->frames[PROCESS_MAX_FRAMES - 1] = frame_named(NAME_TRUNCATED);
    else
        woven->frames[woven->count++] = frame;
}

static uint32_t read_name(const struct process *process, uint32_t offset)
{
    char text[LABELS_MAX_BYTES];
    const size_t size = sites_text(process, offset, text);
    return size > 0 ? collector_name(process->collector, text, size) : NAME_NONE;
}

static void read_stack(const struct process *process, uint32_t offset, struct call_stack *stack)
{
    struct span_stack_piece piece = {.callers = offset};
    _Static_assert(sizeof piece == LABELS_MAX_BYTES, "a piece holds any text");
    stack->count = 0;
    while (piece.callers != 0) {
        const size_t words = sites_text(process, piece.callers, (char *)&piece) / sizeof(uint64_t);
        if (words < 2 || stack->count + words - 1 > ARENA_MAX_FRAMES) {
            piece.truncated = true;
            break;
        }
        memcpy(stack->frames + stack->count, piece.frames, (words - 1) * sizeof(uint64_t));
        stack->count += words - 1;
    }
    stack->truncated = piece.truncated;
}

/* Reads a span's path and those around it, innermost first. One that is lost has no name. */
static size_t read_paths(const struct process *process, uint32_t offset,
                         struct span_path paths[SPAN_MAX_OPEN])
{
    size_t count = 0;
    do {
        char text[LABELS_MAX_BYTES];
        paths[count] = (struct span_path){0};
        if (sites_text(process, offset, text) >= sizeof *paths)
            memcpy(&paths[count], text, sizeof *paths);
        offset = paths[count++].parent;
    } while (offset != 0 && count < SPAN_MAX_OPEN);
    return count;
}

/* Appends the calls made since `outer` began. The first frame in which the two stacks differ is one
 * function at two places, and the outer span's frame stands for both. */
static void append_calls(struct process *process, struct woven *woven,
                         const struct call_stack *inner, const struct call_stack *outer)
{
    size_t shared = 0;
    while (shared < inner->count && shared < outer->count &&
           inner->frames[inner->count - 1 - shared] == outer->frames[outer->count - 1 - shared])
        shared++;
    if (shared > 0 && shared < inner->count && shared < outer->count)
        shared++;

    struct frame frames[PROCESS_MAX_FRAMES];
    const struct packed_stack calls = {inner->frames, inner->count - shared,
                                       inner->truncated && shared == 0, .is_old = true};
    const size_t count = link_stack(process, calls, frames);
    for (size_t i = 0; i < count; i++)
        append(woven, frames[i]);
}

static void weave(struct process *process, uint32_t path, struct woven *woven)
{
    struct span_path paths[SPAN_MAX_OPEN];
    struct call_stack inner;
    struct call_stack outer;
    const size_t count = read_paths(process, path, paths);

    for (size_t i = 0; i < count; i++) {
        append(woven, frame_named(read_name(process, paths[i].name) ?: NAME_LOST));
        if (paths[i].stack == 0)
            continue;
        size_t around = i + 1;
        while (around < count && paths[around].stack == 0)
            around++;
        read_stack(process, paths[i].stack, &inner);
        read_stack(process, around < count ? paths[around].stack : 0, &outer);
        append_calls(process, woven, &inner, &outer);
    }
}

void span_stack_add_sample(struct process *process, const struct span_key *key,
                           struct sample sample, struct sink sink)
{
    struct woven woven;
    woven.count = 0;
    weave(process, key->path, &woven);

    char labels[LABELS_MAX_BYTES];
    const size_t labels_size = sites_text(process, key->labels, labels);
    sample.frames = woven.frames;
    sample.n_frames = woven.count;
    sample.thread_name = read_name(process, key->thread_name);
    sample.labels = collector_labels(process->collector, labels, labels_size);
    sink_add(sink, &sample);
}
