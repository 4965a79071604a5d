/* survive_scenes.c: does what its arguments say, in order. Each is STEP or STEP=VALUE, from the
 * table at the end; "exec" runs the remaining arguments as a command. */
#include "run_burn.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PART_MS = 150, SMALL_STACK = 64 * 1024, BLOCK_BYTES = 512 * 1024 };
enum { FAILED = 99, NO_RESOURCES = 77 };

#define IGNORED_VALUE const char *value __attribute__((unused))

#ifdef OWN_ASAN_OPTIONS
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "exitcode=42";
}
#endif

static void require_else(int status, int holds, const char *what)
{
    if (!holds) {
        perror(what);
        exit(status);
    }
}

static void require(int holds, const char *what)
{
    require_else(FAILED, holds, what);
}

static void reap(pid_t child)
{
    int status;
    require(waitpid(child, &status, 0) == child && status == 0, "the child");
}

/* The label keeps the compiler from folding these into one. */
#define BURNER(name)                                          \
    __attribute__((noinline)) static void name(IGNORED_VALUE) \
    {                                                         \
        burn(PART_MS);                                        \
        __asm__ volatile("# " #name);                         \
    }

BURNER(first)
BURNER(second)
BURNER(in_child)
BURNER(in_last_thread)

static void print_pid(IGNORED_VALUE)
{
    printf("%d\n", getpid());
}

static void run_child(IGNORED_VALUE)
{
    const pid_t child = fork();
    require_else(NO_RESOURCES, child >= 0, "fork");
    if (child == 0) {
        in_child("");
        _exit(0);
    }
    reap(child);
}

static void run_by_vfork(const char *step)
{
    /* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork): that is the point. */
    const pid_t child = vfork();
    if (child == 0) {
        execl(program_invocation_name, program_invocation_name, step, NULL);
        _exit(FAILED);
    }
    reap(child);
}

static void clear_environment(IGNORED_VALUE)
{
    require(clearenv() == 0, "clearenv");
}

/* NOLINTBEGIN(cert-env33-c): these two are the point. */
static void run_by_system(const char *command)
{
    require(system(command) == 0, "system");
}

static void run_by_popen(const char *command)
{
    FILE *const output = popen(command, "r");
    require(output != NULL, "popen");
    for (int byte; (byte = getc(output)) != EOF;)
        putchar(byte);
    require(pclose(output) == 0, "pclose");
}
/* NOLINTEND(cert-env33-c) */

static void change_root(const char *folder)
{
    require(chroot(folder) == 0 && chdir("/") == 0, "chroot");
}

static void leave_network(IGNORED_VALUE)
{
    require(unshare(CLONE_NEWNET) == 0, "unshare");
}

static void install_filter(const char *name, unsigned verdict)
{
    static const struct {
        const char *name;
        unsigned number;
    } calls[] = {{"fchown", SYS_fchown},
                 {"memfd_create", SYS_memfd_create},
                 {"perf_event_open", SYS_perf_event_open},
                 {"process_vm_readv", SYS_process_vm_readv},
                 {"reboot", SYS_reboot},
                 {"socket", SYS_socket},
                 {"timer_create", SYS_timer_create}};
    size_t at = 0;
    while (strcmp(calls[at].name, name) != 0)
        require(++at < sizeof calls / sizeof *calls, name);
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, calls[at].number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, verdict),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "seccomp");
}

/* Kills for a form of a call that wick makes, but not in that form. */
static void kill_for_internet(IGNORED_VALUE)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_UNIX, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    const struct sock_fprog filter = {sizeof rules / sizeof *rules, rules};
    require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
                prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
            "seccomp");
}

static void fail_call(const char *name)
{
    install_filter(name, SECCOMP_RET_ERRNO | EPERM);
}

static void kill_for_call(const char *name)
{
    install_filter(name, SECCOMP_RET_KILL_PROCESS);
}

/* Only a page of each block is touched. */
__attribute__((noinline)) static void hoard(const char *gibibytes)
{
    for (long i = 0; i < (strtol(gibibytes, NULL, 10) << 30) / BLOCK_BYTES; i++) {
        void *volatile block = malloc(BLOCK_BYTES);
        require_else(NO_RESOURCES, block != NULL, "malloc"); /* NOLINT(*.Malloc): they stay */
    }
}

static void overflow(IGNORED_VALUE)
{
    volatile char *volatile block = malloc(1);
    block[1] = 0;
    free((char *)block);
}

static pthread_barrier_t all_started;

static void *sleep_for_ever(void *is_last)
{
    if (is_last)
        in_last_thread("");
    pthread_barrier_wait(&all_started);
    for (;;)
        pause();
    return NULL;
}

static void start_threads(const char *text)
{
    const long count = strtol(text, NULL, 10);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    pthread_barrier_init(&all_started, NULL, (unsigned)count + 1);
    for (long i = 1; i <= count; i++) {
        pthread_t thread;
        errno = pthread_create(&thread, &attributes, sleep_for_ever, i == count ? &thread : NULL);
        require_else(NO_RESOURCES, errno == 0, "pthread_create");
    }
    pthread_barrier_wait(&all_started);
}

static const struct step {
    const char *name;
    void (*take)(const char *value);
} steps[] = {
    {"first", first},
    {"second", second},
    {"pid", print_pid},
    {"fork", run_child},
    {"vfork", run_by_vfork},
    {"clearenv", clear_environment},
    {"system", run_by_system},
    {"popen", run_by_popen},
    {"chroot", change_root},
    {"network", leave_network},
    {"errno", fail_call},
    {"offline", kill_for_internet},
    {"kill", kill_for_call},
    {"hoard", hoard},
    {"overflow", overflow},
    {"threads", start_threads},
    {NULL, NULL},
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
