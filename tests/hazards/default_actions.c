/* Puts every signal back to its default action, as daemons and launchers do: through libc, by raw
 * system call, and in a vfork child, which shares the parent's memory but not its actions. */
#include "signals.h"
#include <sys/syscall.h>

static volatile sig_atomic_t received;

static void count(int sig)
{
    received += sig == SIGURG;
}

static void set_all(sighandler_t action)
{
    for (int sig = 1; sig <= SIGRTMAX; sig++)
        if (catchable(sig))
            MUST(signal(sig, action) != SIG_ERR);
}

static void reset_by_system_call(void)
{
    const uint64_t default_action[4] = {0};
    for (int sig = 1; sig <= SIGRTMAX; sig++)
        if (catchable(sig))
            MUST(syscall(SYS_rt_sigaction, sig, default_action, NULL, sizeof(uint64_t)) == 0);
    compute(0.1);
    join(start(compute_briefly, NULL));
}

static NOINLINE void reset_in_vfork_child(void)
{
    pid_t child = vfork();
    if (child == 0) {
        set_all(SIG_DFL);
        block_only(all_catchable());
        execl("/bin/true", "true", NULL);
        _exit(127);
    }
    reap(child, 0, "the child of vfork");
}

int main(void)
{
    for (int sig = 1; sig <= SIGRTMAX; sig++)
        CHECK(!catchable(sig) || handler_of(sig) == SIG_DFL || handler_of(sig) == SIG_IGN,
              "signal %d has a handler when main starts", sig);
    set_all(SIG_IGN);
    compute(0.1);
    set_all(SIG_DFL);
    compute(0.1);
    in_child(reset_by_system_call, "the child that made raw calls");

    block_only(0);
    handle(SIGURG, count, 0);
    reset_in_vfork_child();
    compute(0.1);
    EXPECT_BLOCKED(0, "after vfork");
    MUST(handler_of(SIGURG) == count && raise(SIGURG) == 0);
    CHECK(received == 1, "%d signals arrived after vfork, not 1", received);
    return pass();
}
