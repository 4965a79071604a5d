/* inline.h: the inline part of probe/arch.h for aarch64. */
#ifndef WICK_PROBE_AARCH64_INLINE_H
#define WICK_PROBE_AARCH64_INLINE_H

#include "sys/machine.h"
#include "unwind/unwind.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/syscall.h>

#define ARCH_R_JUMP_SLOT R_AARCH64_JUMP_SLOT
#define ARCH_R_GLOB_DAT R_AARCH64_GLOB_DAT
#define ARCH_R_ADDRESS R_AARCH64_ABS64
#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"
#define ARCH_COND_VERSION "GLIBC_2.17"
#define ARCH_TLS_IS_ABOVE_DESCRIPTOR true
#define ARCH_WIDE_ATOMICS
/* The kernel's frame is the siginfo, and then the context. Without SA_SIGINFO it passes neither, so
 * this sets `context` if the handler returns into the kernel. */
#define CALLED_BY_KERNEL(context) \
    arch_find_context(&(context), __builtin_return_address(0), __builtin_dwarf_cfa())

static inline bool arch_find_context(void **context, const uint32_t *returns_to, siginfo_t *frame)
{
    if (*context == frame + 1)
        return true;
    if (returns_to[0] != 0xd2801168 || returns_to[1] != 0xd4000001) /* mov x8, #139; svc #0 */
        return false;
    *context = frame + 1;
    return true;
}

enum { ARCH_RED_ZONE_BYTES = 0 };

struct stack_origin {
    uint64_t pc, sp, fp, lr;
};

#define STACK_ORIGIN_HERE(origin)                                                  \
    __asm__ volatile("mov %1, sp\n"                                                \
                     "mov %2, x29\n"                                               \
                     "mov %3, x30\n"                                               \
                     "adr %0, ."                                                   \
                     : "=&r"((origin).pc), "=&r"((origin).sp), "=&r"((origin).fp), \
                       "=&r"((origin).lr))

static inline void arch_origin_registers(const struct stack_origin *origin,
                                         struct unwind_registers *registers)
{
    enum { DWARF_LR = 30 };
    registers->pc = origin->pc;
    registers->values[UNWIND_SP] = origin->sp;
    registers->values[UNWIND_FP] = origin->fp;
    registers->values[DWARF_LR] = origin->lr;
    registers->known = 1U << UNWIND_SP | 1U << UNWIND_FP | 1U << DWARF_LR;
}

static inline uintptr_t arch_context_sp(const ucontext_t *context)
{
    return context->uc_mcontext.sp;
}

static inline long arch_context_result(const ucontext_t *context)
{
    return (long)context->uc_mcontext.regs[0];
}

static inline uintptr_t arch_context_pc(const ucontext_t *context)
{
    return context->uc_mcontext.pc;
}

/* Only the page of the next instruction is known to be there. */
static inline bool arch_is_after_system_call(const ucontext_t *context)
{
    const uint32_t *next = (const uint32_t *)arch_context_pc(context), svc = 0xd4000001;
    return *next == svc || (uintptr_t)next % MIN_PAGE_BYTES == 0 || next[-1] == svc;
}

static inline bool arch_has_set_mask(const ucontext_t *context)
{
    return context->uc_mcontext.regs[8] == SYS_rt_sigprocmask &&
           context->uc_mcontext.regs[1] != 0 && arch_is_after_system_call(context);
}

/* Both registers use only their lower halves. */
static inline uint64_t arch_float_reset(void)
{
    uint64_t control, status;
    __asm__ volatile("mrs %0, fpcr\nmrs %1, fpsr\nmsr fpcr, xzr"
                     : "=r"(control), "=r"(status)
                     :
                     : "memory");
    return control << 32 | (uint32_t)status;
}

static inline void arch_float_restore(uint64_t saved)
{
    __asm__ volatile("msr fpcr, %0\nmsr fpsr, %1"
                     :
                     : "r"(saved >> 32), "r"(saved & UINT32_MAX)
                     : "memory");
}

static inline bool arch_count_down(uint64_t *count, uint64_t amount)
{
    const bool is_due = *count <= amount;
    *count -= amount;
    return is_due;
}

static inline void *arch_copy(void *to, const void *from, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t at = 0;
    for (; size - at >= sizeof(word); at += sizeof(word))
        *(word *)((char *)to + at) = *(const word *)((const char *)from + at);
    for (; at < size; at++)
        ((char *)to)[at] = ((const char *)from)[at];
    return (char *)to + size;
}

static inline void arch_fill(void *to, int byte, size_t size)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) word;
    size_t at = 0;
    for (; size - at >= sizeof(word); at += sizeof(word))
        *(word *)((char *)to + at) = (uint8_t)byte * UINT64_C(0x0101010101010101);
    for (; at < size; at++)
        ((char *)to)[at] = (char)byte;
}

static inline void arch_relax(void)
{
    __asm__ volatile("yield");
}

#endif
