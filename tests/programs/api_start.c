/* api_start.c: one way of using wick_start for each scenario. Usage: SCENARIO DIRECTORY. */
#include <dirent.h>
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#include <wick/control.h>

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))
#define BURNER(name)                                              \
    __attribute__((noinline)) static void name(void)              \
    {                                                             \
        for (const double end = cpu_s() + BURN_S; cpu_s() < end;) \
            for (volatile int i = 0; i < 10000; i++)              \
                continue;                                         \
    }

#define BURN_S 0.2
enum { THREADS = 4, LEAK_BYTES = 64 << 20 };

static const char *self, *folder;
static struct wick_error err;
static pthread_barrier_t barrier;
static atomic_bool is_done;
static void *volatile kept;

static void fail(const char *condition, int line)
{
    fprintf(stderr, "line %d: %s (%s)\n", line, condition, err.message);
    _exit(1);
}

static double cpu_s(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

BURNER(burn_outside)
BURNER(burn_inside)
BURNER(burn_again)
BURNER(burn_in_thread)
BURNER(burn_in_child)

__attribute__((noinline)) static void leak_first(void)
{
    kept = malloc(LEAK_BYTES);
}

__attribute__((noinline)) static void leak_again(void)
{
    kept = malloc(LEAK_BYTES);
}

static int start_in(const char *name, const char *profiles)
{
    char output[4096];
    snprintf(output, sizeof output, "%s/%s", folder, name);
    const struct wick_options options = {
        .size = sizeof options, .output = output, .profiles = profiles, .hz = 200};
    return wick_start(&options, &err);
}

static int count_entries(const char *path)
{
    DIR *const entries = opendir(path);
    int count = -2;
    CHECK(entries);
    while (readdir(entries))
        count++;
    closedir(entries);
    return count;
}

static void await_child(pid_t child)
{
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

static void restart(void)
{
    CHECK(wick_stop(&err) == WICK_OK && !wick_is_running());
    CHECK(start_in("first", NULL) == WICK_OK && start_in("unused", NULL) == WICK_OK);
    CHECK(wick_is_running());
    burn_inside();
    leak_first();
    void *const old = kept;
    CHECK(wick_stop(&err) == WICK_OK && wick_stop(&err) == WICK_OK && !wick_is_running());
    burn_outside();
    CHECK(start_in("second", NULL) == WICK_OK);
    leak_again();
    free(old);
    burn_again();
    CHECK(wick_stop(&err) == WICK_OK);
}

static void unseen(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    CHECK(prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    const int n_fds = count_entries("/proc/self/fd");
    char **const environment = environ;
    for (int stops = 0; stops < 2; stops++) {
        errno = EDOM;
        CHECK((stops ? wick_stop(&err) : start_in("first", "cpu")) == WICK_OK && errno == EDOM);
        CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
        CHECK(count_entries("/proc/self/fd") == n_fds && count_entries("/proc/self/task") == 1);
        CHECK(sigpending(&signals) == 0 && !sigismember(&signals, SIGCHLD));
        CHECK(environ == environment && !getenv("WICK_AGENT"));
    }
    int is_subreaper = 0;
    CHECK(prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper) == 0 && is_subreaper);
}

static void *deaf_worker(void *unused)
{
    sigset_t mask;
    sigfillset(&mask);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    kept = malloc(1);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    burn_in_thread();
    leak_first();
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGURG));
    return unused;
}

static void old_thread(void)
{
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, deaf_worker, NULL);
    pthread_barrier_wait(&barrier);
    CHECK(start_in("first", "cpu,heap") == WICK_OK);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
}

static void children(void)
{
    char command[4096];
    snprintf(command, sizeof command, "%s child -", self);
    CHECK(start_in("first", "cpu") == WICK_OK);
    const pid_t child = fork();
    if (child == 0) {
        CHECK(start_in("unused", NULL) == WICK_OK);
        burn_inside();
        CHECK(wick_stop(&err) == WICK_OK);
        execl(self, self, "child", "-", NULL);
    }
    await_child(child);
    CHECK(system(command) == 0); // NOLINT(cert-env33-c)
}

static void daemonize(void)
{
    CHECK(start_in("first", "cpu") == WICK_OK);
    if (fork() == 0)
        burn_in_child();
    _exit(0);
}

static void *churn(void *unused)
{
    while (!is_done) {
        void *volatile block = realloc(malloc(1 << 19), 1 << 20);
        free(block);
        munmap(mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 4096);
    }
    return unused;
}

static void *toggle(void *unused)
{
    for (int i = 0; i < 3; i++) {
        CHECK(start_in("first", "cpu,heap,mapped") == WICK_OK);
        const pid_t child = fork();
        if (child == 0)
            _exit(wick_stop(NULL));
        await_child(child);
        CHECK(wick_stop(NULL) == WICK_OK);
    }
    return unused;
}

static void race(void)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, i == THREADS - 1 ? churn : toggle, NULL);
    for (int i = 0; i < THREADS; i++) {
        is_done = i == THREADS - 1;
        pthread_join(threads[i], NULL);
    }
    CHECK(!wick_is_running());
}

static void threaded_system(void)
{
    pthread_t thread;
    char command[4096];
    snprintf(command, sizeof command, "%s child -", self);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_create(&thread, NULL, deaf_worker, NULL);
    CHECK(system(command) == 0); // NOLINT(cert-env33-c)
    burn_inside();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {{"restart", restart},
                     {"unseen", unseen},
                     {"old_thread", old_thread},
                     {"children", children},
                     {"race", race},
                     {"child", burn_in_child},
                     {"daemonize", daemonize},
                     {"threaded_system", threaded_system}};
    CHECK(argc >= 3);
    self = argv[0];
    folder = argv[2];
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            return 0;
        }
    }
    /* Any other name: the rest are the options' `arguments`. */
    const struct wick_options options = {.size = strcmp(argv[1], "sizeless") ? sizeof options : 0,
                                         .output = folder,
                                         .arguments = (const char *const *)argv + 3};
    const int status = wick_start(&options, &err);
    printf("%d %d %s\n", status, wick_is_running(), err.message);
    return 0;
}
