#include "probe/signal_stack.h"

#include "probe/real.h"

#include <errno.h>
#include <sys/auxv.h>

/* What the handler needs on the host's alternate stack, beside the kernel's frame. */
enum { HANDLER_ENTRY_BYTES = 512, ASSUMED_KERNEL_FRAME_BYTES = 4096 };

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

void signal_stack_install(struct thread *thread)
{
    const stack_t ours = {.ss_sp = thread_signal_stack(thread), .ss_size = SIGNAL_STACK_BYTES};
    raw_syscall(SYS_sigaltstack, &ours, NULL);
    thread->small_host_stack = no_stack;
}

bool signal_stack_remove(struct thread *thread)
{
    stack_t old = no_stack;
    if (raw_syscall(SYS_sigaltstack, &no_stack, &old) != 0)
        return false;
    if (old.ss_sp != thread_signal_stack(thread) && !(old.ss_flags & SS_DISABLE))
        raw_syscall(SYS_sigaltstack, &old, NULL);
    return true;
}

/* The kernel accepts stacks too small for a frame with AVX-512 state. A host survives with one as
 * long as no signal comes. */
static bool holds_a_sample(const stack_t *stack)
{
    const int saved_errno = errno;
    const size_t frame = getauxval(AT_MINSIGSTKSZ);
    errno = saved_errno;
    return !(stack->ss_flags & SS_DISABLE) &&
           stack->ss_size >= (frame ? frame : ASSUMED_KERNEL_FRAME_BYTES) + HANDLER_ENTRY_BYTES;
}

HOOK int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *const thread = current_thread;
    if (!thread)
        return REAL(sigaltstack)(stack, old);

    const stack_t wanted = stack ? *stack : no_stack;
    const bool stand_in = stack && !holds_a_sample(&wanted) && probe_owns_process();
    /* No sample may land between the kernel's check of the host's stack and our replacing it. */
    const uint64_t mask = stand_in && !probe.confined ? signal_block_all() : 0;

    const int result = REAL(sigaltstack)(stack, old);
    if (result == 0 && old && old->ss_sp == thread_signal_stack(thread)) {
        const int on_it = old->ss_flags & SS_ONSTACK;
        *old = thread->small_host_stack;
        if (!(old->ss_flags & SS_DISABLE))
            old->ss_flags |= on_it;
    }
    if (result == 0 && stand_in) {
        signal_stack_install(thread);
        if (!(wanted.ss_flags & SS_DISABLE))
            thread->small_host_stack = wanted;
    }
    if (stand_in && !probe.confined)
        signal_set_mask(mask);
    return result;
}
