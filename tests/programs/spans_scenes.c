/* Makes spans, in the scene that its first argument names. Prints lines of NAME NUMBER, and writes
 * separate profiles into the working directory. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <wick/wick.h>

/* Weak, so that the compiler neither clones nor merges it. */
#define FRAME __attribute__((noinline, weak))
#define NO_TAIL_CALL() __asm__ volatile("")
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "%s\n", #condition), exit(1)))

enum { MS = 1000000, THREADS = 8 };

static const struct wick_span_options names_only = {.size = sizeof names_only,
                                                    .flags = WICK_SPAN_NAMES_ONLY};

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* Returns how long it really took. */
static long pause_ms(long ms)
{
    const long start = now_ns();
    nanosleep(&(struct timespec){.tv_nsec = ms * MS}, NULL);
    return now_ns() - start;
}

static void print_resident(const char *name)
{
    char line[128];
    FILE *const file = fopen("/proc/self/statm", "r");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    printf("%s %ld\n", name, strtol(strchr(line, ' '), NULL, 10) * getpagesize());
}

static void in_threads(int count, void *(*body)(void *), void *argument)
{
    pthread_t threads[THREADS];
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], NULL, body, argument) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

FRAME void once(const char *name)
{
    wick_span_end(wick_span_begin(name));
    NO_TAIL_CALL();
}

static void briefly(const char *name)
{
    wick_span_end(wick_span_begin_with(name, &names_only));
}

static struct wick_span begin_in(struct wick_span_profile *profile, const char *name)
{
    const struct wick_span_options options = {sizeof options, WICK_SPAN_NAMES_ONLY, 0, profile};
    return wick_span_begin_with(name, &options);
}

static void write_profile(struct wick_span_profile *profile, const char *path)
{
    struct wick_bytes bytes;
    struct wick_error err;
    if (wick_span_profile_take(profile, &bytes, &err) != WICK_OK)
        fprintf(stderr, "%s\n", err.message);
    FILE *const file = fopen(path, "w");
    CHECK(file && fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0);
    wick_bytes_free(&bytes);
}

FRAME void inner(void)
{
    const struct wick_span span = wick_span_begin("C");
    printf("C %ld\n", pause_ms(40));
    wick_span_end(span);
    NO_TAIL_CALL();
}

FRAME void middle(void)
{
    const struct wick_span span = wick_span_begin("B");
    printf("B %ld\n", pause_ms(20));
    inner();
    wick_span_end(span);
    NO_TAIL_CALL();
}

FRAME void nest(void)
{
    const long start = now_ns();
    const struct wick_span span = wick_span_begin("A");
    middle();
    printf("A %ld\n", pause_ms(40));
    wick_span_end(span);
    printf("whole %ld\n", now_ns() - start);
}

