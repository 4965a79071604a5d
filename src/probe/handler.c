#include "probe/handler.h"

#include "probe/host_handler.h"
#include "probe/signal_actions.h"
#include "probe/threads.h"

#include <errno.h>

typedef bool handler_work(struct thread *thread, siginfo_t *info, ucontext_t *context);

/* Calls `work` with the stack pointer at `top`. */
bool handler_call_on_stack(struct thread *thread, siginfo_t *info, ucontext_t *context,
                           handler_work *work, void *top);
__asm__(".pushsection .text\n"
        ".globl handler_call_on_stack\n"
        ".hidden handler_call_on_stack\n"
        ".type handler_call_on_stack, @function\n"
        "handler_call_on_stack:\n"
        "    .cfi_startproc\n"
        "    push %rbp\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset %rbp, -16\n"
        "    mov %rsp, %rbp\n"
        "    .cfi_def_cfa_register %rbp\n"
        "    mov %r8, %rsp\n"
        "    call *%rcx\n"
        "    leave\n"
        "    .cfi_def_cfa %rsp, 8\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size handler_call_on_stack, . - handler_call_on_stack\n"
        ".popsection");

/* Returns whether the signal has been dealt with. */
static bool handle(struct thread *thread, siginfo_t *info, ucontext_t *context)
{
    if (!cpu_owns_signal(info))
        return signal_mask_hold_back(thread, info, context);
    if (context->uc_mcontext.gregs[REG_RAX] == -EINTR)
        thread->signals.sampled_at_eintr = true;
    if (probe_is_active())
        cpu_take_sample(thread, info, context);
    signal_mask_review_in_handler(thread, context);
    return true;
}

/* The host may have replaced our signal stack unseen, with a small one, so the work is done on a
 * stack of our own. */
void handler_entry(int signal_number, siginfo_t *info, void *context)
{
    struct thread *const thread = current_thread;
    const bool handled =
        thread ? handler_call_on_stack(thread, info, context, handle, thread_work_stack_top(thread))
               : cpu_owns_signal(info);
    if (!handled)
        signal_forward(signal_number, info, context, CALLED_BY_KERNEL(context));
}
