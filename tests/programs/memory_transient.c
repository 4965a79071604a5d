/* Allocates and frees 100 MB a second for four seconds, and then keeps 100 MB from the very same
 * stack. Prints the bytes that it allocated in all. */
#include "memory_truth.h"

#include <unistd.h>

enum { BLOCK_BYTES = 10000, BLOCKS_PER_STEP = 100, STEPS = 500, KEEPING_STEPS = 100 };

SITE static void *take(void)
{
    return keep(malloc(BLOCK_BYTES));
}

int main(void)
{
    for (volatile int i = 0; i < STEPS * BLOCKS_PER_STEP; i++) {
        void *const block = take();
        if (i < (STEPS - KEEPING_STEPS) * BLOCKS_PER_STEP)
            free(block);
        if (i % BLOCKS_PER_STEP == 0)
            usleep(10000);
    }
    printf("%ld\n", (long)STEPS * BLOCKS_PER_STEP * BLOCK_BYTES);
    return 0;
}
