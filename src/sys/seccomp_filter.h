/* seccomp_filter.h: tells what a seccomp filter would do to a system call. Async-signal-safe. */
#ifndef WICK_SYS_SECCOMP_FILTER_H
#define WICK_SYS_SECCOMP_FILTER_H

#include "sys/probe_calls.h"

#include <linux/filter.h>

/* From best to worst. */
enum filter_outcome { FILTER_ALLOWS, FILTER_FAILS, FILTER_HARMS };

/* The worst that can come of the call, whatever its varying arguments are. To harm is to kill, to
 * signal, to hand the call to another process or to pretend that it worked. */
enum filter_outcome filter_judge(const struct sock_fprog *program, const struct system_call *call);

#endif
