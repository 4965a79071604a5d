/* Asks for its alternate signal stack, and finds none. Then it sets one too small for any signal
 * frame, swaps it for others, and disables and unmaps each. */
#include "signals.h"

enum { ROOMY = 64 * 1024 };
static __thread stack_t own;
static __thread volatile sig_atomic_t handled;

static void expect_stack(int flags)
{
    stack_t seen;
    MUST(sigaltstack(NULL, &seen) == 0);
    CHECK(seen.ss_flags == flags, "the alternate stack has flags %d, not %d", seen.ss_flags, flags);
    if (flags != SS_DISABLE)
        MUST(seen.ss_sp == own.ss_sp && seen.ss_size == own.ss_size);
}

static void on_own_stack(int sig)
{
    CHECK(running_on(&own), "the handler ran on some other stack");
    compute(0.015);
    expect_stack(SS_ONSTACK);
    MUST(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) == -1 && errno == EPERM);
    handled = sig;
}

static void disable_and_unmap(void)
{
    stack_t old;
    MUST(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, &old) == 0 && old.ss_sp == own.ss_sp);
    MUST(munmap(own.ss_sp, own.ss_size) == 0);
    compute(0.03);
    expect_stack(SS_DISABLE);
}

/* The least that the kernel accepts. That is legal while the program sends no signal to it. */
static void use_tiny_stack(void)
{
    own = (stack_t){.ss_sp = map_guarded(ROOMY), .ss_size = 1024};
    while (sigaltstack(&own, NULL) != 0) {
        MUST(errno == ENOMEM && own.ss_size < ROOMY);
        own.ss_size += 1024;
    }
    compute(0.05);
    expect_stack(0);
}

static void *juggle_stacks(void *unused)
{
    expect_stack(SS_DISABLE);
    use_tiny_stack();
    for (int i = 0; i < 4; i++) {
        stack_t previous = own;
        own = use_alternate_stack(ROOMY);
        MUST(munmap(previous.ss_sp, previous.ss_size) == 0);
        compute(0.015);
        expect_stack(0);
        handled = 0;
        MUST(raise(SIGUSR1) == 0 && handled == SIGUSR1);
    }
    disable_and_unmap();
    return unused;
}

int main(void)
{
    handle(SIGUSR1, on_own_stack, SA_ONSTACK);
    juggle_stacks(NULL);
    join(start(juggle_stacks, NULL));
    return pass();
}
