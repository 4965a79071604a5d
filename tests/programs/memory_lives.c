/* Heaps over the life of a process tree: memory_lives STORY [NUMBER]. */
#include "memory_truth.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc): what stays live is what is measured

/* Blocks this large cost a page each, as long as they are not written to. */
static const size_t block_bytes = 64 << 10, mib = 1 << 20, leak_bytes = 200;
enum { MAX_BLOCKS = 1 << 15, FEW = 100 };
static void *blocks[MAX_BLOCKS];

/* Defines a function that fills the start of `blocks`. */
#define HOLDER(name)                               \
    SITE static void name(size_t count)            \
    {                                              \
        for (size_t i = 0; i < count; i++)         \
            MUST(blocks[i] = malloc(block_bytes)); \
    }

HOLDER(hold_first)
HOLDER(hold_second)
HOLDER(hold_third)

static void *release(void *count)
{
    for (size_t i = 0; i < *(size_t *)count; i++)
        free(blocks[i]);
    return NULL;
}

static void *hold_and_end(void *count)
{
    hold_second(*(size_t *)count);
    return NULL;
}

static void on_a_thread(void *(*body)(void *), size_t count)
{
    pthread_t thread;
    MUST(pthread_create(&thread, NULL, body, &count) == 0 && pthread_join(thread, NULL) == 0);
}

static void threads(size_t count)
{
    hold_first(count);
    on_a_thread(release, count / 4);
    on_a_thread(hold_and_end, count);
    release(&(size_t){count / 2});
    report_live("hold_first", count - count / 4, block_bytes);
    report_live("hold_second", count - count / 2, block_bytes);
}

static void forks(size_t count)
{
    hold_first(count);
    for (int i = 0; i < 3; i++) {
        const pid_t child = fork();
        if (child == 0) {
            release(&(size_t){count / 2});
            hold_second(count);
            _exit(0);
        }
        int status;
        MUST(waitpid(child, &status, 0) == child && status == 0);
    }
    report_live("hold_first", count, block_bytes);
    report_allocated("hold_first", count, block_bytes);
    report_live("hold_second", 3 * count, block_bytes);
}

static void execs(size_t count)
{
    hold_first(count);
    execl("/no/such/program", "none", NULL);
    hold_third(count);
    report_allocated("hold_first", count, block_bytes);
    report_allocated("hold_third", count, block_bytes);
    report_live("hold_first", 0, 0);
    report_live("hold_third", 0, 0);
    fflush(stdout);
    MUST(execl("/proc/self/exe", "memory_lives", "holds", NULL) == 0);
}

static void holds(size_t count)
{
    hold_second(count);
    report_live("hold_second", count, block_bytes);
}

/* The peak is neither the first high point nor the last, and nothing is left at the end. */
static void peaks(size_t count)
{
    void (*const holders[])(size_t) = {hold_first, hold_second, hold_third};
    for (size_t i = 0; i < 3; i++) {
        size_t held = i == 1 ? count : count / 2;
        holders[i](held);
        release(&held);
    }
    report("peak", "inuse", "hold_first", 0, 0);
    report("peak", "inuse", "hold_second", count, count * block_bytes);
    report("peak", "inuse", "hold_third", 0, 0);
    report_live("hold_second", 0, 0);
}

static void leaks(size_t count)
{
    hold_first(8000);
    hold_second(count);
    hold_third(8000);
    release(&(size_t){8000});
}

static void dies(size_t signal_number)
{
    hold_first(8000);
    release(&(size_t){8000});
    holds(4000);
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    raise((int)signal_number);
}

/* Speaks as run_steps.c does, and waits for a line. */
static void pause_for_test(void)
{
    char line[16];
    const char *const agent = getenv("WICK_AGENT");
    printf("pids %d %zu\n", getpid(), number_or(agent, 0));
    fflush(stdout);
    MUST(fgets(line, sizeof line, stdin));
    printf("read %s", line);
}

static void loses_child(size_t count)
{
    const pid_t child = fork();
    if (child == 0) {
        hold_second(count);
        raise(SIGKILL);
    }
    /* It stays a zombie, so that any kernel can tell the agent how it died. */
    MUST(waitid(P_PID, (id_t)child, &(siginfo_t){0}, WEXITED | WNOWAIT) == 0);
    pause_for_test();
    MUST(waitpid(child, NULL, 0) == child);
}

/* Half of what is resident is not heap. */
static void touches(size_t mebibytes)
{
    static char outside[64 << 20];
    MUST(mebibytes * mib <= sizeof outside);
    keep(memset(outside, 1, mebibytes * mib));
    keep(memset(malloc(mebibytes * mib), 1, mebibytes * mib));
    sleep(2); /* The agent looks now and then. */
}

SITE static void storm_once(void)
{
    free(keep(malloc(mib)));
}

SITE static void leak_once(void)
{
    keep(malloc(leak_bytes));
}

static void storms(size_t count)
{
    for (size_t i = 0; i < count; i++) {
        storm_once();
        leak_once();
    }
    report_allocated("storm_once", count, mib);
    report_live("storm_once", 0, 0);
    report_live("leak_once", count, leak_bytes);
}

static size_t crowd_bytes;

WAY(early, crowd_bytes, malloc(size), free(block))
WAY(late, crowd_bytes, malloc(size), free(block))

static size_t crowd_share;
static sem_t share_done;

static void *add_share(void *is_late)
{
    (is_late ? by_late : by_early)(crowd_share);
    sem_post(&share_done);
    pause();
    return NULL;
}

/* Leaves `count` blocks, from many living threads so that none is in a storm. Those of hold_first
 * are freed last, when a full table has been thinned. */
static void crowd(size_t count, size_t size)
{
    crowd_bytes = size;
    crowd_share = count / FEW;
    MUST(sem_init(&share_done, 0, 0) == 0);
    hold_first(1000);
    for (int i = 0; i < 2 * FEW; i++) {
        pthread_t thread;
        MUST(pthread_create(&thread, NULL, add_share, i < FEW ? NULL : &share_done) == 0);
        MUST(sem_wait(&share_done) == 0);
    }
    release(&(size_t){1000});
    report_live("hold_first", 0, 0);
}

static void crowds_large(size_t count)
{
    crowd(count, block_bytes);
}

static void crowds_small(size_t count)
{
    crowd(count, 24);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*tell)(size_t);
    } stories[] = {{"threads", threads},
                   {"forks", forks},
                   {"execs", execs},
                   {"holds", holds},
                   {"peaks", peaks},
                   {"leaks", leaks},
                   {"dies", dies},
                   {"loses_child", loses_child},
                   {"touches", touches},
                   {"storms", storms},
                   {"crowds_large", crowds_large},
                   {"crowds_small", crowds_small}};
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* A huge page would be touched whole. */
    for (size_t i = 0; argc > 1 && i < sizeof stories / sizeof *stories; i++) {
        if (strcmp(argv[1], stories[i].name) == 0) {
            stories[i].tell(number_or(argv[2], FEW));
            return 0;
        }
    }
    return 2;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
