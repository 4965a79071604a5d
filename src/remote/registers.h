/* registers.h: the registers of a thread of another process, from ptrace or a perf event. */
#ifndef WICK_REMOTE_REGISTERS_H
#define WICK_REMOTE_REGISTERS_H

#include "unwind/unwind.h"

#include <sys/types.h>

/* What to ask of perf events, and how to read that. */
extern const uint64_t remote_perf_register_mask;
void remote_registers_from_perf(const uint64_t *words, struct unwind_registers *registers);

/* `*call` is negative outside a system call. A thread may begin to wait just as it is stopped, and
 * must not find that out: on x86-64 such a call is set to start again. Returns false if the thread
 * is gone. */
bool remote_registers_take(pid_t tid, struct unwind_registers *registers, int64_t *call);

#endif
