/* Asks for SA_ONSTACK but sets no alternate stack, as libraries do in case their host has one. The
 * handler then runs on the thread's own stack, and may use as much of it as it likes. */
#include "signals.h"

static __thread stack_t thread_stack;
static __thread volatile sig_atomic_t handled;

static NOINLINE void use_much_stack(void)
{
    char buffer[512 * 1024];
    keep(memset(buffer, 1, sizeof buffer));
    compute(0.02);
    MUST(buffer[0] == 1 && memcmp(buffer, buffer + 1, sizeof buffer - 1) == 0);
}

static void on_signal(int sig)
{
    CHECK(running_on(&thread_stack), "the handler of signal %d ran on some other stack", sig);
    use_much_stack();
    handled++;
}

static void *take_signals(void *unused)
{
    pthread_attr_t attr;
    MUST(pthread_getattr_np(pthread_self(), &attr) == 0);
    MUST(pthread_attr_getstack(&attr, &thread_stack.ss_sp, &thread_stack.ss_size) == 0);
    pthread_attr_destroy(&attr);
    for (int i = 0; i < 3; i++)
        MUST(raise(SIGUSR1) == 0 && raise(SIGURG) == 0);
    MUST(handled == 6);
    return unused;
}

int main(void)
{
    struct sigaction seen;
    handle(SIGUSR1, on_signal, SA_ONSTACK);
    MUST(sigaction(SIGUSR1, NULL, &seen) == 0 && seen.sa_handler == on_signal);
    MUST((seen.sa_flags & (SA_ONSTACK | SA_SIGINFO)) == SA_ONSTACK && bits_of(&seen.sa_mask) == 0);
    handle(SIGURG, on_signal, SA_ONSTACK);
    take_signals(NULL);
    join(start_with_stack(take_signals, 2 << 20));

    handle(SIGURG, on_signal, 0);
    handled = 0;
    take_signals(NULL);
    return pass();
}
