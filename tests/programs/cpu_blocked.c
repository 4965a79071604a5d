/* cpu_blocked WAY: takes turns between `guilty`, with every signal blocked, and `innocent`. */
#include "run_burn.h"
#include "site.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <unistd.h>

enum { TURNS = 4, TURN_MS = 80 };

static volatile sig_atomic_t n_handled;

SITE static void guilty(int signal_number)
{
    sigset_t mask;
    burn(TURN_MS);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    if (signal_number != 0 && !sigismember(&mask, SIGURG))
        abort();
    n_handled++;
}

/* For a while; or until the handler has run. */
SITE static void innocent(int until)
{
    while (n_handled < until)
        compute();
    burn(until ? 0 : TURN_MS);
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    const int number = strcmp(way, "crash") == 0 ? SIGBUS : SIGALRM;
    struct sigaction action = {.sa_handler = guilty,
                               .sa_flags = strcmp(way, "alternate") == 0 ? SA_ONSTACK : 0};
    timer_t timer;
    sigfillset(&action.sa_mask);
    sigaction(number, &action, NULL);
    timer_create(CLOCK_THREAD_CPUTIME_ID,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer);
    for (int i = 1; i <= TURNS; i++) {
        const uint64_t all = UINT64_MAX;
        uint64_t before;
        if (strcmp(way, "raw") == 0) {
            syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
            guilty(0);
            syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof all);
            innocent(0);
        } else {
            timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = TURN_MS * 1000000L},
                          NULL);
            innocent(i);
        }
    }
    return 0;
}