FRAME struct wick_span wrapper(const char *name, uint32_t skipped)
{
    const struct wick_span_options options = {.size = sizeof options, .skip_frames = skipped};
    return wick_span_begin_with(name, &options);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME void descend(int depth, const char *name)
{
    if (depth > 0)
        descend(depth - 1, name);
    else
        once(name);
    NO_TAIL_CALL();
}

FRAME void left(void)
{
    once("fork");
    NO_TAIL_CALL();
}

FRAME void right(void)
{
    once("fork");
    NO_TAIL_CALL();
}

FRAME void coroutine(void)
{
    once("switched");
    NO_TAIL_CALL();
}

FRAME void shapes(void)
{
    static char stack[2048]; /* Too small for a walk, or for a signal. */
    ucontext_t caller;
    ucontext_t callee;
    wick_span_end(wrapper("skipped", 1));
    wick_span_end(wrapper("overskipped", UINT32_MAX));
    for (int i = 0; i < 100; i++) {
        left();
        right();
    }
    descend(300, "deep");
    descend(3000, "deeper");

    const struct wick_span plain = wick_span_begin_with("plain", &names_only);
    briefly("leaf");
    wick_span_end(plain);
    const struct wick_span full = wick_span_begin("full");
    const struct wick_span between = wick_span_begin_with("between", &names_only);
    once("within");
    wick_span_end(between);
    wick_span_end(full);

    getcontext(&callee);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    callee.uc_link = &caller;
    makecontext(&callee, coroutine, 0);
    swapcontext(&caller, &callee);
    CHECK(memcmp(stack, (char[512]){0}, 512) == 0);
}

static void names(void)
{
    char name[1000];
    errno = EDOM;
    for (int i = 0; i < 30; i++) {
        snprintf(name, sizeof name, "name %d", i % 3);
        briefly(name);
    }
    for (size_t i = 0; i < 400; i++)
        memcpy(name + 2 * i, "é", sizeof "é");
    briefly(name);
    briefly(NULL);
    briefly("");
    briefly("bad\xff");
    wick_span_end(wick_span_begin_with("old", &(struct wick_span_options){.flags = 1}));
    CHECK(errno == EDOM);
}

static void labels(void)
{
    for (int i = 0; i < 30; i++) {
        wick_label_set("route", i % 3 ? "/a" : "/b");
        briefly("routed");
    }
    wick_labels_clear();
    pthread_setname_np(pthread_self(), "renamed");
    briefly("routed");
}

static void requests(void)
{
    for (int i = 0; i < 30000; i++) {
        char id[40];
        snprintf(id, sizeof id, "%032x", i + 1);
        wick_label_set("route", i % 3 ? "/a" : "/b");
        wick_label_set("trace_id", id);
        briefly("routed");
    }
}

static void *make_many(void *pairs)
{
    for (long i = 0; i < *(long *)pairs; i++) {
        const struct wick_span outer = wick_span_begin("outer");
        briefly("inner");
        wick_span_end(outer);
    }
    return NULL;
}

static void many(void)
{
    in_threads(THREADS, make_many, &(long){24900});
    print_resident("before");
    in_threads(THREADS, make_many, &(long){600000});
    for (int i = 0; i < 100; i++)
        in_threads(THREADS, make_many, &(long){1});
    print_resident("after");
}

static void flood(void)
{
    char name[32];
    briefly("early");
    for (int i = 0; i < 200000; i++) {
        if (i == 100000)
            print_resident("before");
        snprintf(name, sizeof name, "name %d", i);
        briefly(name);
    }
    briefly("early");
    print_resident("after");
}

static void *end_span(void *span)
{
    wick_span_end(*(struct wick_span *)span);
    return NULL;
}

static void *leave_open(void *span)
{
    *(struct wick_span *)span = wick_span_begin("unended");
    return NULL;
}

static void misuse(void)
{
    struct wick_span span = wick_span_begin_with("twice", &names_only);
    wick_span_end(span);
    const struct wick_span next = wick_span_begin_with("next", &names_only);
    wick_span_end(span);
    briefly("child");
    wick_span_end(next);

    const struct wick_span first = wick_span_begin_with("first", &names_only);
    const struct wick_span second = wick_span_begin_with("second", &names_only);
    wick_span_end(first);
    wick_span_end(second);

    for (int i = 0; i < 300; i++) {
        span = wick_span_begin_with("moved", &names_only);
        in_threads(1, end_span, &span);
    }
    in_threads(1, leave_open, &span);
    wick_span_end((struct wick_span){{0}});
    wick_span_end((struct wick_span){{UINT64_MAX, UINT64_MAX}});

    struct wick_span tower[260];
    for (int i = 0; i < 260; i++)
        tower[i] = wick_span_begin_with("tower", &names_only);
    for (int i = 260; i-- > 0;)
        wick_span_end(tower[i]);
    briefly("last");
}

/* The walks take nearly all of the time. */
static void overhead(void)
{
    const long start = now_ns();
    const struct wick_span span = wick_span_begin("parent");
    for (int i = 0; i < 2000; i++)
        once("child");
    wick_span_end(span);
    printf("whole %ld\n", now_ns() - start);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
FRAME void overhead_at(int depth)
{
    if (depth > 0)
        overhead_at(depth - 1);
    else
        overhead();
    NO_TAIL_CALL();
}

static void deep_overhead(void)
{
    overhead_at(1000);
}

static void *work_for(void *profile)
{
    const struct wick_span span = begin_in(profile, "worker");
    pause_ms(20);
    for (int i = 0; i < 10000; i++) {
        char name[32];
        snprintf(name, sizeof name, "step %d", i % 500);
        wick_span_end(begin_in(profile, name));
    }
    wick_span_end(span);
    return NULL;
}

static void separate(void)
{
    struct wick_span_profile *const shared = wick_span_profile_new();
    const struct wick_span own = wick_span_begin_with("own", &names_only);
    const struct wick_span request = begin_in(shared, "request");
    const long start = now_ns();
    in_threads(4, work_for, shared);
    printf("waited %ld\n", now_ns() - start);
    wick_span_end(own); /* In another profile, so not out of order. */
    wick_span_end(request);
    write_profile(shared, "shared.pb.gz");
    write_profile(shared, "empty.pb.gz");
    const struct wick_span late = begin_in(shared, "late");
    wick_span_profile_free(shared);
    wick_span_end(late);

    print_resident("before");
    for (int i = 0; i < 50000; i++) {
        struct wick_span_profile *const profile = wick_span_profile_new();
        const struct wick_span span = begin_in(profile, "late");
        wick_span_profile_free(profile);
        wick_span_end(span);
    }
    print_resident("after");
}

static void forked(void)
{
    struct wick_span_profile *const profile = wick_span_profile_new();
    const struct wick_span apart = begin_in(profile, "apart");
    const struct wick_span span = wick_span_begin_with("across", &names_only);
    const pid_t child = fork();
    briefly("after");
    wick_span_end(span);
    wick_span_end(apart);
    wick_span_end(begin_in(profile, "apart"));
    if (child == 0) {
        struct wick_bytes bytes;
        CHECK(wick_span_profile_take(profile, &bytes, NULL) == WICK_ERR_NOT_RUNNING);
        wick_span_profile_free(profile);
        once("stacked");
        exit(0);
    }
    int status = 1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    wick_span_profile_free(profile);
}

static void *make_until(void *is_over)
{
    while (!*(_Atomic int *)is_over)
        make_many(&(long){10});
    return NULL;
}

/* Another thread, older than the profiling, makes spans throughout. */
static void restarted(void)
{
    _Atomic int is_over = 0;
    pthread_t thread;
    struct wick_span open = {{0}};
    CHECK(pthread_create(&thread, NULL, make_until, &is_over) == 0);
    for (int i = 0; i < 3; i++) {
        const struct wick_options options = {
            .size = sizeof options, .output = (char[]){(char)('0' + i), '\0'}, .profiles = "spans"};
        struct wick_error err;
        if (wick_start(&options, &err) != WICK_OK)
            fprintf(stderr, "%s\n", err.message);
        for (int n = 0; n <= i; n++)
            once("within");
        wick_span_end(open);
        open = wick_span_begin("across");
        CHECK(wick_stop(NULL) == WICK_OK);
        once("between");
    }
    is_over = 1;
    pthread_join(thread, NULL);
}

static void killed(void)
{
    for (int i = 0; i < 1234; i++)
        once("doomed");
    raise(SIGKILL);
}

static void off(void)
{
    struct wick_bytes bytes;
    misuse();
    CHECK(wick_span_profile_new() == NULL);
    CHECK(wick_span_profile_take(NULL, &bytes, NULL) == WICK_ERR_NOT_RUNNING);
    wick_span_profile_free(NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"nest", nest},           {"shapes", shapes},    {"names", names},
                  {"labels", labels},       {"many", many},        {"flood", flood},
                  {"misuse", misuse},       {"forked", forked},    {"overhead", deep_overhead},
                  {"separate", separate},   {"killed", killed},    {"off", off},
                  {"restarted", restarted}, {"requests", requests}};
    for (size_t i = 0; argc == 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
