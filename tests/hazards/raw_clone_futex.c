/* Threads made by clone alone share their creator's thread-local data. They wake from futex waits
 * all at the same moment. */
#include "hazard.h"
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>

enum { THREADS = 3, WAITS = 150, STEP_NS = 2000000, STACK = 256 * 1024 };
static int word;
static atomic_int finished;

static int wait_in_step(void *unused)
{
    (void)unused;
    for (int i = 0; i < WAITS; i++) {
        const long long due = ((long long)(now() * 1e9) / STEP_NS + 1) * STEP_NS;
        const struct timespec until = {due / 1000000000, due % 1000000000};
        syscall(SYS_futex, &word, FUTEX_WAIT_BITSET, 0, &until, NULL, FUTEX_BITSET_MATCH_ANY);
    }
    finished++;
    return 0;
}

int main(void)
{
    burn(0.1);
    for (int i = 0; i < THREADS; i++)
        MUST(clone(wait_in_step, map_guarded(STACK) + STACK,
                   CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD, NULL) > 0);
    wait_in_step(NULL);
    while (finished <= THREADS)
        usleep(1000);
    return pass();
}
