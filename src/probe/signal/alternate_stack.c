#include "probe/signal/alternate_stack.h"

#include "probe/real.h"

#include <errno.h>

enum { KERNEL_MIN_STACK_BYTES = 2048 };

static const stack_t no_stack = {.ss_flags = SS_DISABLE};

void signal_stack_install(struct thread *thread)
{
    const stack_t ours = {.ss_sp = thread_signal_stack(thread), .ss_size = SIGNAL_STACK_BYTES};
    /* A thread that was followed late may have set one. */
    if (raw_syscall(SYS_sigaltstack, &ours, &thread->host_stack) != 0 ||
        thread->host_stack.ss_sp == ours.ss_sp)
        thread->host_stack = no_stack;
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

static int set_host_stack(struct thread *thread, const stack_t *stack, bool ours_is_set,
                          bool in_use)
{
    /* SS_AUTODISARM is left to the kernel, since we do not see handlers return. */
    if ((unsigned)stack->ss_flags > SS_DISABLE || !probe_owns_process())
        return REAL(sigaltstack)(stack, NULL);
    const bool disables = stack->ss_flags == SS_DISABLE;
    if (in_use || (!disables && stack->ss_size < KERNEL_MIN_STACK_BYTES)) {
        errno = in_use ? EPERM : ENOMEM;
        return -1;
    }

    const uint64_t mask = signal_block_all();
    if (!ours_is_set)
        signal_stack_install(thread);
    thread->host_stack = disables ? no_stack : (stack_t){stack->ss_sp, 0, stack->ss_size};
    signal_set_mask(mask);
    return 0;
}

HOOK int sigaltstack(const stack_t *stack, stack_t *old)
{
    struct thread *const thread = current_thread;
    stack_t before;
    if (!thread || REAL(sigaltstack)(NULL, &before) != 0)
        return REAL(sigaltstack)(stack, old);

    const bool ours_is_set = before.ss_sp == thread_signal_stack(thread);
    if (ours_is_set) {
        before = thread->host_stack;
        if (stack_holds(&before, (uintptr_t)&before))
            before.ss_flags |= SS_ONSTACK;
    }
    if (stack && set_host_stack(thread, stack, ours_is_set, before.ss_flags & SS_ONSTACK) != 0)
        return -1;
    if (old)
        *old = before;
    return 0;
}
