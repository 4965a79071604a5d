/* memory_level N: keeps N blocks of 1 KiB, while it replaces them a million times. */
#include "memory_truth.h"

SITE static void *turn_over(void)
{
    return keep(malloc(1024));
}

int main(int argc, char **argv)
{
    static void *blocks[1 << 16];
    const size_t count = number_or(argc > 1 ? argv[1] : NULL, 1);
    for (size_t i = 0; i < 1000000; i++) {
        free(blocks[i % count]);
        blocks[i % count] = turn_over();
    }
    return 0;
}
