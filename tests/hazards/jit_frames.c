/* Runs generated code from anonymous memory that is soon unmapped. The code has no unwind
 * tables, keeps data in the frame pointer and on the top of its stack, and calls back into C. */
#include "hazard.h"

typedef uintptr_t generated(uintptr_t datum, unsigned long rounds, void (*callback)(void));

#ifdef __x86_64__
static const unsigned char code[] = {
    0x55,             /*    push %rbp      */
    0x48, 0x89, 0xfd, /*    mov  %rdi,%rbp */
    0x57,             /*    push %rdi      */
    0x57,             /*    push %rdi      */
    0x48, 0xff, 0xce, /* 1: dec  %rsi      */
    0x75, 0xfb,       /*    jnz  1b        */
    0xff, 0xd2,       /*    call *%rdx     */
    0x48, 0x89, 0xe8, /*    mov  %rbp,%rax */
    0x5f,             /*    pop  %rdi      */
    0x5f,             /*    pop  %rdi      */
    0x5d,             /*    pop  %rbp      */
    0xc3,             /*    ret            */
};
#else
static const uint32_t code[] = {
    0xa9bf7bfd, /*    stp  x29, x30, [sp, -16]! */
    0xaa0003fd, /*    mov  x29, x0              */
    0xa9bf03e0, /*    stp  x0, x0, [sp, -16]!   */
    0xf1000421, /* 1: subs x1, x1, 1            */
    0x54ffffe1, /*    b.ne 1b                   */
    0xd63f0040, /*    blr  x2                   */
    0xaa1d03e0, /*    mov  x0, x29              */
    0x910043ff, /*    add  sp, sp, 16           */
    0xa8c17bfd, /*    ldp  x29, x30, [sp], 16   */
    0xd65f03c0, /*    ret                       */
};
#endif

int main(void)
{
    size_t page = (size_t)getpagesize();
    uintptr_t edge = (uintptr_t)map_guarded(page) + page;
    uintptr_t loop[2] = {(uintptr_t)loop, (uintptr_t)allocate_some + 1};
    const uintptr_t data[] = {
        0,
        8,
        UINTPTR_MAX,
        0x8000000000000000, /* no addresses at all */
        edge,
        edge - 4,
        edge - 8, /* on and just before an unreadable page */
        (uintptr_t)loop,
        (uintptr_t)loop + 3,      /* a list that points at itself, and askew */
        (uintptr_t)loop + 0x3f00, /* near the top of the stack, or past it */
    };

    for (double end = now() + 0.8; now() < end;) {
        void *memory = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MUST(memory != MAP_FAILED);
        memcpy(memory, code, sizeof code);
        __builtin___clear_cache(memory, (char *)memory + sizeof code);
        MUST(mprotect(memory, page, PROT_READ | PROT_EXEC) == 0);
        for (int i = 0; i < COUNT(data); i++)
            MUST(((generated *)memory)(data[i], 100000, allocate_some) == data[i]);
        MUST(munmap(memory, page) == 0);
    }
    return pass();
}
