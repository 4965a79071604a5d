/* labels_scenes.c: uses labels in the way that its argument names, and prints what it measured. */
#include <wick/labels.h>

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

enum { MS = 1000000, MIB = 1 << 20 };

static void *volatile sink;

static int64_t now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000 * MS + time.tv_nsec;
}

KEPT static void burn(int64_t ns)
{
    for (const int64_t end = now(CLOCK_THREAD_CPUTIME_ID) + ns; now(CLOCK_THREAD_CPUTIME_ID) < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

/* So large that it is always sampled. */
KEPT static void hold(size_t mib)
{
    sink = malloc(mib * 16 * MIB);
    assert(sink);
}

KEPT static void map(size_t size)
{
    sink = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

KEPT static int64_t nap(int ms)
{
    const int64_t start = now(CLOCK_MONOTONIC);
    usleep((useconds_t)ms * 1000);
    return now(CLOCK_MONOTONIC) - start;
}

static pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    assert(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t ready;

/* It takes other labels before it unlocks, as a pool's worker does on finding a task. */
KEPT static void *wait_for_lock(void *route)
{
    sem_post(&ready);
    const int64_t began = now(CLOCK_MONOTONIC);
    pthread_mutex_lock(&lock);
    const int64_t waited = now(CLOCK_MONOTONIC) - began;
    wick_label_set("route", "afterwards");
    pthread_mutex_unlock(&lock);
    printf("waited %s %ld\n", (const char *)route, waited);
    return NULL;
}

KEPT static void serve(char *route, int share)
{
    wick_label_set("route", route);
    burn((int64_t)share * 100 * MS);
    hold((size_t)share);
    map((size_t)share * MIB);
    pthread_mutex_lock(&lock);
    const pthread_t waiter = start(wait_for_lock, route);
    sem_wait(&ready);
    printf("slept %s %ld\n", route, nap(share * 300));
    pthread_mutex_unlock(&lock);
    pthread_join(waiter, NULL);
}

static void split(void)
{
    serve("/a", 1);
    serve("/b", 3);
}

static void show(const char *name)
{
    wick_label_set("case", name);
    hold(1);
    wick_labels_clear();
}

static void strings(void)
{
    char text[2000] = "";
    errno = EDOM;
    wick_label_set("маршрут", "/結帳 🧾 \"\\\n\xf4\x8f\xbf\xbf");
    assert(errno == EDOM);
    show("unicode");

    wick_label_set("k\xff", "a\xc0\x80"
                            "b\xed\xa0\x80"
                            "c\xf4\x90\x80\x80"
                            "d\xe2\x82");
    show("invalid");

    for (size_t i = 0; i < 600; i++)
        memcpy(text + 3 * i, "€", sizeof "€");
    wick_label_set(text, text);
    show("long");

    const char *const refused[] = {NULL,    "",        "lock",   "pid", "process",
                                   "state", "syscall", "thread", "tid", "wait"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++)
        wick_label_set(refused[i], "mine");
    show("refused");

    const char *const steps[][2] = {{"b", "1"},       {"ab", "2"}, {"a", "3"}, {"c", "4"},
                                    {"ab", "longer"}, {"b", NULL}, {"c", ""},  {"z", NULL}};
    for (size_t i = 0; i < sizeof steps / sizeof *steps; i++)
        wick_label_set(steps[i][0], steps[i][1]);
    show("edited");

    wick_label_set("case", "many");
    for (int i = 0; i < WICK_LABELS_MAX_COUNT; i++) {
        snprintf(text, sizeof text, "k%d", i);
        wick_label_set(text, "v");
    }
    show("many");

    memset(text, 'x', WICK_LABEL_MAX_VALUE);
    text[WICK_LABEL_MAX_VALUE] = '\0';
    wick_label_set("d", "stale");
    for (char key[] = "a"; *key <= 'd'; ++*key)
        wick_label_set(key, text);
    show("full");
}

static void *show_in_thread(void *name)
{
    show(name);
    return NULL;
}

static void *adopt(void *labels)
{
    wick_labels_free(wick_labels_swap(labels));
    wick_label_set("case", "adopted");
    hold(1);
    return NULL;
}

static void owners(void)
{
    assert(wick_labels_save() == NULL && wick_labels_swap(NULL) == NULL);
    wick_label_set("job", "first");
    struct wick_labels *const saved = wick_labels_save();
    wick_label_set("job", "second");
    pthread_join(start(show_in_thread, "inherited"), NULL);
    pthread_join(start(adopt, saved), NULL);
    if (fork() == 0) {
        show("forked");
        _exit(0);
    }
    wait(NULL);
    struct wick_labels *const own = wick_labels_swap(NULL);
    show("swapped out");
    assert(wick_labels_swap(own) == NULL);
    show("swapped back");
}

static long resident_kib(void)
{
    char line[128];
    FILE *const statm = fopen("/proc/self/statm", "r");
    assert(statm && fgets(line, sizeof line, statm));
    fclose(statm);
    return strtol(strchr(line, ' '), NULL, 10) * 4;
}

/* A value is one letter many times over, so that a torn one shows. */
static void *churn(void *rounds)
{
    char value[WICK_LABEL_MAX_VALUE];
    for (size_t i = 0; i < *(const size_t *)rounds; i++) {
        const size_t letter = i % 26;
        memset(value, 'z' - (int)letter, sizeof value);
        value[250 - 9 * letter] = '\0';
        wick_label_set("letters", value);
        wick_labels_free(wick_labels_swap(wick_labels_save()));
    }
    return NULL;
}

static void changes(void)
{
    long before = 0;
    for (int round = 0; round < 1000; round++) {
        pthread_t threads[4];
        size_t rounds = round == 0 ? 250000 : 1;
        for (size_t i = 0; i < 4; i++)
            threads[i] = start(churn, &rounds);
        for (size_t i = 0; i < 4; i++)
            pthread_join(threads[i], NULL);
        if (round == 0)
            before = resident_kib();
    }
    printf("grown kib %ld\n", resident_kib() - before);
}

static void requests(void)
{
    for (int i = 0; i < 2000; i++) {
        char id[33];
        snprintf(id, sizeof id, "%032x", i);
        wick_label_set("route", i % 2 ? "/odd" : "/even");
        wick_label_set("trace_id", id);
        hold(1);
        free(sink);
        burn(MS / 4);
    }
}

static void combinations(void)
{
    for (int i = 0; i < 5000; i++) {
        char number[16];
        snprintf(number, sizeof number, "%d", i / 100);
        wick_label_set("row", number);
        snprintf(number, sizeof number, "%d", i % 100);
        wick_label_set("column", number);
        map(4096);
    }
}

KEPT static void *park(void *role)
{
    wick_label_set("role", role);
    sem_post(&ready);
    pause();
    return NULL;
}

static void parked(void)
{
    start(park, "reader");
    start(park, "wri\033ter");
    sem_wait(&ready);
    sem_wait(&ready);
    nap(400);
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}

static void unprofiled(void)
{
    wick_label_set("route", "/a");
    assert(wick_labels_save() == NULL && wick_labels_swap(NULL) == NULL);
    wick_labels_free(NULL);
    wick_labels_clear();
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"split", split},     {"strings", strings},      {"owners", owners},
                  {"changes", changes}, {"requests", requests},    {"combinations", combinations},
                  {"parked", parked},   {"unprofiled", unprofiled}};
    sem_init(&ready, 0, 0);
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
