/* probe_calls.h: the system calls that a seccomp filter must tolerate for the probe to run.
 * agent/sandbox.c makes each with -1 for every argument, which must do nothing. */
#ifndef WICK_SYS_PROBE_CALLS_H
#define WICK_SYS_PROBE_CALLS_H

// clang-format off
/* Without these, no process reaches the agent. */
#define PROBE_CONNECTING_CALLS(X) \
    X(connect) X(fcntl) X(ftruncate) X(getsockopt) X(memfd_create) X(prlimit64) X(sendmsg) X(socket)

/* Every one that the probe makes, at load time too, since filters outlive exec. */
#define PROBE_CALLS(X) \
    PROBE_CONNECTING_CALLS(X) \
    X(clock_gettime) X(close) X(faccessat) X(fgetxattr) X(fstatfs) X(getcwd) X(geteuid) \
    X(getgid) X(getpid) X(gettid) X(getuid) X(madvise) X(mmap) X(munmap) X(mprotect) X(mremap) \
    X(futex) X(nanosleep) X(newfstatat) X(openat) X(ppoll) X(prctl) X(pread64) \
    X(process_vm_readv) X(pwrite64) X(readlinkat) X(recvmsg) X(rt_sigaction) X(rt_sigpending) \
    X(rt_sigprocmask) X(rt_sigqueueinfo) X(rt_sigreturn) X(rt_sigtimedwait) X(rt_tgsigqueueinfo) \
    X(sigaltstack) X(timer_create) X(timer_delete) X(timer_settime)
// clang-format on

#endif
