/* Makes processes in the ways that run no fork handlers: _Fork, the raw system call, and clone
 * with and without shared memory. The children inherit a profiler's memory but not its timers, so
 * the ids of their own timers may be ones that it remembers. */
#include "hazard.h"
#include <sched.h>
#include <sys/syscall.h>

enum { STACK = 256 * 1024, TIMERS = 4 };

static void *fork_from_thread(void *unused)
{
    static timer_t timers[TIMERS];
    pid_t child = _Fork();
    if (child != 0) {
        reap(child, 0, "the child of a thread");
        return unused;
    }
    for (int i = 0; i < TIMERS; i++)
        MUST(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE},
                          &timers[i]) == 0);
    compute(0.02);
    MUST(execl("./no-such-program", "none", NULL) == -1);
    for (int i = 0; i < TIMERS; i++) {
        struct itimerspec left;
        CHECK(timer_gettime(timers[i], &left) == 0, "a timer of the child was deleted");
        CHECK(left.it_value.tv_sec + left.it_value.tv_nsec == 0, "a timer of the child was set");
    }
    _exit(0);
}

static int compute_and_exec(void *unused)
{
    (void)unused;
    compute(0.02);
    execl("/bin/true", "true", NULL);
    return 127;
}

static void carry_on(pid_t child, const char *who)
{
    if (child == 0) {
        work(0.02);
        join(start(compute_briefly, NULL));
        in_child(allocate_some, "a grandchild");
        exit(7);
    }
    compute(0.02);
    reap(child, 7, who);
}

int main(void)
{
    char *stack_top = map_guarded(STACK) + STACK;
    for (int i = 0; i < 2; i++) {
        carry_on(_Fork(), "the child of _Fork");
        carry_on((pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0), "the child of the system call");
        reap(clone(compute_and_exec, stack_top, SIGCHLD, NULL), 0, "the child of clone");
        reap(clone(compute_and_exec, stack_top, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL), 0,
             "the child that shares memory");
    }
    join(start(fork_from_thread, NULL));
    return pass();
}
