/* Threads in known states: wall_states MODE. Prints lines of NAME NUMBER, times in nanoseconds.
 * A sleep that is cut short aborts the program. */
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define SITE __attribute__((noinline))

enum { MS = 1000000, SPAN_MS = 1500, SPINNERS = 3, CROWD = 500 };

static int64_t clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 * MS + now.tv_nsec;
}

static void report(const char *name, int64_t number)
{
    printf("%s %lld\n", name, (long long)number);
}

static void require(int condition)
{
    if (!condition)
        abort();
}

static pthread_t start(void *(*body)(void *))
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, body, NULL) == 0);
    return thread;
}

SITE static void nap(int64_t ns)
{
    require(nanosleep(&(struct timespec){ns / MS / 1000, ns % (1000L * MS)}, NULL) == 0);
}

SITE static void spin(int64_t ns)
{
    const int64_t end = clock_ns(CLOCK_MONOTONIC) + ns;
    while (clock_ns(CLOCK_MONOTONIC) < end)
        continue;
}

static void *in_poll(void *unused)
{
    pthread_setname_np(pthread_self(), "poller");
    report("poller", gettid());
    require(poll(NULL, 0, SPAN_MS) == 0);
    return unused;
}

static void *in_epoll(void *unused)
{
    require(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, SPAN_MS) == 0);
    return unused;
}

static void *in_pause(void *unused)
{
    pause();
    require(0);
    return unused;
}

SITE static void in_vfork(void)
{
    // NOLINTBEGIN(clang-analyzer-*vfork,clang-analyzer-unix.Vfork): it holds its parent in state D
    if (vfork() == 0) {
        poll(NULL, 0, SPAN_MS);
        _exit(0);
    }
    // NOLINTEND(clang-analyzer-*vfork,clang-analyzer-unix.Vfork)
    require(wait(NULL) > 0);
}

SITE static void in_stop(void)
{
    require(raise(SIGSTOP) == 0);
}

static void states(void)
{
    /* While pthread_create blocks it, SIGCHLD would wake another thread and restart its call. */
    require(sigaction(SIGCHLD, &(struct sigaction){.sa_flags = SA_NOCLDSTOP}, NULL) == 0);
    const pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        in_stop();
        _exit(0);
    }
    const pthread_t threads[] = {start(in_poll), start(in_epoll)};
    in_vfork();
    kill(child, SIGKILL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

static void *spinner(void *unused)
{
    const int64_t begin = clock_ns(CLOCK_MONOTONIC);
    spin((int64_t)SPAN_MS * MS);
    report("cpu", clock_ns(CLOCK_THREAD_CPUTIME_ID));
    report("elapsed", clock_ns(CLOCK_MONOTONIC) - begin);
    return unused;
}

static void contend(void)
{
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    require(sched_setaffinity(0, sizeof one, &one) == 0);
    pthread_t threads[SPINNERS];
    for (int i = 0; i < SPINNERS; i++)
        threads[i] = start(spinner);
    for (int i = 0; i < SPINNERS; i++)
        pthread_join(threads[i], NULL);
}

static void alternate(void)
{
    const int64_t begin = clock_ns(CLOCK_MONOTONIC);
    while (clock_ns(CLOCK_MONOTONIC) - begin < 2L * SPAN_MS * MS) {
        spin(MS / 4);
        nap(MS);
    }
    report("cpu", clock_ns(CLOCK_THREAD_CPUTIME_ID));
    report("elapsed", clock_ns(CLOCK_MONOTONIC) - begin);
}

static void *briefly(void *unused)
{
    nap(20L * MS);
    report("asleep", 20L * MS);
    return unused;
}

static void churn(void)
{
    for (int i = 0; i < SPAN_MS / 10; i++)
        pthread_join(start(briefly), NULL);
}

/* Ends with most of its threads still asleep. */
static void crowd(void)
{
    for (int i = 0; i < CROWD; i++)
        start(in_pause);
    const int64_t begin = clock_ns(CLOCK_MONOTONIC);
    pthread_join(start(in_epoll), NULL);
    start(in_poll);
    spin(SPAN_MS / 2L * MS);
    report("elapsed", clock_ns(CLOCK_MONOTONIC) - begin);
}

static void hide(void)
{
    require(prctl(PR_SET_DUMPABLE, 0) == 0);
    nap((int64_t)SPAN_MS * MS);
    spin(SPAN_MS / 3L * MS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"states", states}, {"contend", contend}, {"alternate", alternate},
                 {"crowd", crowd},   {"churn", churn},     {"hide", hide}};
    const int64_t begin = clock_ns(CLOCK_MONOTONIC);
    for (size_t i = 0; argc == 2 && i < sizeof modes / sizeof *modes; i++) {
        if (strcmp(argv[1], modes[i].name) == 0) {
            modes[i].run();
            report("life", clock_ns(CLOCK_MONOTONIC) - begin);
            return 0;
        }
    }
    return 2;
}
