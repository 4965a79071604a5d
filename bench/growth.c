/* Grows to 2 GiB, and gives some back after each step, which has the probe make every mark that it
 * can. Prints the thread's CPU time in all, that in mmap and munmap, and the longest such call. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

enum { STEP_BYTES = 16 << 20, STEPS = 128, SCRATCH_BYTES = 128 << 20 };

static double calls_ms, longest_ms;

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static void count_since(double start_ms)
{
    const double ms = now_ms() - start_ms;
    calls_ms += ms;
    longest_ms = ms > longest_ms ? ms : longest_ms;
}

static void *map(size_t size)
{
    const double start_ms = now_ms();
    void *const start =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    count_since(start_ms);
    if (start == MAP_FAILED)
        abort();
    return start;
}

int main(void)
{
    for (int i = 0; i < STEPS; i++) {
        memset(map(STEP_BYTES), 1, STEP_BYTES);
        void *const scratch = map(SCRATCH_BYTES);
        const double start_ms = now_ms();
        munmap(scratch, SCRATCH_BYTES);
        count_since(start_ms);
    }
    printf("whole %.2f ms\ncalls %.2f ms\nlongest %.2f ms\n", now_ms(), calls_ms, longest_ms);
    return 0;
}
