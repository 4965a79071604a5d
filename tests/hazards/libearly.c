/* The library that constructor_threads links. Its constructor runs before a preloaded library's. */
#include "signals.h"
#include <stdatomic.h>

static pthread_t worker;
static atomic_int stopping;
static volatile sig_atomic_t received;

static void count(int sig)
{
    received += sig == SIGURG;
}

static void *keep_working(void *unused)
{
    while (!stopping)
        join(start(compute_briefly, NULL));
    return unused;
}

__attribute__((constructor)) static void begin_early(void)
{
    handle(SIGURG, count, 0);
    join(start(compute_briefly, NULL));
    in_child(allocate_some, "the child of a constructor");
    worker = start(keep_working, NULL);
}

/* Returns how many signals the constructor's handler got. */
int early_finish(void)
{
    stopping = 1;
    join(worker);
    return received;
}
