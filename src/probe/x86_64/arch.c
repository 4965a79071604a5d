#include "probe/arch.h"

#include <string.h>
#include <sys/syscall.h>

__asm__(".pushsection .text\n"
        ".globl call_on_stack\n"
        ".hidden call_on_stack\n"
        ".type call_on_stack, @function\n"
        "call_on_stack:\n"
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
        ".size call_on_stack, . - call_on_stack\n"
        ".popsection");

long arch_clone(long flags, void *stack_top, _Atomic int *cleared_at_exit, void (*work)(void *),
                void *context)
{
    register long r10 __asm__("r10") = (long)cleared_at_exit;
    register void *r12 __asm__("r12") = (void *)work;
    register void *r13 __asm__("r13") = context;
    long result;
    __asm__ volatile("syscall\n"
                     "test %%rax, %%rax\n"
                     "jnz 1f\n"
                     "mov %%r13, %%rdi\n"
                     "call *%%r12\n"
                     "mov %[exit], %%eax\n"
                     "xor %%edi, %%edi\n"
                     "syscall\n"
                     "1:"
                     : "=a"(result)
                     : "a"(SYS_clone), "D"(flags), "S"(stack_top), "d"(0), "r"(r10), "r"(r12),
                       "r"(r13), [exit] "i"(SYS_exit)
                     : "rcx", "r11", "memory");
    return result;
}

/* The frame is the handler's return address, the context, the siginfo and the vector registers, up
 * to the top of the alternate stack. It holds one pointer into itself. */
_Noreturn void arch_enter_handler_below(uintptr_t new_top, signal_handler *handler,
                                        int signal_number, siginfo_t *info, ucontext_t *context)
{
    char *const frame = (char *)context - sizeof(void *);
    const uintptr_t top = (uintptr_t)context->uc_stack.ss_sp + context->uc_stack.ss_size;
    const uintptr_t shift = (new_top - top) & ~(uintptr_t)(SIGNAL_FRAME_ALIGNMENT - 1);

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
