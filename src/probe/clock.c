#include "probe/clock.h"

#include "probe/arch.h"
#include "probe/lookup.h"
#include "probe/stack/modules.h"
#include "sys/raw_syscall.h"

#include <sys/auxv.h>
#include <time.h>

static int (*vdso_clock)(clockid_t clock, struct timespec *now);

void clock_start(void)
{
    vdso_clock =
        lookup_in(modules_object_at((const void *)getauxval(AT_SYSINFO_EHDR)), ARCH_VDSO_CLOCK);
}

static int64_t to_ns(struct timespec time)
{
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

int64_t clock_read_ns(int clock)
{
    struct timespec now = {0};
    raw_syscall(SYS_clock_gettime, clock, &now);
    return to_ns(now);
}

int64_t clock_now_ns(void)
{
    struct timespec now;
    return vdso_clock && vdso_clock(CLOCK_MONOTONIC, &now) == 0 ? to_ns(now)
                                                                : clock_read_ns(CLOCK_MONOTONIC);
}

int64_t clock_coarse_ns(void)
{
    struct timespec now;
    return vdso_clock && vdso_clock(CLOCK_MONOTONIC_COARSE, &now) == 0 ? to_ns(now) : 0;
}
