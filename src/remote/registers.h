/* registers.h: the registers of a thread that the caller has stopped with ptrace. */
#ifndef WICK_REMOTE_REGISTERS_H
#define WICK_REMOTE_REGISTERS_H

#include "unwind/unwind.h"

#include <sys/types.h>

/* `*call` is negative outside a system call. A thread may begin to wait just as it is stopped, and
 * must not find that out: on x86-64 such a call is set to start again. Returns false if the thread
 * is gone. */
bool remote_registers_take(pid_t tid, struct unwind_registers *registers, int64_t *call);

#endif
