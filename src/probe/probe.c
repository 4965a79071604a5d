/* probe.c: starts the probe when a program is loaded, and again after each fork. Nothing is torn
 * down at exit: other threads may still be running, and the agent has the arena anyway. */
#include "probe/probe.h"

#include "arena/message.h"
#include "arena/sites.h"
#include "probe/debts.h"
#include "probe/environment.h"
#include "probe/heap.h"
#include "probe/heap_extras.h"
#include "probe/labels.h"
#include "probe/modules.h"
#include "probe/real.h"
#include "probe/signal_actions.h"
#include "probe/threads.h"
#include "probe/waits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

struct probe probe;

/* The ring, and the first page of the sites. */
static size_t mapped_bytes(void)
{
    return sites_offset(&probe.settings) + SITES_PAGE_BYTES;
}

/* Returns a memfd that nobody can resize under a mapping, or -1. */
static int create_arena_file(void)
{
    /* Past RLIMIT_FSIZE, ftruncate would send the host SIGXFSZ. */
    struct rlimit limit = {0};
    size_t size = sites_offset(&probe.settings);
    if (raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 || limit.rlim_cur < size)
        return -1;
    probe.has_sites = limit.rlim_cur - size >= sites_capacity(&probe.settings);
    if (probe.has_sites)
        size += sites_capacity(&probe.settings);

    const long fd = raw_syscall(SYS_memfd_create, "wick", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (raw_syscall(SYS_ftruncate, fd, size) != 0 ||
        raw_syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        raw_syscall(SYS_close, fd);
        return -1;
    }
    return (int)fd;
}

/* Makes an arena and hands it to the agent. It is called only while the process has one thread, so
 * the host cannot notice the descriptors. */
static struct arena *connect_arena(bool new_program)
{
    const size_t size = mapped_bytes();
    const int fd = create_arena_file();
    if (fd < 0)
        return NULL;
    const long mapped =
        raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (raw_failed(mapped)) {
        raw_syscall(SYS_close, fd);
        return NULL;
    }

    probe.arena = (struct arena *)mapped;
    probe.generation++;
    int executable = -1;
    if (new_program) {
        /* Before the hello, so that the agent opens the files before anything replaces them. */
        modules_start();
        executable = (int)raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", O_RDONLY | O_CLOEXEC);
    }
    /* Under Yama only an ancestor may read a process's threads, unless it names another. */
    if (probe.settings.records & RECORDS_THREADS)
        raw_syscall(SYS_prctl, PR_SET_PTRACER, probe.settings.agent_pid);
    char name[ARENA_NAME_BYTES] = "";
    raw_syscall(SYS_prctl, PR_GET_NAME, name);
    if (!message_send(&probe.settings, MESSAGE_HELLO, (uint32_t)probe.pid, name, fd, executable)) {
        raw_syscall(SYS_munmap, mapped, size);
        probe.arena = NULL;
    }
    raw_syscall(SYS_close, fd);
    if (executable >= 0)
        raw_syscall(SYS_close, executable);
    return probe.arena;
}

void probe_after_fork(void)
{
    struct arena *const parent = probe.arena;
    probe.arena = NULL;
    if (!probe.confined)
        probe.pid = (pid_t)raw_syscall(SYS_getpid);

    if (parent && !probe.confined) {
        if (!connect_arena(false))
            atomic_fetch_add(&parent->counters[COUNTER_UNREACHED_CHILDREN], 1);
        raw_syscall(SYS_munmap, parent, mapped_bytes());
    }
    modules_after_fork();
    threads_after_fork();
    labels_after_fork();
    debts_after_fork();
    waits_after_fork();
    heap_restart();
}

/* The library is linked with -z initfirst, so this runs before every other constructor, libc's
 * included: `environ` is not set yet. That way the others' time and threads are sampled too. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    const int saved_errno = errno;

    real_resolve();
    probe.pid = (pid_t)raw_syscall(SYS_getpid);
    probe.in_tree = environment_take_settings(environment, &probe.settings);
    if (probe.in_tree && connect_arena(true) && signal_claim(SIGNAL_PRIMARY)) {
        pthread_atfork(debts_before_fork, NULL, probe_after_fork);
        threads_start();
        waits_start();
        heap_extras_start();
        heap_restart();
    }
    errno = saved_errno;
}

__attribute__((destructor)) static void settle(void)
{
    if (waits_are_deferred)
        waits_flush(NULL);
    if (current_thread)
        cpu_settle(current_thread, NULL);
}

/* fork without its handlers. */
HOOK pid_t _Fork(void)
{
    const pid_t child = REAL(_Fork)();
    if (child == 0 && probe.arena)
        probe_after_fork();
    return child;
}

/* A host built with ASan refuses to start unless its runtime is the first library loaded. */
HOOK const char *__asan_default_options(void);
HOOK const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
