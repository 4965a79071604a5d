/* arch.h: what the probe needs from a processor. Each has a folder that implements this, and
 * whose inline.h defines:
 *
 *   struct stack_origin, STACK_ORIGIN_HERE   where a hook's walk starts, valid until it returns
 *   arch_origin_registers                    the same for the unwinder
 *   arch_context_pc, _sp and _result         where a context is, and its system call's result
 *   arch_is_after_system_call, arch_has_set_mask     whether it is leaving any call, or sigprocmask
 *   CALLED_BY_KERNEL(context)    in a handler: whether the kernel called it, and no other handler.
 *                                Only after this is `context` valid without SA_SIGINFO
 *   ARCH_RED_ZONE_BYTES          what a function may use below its stack pointer
 *   ARCH_TLS_IS_ABOVE_DESCRIPTOR where glibc puts thread-local variables in a stack
 *   arch_float_reset, arch_float_restore     around arithmetic that the host must not notice
 *   arch_count_down              subtracts, and tells whether that reached or passed zero
 *   arch_copy, arch_fill         as mempcpy and memset
 *   ARCH_WIDE_ATOMICS            marks a function that exchanges 16 bytes at once
 *   arch_relax                   in a spin loop
 *   ARCH_R_JUMP_SLOT, ARCH_R_GLOB_DAT, ARCH_R_ADDRESS   relocation types
 *   ARCH_VDSO_CLOCK              the vDSO's name for clock_gettime
 *   ARCH_COND_VERSION            of pthread_cond_wait; and ARCH_FIRST_COND_VERSION if it has two */
#ifndef WICK_PROBE_ARCH_H
#define WICK_PROBE_ARCH_H

#if defined(__x86_64__)
#include "probe/x86_64/inline.h"
#elif defined(__aarch64__)
#include "probe/aarch64/inline.h"
#endif

typedef bool stack_work(void *a, void *b, void *c);

/* Calls `work` with the stack pointer at `top`. Every signal must be blocked. */
bool call_on_stack(void *a, void *b, void *c, stack_work *work, void *top);

/* Runs `work` in a clone, which then exits. Not libc's clone, which sanitizers intercept. */
long arch_clone(long flags, void *stack_top, _Atomic int *cleared_at_exit, void (*work)(void *),
                void *context);

typedef void signal_handler(int, siginfo_t *, void *);

enum { SIGNAL_FRAME_ALIGNMENT = 64 };

/* Moves the kernel's signal frame from the top of the alternate stack to below `new_top`, and goes
 * on in `handler` as if the kernel had called it there. */
_Noreturn void arch_enter_handler_below(uintptr_t new_top, signal_handler *handler,
                                        int signal_number, siginfo_t *info, ucontext_t *context);

#endif
