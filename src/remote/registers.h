/* registers.h: the registers of a thread of another process, from ptrace or a perf event. */
#ifndef WICK_REMOTE_REGISTERS_H
#define WICK_REMOTE_REGISTERS_H

#include "remote/process.h"
#include "unwind/unwind.h"

#include <sys/types.h>

/* What to ask of perf events. */
extern const uint64_t remote_perf_register_mask;

/* Reads a sample's user registers and the bytes of its stack, and moves `*words` past them. Returns
 * false if it has no registers of a 64-bit program. */
bool remote_read_perf_sample(const uint64_t **words, struct unwind_registers *registers,
                             struct stack_top *top);

/* A thread may begin to wait just as it is stopped. Whether that call can be set to start again. */
extern const bool remote_stop_is_harmless;

/* Does so where it can. `*call` is negative outside a system call. Returns false if the thread is
 * gone. */
bool remote_registers_take(pid_t tid, struct unwind_registers *registers, int64_t *call);

#endif
