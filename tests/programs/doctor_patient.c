/* A program for `wick doctor` to examine. ALLOCATOR names a function to define, and MESSAGE is a
 * text to hold. With an argument, it says that it has started and waits for its input to end. */
#include <stdio.h>

#ifdef ALLOCATOR
void *ALLOCATOR(size_t size);
__attribute__((used)) void *ALLOCATOR(size_t size)
{
    static char space[64];
    return size <= sizeof space ? space : NULL;
}
#endif

#ifndef MESSAGE
#define MESSAGE "started"
#endif

int main(int argc, char **argv)
{
    (void)argv;
    __asm__(".rept 2048\n nop\n .endr"); /* Far more code than the linker adds. */
    if (argc > 1 && puts(MESSAGE) >= 0 && fflush(stdout) == 0)
        getchar();
    return 0;
}
