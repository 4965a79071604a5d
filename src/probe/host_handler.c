#include "probe/host_handler.h"

#include "probe/real.h"
#include "probe/signal_actions.h"
#include "probe/threads.h"

#include <string.h>

enum { MAX_SIGNAL = 64, RED_ZONE_BYTES = 128, FRAME_ALIGNMENT = 64 };

typedef void signal_handler(int, siginfo_t *, void *);

/* What the host asked for, by signal, where the kernel was given something else. */
static struct {
    signal_handler *_Atomic handler;
    _Atomic uint64_t added_to_mask;
} wrapped[MAX_SIGNAL + 1];

/* Go finds our stack with a raw system call, takes it for its own, and needs its handlers there.
 * It is known by the way that it installs them. */
static bool is_from_go(const struct sigaction *action)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return (action->sa_flags & flags) == flags &&
           __builtin_popcountll(*signal_bits(&action->sa_mask)) >= MAX_SIGNAL - 4;
}

/* The frame is the handler's return address, the context, the siginfo and the vector registers, up
 * to the top of the alternate stack. It holds one pointer into itself. */
static _Noreturn void enter_on_interrupted_stack(signal_handler *handler, int signal_number,
                                                 siginfo_t *info, ucontext_t *context)
{
    char *const frame = (char *)context - sizeof(void *);
    const uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    const uintptr_t new_top = (uintptr_t)context->uc_mcontext.gregs[REG_RSP] - RED_ZONE_BYTES;
    const uintptr_t shift = (new_top - top) & ~(uintptr_t)(FRAME_ALIGNMENT - 1);

    context->uc_mcontext.fpregs = (fpregset_t)((uintptr_t)context->uc_mcontext.fpregs + shift);
    memcpy((char *)((uintptr_t)frame + shift), frame, top - (uintptr_t)frame);
    __asm__ volatile("mov %0, %%rsp\n"
                     "jmp *%1"
                     :
                     : "r"((uintptr_t)frame + shift), "r"(handler), "D"(signal_number),
                       "S"((uintptr_t)info + shift), "d"((uintptr_t)context + shift), "a"(0)
                     : "memory");
    __builtin_unreachable();
}

static void enter(signal_handler *handler, bool wants_alternate_stack, int signal_number,
                  siginfo_t *info, ucontext_t *context)
{
    struct thread *const thread = current_thread;
    const stack_t *alternate = &context->uc_stack;
    const uintptr_t interrupted = (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
    const bool switched = (uintptr_t)context - (uintptr_t)alternate->ss_sp < alternate->ss_size &&
                          interrupted - (uintptr_t)alternate->ss_sp > alternate->ss_size;
    const bool host_has_none = thread && alternate->ss_sp == thread_signal_stack(thread) &&
                               (thread->small_host_stack.ss_flags & SS_DISABLE);
    /* A coroutine's stack may be tiny, and then ours is the safer place. */
    const bool has_room =
        thread && interrupted >= thread->stack_start && interrupted < thread->stack_end;

    if (switched && (!wants_alternate_stack || (host_has_none && has_room)))
        enter_on_interrupted_stack(handler, signal_number, info, context);
    handler(signal_number, info, context); /* As the kernel does, whatever SA_SIGINFO says. */
}

void host_handler_enter(const struct sigaction *action, int signal_number, siginfo_t *info,
                        ucontext_t *context)
{
    if (is_from_go(action))
        action->sa_sigaction(signal_number, info, context);
    else
        enter(action->sa_sigaction, action->sa_flags & SA_ONSTACK, signal_number, info, context);
}

static void trampoline(int signal_number, siginfo_t *info, void *context)
{
    signal_handler *const handler = wrapped[signal_number].handler;
    if (CALLED_BY_KERNEL(context))
        enter(handler, true, signal_number, info, context);
    else
        handler(signal_number, info, context);
}

sighandler_t host_handler_unwrap(int signal_number, sighandler_t handler)
{
    return (void *)handler == (void *)trampoline
               ? (sighandler_t)(void *)wrapped[signal_number].handler
               : handler;
}

int host_handler_set(int signal_number, const struct sigaction *action, struct sigaction *old)
{
    if (signal_number < 1 || signal_number > MAX_SIGNAL)
        return REAL(sigaction)(signal_number, action, old);

    signal_handler *const old_handler = wrapped[signal_number].handler;
    const uint64_t old_added = wrapped[signal_number].added_to_mask;
    struct sigaction changed;
    if (action && (action->sa_flags & SA_ONSTACK) && action_has_handler(action) &&
        action->sa_sigaction != trampoline && !is_from_go(action) && probe_owns_process()) {
        const uint64_t ours = signal_bit(SIGNAL_PRIMARY) | signal_bit(SIGNAL_SPARE);
        changed = *action;
        wrapped[signal_number].handler = changed.sa_sigaction;
        wrapped[signal_number].added_to_mask = ours & ~*signal_bits(&changed.sa_mask);
        changed.sa_sigaction = trampoline;
        *signal_bits(&changed.sa_mask) |= ours;
        action = &changed;
    }
    if (REAL(sigaction)(signal_number, action, old) != 0)
        return -1;
    if (old && old->sa_sigaction == trampoline) {
        old->sa_sigaction = old_handler;
        *signal_bits(&old->sa_mask) &= ~old_added;
    }
    return 0;
}
