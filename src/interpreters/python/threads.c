/* threads.c: finds a thread's state in CPython, and follows its frames. */
#include "interpreters/memory.h"
#include "interpreters/python/code.h"
#include "sys/machine.h"

enum {
    MAX_INTERPRETERS = 64,
    MAX_THREADS = 16384,
    MAX_STEPS = 4 * INTERPRETER_MAX_FRAMES,
    GIL_BYTES = 208,
    OWNED_BY_NATIVE_CALL = 3, /* And above. */
    REFERENCE_TAG = 3,
    FRAME_BYTES = 80,

};

/* A caller's frame mostly lies just below its callee's, so each read takes many. */
struct frame_window {
    uint64_t start, end;
    uint8_t bytes[MIN_PAGE_BYTES + PYTHON_OBJECT_BYTES];
    uint8_t native[PYTHON_OBJECT_BYTES];
};

struct scratch {
    struct frame_window window;
    struct python_batch batch;
};

_Static_assert(sizeof(struct scratch) <= INTERPRETER_SCRATCH_BYTES, "it fits");

static const uint8_t *read_frame(const struct merge *merge, struct frame_window *window,
                                 uint64_t address)
{
    const struct interpreter_walk *walk = merge->walk;
    const uint64_t *sps = walk->room->stack_pointers;
    if (address >= window->start && address < window->end && window->end - address >= FRAME_BYTES)
        return window->bytes + (address - window->start);
    if (address >= sps[0] && address < sps[merge->native.n_frames - 1]) {
        memory_read(&walk->memory, address, window->native, FRAME_BYTES);
        return window->native;
    }
    window->start = address - address % MIN_PAGE_BYTES;
    window->end = address + FRAME_BYTES;
    memory_read(&walk->memory, window->start, window->bytes,
                address % MIN_PAGE_BYTES + FRAME_BYTES);
    return window->bytes + address % MIN_PAGE_BYTES;
}

/* `top` is the thread's field PYTHON_THREAD_FRAME. */
static void follow_frames(struct merge *merge, uint64_t top)
{
    const struct interpreter_walk *walk = merge->walk;
    const struct python_layout *layout = &walk->interpreter->python;
    struct scratch *const scratch = (struct scratch *)walk->room->scratch;
    uint64_t call = top;
    uint64_t address = layout->minor < 13 && call != 0
                           ? memory_word(&walk->memory, call + layout->at[PYTHON_CALL_FRAME])
                           : top;
    scratch->window.start = scratch->window.end = 0;
    scratch->batch.n_frames = scratch->batch.n_codes = 0;

    for (; address != 0 && merge->n_steps < MAX_STEPS; merge->n_steps++) {
        const uint8_t *const copy = read_frame(merge, &scratch->window, address);
        const uint8_t entry = copy[layout->at[PYTHON_FRAME_ENTRY]];
        struct batch_frame frame = {
            .instruction = word_at(copy, layout->at[PYTHON_FRAME_INSTRUCTION]),
            .copy = layout->has_copies ? int_at(copy, layout->at[PYTHON_FRAME_COPY]) : 0};
        if (layout->minor < 12 && entry) {
            frame.anchor = call;
            call = memory_word(&walk->memory, call + layout->at[PYTHON_CALL_CALLER]);
        } else if (layout->minor >= 12 && entry >= OWNED_BY_NATIVE_CALL) {
            frame = (struct batch_frame){.anchor = address};
        }
        address = word_at(copy, layout->at[PYTHON_FRAME_CALLER]);
        const uint64_t code =
            word_at(copy, layout->at[PYTHON_FRAME_CODE]) & ~(uint64_t)REFERENCE_TAG;
        if (!python_batch_add(&scratch->batch, merge, code, frame))
            return;
    }
    python_batch_merge(&scratch->batch, merge);
    merge->n_waiting = 0;
}

/* Merges its frames, if it is this thread's. Returns the next state. */
static uint64_t try_state(struct merge *merge, uint64_t address)
{
    const struct interpreter_walk *walk = merge->walk;
    const uint16_t *at = walk->interpreter->python.at;
    uint8_t state[PYTHON_OBJECT_BYTES];
    memory_read(&walk->memory, address, state, sizeof state);
    /* Some releases leave the id as it was before a fork. */
    if (word_at(state, at[PYTHON_THREAD_ID]) == walk->tid ||
        (walk->handle != 0 && word_at(state, at[PYTHON_THREAD_HANDLE]) == walk->handle)) {
        *walk->hint = address;
        follow_frames(merge, word_at(state, at[PYTHON_THREAD_FRAME]));
    }
    return word_at(state, at[PYTHON_NEXT_THREAD]);
}

static uint64_t next_interpreter(const struct interpreter *interpreter,
                                 const struct interpreter_memory *memory, uint64_t last)
{
    const uint16_t *at = interpreter->python.at;
    return memory_word(memory, last ? last + at[PYTHON_NEXT_INTERPRETER]
                                    : memory->bias + interpreter->state + at[PYTHON_INTERPRETERS]);
}

static bool is_found(const struct merge *merge)
{
    return merge->has_begun || merge->has_moved_on;
}

struct interpreter_result interpreter_add_frames(const struct interpreter_walk *walk,
                                                 uint64_t *frames, struct unwind_result native)
{
    struct merge merge = {.walk = walk, .native_frames = frames, .native = native};
    if (*walk->hint != 0)
        try_state(&merge, *walk->hint);
    uint64_t owner = 0;
    for (size_t i = 0, n_threads = 0;
         !is_found(&merge) && i < MAX_INTERPRETERS &&
         (owner = next_interpreter(walk->interpreter, &walk->memory, owner));
         i++) {
        uint64_t state =
            memory_word(&walk->memory, owner + walk->interpreter->python.at[PYTHON_THREADS]);
        while (!is_found(&merge) && state != 0 && n_threads++ < MAX_THREADS)
            state = try_state(&merge, state);
    }
    return merge_finish(&merge, frames);
}

bool interpreter_owns_futex(const struct interpreter *interpreter,
                            const struct interpreter_memory *memory, uint64_t address)
{
    const uint64_t offset = interpreter->python.at[PYTHON_GIL];
    if (interpreter->python.minor < 12)
        return address - (memory->bias + interpreter->state + offset) < GIL_BYTES;
    uint64_t owner = 0;
    for (size_t i = 0;
         i < MAX_INTERPRETERS && (owner = next_interpreter(interpreter, memory, owner)); i++)
        if (address - memory_word(memory, owner + offset) < GIL_BYTES)
            return true;
    return false;
}
