/* Leaves a fault handler by a longjmp that restores no mask, as WebAssembly runtimes do. With
 * SA_NODEFER the handler blocked nothing, so nothing is blocked afterwards. */
#include "signals.h"
#include <setjmp.h>

static sigjmp_buf escape;
static stack_t alternate;

static void on_trap(int sig)
{
    MUST(running_on(&alternate));
    siglongjmp(escape, sig);
}

static NOINLINE void trap_once(volatile char *forbidden)
{
    if (sigsetjmp(escape, 0) == 0)
        *forbidden = 1;
}

int main(void)
{
    alternate = use_alternate_stack(65536);
    handle(SIGSEGV, on_trap, SA_ONSTACK | SA_NODEFER);
    char *forbidden = map_guarded(1) - 1;
    block_only(0);
    for (int i = 0; i < 200; i++) {
        trap_once(forbidden);
        compute(0.0005);
        EXPECT_BLOCKED(0, "after a trap");
    }
    return pass();
}
