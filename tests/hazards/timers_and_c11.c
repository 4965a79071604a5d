/* Has threads that pthread_create did not start (C11 threads, SIGEV_THREAD timers), and CPU timers
 * of its own, one of which sends SIGURG. Each timer must fire once, with its own value. */
#include "signals.h"
#include <semaphore.h>
#include <threads.h>

static sem_t notified;
static volatile sig_atomic_t expiries, last_value;

static int c11_body(void *leave_early)
{
    work(0.03);
    if (leave_early)
        thrd_exit(-7);
    return -3;
}

static void c11_threads(void)
{
    for (int i = 0; i < 4; i++) {
        thrd_t thread;
        int result;
        MUST(thrd_create(&thread, c11_body, i % 2 ? &i : NULL) == thrd_success);
        MUST(thrd_join(thread, &result) == thrd_success && result == (i % 2 ? -7 : -3));
    }
}

static timer_t fire_once(clockid_t clock, struct sigevent event)
{
    timer_t timer;
    MUST(timer_create(clock, &event, &timer) == 0);
    MUST(timer_settime(timer, 0, &(struct itimerspec){.it_value = {0, 10000000}}, NULL) == 0);
    return timer;
}

static void on_timer_thread(union sigval value)
{
    work(0.03);
    join(start(compute_briefly, NULL));
    MUST(sem_post(value.sival_ptr) == 0);
}

static void timer_thread(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &notified};
    event.sigev_notify_function = on_timer_thread;
    MUST(sem_init(&notified, 0, 0) == 0);
    timer_t timer = fire_once(CLOCK_MONOTONIC, event);
    MUST(sem_wait(&notified) == 0 && timer_delete(timer) == 0);
}

static void on_expiry(int sig, siginfo_t *info, void *context)
{
    MUST(context != NULL && info->si_code == SI_TIMER && info->si_signo == sig);
    last_value = info->si_value.sival_int;
    expiries++;
}

static void cpu_timer(clockid_t clock, int sig, int value)
{
    struct sigaction action = {.sa_sigaction = on_expiry, .sa_flags = SA_SIGINFO};
    struct sigevent event = {.sigev_signo = sig, .sigev_value.sival_int = value};
    MUST(sigaction(sig, &action, NULL) == 0);
    expiries = 0;
    timer_t timer = fire_once(clock, event);
    for (int i = 0; i < 200 && expiries == 0; i++)
        compute(0.01);
    compute(0.03);
    CHECK(expiries == 1 && last_value == value, "signal %d came %d times, last with the value %d",
          sig, expiries, last_value);
    MUST(timer_delete(timer) == 0);
}

int main(void)
{
    c11_threads();
    timer_thread();
    cpu_timer(CLOCK_THREAD_CPUTIME_ID, SIGRTMIN, 1);
    cpu_timer(CLOCK_THREAD_CPUTIME_ID, SIGURG, 0);
    cpu_timer(CLOCK_PROCESS_CPUTIME_ID, SIGURG, 3);
    return pass();
}
