/* What the host programs have in common: checks, a clock and some busywork.
 * Include this first. */
#ifndef HAZARD_H
#define HAZARD_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* An older glibc gets the nearest that it has. */
#if !__GLIBC_PREREQ(2, 34)
#define _Fork() fork()
#define AT_MINSIGSTKSZ 51
#define closefrom(first)                    \
    for (int fd = (first); fd < 1024; fd++) \
    close(fd)
#define ON_REALTIME(clock, until)                                                          \
    (&(struct timespec){(until)->tv_sec +                                                  \
                            ((clock) == CLOCK_MONOTONIC ? time(NULL) - (time_t)now() : 0), \
                        (until)->tv_nsec})
#define pthread_mutex_clocklock(mutex, clock, until) \
    pthread_mutex_timedlock(mutex, ON_REALTIME(clock, until))
#define pthread_cond_clockwait(cond, mutex, clock, until) \
    pthread_cond_timedwait(cond, mutex, ON_REALTIME(clock, until))
#define pthread_clockjoin_np(thread, value, clock, until) \
    pthread_timedjoin_np(thread, value, ON_REALTIME(clock, until))
#define sem_clockwait(semaphore, clock, until) sem_timedwait(semaphore, ON_REALTIME(clock, until))
#endif

#define NOINLINE __attribute__((noinline))
#define COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))

/* Ends the process with status 1 and a printf-style reason unless `cond` holds. */
#define CHECK(cond, format, ...)                               \
    do {                                                       \
        if (!(cond)) {                                         \
            dprintf(2, "failed: " format "\n", ##__VA_ARGS__); \
            _exit(1);                                          \
        }                                                      \
    } while (0)

/* The same, for a condition that explains itself. */
#define MUST(cond) CHECK(cond, "line %d: %s (errno %d)", __LINE__, #cond, errno)

/* Says that this machine cannot run some part of a program. */
static inline void skipped(const char *why)
{
    dprintf(2, "skipped: %s\n", why);
}

static inline double read_clock(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return (double)t.tv_sec + (double)t.tv_nsec / 1e9;
}

static inline double now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

/* Hides a pointer from the optimiser, so that its allocation and contents stay. */
static inline void *keep(void *p)
{
    __asm__ volatile("" : "+r"(p) : : "memory");
    return p;
}

/* Pure computation, a nanosecond or two a round: no calls and no stack. */
static inline uint64_t spin(unsigned rounds)
{
    uint64_t x = 1;
    while (rounds--) {
        x = x * 6364136223846793005u + 1442695040888963407u;
        __asm__ volatile("" : "+r"(x));
    }
    return x;
}

static inline void burn(double seconds)
{
    for (double end = now() + seconds; now() < end;)
        spin(20000);
}

/* Like burn, but by the thread's CPU clock: a busy machine does not shorten the work. Each reading
 * lets the kernel preempt between ticks, so long work reads it rarely, or it might meet none. */
static inline void compute(double seconds)
{
    for (double end = read_clock(CLOCK_THREAD_CPUTIME_ID) + seconds;
         read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)
        spin(seconds < 0.05 ? 100000 : 8000000);
}

/* A known amount of work under a known name, to show whether a profiler is still sampling. */
static NOINLINE __attribute__((unused)) void final_stretch(void)
{
    compute(0.1);
    keep(NULL); /* a tail call would take this frame off the stack */
}

static inline int pass(void)
{
    final_stretch();
    MUST(write(1, "ok\n", 3) == 3);
    return 0;
}

/* Allocates, marks, verifies and frees eight blocks of 16 bytes to 64 KiB. */
static inline void allocate_some(void)
{
    static const size_t sizes[] = {16, 40, 100, 500, 1500, 4000, 20000, 65536};
    unsigned char *blocks[COUNT(sizes)];
    for (int i = 0; i < COUNT(sizes); i++) {
        blocks[i] = (unsigned char *)keep(malloc(sizes[i]));
        MUST(blocks[i] != NULL);
        blocks[i][0] = blocks[i][sizes[i] - 1] = (unsigned char)i;
    }
    for (int i = 0; i < COUNT(sizes); i++) {
        keep(blocks[i]);
        MUST(blocks[i][0] == i && blocks[i][sizes[i] - 1] == i);
        free(blocks[i]);
    }
}

/* Like burn, but part of the time goes to the allocator. */
static inline void work(double seconds)
{
    for (double end = now() + seconds; now() < end;) {
        allocate_some();
        spin(10000);
    }
}

static inline pthread_t start(void *(*body)(void *), void *arg)
{
    pthread_t thread;
    int error = pthread_create(&thread, NULL, body, arg);
    CHECK(error == 0, "pthread_create: %s", strerror(error));
    return thread;
}

static inline void *join(pthread_t thread)
{
    void *result;
    MUST(pthread_join(thread, &result) == 0);
    return result;
}

static inline void check_status(int status, int code, const char *who)
{
    CHECK(!WIFSIGNALED(status), "%s was killed by signal %d", who, WTERMSIG(status));
    CHECK(WEXITSTATUS(status) == code, "%s exited with %d, not %d", who, WEXITSTATUS(status), code);
}

/* Waits for a child, which must exit with `code`. */
static inline void reap(pid_t child, int code, const char *who)
{
    int status;
    MUST(child > 0);
    MUST(TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) == child);
    check_status(status, code, who);
}

/* Runs `body` in a forked child, which must then exit with 0. */
static inline void in_child(void (*body)(void), const char *who)
{
    pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    reap(child, 0, who);
}

/* Runs `body` in a forked child, whose standard output and error together must be `expected`. */
static inline void expect_output(void (*body)(void), const char *expected, const char *who)
{
    char text[512] = "";
    int ends[2];
    MUST(pipe2(ends, O_CLOEXEC) == 0);
    pid_t child = fork();
    if (child == 0) {
        MUST(dup2(ends[1], 1) == 1 && dup2(ends[1], 2) == 2);
        body();
        exit(0);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    MUST(output != NULL);
    text[fread(text, 1, sizeof text - 1, output)] = 0;
    fclose(output);
    CHECK(strcmp(text, expected) == 0, "%s printed: %s", who, text);
    reap(child, 0, who);
}

static inline pthread_t start_with_stack(void *(*body)(void *), size_t stack_bytes)
{
    pthread_t thread;
    pthread_attr_t attr;
    MUST(pthread_attr_init(&attr) == 0 && pthread_attr_setstacksize(&attr, stack_bytes) == 0);
    int error = pthread_create(&thread, &attr, body, NULL);
    CHECK(error == 0, "pthread_create: %s", strerror(error));
    pthread_attr_destroy(&attr);
    return thread;
}

/* A thread's body that uses a few sampling periods. */
static inline void *compute_briefly(void *result)
{
    compute(0.025);
    return result;
}

/* Maps `size` writable bytes with an inaccessible page on either side. */
static inline char *map_guarded(size_t size)
{
    size_t page = (size_t)getpagesize();
    size = (size + page - 1) / page * page;
    char *p = (char *)mmap(NULL, size + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MUST(p != MAP_FAILED);
    MUST(mprotect(p + page, size, PROT_READ | PROT_WRITE) == 0);
    return p + page;
}

#endif
