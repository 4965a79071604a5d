#include "probe/connection.h"

#include "arena/sites.h"
#include "probe/clock.h"
#include "probe/lookup.h"
#include "probe/probe.h"
#include "probe/stack/modules.h"
#include "probe/thread/name.h"
#include "protocol/message.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

static int64_t agents_network;

/* The ring, and the first page of the sites. */
static size_t mapped_bytes(void)
{
    return sites_offset(&probe.settings) + page_bytes();
}

/* Returns a memfd that nobody can resize under a mapping, or -1. */
static int create_arena_file(void)
{
    /* Past RLIMIT_FSIZE, ftruncate would send the host SIGXFSZ. */
    struct rlimit limit = {0};
    size_t size = sites_offset(&probe.settings);
    if (raw_syscall(SYS_prlimit64, 0, RLIMIT_FSIZE, NULL, &limit) != 0 || limit.rlim_cur < size)
        return -1;
    probe.has_sites = limit.rlim_cur >= arena_file_bytes(&probe.settings);
    if (probe.has_sites)
        size = arena_file_bytes(&probe.settings);

    char name[SETTINGS_ARENA_NAME_BYTES];
    settings_name_arena(&probe.settings, name);
    const long fd = raw_syscall(SYS_memfd_create, name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return -1;
    if (raw_syscall(SYS_ftruncate, fd, size) != 0 ||
        raw_syscall(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
        raw_syscall(SYS_close, fd);
        return -1;
    }
    return (int)fd;
}

/* It is the main thread's. */
static void get_process_name(char name[ARENA_NAME_BYTES])
{
    memcpy(name, thread_name_get(), ARENA_NAME_BYTES);
    if (raw_syscall(SYS_gettid) == probe.pid)
        return;
    const long fd = raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/comm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    const long size = raw_syscall(SYS_read, fd, name, ARENA_NAME_BYTES);
    if (size > 0)
        name[size - 1] = '\0';
    raw_syscall(SYS_close, fd);
}

/* Without /proc it may be another file, such as a script. The agent checks. */
static int open_executable(void)
{
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    const long fd = raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/exe", flags);
    return (int)(fd == -ENOENT ? raw_syscall(SYS_openat, AT_FDCWD, getauxval(AT_EXECFN), flags)
                               : fd);
}

/* Names the caller's network namespace, or gives -errno. Before Linux 5.14 they are all alike. */
static int64_t identify_network(void)
{
    int64_t cookie = 0;
    socklen_t length = sizeof cookie;
    const int fd = message_socket();
    if (fd < 0)
        return fd;
    raw_syscall(SYS_getsockopt, fd, SOL_SOCKET, SO_NETNS_COOKIE, &cookie, &length);
    raw_syscall(SYS_close, fd);
    return cookie;
}

bool connection_is_possible(void)
{
    const int64_t network = identify_network();
    /* exec may free some descriptors. */
    return !(probe.settings.forbidden & CALLS_TO_CONNECT) &&
           (network == agents_network || network == -EMFILE);
}

bool connection_open(bool is_new_program, const struct thread_status *status)
{
    const size_t size = mapped_bytes();
    const int fd = create_arena_file();
    if (fd < 0)
        return false;
    const long mapped =
        raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (raw_failed(mapped)) {
        raw_syscall(SYS_close, fd);
        return false;
    }

    probe.arena = (struct arena *)mapped;
    probe.sized_arena = (uintptr_t)mapped + (uintptr_t)__builtin_ctzll(probe.settings.ring_words);
    probe.generation++;
    int executable = -1;
    probe.arena->started_ns = clock_now_ns();
    probe.arena->arguments = probe.arguments;
    probe.arena->is_fork = !is_new_program;
    probe.arena->n_known_filters = probe.settings.n_filters;
    probe.arena->advice.spare_timers = thread_status_spare_timers(status);
    if (is_new_program) {
        probe.arena->started_cpu_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
        probe.arena->may_trigger = lookup_program_imports("wick_trigger");
        /* Before the hello, so that the agent opens the files before anything replaces them. */
        modules_publish();
        agents_network = identify_network();
        executable = open_executable();
    }
    /* Under Yama only an ancestor may read a process's threads, unless it names another. */
    if (probe.settings.records & RECORDS_THREADS)
        raw_syscall(SYS_prctl, PR_SET_PTRACER, probe.settings.agent_pid);
    char name[ARENA_NAME_BYTES] = "";
    get_process_name(name);
    const bool sent = message_send_hello(&probe.settings, probe.pid, name, probe.arena->ring.words,
                                         probe.arena->ring.head, fd, executable);
    if (!sent && (probe.settings.records & RECORDS_THREADS)) /* The pid may be another's by now. */
        raw_syscall(SYS_prctl, PR_SET_PTRACER, 0);
    if (!sent)
        connection_release();
    raw_syscall(SYS_close, fd);
    if (executable >= 0)
        raw_syscall(SYS_close, executable);
    probe.is_active = sent;
    if (probe.confined) /* By another thread, meanwhile. */
        probe.is_active = false;
    return sent;
}

void connection_release(void)
{
    if (!probe_is_confined())
        raw_syscall(SYS_mmap, probe.arena, mapped_bytes(), PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void connection_leave(struct arena *inherited)
{
    raw_syscall(SYS_munmap, inherited, mapped_bytes());
}
