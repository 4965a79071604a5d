/* Allocates and maps memory with 1 KiB of stack left: in a coroutine, and in a handler on a small
 * alternate stack. That is plenty for glibc, and too little to walk a stack in. */
// Link with: -Wl,-z,now
#include "hazard.h"
#include <alloca.h>
#include <ucontext.h>

enum { STACK = 32 * 1024, SPARE = 1024 };

static char *bottom;

static NOINLINE void allocate(void)
{
    void *block = keep(realloc(keep(calloc(100, 1)), 100000));
    MUST(block);
    free(block);
    free(keep(aligned_alloc(64, 4096)));
    block = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(block != MAP_FAILED && munmap(block, 4096) == 0);
}

static NOINLINE void allocate_at_the_bottom(void)
{
    keep(alloca((size_t)((char *)__builtin_frame_address(0) - bottom) - SPARE));
    for (int i = 0; i < 200; i++)
        allocate();
}

static void on_signal(int number)
{
    (void)number;
    allocate_at_the_bottom();
}

int main(void)
{
    static ucontext_t here, coroutine;
    bottom = map_guarded(STACK);
    char *const coroutine_bottom = map_guarded(STACK), *const handler_bottom = bottom;
    MUST(sigaltstack(&(stack_t){.ss_sp = handler_bottom, .ss_size = STACK}, NULL) == 0);
    MUST(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK},
                   NULL) == 0);
    for (const double end = now() + 0.3; now() < end;) {
        MUST(getcontext(&coroutine) == 0);
        coroutine.uc_stack = (stack_t){.ss_sp = bottom = coroutine_bottom, .ss_size = STACK};
        coroutine.uc_link = &here;
        makecontext(&coroutine, allocate_at_the_bottom, 0);
        MUST(swapcontext(&here, &coroutine) == 0);
        bottom = handler_bottom;
        MUST(raise(SIGUSR1) == 0);
    }
    return pass();
}
