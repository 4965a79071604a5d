/* A library that sets the clock back by an hour once the file $CLOCK_STEP exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

int clock_gettime(clockid_t clock, struct timespec *now)
{
    const int result = (int)syscall(SYS_clock_gettime, clock, now);
    if (clock == CLOCK_REALTIME && access(getenv("CLOCK_STEP") ?: "", F_OK) == 0)
        now->tv_sec -= 3600;
    return result;
}
