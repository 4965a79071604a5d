/* Prints the time of a cached walk per frame, and the most stack that any kind of walk used. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "unwind_space.h"

enum { DEPTH = 32, WALKS = 20000, ROUNDS = 5, PAINT = 0xa5 };

void bare_switch(void (*callback)(void));
void bare_framed_interpreter(void (*callback)(void));

static struct unwind_cache cache;
static struct unwind_space space;
static struct unwind_registers registers;
static uint64_t frames[MAX_FRAMES];
static unsigned char walk_stack[64 * 1024];
static size_t most_stack;
static double best_ns = 1e9;

static double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static void walk(void)
{
    unwind_stack(&space, &registers, frames, MAX_FRAMES);
}

static void measure_stack(void)
{
    static ucontext_t here, there;
    size_t untouched = 0;

    memset(walk_stack, PAINT, sizeof walk_stack);
    getcontext(&here);
    unwind_registers_from_context(&registers, &here);
    there = here;
    there.uc_stack = (stack_t){.ss_sp = walk_stack, .ss_size = sizeof walk_stack};
    there.uc_link = &here;
    makecontext(&there, walk, 0);
    swapcontext(&here, &there);
    while (walk_stack[untouched] == PAINT)
        untouched++;
    if (sizeof walk_stack - untouched > most_stack)
        most_stack = sizeof walk_stack - untouched;
}

static void on_signal(int number)
{
    (void)number;
    bare_switch(measure_stack);
    bare_framed_interpreter(measure_stack);
}

static void measure_time(void)
{
    ucontext_t here;

    getcontext(&here);
    unwind_registers_from_context(&registers, &here);
    space.direct_start = registers.values[UNWIND_SP];
    for (int round = 0; round < ROUNDS; round++) {
        size_t n_frames = 0;
        double start = now_ns();
        for (int i = 0; i < WALKS; i++)
            n_frames += unwind_stack(&space, &registers, frames, MAX_FRAMES).n_frames;
        double ns = (now_ns() - start) / (double)n_frames;
        best_ns = ns < best_ns ? ns : best_ns;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): makes the stack to be walked. */
static __attribute__((noinline)) void descend(int depth)
{
    if (depth == 0)
        measure_time();
    else
        descend(depth - 1);
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    (void)argc;
    space = own_space(&cache);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    raise(SIGUSR1);
    space.direct_end = (uint64_t)argv;
    descend(DEPTH);
    printf("{\"ns_per_frame\": %.2f, \"stack_bytes\": %zu}\n", best_ns, most_stack);
    return 0;
}
