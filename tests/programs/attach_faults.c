/* attach_faults.c: touches known amounts of new memory, after a line of input. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { MIB = 1 << 20, PAGE = 4096 };

#define TOUCHER(name)                                                                         \
    __attribute__((noinline)) static void name(size_t reserved, size_t touched)               \
    {                                                                                         \
        volatile char *const memory =                                                         \
            mmap(NULL, reserved, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \
        if (memory == MAP_FAILED)                                                             \
            abort();                                                                          \
        madvise((void *)memory, reserved, MADV_NOHUGEPAGE);                                   \
        for (size_t at = 0; at < touched; at += PAGE)                                         \
            memory[at] = 1;                                                                   \
        munmap((void *)memory, reserved);                                                     \
        __asm__ volatile("# " #name);                                                         \
    }

TOUCHER(touch_much)
TOUCHER(touch_little)
TOUCHER(touch_nothing)

int main(void)
{
    getchar();
    touch_much(300 * (size_t)MIB, 300 * (size_t)MIB);
    touch_little(1024 * (size_t)MIB, 100 * (size_t)MIB);
    touch_nothing(1024 * (size_t)MIB, 0);
    return 0;
}
