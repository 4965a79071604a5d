/* custom_stories.c: uses custom profiles in the way that its argument names. Build it with -O0. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wick/wick.h>

#define OPTIONS(...) \
    (&(struct wick_custom_options){.size = sizeof(struct wick_custom_options), __VA_ARGS__})

enum { THREADS = 4, KEYS = 4096, MAX_KEYS = 1 << 20 };

static void require(int condition)
{
    if (!condition)
        abort();
}

static void hold_small(struct wick_custom *custom, uintptr_t key)
{
    wick_custom_add(custom, key, 100);
}

static void hold_large(struct wick_custom *custom, uintptr_t key)
{
    wick_custom_add(custom, key, 5000);
}

static void hold_briefly(struct wick_custom *custom, uintptr_t key)
{
    wick_custom_add(custom, key, 300);
}

static void exact(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", OPTIONS(.unit = "bytes"));
    require(pool && wick_custom_get("pool", NULL) == pool);
    for (uintptr_t key = 0; key < 10; key++)
        hold_small(pool, key);
    hold_large(pool, UINTPTR_MAX);
    wick_custom_remove(pool, 3);
    hold_small(wick_custom_get("wrapped", OPTIONS(.skip_frames = 1)), 3);
    hold_small(wick_custom_get("bare", OPTIONS(.skip_frames = UINT64_MAX)), 3);
    hold_small(wick_custom_get("returned", NULL), 3);
    wick_custom_remove(wick_custom_get("returned", NULL), 3);
}

static void labelled(void)
{
    wick_label_set("tenant", "ann");
    hold_small(wick_custom_get("pool", NULL), 1);
    hold_small(wick_custom_get("pool", NULL), 2);
    wick_label_set("tenant", "bob");
    hold_small(wick_custom_get("pool", NULL), 3);
    wick_custom_remove(wick_custom_get("pool", NULL), 1);
}

static void misuse(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    errno = EDOM;
    hold_small(pool, 1);
    hold_large(pool, 1);
    wick_custom_remove(pool, 2);
    wick_custom_remove(pool, 3);
    wick_custom_add(pool, 1, -1);
    wick_custom_add(pool, 4, INT64_MIN);
    wick_custom_add(pool, 5, INT64_C(1) << 48);
    hold_small(NULL, 1);
    wick_custom_remove(NULL, 1);
    require(errno == EDOM);

    require(!wick_custom_get("spaced", OPTIONS(.unit = "a b")));
    require(!wick_custom_get("unsized", &(struct wick_custom_options){0}));
    for (int i = 1; i <= 64; i++) {
        char name[16];
        snprintf(name, sizeof name, "p%d", i);
        require(!wick_custom_get(name, NULL) == (i == 64));
    }
    const char *names[] = {"../up", "heap", "a-b", "\x1b[2J", "a.b", "", "1st", "custom", NULL};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        require(!wick_custom_get(names[i], NULL));
}

static void *churn(void *argument)
{
    const uintptr_t first = (uintptr_t)argument * KEYS;
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    unsigned seed = (unsigned)first;
    char is_held[KEYS] = {0};
    long n_held = 0;
    for (int i = 0; i < 5 * KEYS; i++) {
        const uintptr_t at = (uintptr_t)rand_r(&seed) % KEYS;
        if (is_held[at])
            wick_custom_remove(pool, first + at);
        else
            hold_small(pool, first + at);
        n_held += is_held[at] ? -1 : 1;
        is_held[at] ^= 1;
    }
    return (void *)n_held;
}

static void threads(void)
{
    pthread_t all[THREADS];
    long n_held = 0;
    for (uintptr_t i = 0; i < THREADS; i++)
        require(pthread_create(&all[i], NULL, churn, (void *)i) == 0);
    for (size_t i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(all[i], &result);
        n_held += (long)result;
    }
    printf("%ld\n", n_held);
}

static void sampled(void)
{
    struct wick_custom *const pool =
        wick_custom_get("pool", OPTIONS(.unit = "bytes", .sample_interval = 4096));
    for (uintptr_t i = 0; i < 400000; i++) {
        hold_small(pool, 64 * i);
        hold_briefly(pool, 64 * i + 16);
        wick_custom_remove(pool, 64 * i + 16);
        if (i < 100)
            hold_large(pool, 64 * i + 32);
    }
}

static void full(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    for (uintptr_t key = 0; key < MAX_KEYS + 5; key++)
        hold_small(pool, key);
    wick_custom_remove(pool, 0);
    hold_large(pool, 0);
}

static void killed(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    hold_small(pool, 1);
    if (fork() == 0) {
        wick_custom_remove(pool, 1);
        hold_large(pool, 2);
        hold_large(wick_custom_get("childs", NULL), 2);
        raise(SIGKILL);
    }
    wait(NULL);
    raise(SIGKILL);
}

static void units(void)
{
    const pid_t child = fork();
    if (child > 0)
        wait(NULL);
    hold_small(wick_custom_get("pool", OPTIONS(.unit = child ? "rows" : "bytes")), 1);
}

/* Writes the profile to standard output. */
static void captured(void)
{
    struct wick_capture *capture;
    struct wick_bytes pprof;
    require(wick_capture_open("../up", NULL, &capture, NULL) != WICK_OK);
    require(wick_capture_open("custom", NULL, &capture, NULL) != WICK_OK);
    require(wick_custom_get("pool", OPTIONS(.unit = "bytes")) != NULL);
    require(wick_capture_open("pool", NULL, &capture, NULL) == WICK_OK);
    exact();
    require(wick_capture_take(capture, &pprof, NULL) == WICK_OK);
    require(fwrite(pprof.data, 1, pprof.size, stdout) == pprof.size);
    wick_bytes_free(&pprof);
    wick_capture_close(capture);
}

/* Keeps its handle from before the first start to after the last stop. */
static void restarted(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    hold_briefly(pool, 0);
    for (uintptr_t round = 1; round <= 2; round++) {
        const struct wick_options options = {.size = sizeof options,
                                             .output = round == 1 ? "first" : "second"};
        require(wick_start(&options, NULL) == WICK_OK);
        wick_custom_remove(pool, round - 1);
        (round == 1 ? hold_small : hold_large)(pool, round);
        require(wick_stop(NULL) == WICK_OK);
    }
    wick_custom_remove(pool, 2);
}

static void spans(void)
{
    wick_span_end(wick_span_begin("parse"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*tell)(void);
    } stories[] = {{"exact", exact},       {"labelled", labelled},  {"misuse", misuse},
                   {"threads", threads},   {"sampled", sampled},    {"full", full},
                   {"killed", killed},     {"units", units},        {"spans", spans},
                   {"captured", captured}, {"restarted", restarted}};
    for (size_t i = 0; argc == 2 && i < sizeof stories / sizeof *stories; i++) {
        if (strcmp(argv[1], stories[i].name) == 0) {
            stories[i].tell();
            return 0;
        }
    }
    return 2;
}
