#include "agent/control/program_captures.h"

#include "base/error.h"

struct kept_capture {
    pid_t program;
    uint64_t id;
    struct capture *capture;
    struct capture *next; /* While a take is on its way: the window since then. */
};

static VEC(struct kept_capture) kept;

static void close_kept(struct kept_capture *found)
{
    capture_close(found->capture);
    capture_close(found->next);
    *found = kept.items[--kept.count];
}

static struct kept_capture *find(pid_t program, uint64_t id, struct wick_error *err)
{
    vec_for_each (each, &kept)
        if (each->program == program && each->id == id)
            return each;
    error_set(err, WICK_ERR_ARGUMENT, "the capture has been closed, or its agent was killed");
    return NULL;
}

int program_captures_add(pid_t program, uint64_t id, struct capture *capture,
                         struct wick_error *err)
{
    for (size_t i = kept.count; i-- > 0;)
        if (kept.items[i].program == program &&
            kept.items[i].id % REQUEST_MAX_CAPTURES == id % REQUEST_MAX_CAPTURES)
            close_kept(&kept.items[i]);
    if (capture && vec_push(&kept, (struct kept_capture){program, id, capture, NULL}))
        return WICK_OK;
    capture_close(capture);
    return wick_fail_memory(err);
}

bool program_captures_covers_tree(pid_t program, uint64_t id)
{
    const struct kept_capture *found = find(program, id, NULL);
    return found && capture_pid(found->capture) == CAPTURE_WHOLE_TREE;
}

int program_captures_change(pid_t program, const struct request *request, struct wick_error *err)
{
    struct kept_capture *const found = find(program, request->capture_id, err);
    if (!found)
        return WICK_ERR_ARGUMENT;
    if (request->command == REQUEST_CAPTURE_CLOSE) {
        close_kept(found);
        return WICK_OK;
    }
    void (*const change)(struct capture *) =
        request->command == REQUEST_CAPTURE_PAUSE    ? capture_pause
        : request->command == REQUEST_CAPTURE_RESUME ? capture_resume
                                                     : capture_reset;
    change(found->capture);
    if (found->next)
        change(found->next);
    return WICK_OK;
}

static void end_take(struct kept_capture *found, bool has_arrived)
{
    if (!found || !found->next)
        return;
    capture_close(has_arrived ? found->capture : found->next);
    found->capture = has_arrived ? found->next : found->capture;
    found->next = NULL;
}

int program_captures_begin_take(pid_t program, uint64_t id, struct take **take,
                                struct wick_error *err)
{
    struct kept_capture *const found = find(program, id, err);
    if (!found)
        return WICK_ERR_ARGUMENT;
    end_take(found, true); /* That of another thread, which must not be counted again. */
    *take = capture_peek(found->capture);
    found->next = *take ? capture_open_next(found->capture) : NULL;
    if (found->next)
        return WICK_OK;
    take_free(*take);
    return wick_fail_memory(err);
}

void program_captures_end_take(pid_t program, uint64_t id, bool has_arrived)
{
    end_take(find(program, id, NULL), has_arrived);
}

void program_captures_close_all(pid_t program)
{
    for (size_t i = kept.count; i-- > 0;)
        if (kept.items[i].program == program)
            close_kept(&kept.items[i]);
}
