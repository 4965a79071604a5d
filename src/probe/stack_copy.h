/* stack_copy.h: where a hook's stack walk starts, and a copy of the stack for walking it later. */
#ifndef WICK_PROBE_STACK_COPY_H
#define WICK_PROBE_STACK_COPY_H

#include <stddef.h>
#include <stdint.h>

enum { STACK_COPY_BYTES = 20 * 1024 };

struct stack_origin {
    uint64_t pc, sp, fp, rbx;
};

/* Holds until the function that uses it returns. */
#define STACK_ORIGIN_HERE(origin)                                                                  \
    __asm__ volatile("mov %%rsp, %1\n"                                                             \
                     "mov %%rbp, %2\n"                                                             \
                     "mov %%rbx, %3\n"                                                             \
                     "lea 0(%%rip), %%rax\n"                                                       \
                     "mov %%rax, %0"                                                               \
                     : "=m"((origin).pc), "=m"((origin).sp), "=m"((origin).fp), "=m"((origin).rbx) \
                     :                                                                             \
                     : "rax")

struct stack_copy {
    struct stack_origin origin;
    size_t size;
    uint8_t bytes[STACK_COPY_BYTES]; /* From `origin.sp` up. */
};

#endif
