/* Takes its own profiles, for test_captures.py to read. */
#include "captures.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <wick/custom.h>
#include <wick/profile.h>

enum { BLOCK_BYTES = 1000, MS = 1000000 };

static void *volatile block;

#define ALLOCATOR(name)                  \
    KEPT static void name(int count)     \
    {                                    \
        for (int i = 0; i < count; i++)  \
            block = malloc(BLOCK_BYTES); \
    }
ALLOCATOR(before)
ALLOCATOR(first)
ALLOCATOR(paused)
ALLOCATOR(second)
ALLOCATOR(forgotten)
ALLOCATOR(in_child)

static long long now_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000LL * MS + now.tv_nsec;
}

/* Prints how long the pause was at least, and how long the window was at most, with it. */
static void controls(void)
{
    before(1);
    const long long start_ns = now_ns(CLOCK_MONOTONIC);
    struct wick_capture *const steered = open_kind("allocs");
    struct wick_capture *const plain = open_kind("allocs");
    first(2);
    OK(wick_capture_pause(steered, &err));
    OK(wick_capture_pause(steered, &err));
    const long long pause_ns = now_ns(CLOCK_MONOTONIC);
    paused(4);
    usleep(100 * 1000);
    const long long resume_ns = now_ns(CLOCK_MONOTONIC);
    OK(wick_capture_resume(steered, &err));
    second(8);
    save(steered, "paused");
    printf("%lld %lld\n", resume_ns - pause_ns, now_ns(CLOCK_MONOTONIC) - start_ns);

    forgotten(16);
    OK(wick_capture_reset(steered, &err));
    second(32);
    save(steered, "reset");
    wick_capture_close(steered);
    save(plain, "plain");
}

static atomic_bool is_done;

KEPT static void *churn(void *count)
{
    for (; !is_done; ++*(long *)count) {
        block = malloc(BLOCK_BYTES);
        free(block);
    }
    return NULL;
}

/* Takes windows while another thread works. Prints that thread's allocations. */
static void windows(void)
{
    struct wick_capture *const cpu = open_kind("cpu");
    struct wick_capture *const allocs = open_kind("allocs");
    pthread_t thread;
    long count = 0;
    CHECK(pthread_create(&thread, NULL, churn, &count) == 0);
    for (int i = 0; i < 20; i++) {
        char name[32];
        const long long until_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID) + 10LL * MS;
        while (now_ns(CLOCK_PROCESS_CPUTIME_ID) < until_ns)
            usleep(1000);
        if (i == 19) {
            is_done = true;
            pthread_join(thread, NULL);
        }
        snprintf(name, sizeof name, "cpu%02d", i);
        save(cpu, name);
        snprintf(name, sizeof name, "allocs%02d", i);
        save(allocs, name);
    }
    printf("%ld\n", count);
}

static void tree(void)
{
    const struct wick_capture_options options = {sizeof options, WICK_CAPTURE_WHOLE_TREE};
    struct wick_capture *const own = open_kind("allocs");
    struct wick_capture *whole;
    OK(wick_capture_open("allocs", &options, &whole, &err));
    first(2);
    if (fork() == 0) {
        FAILS(wick_capture_reset(whole, &err), WICK_ERR_ARGUMENT, "before a fork");
        wick_capture_close(whole);
        struct wick_capture *const childs = open_kind("allocs");
        in_child(3);
        save(childs, "child");
        _exit(0);
    }
    int status;
    CHECK(wait(&status) > 0 && status == 0);
    save(own, "own");
    save(whole, "whole");
}

KEPT static void *park(void *barrier)
{
    pthread_barrier_wait(barrier);
    for (;;)
        pause();
    return NULL;
}

KEPT static void every_kind(void)
{
    static const char *const kinds[] = {"cpu",   "heap",  "allocs", "peak",    "mapped",
                                        "block", "mutex", "wall",   "threads", "spans"};
    static pthread_barrier_t barrier;
    pthread_t thread;
    pthread_barrier_init(&barrier, NULL, 2);
    CHECK(pthread_create(&thread, NULL, park, &barrier) == 0);
    pthread_barrier_wait(&barrier);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        struct wick_capture *const capture = open_kind(kinds[i]);
        first(1);
        save(capture, kinds[i]);
        wick_capture_close(capture);
    }
}

KEPT static void custom(void)
{
    struct wick_custom *const pool = wick_custom_get("pool", NULL);
    struct wick_capture *const capture = open_kind("pool");
    wick_custom_add(pool, 1, 42);
    save(capture, "pool");
}

static bool print_triple(const struct wick_stack *stack, void *context)
{
    (void)context;
    for (size_t i = 0; i < stack->n_labels; i++)
        if (strcmp(stack->labels[i].key, "process") == 0)
            printf("triple %s %s %lld\n", stack->labels[i].text, stack->frames[0].name,
                   (long long)stack->value);
    return true;
}

KEPT static void read_self(void)
{
    struct wick_capture *const heap = open_kind("heap");
    first(5);
    free(block);
    second(7);

    struct wick_bytes bytes;
    struct wick_profile *profile;
    OK(wick_capture_take(heap, &bytes, &err));
    OK(wick_profile_parse(bytes.data, bytes.size, &profile, &err));
    wick_bytes_free(&bytes);
    OK(wick_profile_visit(profile, NULL, print_triple, NULL, &err));

    struct wick_tree *calls;
    struct wick_node node;
    struct wick_node parent;
    OK(wick_tree_new(profile, NULL, &calls, &err));
    for (size_t i = 1; wick_tree_get_node(calls, i, &node); i++)
        if (wick_tree_get_node(calls, node.parent, &parent))
            printf("call %s %s %lld\n", parent.name, node.name, (long long)node.cumulative);

    int64_t held;
    OK(wick_profile_usage(profile, "inuse_space", "read_self", &held, NULL, &err));
    printf("holds %lld\n", (long long)held);
    wick_tree_free(calls);
    wick_profile_free(profile);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {{"controls", controls},
                                                {"windows", windows},
                                                {"tree", tree},
                                                {"every_kind", every_kind},
                                                {"read_self", read_self},
                                                {"custom", custom},
                                                {0}};
    return play(scenarios, argc, argv);
}
