/* run_steps.c: does what its arguments say, in order. Each is STEP or STEP=VALUE, from the table
 * at the end; "exec" runs the remaining arguments as a command. */
#include "own_arena.h"
#include "run_burn.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    HOOK_CALLS = 100000,
    NOBODY = 65534,
    PART_MS = 150,
    DEPTH = 200,
    SCRIBBLE_ROUNDS = 30,
    PAGE_BYTES = 4096
};

#define IGNORED_VALUE const char *value __attribute__((unused))

static void *library;

static void require(int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(99);
    }
}

static long number(const char *text)
{
    return *text ? strtol(text, NULL, 10) : PART_MS;
}

/* The label keeps the compiler from folding these into one. */
#define BURNER(name)                                           \
    __attribute__((noinline)) static void name(const char *ms) \
    {                                                          \
        burn(number(ms));                                      \
        __asm__ volatile("# " #name);                          \
    }

BURNER(first)
BURNER(second)
BURNER(third)
BURNER(in_thread)
BURNER(in_child)

/* NOLINTNEXTLINE(misc-no-recursion): a deep stack is the point. */
__attribute__((noinline)) static void descend(int depth, const char *ms)
{
    if (depth > 0)
        descend(depth - 1, ms);
    else
        first(ms);
    __asm__ volatile("");
}

static void deep(const char *ms)
{
    descend(DEPTH, ms);
}

/* Spends much of its time inside functions that wick wraps. */
static void in_hooks(const char *ms)
{
    sigset_t mask;
    for (const long end = thread_ms() + number(ms); thread_ms() < end;)
        for (int i = 0; i < HOOK_CALLS; i++)
            sigprocmask(SIG_BLOCK, NULL, &mask);
}

static void set_name(const char *name)
{
    require(prctl(PR_SET_NAME, name) == 0, "prctl");
}

static void *thread_main(void *name)
{
    require(pthread_setname_np(pthread_self(), name) == 0, "pthread_setname_np");
    in_thread("");
    return NULL;
}

static void run_thread(const char *name)
{
    pthread_t thread;
    require(pthread_create(&thread, NULL, thread_main, (void *)name) == 0, "pthread_create");
    pthread_join(thread, NULL);
}

static void run_child(const char *ms)
{
    if (fork() == 0) {
        in_child(ms);
        _exit(0);
    }
    require(wait(NULL) > 0, "wait");
}

static void drop_root(IGNORED_VALUE)
{
    require(setgid(NOBODY) == 0 && setuid(NOBODY) == 0, "setuid");
}

static void daemonize(IGNORED_VALUE)
{
    require(daemon(1, 1) == 0 && close(STDERR_FILENO) == 0, "daemon");
}

__attribute__((noinline)) static void hold(const char *mebibytes)
{
    static void *volatile held;
    require((held = malloc((size_t)number(mebibytes) << 20)) != NULL, "malloc");
}

/* Starts so many children, which each work a little and end with the input. */
static void crowd(const char *count)
{
    for (long i = number(count); i > 0; i--) {
        const pid_t child = fork();
        require(child >= 0, "fork");
        if (child == 0) {
            hold("1");
            _exit(read(STDIN_FILENO, &i, 1) != 0);
        }
    }
}

static void print_pids(IGNORED_VALUE)
{
    printf("pids %d %ld\n", getpid(), number(getenv("WICK_AGENT") ?: "0"));
}

static void print_clock(IGNORED_VALUE)
{
    printf("%ld\n", thread_ms());
}

static void echo_line(IGNORED_VALUE)
{
    char line[256];
    require(fgets(line, sizeof line, stdin) != NULL, "fgets");
    printf("read %s", line);
}

static void print_signal(int signal_number)
{
    char line[] = "signal 00\n";
    line[7] = (char)('0' + signal_number / 10);
    line[8] = (char)('0' + signal_number % 10);
    (void)!write(STDOUT_FILENO, line, sizeof line - 1);
}

static void catch_signal(const char *which)
{
    struct sigaction action = {.sa_handler = print_signal, .sa_flags = SA_RESTART};
    sigfillset(&action.sa_mask);
    require(sigaction((int)number(which), &action, NULL) == 0, "sigaction");
}

static void raise_signal(const char *which)
{
    raise((int)number(which));
}

static void crash(IGNORED_VALUE)
{
    *(volatile char *)mmap(NULL, PAGE_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 0;
}

static void load(const char *path)
{
    library = dlopen(path, RTLD_NOW);
    require(library != NULL, path);
    printf("loaded %p\n", dlsym(library, "library_work"));
}

static void call(const char *ms)
{
    ((void (*)(long))dlsym(library, "library_work"))(number(ms));
}

static void unload(IGNORED_VALUE)
{
    require(dlclose(library) == 0, "dlclose");
}

/* Announces where it has put some code, and runs it after the next line of input. */
static void run_generated(const char *ms)
{
#ifdef __x86_64__
    /* push %rbp; mov %rsp,%rbp; 1: dec %rdi; jnz 1b; pop %rbp; ret */
    static const char code[] = "\x55\x48\x89\xe5\x48\xff\xcf\x75\xfb\x5d\xc3";
#else
    /* stp x29, x30, [sp, -16]!; mov x29, sp; 1: subs x0, x0, 1; b.ne 1b; ldp x29, x30, ...; ret */
    static const uint32_t code[] = {0xa9bf7bfd, 0x910003fd, 0xf1000400,
                                    0x54ffffe1, 0xa8c17bfd, 0xd65f03c0};
#endif
    void *const page = mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    require(page != MAP_FAILED, "mmap");
    memcpy(page, code, sizeof code);
    __builtin___clear_cache(page, (char *)page + sizeof code);
    printf("%lx %zx\n", (unsigned long)page, sizeof code);
    echo_line("");
    for (const long end = thread_ms() + number(ms); thread_ms() < end;)
        ((void (*)(long))page)(5L * ROUNDS_BETWEEN_READINGS);
}

/* Odd seeds overwrite everything. Even ones flip a bit in words in use, so records stay likely. */
static void scribble(const char *seed)
{
    size_t size;
    volatile uint64_t *const arena = own_arena(&size);
    const long overwrites = number(seed) % 2;
    uint64_t state = (uint64_t)number(seed);
    for (int round = 0; round < SCRIBBLE_ROUNDS; round++) {
        compute();
        for (size_t i = 0; i < size / sizeof *arena; i++) {
            state = state * 6364136223846793005U + 1442695040888963407U;
            if (overwrites)
                arena[i] = state >> (state >> 58);
            else if (arena[i] != 0 && (state >> 40) % 16 == 0)
                arena[i] ^= UINT64_C(1) << (state >> 58);
        }
    }
}

static const struct step {
    const char *name;
    void (*take)(const char *value);
} steps[] = {
    {"first", first},        {"second", second},      {"third", third},
    {"deep", deep},          {"name", set_name},      {"thread", run_thread},
    {"fork", run_child},     {"setuid", drop_root},   {"daemon", daemonize},
    {"pids", print_pids},    {"clock", print_clock},  {"read", echo_line},
    {"catch", catch_signal}, {"raise", raise_signal}, {"crash", crash},
    {"load", load},          {"call", call},          {"unload", unload},
    {"jit", run_generated},  {"scribble", scribble},  {"hooks", in_hooks},
    {"hold", hold},          {"crowd", crowd},        {NULL, NULL},
};

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "exec") == 0)
            require(execvp(argv[i + 1], argv + i + 1) == 0, "execvp");
        const size_t length = strcspn(argv[i], "=");
        const struct step *step = steps;
        while (step->name && (strncmp(step->name, argv[i], length) != 0 || step->name[length]))
            step++;
        require(step->name != NULL, argv[i]);
        step->take(argv[i] + length + (argv[i][length] == '='));
    }
    return 0;
}
