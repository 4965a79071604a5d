/* Holds 100 blocks of 4,000 bytes, and spends 0.2 s of CPU time, for other profilers to record. */
#include <stdlib.h>
#include <time.h>

enum { N_BLOCKS = 100, BLOCK_BYTES = 4000 };

static void *volatile blocks[N_BLOCKS];

__attribute__((noinline)) static void spin(void)
{
    while (clock() < CLOCKS_PER_SEC / 5)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

int main(void)
{
    for (int i = 0; i < N_BLOCKS; i++)
        blocks[i] = malloc(BLOCK_BYTES);
    spin();
    return blocks[0] == NULL;
}
