/* Has jemalloc linked in, and calls nothing of wick's. */
#include <stdlib.h>

static void *volatile held;

__attribute__((noinline)) static void hold_memory(void)
{
    held = malloc(64 << 20);
}

int main(void)
{
    hold_memory();
    return held == NULL;
}
