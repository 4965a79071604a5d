/* inline.h: the inline part of probe/arch.h for x86-64. */
#ifndef WICK_PROBE_X86_64_INLINE_H
#define WICK_PROBE_X86_64_INLINE_H

#include "unwind/unwind.h"

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ARCH_R_JUMP_SLOT R_X86_64_JUMP_SLOT
#define ARCH_R_GLOB_DAT R_X86_64_GLOB_DAT
#define ARCH_R_ADDRESS R_X86_64_64
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
#define ARCH_COND_VERSION "GLIBC_2.3.2"
#define ARCH_FIRST_COND_VERSION "GLIBC_2.2.5"
#define ARCH_TLS_IS_ABOVE_DESCRIPTOR false
#define ARCH_WIDE_ATOMICS __attribute__((target("cx16")))
#define CALLED_BY_KERNEL(context) (__builtin_dwarf_cfa() == (void *)(context))

enum { ARCH_RED_ZONE_BYTES = 128 };

struct stack_origin {
    uint64_t pc, sp, fp, rbx;
};

#define STACK_ORIGIN_HERE(origin)                                                                  \
    __asm__ volatile("mov %%rsp, %1\n"                                                             \
                     "mov %%rbp, %2\n"                                                             \
                     "mov %%rbx, %3\n"                                                             \
                     "lea 0(%%rip), %%rax\n"                                                       \
                     "mov %%rax, %0"                                                               \
                     : "=m"((origin).pc), "=m"((origin).sp), "=m"((origin).fp), "=m"((origin).rbx) \
                     :                                                                             \
                     : "rax")

static inline void arch_origin_registers(const struct stack_origin *origin,
                                         struct unwind_registers *registers)
{
    enum { DWARF_RBX = 3 };
    registers->pc = origin->pc;
    registers->values[UNWIND_SP] = origin->sp;
    registers->values[UNWIND_FP] = origin->fp;
    registers->values[DWARF_RBX] = origin->rbx;
    registers->known = 1U << UNWIND_SP | 1U << UNWIND_FP | 1U << DWARF_RBX;
}

static inline uintptr_t arch_context_sp(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RSP];
}

static inline long arch_context_result(const ucontext_t *context)
{
    return context->uc_mcontext.gregs[REG_RAX];
}

static inline uintptr_t arch_context_pc(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
}

/* The instruction leaves its end in rcx. A call that is to start again is two bytes back. */
static inline bool arch_is_after_system_call(const ucontext_t *context)
{
    return (uintptr_t)context->uc_mcontext.gregs[REG_RCX] - arch_context_pc(context) <= 2;
}

static inline bool arch_has_set_mask(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;
    return arch_is_after_system_call(context) && saved[REG_RAX] == 0 &&
           saved[REG_R10] == sizeof(uint64_t) && saved[REG_RSI] > UINT16_MAX &&
           ((int)saved[REG_RDI] == SIG_UNBLOCK || (int)saved[REG_RDI] == SIG_SETMASK);
}

static inline uint64_t arch_float_reset(void)
{
    enum { DEFAULT_MXCSR = 0x1f80 };
    const unsigned control = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(DEFAULT_MXCSR);
    return control;
}

static inline void arch_float_restore(uint64_t saved)
{
    __builtin_ia32_ldmxcsr((unsigned)saved);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the instruction writes it
static inline bool arch_count_down(uint64_t *count, uint64_t amount)
{
    bool is_due;
    __asm__("subq %2, %0" : "+m"(*count), "=@ccbe"(is_due) : "r"(amount));
    return is_due;
}

static inline void *arch_copy(void *to, const void *from, size_t size)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
    return to;
}

static inline void arch_fill(void *to, int byte, size_t size)
{
    __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

static inline void arch_relax(void)
{
    __builtin_ia32_pause();
}

#endif
