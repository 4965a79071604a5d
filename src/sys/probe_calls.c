#include "sys/probe_calls.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#define ANY CALL_ANY
#define RECORD(name, ...) SYSTEM_CALL(name, CALLS_TO_RECORD, __VA_ARGS__)
#define CONNECT(name, ...) SYSTEM_CALL(name, CALLS_TO_CONNECT, __VA_ARGS__)
#define START(name, ...) SYSTEM_CALL(name, CALLS_TO_START_AGENT, __VA_ARGS__)
#define PERF(name, ...) SYSTEM_CALL(name, CALLS_FOR_PERF_CLOCK, __VA_ARGS__)
#define MARK(name, ...) SYSTEM_CALL(name, CALLS_TO_MARK, __VA_ARGS__)
#define PATCH(name, ...) SYSTEM_CALL(name, CALLS_TO_PATCH_CODE, __VA_ARGS__)

enum {
    READ_WRITE = PROT_READ | PROT_WRITE,
    PRIVATE = MAP_PRIVATE | MAP_ANONYMOUS,
    TO_READ = O_RDONLY | O_CLOEXEC,
    GUARD_INSTALL = 102,
};

// clang-format off
const struct system_call probe_calls[] = {
    CONNECT(connect),
    CONNECT(fcntl, ANY, F_ADD_SEALS),
    CONNECT(ftruncate),
    CONNECT(getsockopt, ANY, SOL_SOCKET, SO_PEERCRED),
    CONNECT(memfd_create, ANY, MFD_CLOEXEC | MFD_ALLOW_SEALING),
    CONNECT(prlimit64, 0, ANY, 0),
    CONNECT(sendmsg, ANY, ANY, MSG_NOSIGNAL | MSG_DONTWAIT),
    CONNECT(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0),

    RECORD(clock_gettime), RECORD(close), RECORD(faccessat), RECORD(fgetxattr), RECORD(fstatfs),
    RECORD(fcntl, ANY, F_GET_SEALS),
    RECORD(futex, ANY, FUTEX_WAIT_PRIVATE), RECORD(futex, ANY, FUTEX_WAKE_PRIVATE),
    RECORD(getcwd), RECORD(geteuid), RECORD(getgid), RECORD(getpid), RECORD(gettid), RECORD(getuid),
    RECORD(getsockopt, ANY, SOL_SOCKET, SO_NETNS_COOKIE),
    RECORD(madvise, ANY, ANY, MADV_DONTFORK), RECORD(madvise, ANY, ANY, MADV_DONTNEED),
    RECORD(madvise, ANY, ANY, MADV_NOHUGEPAGE), RECORD(madvise, ANY, ANY, MADV_WIPEONFORK),
    RECORD(madvise, ANY, ANY, GUARD_INSTALL),
    RECORD(mmap, 0, ANY, READ_WRITE, MAP_SHARED),
    RECORD(mmap, 0, ANY, READ_WRITE, MAP_SHARED | MAP_ANONYMOUS),
    RECORD(mmap, 0, ANY, READ_WRITE, PRIVATE),
    RECORD(mmap, 0, ANY, READ_WRITE, PRIVATE | MAP_NORESERVE),
    RECORD(mmap, 0, ANY, READ_WRITE, PRIVATE | MAP_NORESERVE | MAP_STACK),
    RECORD(mmap, ANY, ANY, READ_WRITE, PRIVATE | MAP_NORESERVE | MAP_FIXED),
    RECORD(mprotect, ANY, ANY, PROT_READ), RECORD(mprotect, ANY, ANY, READ_WRITE),
    RECORD(mremap, ANY, ANY, ANY, MREMAP_MAYMOVE),
    RECORD(munmap), RECORD(nanosleep), RECORD(newfstatat),
    RECORD(openat, ANY, ANY, TO_READ), RECORD(openat, ANY, ANY, TO_READ | O_DIRECTORY),
    RECORD(openat, ANY, ANY, TO_READ | O_NONBLOCK | O_NOCTTY),
    RECORD(ppoll),
    RECORD(prctl, PR_GET_NAME), RECORD(prctl, PR_GET_NO_NEW_PRIVS), RECORD(prctl, PR_GET_SECCOMP),
    RECORD(prctl, PR_SET_PTRACER),
    RECORD(pread64), RECORD(process_vm_readv), RECORD(pwrite64), RECORD(read), RECORD(readlinkat),
    RECORD(recvmsg, ANY, ANY, MSG_DONTWAIT | MSG_CMSG_CLOEXEC),
    RECORD(rt_sigaction, SIGURG), RECORD(rt_sigaction, SIGSTKFLT),
    RECORD(rt_sigpending), RECORD(rt_sigprocmask), RECORD(rt_sigqueueinfo), RECORD(rt_sigreturn),
    RECORD(rt_sigtimedwait), RECORD(rt_tgsigqueueinfo), RECORD(sigaltstack),
    RECORD(timer_create), RECORD(timer_delete), RECORD(timer_settime, ANY, 0),

    PERF(perf_event_open, ANY, 0, -1, -1),
    PERF(fcntl, ANY, F_SETOWN_EX), PERF(fcntl, ANY, F_SETSIG), PERF(fcntl, ANY, F_SETFL, O_ASYNC),
    PERF(mmap, 0, ANY, PROT_READ, MAP_SHARED),

    PATCH(mprotect, ANY, ANY, PROT_READ | PROT_EXEC),
    PATCH(mprotect, ANY, ANY, READ_WRITE | PROT_EXEC),

    SYSTEM_CALL(process_vm_writev, CALLS_FOR_INTERPRETER, ),

    MARK(getrusage, RUSAGE_THREAD), MARK(mincore), MARK(shmctl, ANY, IPC_STAT),

    /* The probe's, and the first of the agent's. */
    START(accept4), START(bind), START(clone), START(close_range), START(dup3), START(execve),
    START(exit), START(futex), START(getdents64), START(kill), START(listen), START(mmap),
    START(openat), START(pipe2), START(prctl), START(rt_sigaction), START(wait4), START(writev),
};
// clang-format on

const size_t n_probe_calls = sizeof probe_calls / sizeof *probe_calls;
