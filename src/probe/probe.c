/* probe.c: starts the probe when a program is loaded, and again after each fork. Nothing is torn
 * down at exit: other threads may still be running, and the agent has the arena anyway. */
#include "probe/probe.h"

#include "arena/sites.h"
#include "probe/client/request_fds.h"
#include "probe/client/start_stop.h"
#include "probe/label/labels.h"
#include "probe/loading.h"
#include "probe/memory/allocators.h"
#include "probe/memory/heap.h"
#include "probe/memory/regions.h"
#include "probe/process/environment.h"
#include "probe/process/sanitizer.h"
#include "probe/real.h"
#include "probe/signal/actions.h"
#include "probe/stack/modules.h"
#include "probe/thread/existing.h"
#include "probe/thread/threads.h"
#include "probe/wait/blame.h"
#include "probe/wait/waits.h"
#include "protocol/message.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>

struct probe probe;

static bool has_strangers;
static int64_t agents_network;

/* The ring, and the first page of the sites. */
static size_t mapped_bytes(void)
{
    return sites_offset(&probe.settings) + PAGE_BYTES;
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
    raw_syscall(SYS_prctl, PR_GET_NAME, name);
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

bool probe_can_still_connect(void)
{
    const int64_t network = identify_network();
    /* exec may free some descriptors. */
    return !probe.may_not_connect && (network == agents_network || network == -EMFILE);
}

/* Makes an arena and hands it to the agent. Only in wick_start can other threads be running, and
 * so see the descriptors for a moment. */
static bool connect_arena(bool new_program)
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
    if (new_program) {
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
    const bool sent =
        message_send(&probe.settings, MESSAGE_HELLO, (uint32_t)probe.pid, name, fd, executable);
    if (!sent && (probe.settings.records & RECORDS_THREADS)) /* The pid may be another's by now. */
        raw_syscall(SYS_prctl, PR_SET_PTRACER, 0);
    if (!sent)
        probe_release_arena();
    raw_syscall(SYS_close, fd);
    if (executable >= 0)
        raw_syscall(SYS_close, executable);
    probe.is_active = sent;
    if (probe.confined)
        probe.is_active = false;
    return sent;
}

void probe_release_arena(void)
{
    if (!probe.confined)
        raw_syscall(SYS_mmap, probe.arena, mapped_bytes(), PROT_READ | PROT_WRITE,
                    MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void probe_after_fork(void)
{
    struct arena *const parent = probe_is_active() ? probe.arena : NULL;
    probe.is_active = false;
    probe.arena = NULL;
    if (!probe.confined)
        probe.pid = (pid_t)raw_syscall(SYS_getpid);

    if (parent && !probe.confined) {
        if (!connect_arena(false))
            atomic_fetch_add(&parent->counters[COUNTER_UNREACHED_CHILDREN], 1);
        raw_syscall(SYS_munmap, parent, mapped_bytes());
    }
    strangers_after_fork();
    modules_after_fork();
    threads_after_fork();
    labels_after_fork();
    debts_after_fork();
    waits_after_fork();
    heap_restart();
}

static void after_fork(void)
{
    control_after_fork();
    probe_after_fork();
}

static bool follow(void)
{
    if (!signal_claim_first())
        return false;
    pthread_atfork(debts_before_fork, NULL, after_fork);
    probe.is_following = true;
    threads_start();
    return true;
}

bool probe_follow_late(void)
{
    if (!probe.is_following) {
        has_strangers = true;
        if (!follow())
            return false;
    }
    if (!current_thread)
        threads_adopt_caller();
    return true;
}

void probe_take_settings(const struct settings *settings)
{
    /* Word by word, since a thread may still be reading those of an earlier recording. */
    for (size_t i = 0; i < sizeof *settings / sizeof(uint64_t); i++)
        ((volatile uint64_t *)&probe.settings)[i] = ((const uint64_t *)settings)[i];
    probe.in_tree = true;
}

static void begin_recording(void)
{
    if (!probe.is_in_front)
        probe_count(COUNTER_UNHOOKED, 1);
    waits_start();
    heap_extras_start();
    heap_restart();
}

bool probe_begin(void)
{
    if (!connect_arena(true))
        return false;
    labels_after_fork(); /* Tells the new arena where threads keep their labels. */
    begin_recording();
    threads_sample_all();
    if (has_strangers)
        strangers_summon();
    return true;
}

static void settle_thread(void)
{
    if (waits_are_deferred)
        waits_flush(NULL);
    if (current_thread)
        cpu_settle(current_thread, NULL);
}

static void empty_tables(void)
{
    blocks_clear();
    regions_clear();
}

void probe_end(void)
{
    settle_thread();
    probe.is_active = false;
    threads_stop_all();
    strangers_dismiss();
    ledger_close(empty_tables);
}

static void start_in_front(const char *program, char **environment)
{
    struct settings settings;
    /* The user of a setuid program must not steer it, nor be sent its addresses. */
    const enum environment_wish wish = getauxval(AT_SECURE)
                                           ? ENVIRONMENT_SILENT
                                           : environment_take_settings(environment, &settings);
    if (wish == ENVIRONMENT_JOIN) {
        probe_take_settings(&settings);
        if (!connect_arena(true))
            return;
    }
    if (wish == ENVIRONMENT_OTHER_VERSION) {
        message_send(&settings, MESSAGE_UNPROBED, EXECUTABLE_OTHER_VERSION, program, -1, -1);
        return;
    }
    if (wish == ENVIRONMENT_KEEP_OUT || (wish == ENVIRONMENT_START && loading_is_into_wick()))
        return;
    if (!follow()) {
        probe.is_active = false;
        return;
    }
    control_watch_exit();
    heap_extras_bind(wish != ENVIRONMENT_JOIN || (settings.records & RECORDS_HEAP));
    if (wish == ENVIRONMENT_JOIN)
        begin_recording();
    else if (wish == ENVIRONMENT_START)
        control_start_preloaded(environment, program);
}

/* The library is linked with -z initfirst, so at a program's start this runs before every other
 * constructor, libc's included: `environ` is not set yet. That way the others' time and threads are
 * sampled too. */
__attribute__((constructor)) static void start(int argc, char **argv, char **environment)
{
    const int saved_errno = errno;
    probe.is_in_front = loading_is_in_front();
    probe.pid = (pid_t)raw_syscall(SYS_getpid);
    real_resolve();
    modules_start();
    probe.is_duplicate = loading_is_duplicate();
    if (probe.is_duplicate) {
        /* The first copy does the work. */
    } else if (probe.is_in_front) {
        sanitizer_allow_preloading();
        start_in_front(argc > 0 ? argv[0] : "", environment);
    } else {
        loading_bind_hooks();
    }
    errno = saved_errno;
}

__attribute__((destructor)) static void settle(void)
{
    settle_thread();
}

/* fork without its handlers. */
HOOK pid_t _Fork(void)
{
    request_fds_before_fork();
    const pid_t child = REAL(_Fork)();
    if (child == 0)
        request_fds_in_child();
    else
        request_fds_in_parent();
    if (child == 0 && probe.is_following)
        after_fork();
    return child;
}
