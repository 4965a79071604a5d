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

/* Far more code than the linker adds. */
#define TIMES_8(step) step step step step step step step step

int main(int argc, char **argv)
{
    (void)argv;
    volatile int count = 0;
    TIMES_8(TIMES_8(TIMES_8(count++;)))
    if (argc > 1 && puts(MESSAGE) >= 0 && fflush(stdout) == 0)
        getchar();
    return 0;
}
