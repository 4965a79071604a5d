/* Overflows its stack again and again, in the main thread and in another, and recovers by jumping
 * out of a SIGSEGV handler on an alternate stack, as interpreters do. */
#include "signals.h"
#include <setjmp.h>
#include <sys/resource.h>

enum { STACK = 256 * 1024 };
static __thread sigjmp_buf recovery;
static __thread stack_t alternate;

static void on_overflow(int sig, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(info->si_code != SI_KERNEL, "SIGSEGV came from a signal frame that did not fit");
    CHECK(running_on(&alternate), "the handler ran on some other stack");
    spin(20000);
    siglongjmp(recovery, sig);
}

static NOINLINE void descend(long levels)
{
    char frame[1000];
    keep(frame);
    spin(1000);
    if (levels > 0)
        descend(levels - 1);
    keep(frame);
}

static void overflow_once(void)
{
    if (sigsetjmp(recovery, 1) == 0) {
        descend(STACK);
        CHECK(0, "the stack did not overflow");
    }
}

static void *overflow_often(void *unused)
{
    alternate = use_alternate_stack(64 * 1024);
    for (double end = now() + 0.25; now() < end;)
        overflow_once();
    return unused;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_overflow, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    MUST(sigaction(SIGSEGV, &action, NULL) == 0);
    MUST(setrlimit(RLIMIT_STACK, &(struct rlimit){STACK, STACK}) == 0);
    overflow_often(NULL);
    join(start_with_stack(overflow_often, STACK));
    return pass();
}
