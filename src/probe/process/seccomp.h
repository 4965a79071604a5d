/* seccomp.h: steps aside before the host installs a filter that would kill it for one of the
 * probe's system calls. A filter that only makes them fail is harmless, and sampling goes on. */
#ifndef WICK_PROBE_PROCESS_SECCOMP_H
#define WICK_PROBE_PROCESS_SECCOMP_H

/* Each takes the first arguments of a system call that the host is about to make. */
void seccomp_watch_prctl(long option, long mode, long program);
void seccomp_watch_call(long operation, long flags, long program);

#endif
