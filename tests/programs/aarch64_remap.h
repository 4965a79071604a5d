/* qemu-user refuses mremap with an old size of 0, by which the probe maps more of its arena. A
 * probe compiled with this header keeps the arena's descriptor instead, and maps that. */
#ifndef AARCH64_REMAP_H
#define AARCH64_REMAP_H

#include "sys/machine.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

__attribute__((weak, visibility("hidden"))) long arena_fd, arena_start;

static inline long emulated_syscall6(long number, long a, long b, long c, long d, long e, long f)
{
    enum { SPARE_FD = 200 };

    if (number == SYS_mremap && b == 0)
        return raw_syscall6(SYS_mmap, 0, c, PROT_READ | PROT_WRITE, MAP_SHARED, arena_fd,
                            a - arena_start);
    const long result = raw_syscall6(number, a, b, c, d, e, f);
    if (number == SYS_mmap && (d & MAP_SHARED) && e >= 0 && f == 0) {
        arena_start = result;
        arena_fd = raw_syscall6(SYS_fcntl, e, F_DUPFD_CLOEXEC, SPARE_FD, 0, 0, 0);
    }
    return result;
}

#define raw_syscall6 emulated_syscall6

#endif
