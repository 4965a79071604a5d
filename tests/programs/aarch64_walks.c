/* Walks the stacks of aarch64_work.c, and prints one line for each: the scene, whether the walk
 * reached the root, whether `backtrace` agrees, and the frames from the leaf up.
 * usage: aarch64_walks SAMPLES [backtrace] */
#include <errno.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/time.h>

#include "unwind_space.h"

#define FRAME __attribute__((noinline))

enum { MAX_WALKS = 20000, DEPTH = 24, PAGE = 4096 };

extern void (*volatile at_the_bottom)(void);
void work(unsigned turn);

static struct unwind_cache cache;
static struct unwind_space space;
static struct record {
    const char *scene;
    struct unwind_result result;
    bool agrees;
    uint64_t frames[DEPTH];
} records[MAX_WALKS];
static volatile int n_records;
static int n_samples;
static bool compares;
static const char *volatile scene;

/* qemu has no process_vm_readv, and its mincore refuses pages that cannot be read. */
static bool read_checked(void *context, uint64_t address, void *out, size_t size)
{
    unsigned char resident;
    const uint64_t pages[] = {address & -(uint64_t)PAGE, (address + size - 1) & -(uint64_t)PAGE};

    (void)context;
    for (size_t i = 0; i < 2; i++)
        if (syscall(SYS_mincore, pages[i], PAGE, &resident) != 0)
            return false;
    memcpy(out, (const void *)address, size);
    return true;
}

static uint64_t address_of(uint64_t frame)
{
    const size_t id = frame >> UNWIND_ADDRESS_BITS;
    return unwind_frame(0, frame) + (id ? modules[id - 1].bias : 0);
}

/* All but the leaf must be the outermost of `backtrace`'s frames. */
static bool agrees(const struct record *record)
{
    void *theirs[2 * DEPTH];
    const size_t count = (size_t)backtrace(theirs, 2 * DEPTH), ours = record->result.n_frames;

    for (size_t i = 1; i < ours; i++)
        if (count < ours || (uint64_t)theirs[count - ours + i] - address_of(record->frames[i]) > 1)
            return false;
    return true;
}

static void walk(const ucontext_t *context)
{
    struct record *record = &records[n_records];
    struct unwind_registers registers;

    unwind_registers_from_context(&registers, context);
    space.direct_start = n_records % 2 ? registers.values[UNWIND_SP] : space.direct_end;
    record->scene = scene;
    record->result = unwind_stack(&space, &registers, record->frames, DEPTH);
    record->agrees = compares && agrees(record);
    n_records++;
}

static void interrupt_soon(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100 + n_records % 97}, NULL);
}

static void on_alarm(int number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;

    (void)number, (void)info;
    walk(context);
    if (n_records % n_samples)
        interrupt_soon();
    errno = saved_errno;
}

FRAME void walk_here(void)
{
    ucontext_t context;

    getcontext(&context);
    walk(&context);
    __asm__ volatile("");
}

FRAME void *sample(void *unused)
{
    const int goal = n_records + n_samples;
    sigset_t alarm;

    space.direct_end = (uint64_t)__builtin_frame_address(0);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    pthread_sigmask(SIG_UNBLOCK, &alarm, NULL);
    interrupt_soon();
    for (unsigned turn = 0; n_records < goal; turn++)
        work(turn);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    return unused;
}

FRAME void in_handler(int number)
{
    (void)number;
    sample(NULL);
    __asm__ volatile("");
}

static void print(const struct record *record)
{
    printf("%s %d %d", record->scene, record->result.end == UNWIND_ROOT, record->agrees);
    for (size_t i = 0; i < record->result.n_frames; i++)
        printf(" %lx", record->frames[i]);
    putchar('\n');
}

int main(int argc, char **argv)
{
    pthread_t thread;
    void *first;

    n_samples = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    if (n_samples < 1 || n_samples > MAX_WALKS / 4)
        return 2;
    compares = argc > 2;
    backtrace(&first, 1); /* Loads libgcc. */
    space = own_space(&cache);
    space.read = read_checked;
    sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = on_alarm, .sa_flags = SA_SIGINFO}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = in_handler}, NULL);

    scene = "main";
    sample(NULL);
    scene = "thread";
    pthread_create(&thread, NULL, sample, NULL);
    pthread_join(thread, NULL);
    scene = "handler";
    raise(SIGUSR1);
    scene = "call";
    space.direct_end = (uint64_t)__builtin_frame_address(0);
    at_the_bottom = walk_here;
    for (unsigned turn = 0; turn < 8; turn++)
        work(turn);
    for (int i = 0; i < n_records; i++)
        print(&records[i]);
    return 0;
}
