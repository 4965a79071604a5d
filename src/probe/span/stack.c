#include "probe/span/stack.h"

#include "probe/stack/interpreted.h"
#include "probe/stack/modules.h"
#include "probe/stack/walk.h"

/* Telling the agent of a new module takes a few KiB. With less left, the probe's stack is used. */
enum { SPARE_STACK_BYTES = 8 * 1024 };

/* The rules of call sites alone, which the scattered addresses of samples cannot evict. */
static _Alignas(MIN_PAGE_BYTES) struct unwind_cache cache PROBE_TABLE;

static const struct unwind_module *find_module(void *search, uint64_t pc, bool guessed)
{
    return modules_find(search, pc, guessed);
}

static bool read_nothing(void *context, uint64_t address, void *out, size_t size)
{
    (void)context, (void)address, (void)out, (void)size;
    return false;
}

/* Walks the thread's own stack by cached rules, or with no `places` fills the cache. Returns how
 * many frames, or 0 if a full walk is needed. */
static size_t walk_directly(const struct unwind_registers *registers, uint64_t *frames,
                            struct unwind_places *places)
{
    const struct thread *const thread = current_thread;
    const uint64_t sp = registers->values[UNWIND_SP];
    if (!thread || sp < thread->stack_start + SPARE_STACK_BYTES || sp >= thread->stack_end)
        return 0;
    struct module_search search;
    modules_begin_search(&search);
    const struct unwind_space space = {.find_module = find_module,
                                       .read = read_nothing,
                                       .context = &search,
                                       .direct_start = sp,
                                       .direct_end = thread->stack_end,
                                       .cache = &cache};
    size_t count = 0;
    if (!places)
        unwind_stack(&space, registers, frames, ARENA_MAX_FRAMES);
    else
        count = unwind_stack_cached(&space, places, registers, frames, ARENA_MAX_FRAMES);
    modules_end_search(&search);
    return count;
}

struct full_walk {
    const struct unwind_registers *registers;
    uint64_t *frames;
    struct stack_walk result;
};

static void walk_fully(const struct ledger_visit *visit, void *argument)
{
    struct full_walk *const walk = argument;
    walk_directly(walk->registers, walk->frames, NULL);
    walk->result = stack_capture(visit->thread, walk->registers, walk->frames);
}

struct span_frames span_stack_walk(const struct span_caller *caller, size_t skipped,
                                   struct unwind_places *places, uint64_t *frames)
{
    struct unwind_registers registers;
    registers.pc = caller->return_address - 1;
    registers.values[UNWIND_SP] = caller->sp;
    registers.values[UNWIND_FP] = caller->fp;
    registers.known = 1U << UNWIND_SP | 1U << UNWIND_FP;

    struct full_walk walk = {
        &registers, frames, {.n_frames = walk_directly(&registers, frames, places)}};
    const uint16_t interpreter = interpreted_module();
    for (size_t i = 0; interpreter != 0 && i < walk.result.n_frames; i++)
        if (frames[i] >> UNWIND_ADDRESS_BITS == interpreter)
            walk.result.n_frames = 0;
    if (walk.result.n_frames == 0)

        ledger_enter(walk_fully, &walk);

    const size_t count = walk.result.n_frames;
    if (skipped >= count)
        skipped = count - (count > 0);
    return (struct span_frames){frames + skipped, count - skipped, walk.result.truncated};
}
