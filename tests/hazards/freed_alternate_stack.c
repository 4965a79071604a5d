/* Frees its alternate stack without disabling it, once no handler of its own can run there, as
 * crash reporters do in their destructors. */
#include "signals.h"

static void on_crash(int sig)
{
    _exit(sig);
}

int main(void)
{
    stack_t stack = use_alternate_stack(65536);
    handle(SIGSEGV, on_crash, SA_ONSTACK);
    compute(0.05);
    handle(SIGSEGV, SIG_DFL, 0);
    MUST(munmap(stack.ss_sp, stack.ss_size) == 0);
    compute(0.1);
    return pass();
}
