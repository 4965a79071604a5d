#include "probe/arch.h"

#include <string.h>
#include <sys/syscall.h>

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, %function\n"
        ".p2align 2\n"
        "call_on_stack:\n"
        "    .cfi_startproc\n"
        "    hint 34\n" /* bti c, or a call through a pointer would trap in a protected build. */
        "    stp x29, x30, [sp, -16]!\n"
        "    .cfi_def_cfa_offset 16\n"
        "    .cfi_offset x29, -16\n"
        "    .cfi_offset x30, -8\n"
        "    mov x29, sp\n"
        "    .cfi_def_cfa_register x29\n"
        "    mov sp, x4\n"
        "    blr x3\n"
        "    mov sp, x29\n"
        "    ldp x29, x30, [sp], 16\n"
        "    .cfi_def_cfa sp, 0\n"
        "    .cfi_restore x29\n"
        "    .cfi_restore x30\n"
        "    ret\n"
        "    .cfi_endproc\n"
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection");

long arch_clone(long flags, void *stack_top, _Atomic int *cleared_at_exit, void (*work)(void *),
                void *context)
{
    register long x0 __asm__("x0") = flags;
    register void *x1 __asm__("x1") = stack_top;
    register long x4 __asm__("x4") = (long)cleared_at_exit;
    register long x8 __asm__("x8") = SYS_clone;
    register void *x10 __asm__("x10") = (void *)work;
    register void *x11 __asm__("x11") = context;
    __asm__ volatile("mov x2, 0\n"
                     "mov x3, 0\n"
                     "svc 0\n"
                     "cbnz x0, 1f\n"
                     "mov x0, x11\n"
                     "blr x10\n"
                     "mov x8, %[exit]\n"
                     "mov x0, 0\n"
                     "svc 0\n"
                     "1:"
                     : "+r"(x0)
                     : "r"(x1), "r"(x4), "r"(x8), "r"(x10), "r"(x11), [exit] "i"(SYS_exit)
                     : "x2", "x3", "memory");
    return x0;
}

/* Registers that do not fit the context, such as SVE's, lie above it, and a record points there. */
static void move_extra_context(ucontext_t *context, uintptr_t shift)
{
    unsigned char *at = context->uc_mcontext.__reserved;
    for (struct _aarch64_ctx *record; (record = (struct _aarch64_ctx *)at)->size != 0;
         at += record->size)
        if (record->magic == EXTRA_MAGIC)
            ((struct extra_context *)record)->datap += shift;
}

/* The frame is the siginfo, the context and a frame record, up to the top of the alternate stack.
 * The kernel passes the record in x29, and the way back into the kernel in x30: the outermost of
 * our own frame records holds both. */
_Noreturn void arch_enter_handler_below(uintptr_t new_top, signal_handler *handler,
                                        int signal_number, siginfo_t *info, ucontext_t *context)
{
    const uintptr_t frame = (uintptr_t)context - sizeof *info;
    const uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    const uintptr_t shift = (new_top - top) & ~(uintptr_t)(SIGNAL_FRAME_ALIGNMENT - 1);
    const uintptr_t *record = __builtin_frame_address(0);
    while (record[0] < frame)
        record = (const uintptr_t *)record[0];

    move_extra_context(context, shift);
    memcpy((void *)(frame + shift), (const void *)frame, top - frame);
    register long x0 __asm__("x0") = signal_number;
    register uintptr_t x1 __asm__("x1") = (uintptr_t)info + shift;
    register uintptr_t x2 __asm__("x2") = (uintptr_t)context + shift;
    register uintptr_t x3 __asm__("x3") = frame + shift;
    register uintptr_t x4 __asm__("x4") = record[0] + shift;
    register uintptr_t x5 __asm__("x5") = record[1];
    register signal_handler *x16 __asm__("x16") = handler;
    __asm__ volatile("mov x30, x5\n"
                     "hint 7\n" /* xpaclri, in case the saved address was signed. */
                     "mov x29, x4\n"
                     "mov sp, x3\n"
                     "br x16"
                     :
                     : "r"(x0), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5), "r"(x16)
                     : "memory");
    __builtin_unreachable();
}
