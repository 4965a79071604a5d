/* helper_process.h: runs a function in another process that shares our memory (spawn.h says why).
 * The function shares the caller's thread-local data too, so it must keep to raw system calls. */
#ifndef WICK_PROBE_CLIENT_HELPER_PROCESS_H
#define WICK_PROBE_CLIENT_HELPER_PROCESS_H

typedef void helper_work(void *context);

/* Runs `work` with every signal blocked, and returns 0 once it has ended, or -errno. Orphans that
 * it leaves do not become the host's children, unless the host is PID 1. */
int helper_process_run(helper_work *work, void *context);

/* For `work`: as vfork, with the child running `child_work`. Returns its pid, or -errno. */
long helper_process_vfork(helper_work *child_work, void *context);

#endif
