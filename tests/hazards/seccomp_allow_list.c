/* Confines itself with a seccomp filter that kills on any system call but the few it makes, and
 * computes, also on a stack of its own making. Its children do not even allow sigreturn. */
#include "hazard.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>

#define ALLOW(call) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (call), 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

enum way { BY_PRCTL, ALL_THREADS };
enum { BUSY_THREADS = 3 };
static atomic_int running;

static void confine(enum way way, unsigned one_more_call)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_write),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_exit_group),
        ALLOW(one_more_call),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {COUNT(rules), rules};
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    if (way == BY_PRCTL
            ? prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter)
            : syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &filter))
        skipped("seccomp filters are not allowed here");
}

static void confine_one_thread(void)
{
    compute(0.02);
    const pid_t self = getpid();
    confine(BY_PRCTL, SYS_kill);
    compute(0.1);
    MUST(kill(self, SIGURG) == 0); /* It is ignored, so no handler has to return. */
}

/* After the first time, a block of this size takes no system call. */
static void *allocate_for_ever(void *unused)
{
    free(keep(malloc(1000)));
    for (running++; running;) {
        free(keep(malloc(1000)));
        spin(1000);
    }
    return unused;
}

/* The filter finds the others wherever they are, which may be in the profiler's code. */
static void confine_busy_threads(void)
{
    for (int i = 0; i < BUSY_THREADS; i++)
        start(allocate_for_ever, NULL);
    while (running < BUSY_THREADS)
        usleep(100);
    confine(ALL_THREADS, SYS_write);
    compute(0.02);
}

static void confine_on_own_stack(void)
{
    compute(0.05);
    confine(BY_PRCTL, SYS_rt_sigreturn);
    compute(0.1);
    exit(pass());
}

int main(void)
{
    in_child(confine_one_thread, "the child with one thread");
    for (int i = 0; i < 5; i++)
        in_child(confine_busy_threads, "the child with busy threads");

    ucontext_t context;
    MUST(getcontext(&context) == 0);
    context.uc_stack = (stack_t){.ss_sp = map_guarded(65536), .ss_size = 65536};
    makecontext(&context, confine_on_own_stack, 0);
    return setcontext(&context);
}
