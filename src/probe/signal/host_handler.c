#include "probe/signal/host_handler.h"

#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/signal/alternate_stack.h"

enum { MAX_SIGNAL = 64 };

/* The host's handlers, by signal, where the kernel has the trampoline. */
static signal_handler *_Atomic wrapped[MAX_SIGNAL + 1];

/* What each of those asked for. */
static struct {
    _Atomic bool wants_alternate;
    _Atomic uint64_t mask;
} wishes[MAX_SIGNAL + 1];
/* Then any handler may pass a signal on to Go's. */
static _Atomic bool host_has_go;

/* Go finds our stack with a raw system call, takes it for its own, and needs its handlers there.
 * It is known by the way that it installs the one for SIGURG. */
static bool is_from_go(const struct sigaction *action)
{
    const int flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART;
    return (action->sa_flags & flags) == flags &&
           __builtin_popcountll(*signal_bits(&action->sa_mask)) >= MAX_SIGNAL - 4;
}

/* The top of the stack that the handler should run on, or 0 to leave it where it is. */
static uintptr_t choose_stack(struct thread *thread, bool wants_alternate,
                              const ucontext_t *context)
{
    const stack_t *current = &context->uc_stack;
    const uintptr_t sp = arch_context_sp(context);
    if (host_has_go || !stack_holds(current, (uintptr_t)context) || stack_holds(current, sp))
        return 0;
    if (!wants_alternate)
        return sp - ARCH_RED_ZONE_BYTES;
    if (!thread || current->ss_sp != thread_signal_stack(thread))
        return 0;

    const stack_t *host = &thread->host_stack;
    const size_t frame_size = (uintptr_t)current->ss_sp + current->ss_size - (uintptr_t)context;
    if (host->ss_size > frame_size + SIGNAL_FRAME_ALIGNMENT && !stack_holds(host, sp))
        return (uintptr_t)host->ss_sp + host->ss_size;
    /* Any other stack may be a tiny one, and then ours is the safer place. */
    const bool has_room =
        stack_holds(host, sp) ||
        (host->ss_size == 0 && sp >= thread->stack_start && sp < thread->stack_end);
    return has_room ? sp - ARCH_RED_ZONE_BYTES : 0;
}

static void enter(signal_handler *handler, bool wants_alternate, int signal_number, siginfo_t *info,
                  ucontext_t *context)
{
    const uintptr_t top = choose_stack(current_thread, wants_alternate, context);
    if (top)
        arch_enter_handler_below(top, handler, signal_number, info, context);
    handler(signal_number, info, context); /* As the kernel does, whatever SA_SIGINFO says. */
}

void host_handler_enter(const struct sigaction *action, int signal_number, siginfo_t *info,
                        ucontext_t *context)
{
    enter(action->sa_sigaction, action->sa_flags & SA_ONSTACK, signal_number, info, context);
}

/* A handler that blocks every signal is sampled all the same, unless it is about a crash or our
 * handler would have too little room. */
static void open_and_call(int signal_number, siginfo_t *info, void *interrupted)
{
    struct thread *const thread = current_thread;
    const ucontext_t *context = interrupted;
    const stack_t *alternate = &context->uc_stack;
    const uint64_t crashes = signal_bit(SIGSEGV) | signal_bit(SIGBUS) | signal_bit(SIGABRT) |
                             signal_bit(SIGILL) | signal_bit(SIGFPE) | signal_bit(SIGSYS) |
                             signal_bit(SIGTRAP);
    if (thread && !host_has_go && !(crashes & signal_bit(signal_number)) &&
        alternate->ss_sp == thread_signal_stack(thread) &&
        !stack_holds(alternate, (uintptr_t)context))
        signal_mask_open_in_handler(thread, wishes[signal_number].mask, context);
    else if (thread)
        thread->cpu.ran_closed_handler = true;

    wrapped[signal_number](signal_number, info, interrupted);
}

static void trampoline(int signal_number, siginfo_t *info, void *context)
{
    if (!CALLED_BY_KERNEL(context))
        wrapped[signal_number](signal_number, info, context);
    else if (wishes[signal_number].wants_alternate)
        enter(open_and_call, true, signal_number, info, context);
    else
        open_and_call(signal_number, info, context);
}

sighandler_t host_handler_unwrap(int signal_number, sighandler_t handler)
{
    return (void *)handler == (void *)trampoline ? (sighandler_t)(void *)wrapped[signal_number]
                                                 : handler;
}

void host_handler_notice(int signal_number, const struct sigaction *action)
{
    if (signal_number == SIGURG && is_from_go(action))
        host_has_go = true;
}

int host_handler_set(int signal_number, const struct sigaction *action, struct sigaction *old)
{
    if (signal_number < 1 || signal_number > MAX_SIGNAL)
        return REAL(sigaction)(signal_number, action, old);

    signal_handler *const old_handler = wrapped[signal_number];
    struct sigaction changed;
    const uint64_t both = signal_bit(SIGNAL_PRIMARY) | signal_bit(SIGNAL_SPARE);
    if (action &&
        ((action->sa_flags & SA_ONSTACK) || (*signal_bits(&action->sa_mask) & both) == both) &&
        action_has_handler(action) && action->sa_sigaction != trampoline && !host_has_go &&
        probe_owns_process()) {
        changed = *action;
        wishes[signal_number].wants_alternate = changed.sa_flags & SA_ONSTACK;
        wishes[signal_number].mask = *signal_bits(&changed.sa_mask);
        wrapped[signal_number] = changed.sa_sigaction;
        changed.sa_sigaction = trampoline;
        action = &changed;
    }
    if (REAL(sigaction)(signal_number, action, old) != 0)
        return -1;
    if (old && old->sa_sigaction == trampoline)
        old->sa_sigaction = old_handler;
    return 0;
}
