/* A thread maps memory while a handler interrupts it, maps some too, and now and then jumps out.
 * Others allocate with a cancellation pending. Nothing may stay locked, and malloc is no
 * cancellation point. */
#include "hazard.h"
#include <setjmp.h>
#include <stdatomic.h>

static sigjmp_buf loop;
static atomic_int is_ready, is_over, rounds_while_cancelled;

static void map_some(void)
{
    void *const page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(page != MAP_FAILED && munmap(page, 4096) == 0);
}

/* It never interrupts the allocator, so it may allocate. */
static void on_signal(int number)
{
    static unsigned count;
    (void)number;
    map_some();
    allocate_some();
    if (++count % 4 == 0)
        siglongjmp(loop, 1);
}

static void *map_until_over(void *unused)
{
    sigsetjmp(loop, 1);
    is_ready = 1;
    while (!is_over)
        map_some();
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    return unused;
}

static void *allocate_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    for (rounds_while_cancelled = 0; rounds_while_cancelled < 20; rounds_while_cancelled++) {
        allocate_some();
        map_some();
    }
    pthread_testcancel();
    return unused;
}

int main(void)
{
    MUST(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) == 0);
    const pthread_t mapper = start(map_until_over, NULL);
    while (!is_ready)
        continue;
    for (const double end = now() + 0.5; now() < end;) {
        for (int i = 0; i < 10; i++) {
            MUST(pthread_kill(mapper, SIGUSR1) == 0);
            spin(20000);
        }
        MUST(join(start(allocate_while_cancelled, NULL)) == PTHREAD_CANCELED);
        CHECK(rounds_while_cancelled == 20, "a thread was cancelled as it allocated");
    }
    is_over = 1;
    join(mapper);
    return pass();
}
