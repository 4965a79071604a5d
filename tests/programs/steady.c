/* steady.c: the same work in every round, for comparisons that should find no change.
 *
 *     steady ROUNDS [LEAKED_BYTES_A_ROUND [CPU_LOOPS_A_SITE]]
 *
 * Each of 64 functions replaces its share of a cache, and computes. After each round it prints a
 * line, and waits for one if standard input has any. */
#include <stdio.h>
#include <stdlib.h>

enum { N_SITES = 64, MOST_BLOCKS = 4096 };

static void *cache[N_SITES][MOST_BLOCKS];
static void *volatile leaked;
static long loops;

#define SITE(number)                                              \
    __attribute__((noinline)) static void site_##number(int site) \
    {                                                             \
        for (int i = 0; i < MOST_BLOCKS >> site % 8; i++) {       \
            free(cache[site][i]);                                 \
            cache[site][i] = malloc(64 << site / 8);              \
        }                                                         \
        for (volatile long i = 0; i < loops << site % 4; i++)     \
            ;                                                     \
        __asm__ volatile("" : : "r"(number));                     \
    }
#define NAME(number) site_##number,
#define EIGHT(F, high) \
    F(high##1) F(high##2) F(high##3) F(high##4) F(high##5) F(high##6) F(high##7) F(high##8)
#define ALL(F) \
    EIGHT(F, 1) EIGHT(F, 2) EIGHT(F, 3) EIGHT(F, 4) EIGHT(F, 5) EIGHT(F, 6) EIGHT(F, 7) EIGHT(F, 8)

ALL(SITE)

__attribute__((noinline)) static void leak(long bytes)
{
    for (; bytes > 0; bytes -= 1024)
        leaked = malloc(1024);
}

int main(int argc, char **argv)
{
    static void (*const sites[N_SITES])(int) = {ALL(NAME)};
    loops = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        for (int site = 0; site < N_SITES; site++)
            sites[site](site);
        leak(argc > 2 ? strtol(argv[2], NULL, 10) : 0);
        puts("done");
        fflush(stdout);
        getchar();
    }
    return 0;
}
