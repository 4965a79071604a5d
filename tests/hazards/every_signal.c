/* Sends itself every signal while all are blocked, and collects each in every way there is: it
 * must stay pending through computation, arrive exactly once, and come with no other. */
#include "signals.h"
#include <poll.h>

enum way { SIGTIMEDWAIT, UNBLOCK, SIGSUSPEND, PPOLL, WAYS };
static const char *const names[] = {"sigtimedwait", "unblocking", "sigsuspend", "ppoll"};
static volatile sig_atomic_t arrivals, last;

static void note(int sig)
{
    arrivals++;
    last = sig;
}

static void collect(enum way way)
{
    sigset_t none = set_of(0), all = set_of(all_catchable());
    struct timespec patience = {5, 0};
    if (way == SIGTIMEDWAIT) {
        note(sigtimedwait(&all, NULL, &patience));
    } else if (way == UNBLOCK) {
        block_only(0);
        block_only(all_catchable());
    } else if (way == SIGSUSPEND) {
        MUST(sigsuspend(&none) == -1 && errno == EINTR);
    } else {
        MUST(ppoll(NULL, 0, &patience, &none) == -1 && errno == EINTR);
    }
}

static void send_and_collect(int sig, enum way way, int to_thread)
{
    arrivals = 0;
    MUST((to_thread ? raise(sig) : kill(getpid(), sig)) == 0);
    /* Profilers borrow these signals: give their timers time to fire. */
    compute(sig == SIGURG || sig == SIGPROF || sig == SIGSTKFLT ? 0.02 : 0.0003);
    CHECK(arrivals == 0, "signal %d arrived while blocked", last);
    CHECK(pending_signals() == BIT(sig), "signal %d was sent, and %llx are pending", sig,
          pending_signals());
    collect(way);
    CHECK(arrivals == 1 && last == sig, "signal %d was sent; %s gave %d, the last being %d", sig,
          names[way], arrivals, last);
    EXPECT_BLOCKED(all_catchable(), names[way]);
}

int main(void)
{
    block_only(all_catchable());
    for (int sig = 1; sig <= SIGRTMAX; sig++) {
        if (!catchable(sig))
            continue;
        handle(sig, note, 0);
        for (int i = 0; i < 2 * WAYS; i++)
            send_and_collect(sig, i / 2, i % 2);
    }
    block_only(0);
    return pass();
}
