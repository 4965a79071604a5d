/* Steps through compiled code and the C library, which have unwind tables. */
#include <alloca.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "unwind_stepper.h"

#define NOINLINE __attribute__((noinline))

static volatile long sink = 3;
static _Alignas(16) char other_stack[256 * 1024];

static NOINLINE void touch(void *memory)
{
    __asm__ volatile("" : : "r"(memory) : "memory");
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void sorting(void)
{
    int numbers[] = {5, 3, 8, 1, 9, 2};
    char text[32];

    qsort(numbers, sizeof numbers / sizeof *numbers, sizeof *numbers, compare);
    snprintf(text, sizeof text, "%d %s", numbers[0], "first");
    touch(text);
}

static void lazy_binding(void)
{
    sink += getppid() > 0;
}

static NOINLINE void aligned_frame(void)
{
    _Alignas(64) char block[128];

    touch(block);
}

static NOINLINE void large_frame(void)
{
    char block[(1 << 20) + 64];

    touch(block);
}

/* Alignment and alloca together make gcc realign through a register (DRAP). */
static NOINLINE void realigned_frame(size_t size, void (*next)(void))
{
    _Alignas(64) char block[64];

    touch(alloca(size));
    touch(block);
    next();
    sink++;
}

static void odd_frames(void)
{
    touch(alloca((size_t)sink % 64 + 16));
    aligned_frame();
    realigned_frame((size_t)sink % 64 + 1, large_frame);
    sink++;
}

static void vdso(void)
{
    struct timespec now;

    /* A precise clock would retry for ever at this speed. */
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    sink += time(NULL) > 0;
}

static void on_signal(int number)
{
    set_trap_flag();
    aligned_frame();
    if (number == SIGUSR1)
        kill(getpid(), SIGUSR2);
    sink++;
}

static void signals(void)
{
    kill(getpid(), SIGUSR1);
}

/* The second handler's stack lies above the interrupted code's. */
static void step_signals(void)
{
    char high_stack[128 * 1024];
    stack_t stack = {.ss_sp = high_stack, .ss_size = sizeof high_stack};

    sigaltstack(&stack, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    stepper_run("signals", ask_libgcc, signals);
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

static void *thread(void *unused)
{
    stepper_run("thread", ask_libgcc, sorting);
    return unused;
}

static void forking(void)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): its frame is the subject. */
    if (vfork() == 0)
        _exit(0);
    wait(NULL);
}

static int cloned(void *unused)
{
    touch(unused);
    return 0;
}

static void cloning(void)
{
    clone(cloned, other_stack + sizeof other_stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    wait(NULL);
}

/* Around its system call `clone` has no tables, so libgcc stops: rightly for the child only. */
static size_t ask_about_clone(const ucontext_t *context, uint64_t *frames)
{
    uint64_t sp = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
    bool is_child = sp - (uint64_t)other_stack <= sizeof other_stack;

    return is_child ? ask_libgcc(context, frames) : ask_shadow_stack(context, frames);
}

static uint64_t coroutine_root;

/* The stack ends in the address that makecontext planted. libgcc takes that for a caller. */
static size_t ask_about_coroutine(const ucontext_t *context, uint64_t *frames)
{
    size_t count = ask_libgcc(context, frames);

    for (size_t i = 0; i < count; i++)
        if (frames[i] + 1 == coroutine_root) {
            frames[i]++;
            return i + 1;
        }
    abort();
}

static void coroutine(void)
{
    coroutine_root = (uint64_t)__builtin_return_address(0);
    stepper_run("coroutine", ask_about_coroutine, sorting);
}

static void step_coroutine(void)
{
    ucontext_t here, there;

    getcontext(&there);
    there.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
    there.uc_link = &here;
    makecontext(&there, coroutine, 0);
    swapcontext(&here, &there);
}

int main(void)
{
    pthread_t other;

    sorting(); /* Binds its symbols. */
    stepper_run("sorting", ask_libgcc, sorting);
    stepper_run("lazy_binding", ask_libgcc, lazy_binding);
    stepper_run("odd_frames", ask_shadow_stack, odd_frames);
    vdso();
    stepper_run("vdso", ask_libgcc, vdso);
    kill(getpid(), 0);
    step_signals();
    forking();
    stepper_run("vfork", ask_libgcc, forking);
    cloning();
    stepper_run("clone", ask_about_clone, cloning);
    step_coroutine();
    pthread_create(&other, NULL, thread, NULL);
    return pthread_join(other, NULL);
}
