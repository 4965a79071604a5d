#include "remote/interpreted.h"

enum { REMEMBERED_THREADS = 1024, LOCK_KEY = 1 << 30 };

_Static_assert((int)INTERPRETER_MAX_FRAMES == REMOTE_MAX_FRAMES, "they share an array");

struct interpreted_threads {
    struct known_thread {
        pid_t tid, inner_tid;
        uint64_t hint;
    } by_tid[REMEMBERED_THREADS];
};

static struct interpreter_room room;
static struct function_table *functions; /* Of all processes. */
static bool is_full;

uint64_t *interpreted_stack_pointers(void)
{
    return room.stack_pointers;
}

struct function_line remote_describe_function(struct frame frame)
{
    return function_describe(functions, frame.address);
}

static size_t gather(void *context, const struct iovec *parts, size_t count, void *out)
{
    struct iovec to = {out, 0};
    for (size_t i = 0; i < count; i++)
        to.iov_len += parts[i].iov_len;
    const ssize_t size =
        process_vm_readv(((struct interpreted_thread *)context)->tid, &to, 1, parts, count, 0);
    return size > 0 ? (size_t)size : 0;
}

static bool is_unchanged(void *context, uint64_t start, uint64_t end)
{
    const struct interpreted_thread *thread = context;
    const uint64_t offset = start - room.stack_pointers[0], size = end - start;
    uint8_t now[4096];
    return offset <= thread->top->size && size <= thread->top->size - offset &&
           size <= sizeof now && remote_read_memory(thread->tid, start, now, size) &&
           memcmp(now, thread->top->bytes + offset, size) == 0;
}

static void add_lock_frame(uint64_t *frames, struct unwind_result *stack)
{
    static const char texts[] = INTERPRETER_LOCK_FRAME "\0";
    if (stack->n_frames == REMOTE_MAX_FRAMES)
        *stack = (struct unwind_result){REMOTE_MAX_FRAMES - 1, UNWIND_TOO_DEEP};
    memmove(frames + 1, frames, stack->n_frames++ * sizeof *frames);
    frames[0] = function_frame(function_find(functions, LOCK_KEY)
                                   ?: function_add(functions, LOCK_KEY, texts, sizeof texts),
                               0);
}

bool interpreted_add_frames(struct interpreted_threads **threads, struct interpreted_thread *thread,
                            uint64_t frames[static REMOTE_MAX_FRAMES], struct unwind_result *stack)
{
    if (is_full)
        free(functions);
    if (is_full || !functions)
        functions = calloc(1, FUNCTION_TABLE_BYTES);
    is_full = false;
    *threads = *threads ?: calloc(1, sizeof **threads);
    if (!functions || !*threads)
        return true;
    struct known_thread *const known = &(*threads)->by_tid[thread->tid % REMEMBERED_THREADS];
    if (known->tid != thread->tid)
        *known = (struct known_thread){
            thread->tid, remote_thread_inner_id(thread->pid, thread->tid) ?: thread->tid, 0};

    const struct interpreter_walk walk = {
        .interpreter = &thread->module->binary->interpreter.opened,
        .memory = {gather, thread, thread->module->unwind.bias},
        .module_id = thread->module->unwind.id,
        .tid = (uint64_t)known->inner_tid,
        .hint = &known->hint,
        .functions = functions,
        .room = &room,
        .is_unchanged = thread->top ? is_unchanged : NULL,
        .takes_later_frames = thread->top && thread->top->is_recent};
    const struct interpreter_result result = interpreter_add_frames(&walk, frames, *stack);
    *stack = result.stack;
    is_full = result.lacks_names;
    if (thread->futex != 0 && interpreter_owns_futex(walk.interpreter, &walk.memory, thread->futex))
        add_lock_frame(frames, stack);
    return !result.has_moved_on || walk.takes_later_frames;
}
