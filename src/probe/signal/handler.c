#include "probe/signal/handler.h"

#include "probe/arch.h"
#include "probe/signal/actions.h"
#include "probe/signal/host_handler.h"
#include "probe/thread/threads.h"

#include <errno.h>
#include <sys/prctl.h>

static void take_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
    /* Under Yama, an agent that has replaced the first needs leave to read our threads. */
    _Atomic int32_t *const new_agent = &probe.arena->advice.new_agent;
    const pid_t reader = *new_agent > 0 ? atomic_exchange(new_agent, 0) : 0;
    if (reader > 0)
        raw_syscall(SYS_prctl, PR_SET_PTRACER, reader);
    cpu_take_sample(thread, info, context);
}

/* Returns whether the signal has been dealt with. */
static bool handle(void *current, void *info, void *interrupted)
{
    struct thread *const thread = current;
    ucontext_t *const context = interrupted;
    if (!cpu_owns_signal(info))
        return signal_mask_hold_back(thread, info, context);
    if (arch_context_result(context) == -EINTR)
        thread->signals.sampled_at_eintr = true;
    if (cpu_is_summons(info))
        cpu_start(thread, CPU_FROM_HANDLER);
    else if (!probe_is_confined() && probe_is_active())
        take_sample(thread, info, context);
    signal_mask_review_in_handler(thread, context);
    return true;
}

/* The host may have replaced our signal stack unseen, with a small one, so the work is done on a
 * stack of our own. */
void handler_entry(int signal_number, siginfo_t *info, void *context)
{
    if (!current_thread && cpu_is_summons(info) && probe_is_active())
        threads_adopt_in_handler(signal_number);
    struct thread *const thread = current_thread;
    const bool handled =
        thread ? call_on_stack(thread, info, context, handle, thread_work_stack_top(thread))
               : cpu_owns_signal(info);
    if (!handled)
        signal_forward(signal_number, info, context, CALLED_BY_KERNEL(context));
}
