#include "probe/span_stack.h"

#include "probe/stack.h"

/* Telling the agent of a new module takes a few KiB. With less left, the probe's stack is used. */
enum { SPARE_STACK_BYTES = 8 * 1024 };

struct full_walk {
    const struct unwind_registers *registers;
    uint64_t *frames;
    struct stack_walk result;
};

static void walk_fully(const struct ledger_visit *visit, void *argument)
{
    struct full_walk *const walk = argument;
    walk->result = stack_capture(visit->thread, walk->registers, walk->frames);
}

struct span_frames span_stack_walk(const struct span_caller *caller, size_t skipped,
                                   uint64_t *frames)
{
    struct unwind_registers registers;
    registers.pc = caller->return_address - 1;
    registers.values[UNWIND_SP] = caller->sp;
    registers.values[UNWIND_FP] = caller->fp;
    registers.known = 1U << UNWIND_SP | 1U << UNWIND_FP;

    struct full_walk walk = {.registers = &registers};
    walk.frames = frames;
    const struct thread *const thread = current_thread;
    if (thread && caller->sp >= thread->stack_start + SPARE_STACK_BYTES)
        walk.result.n_frames = stack_capture_cached(thread, &registers, frames);
    if (walk.result.n_frames == 0)
        ledger_enter(walk_fully, &walk);

    const size_t count = walk.result.n_frames;
    if (skipped >= count)
        skipped = count - (count > 0);
    return (struct span_frames){frames + skipped, count - skipped, walk.result.truncated};
}
