/* Reads its signal mask back after everything that saves, restores or inherits one: handlers,
 * siglongjmp, swapcontext and new threads. */
#include "signals.h"
#include <setjmp.h>
#include <ucontext.h>

static unsigned long long outer, inner;
static sigjmp_buf escape;
static ucontext_t caller, coroutine;

static void change_mask(int sig)
{
    EXPECT_BLOCKED(outer | BIT(sig), "in a handler");
    block_only(inner);
    compute(0.005);
}

static void jump_out(int sig)
{
    change_mask(sig);
    siglongjmp(escape, 1);
}

static void across_handlers(void)
{
    handle(SIGUSR2, change_mask, 0);
    MUST(raise(SIGUSR2) == 0);
    EXPECT_BLOCKED(outer, "after a handler");

    handle(SIGUSR2, jump_out, 0);
    if (sigsetjmp(escape, 1) == 0)
        raise(SIGUSR2);
    EXPECT_BLOCKED(outer, "after siglongjmp");
}

static void coroutine_body(void)
{
    EXPECT_BLOCKED(outer, "in a new context");
    block_only(inner);
    MUST(swapcontext(&coroutine, &caller) == 0);
    compute(0.005);
    EXPECT_BLOCKED(inner, "in a resumed context");
}

static void across_contexts(void)
{
    MUST(getcontext(&coroutine) == 0);
    coroutine.uc_stack = (stack_t){.ss_sp = map_guarded(65536), .ss_size = 65536};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, coroutine_body, 0);
    for (int i = 0; i < 2; i++) {
        MUST(swapcontext(&caller, &coroutine) == 0);
        EXPECT_BLOCKED(outer, "after swapcontext");
    }
}

static void *expect_in_thread(void *bits)
{
    compute(0.01);
    EXPECT_BLOCKED(*(unsigned long long *)bits, "in a new thread");
    return NULL;
}

static void across_threads(void)
{
    join(start(expect_in_thread, &outer));

#if __GLIBC_PREREQ(2, 32)
    pthread_t thread;
    pthread_attr_t attr;
    sigset_t set = set_of(inner);
    MUST(pthread_attr_init(&attr) == 0 && pthread_attr_setsigmask_np(&attr, &set) == 0);
    MUST(pthread_create(&thread, &attr, expect_in_thread, &inner) == 0);
    join(thread);
    pthread_attr_destroy(&attr);
#endif
    EXPECT_BLOCKED(outer, "after pthread_create");
}

int main(void)
{
    const unsigned long long masks[] = {0, BIT(SIGURG) | BIT(SIGPROF),
                                        all_catchable() & ~BIT(SIGUSR2)};
    for (int i = 0; i < COUNT(masks) * COUNT(masks); i++) {
        outer = masks[i / COUNT(masks)];
        inner = masks[i % COUNT(masks)];
        block_only(outer);
        compute(0.01);
        EXPECT_BLOCKED(outer, "after computing");
        across_handlers();
        across_contexts();
        across_threads();
    }
    return pass();
}
