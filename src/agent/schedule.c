#include "agent/schedule.h"
#include <stddef.h>
struct schedule *schedule_start(const struct parts *parts)
{
    return (struct schedule *)parts;
}
void schedule_enable(struct schedule *schedule)
{
    (void)schedule;
}
void schedule_disable(struct schedule *schedule)
{
    (void)schedule;
}
int schedule_trigger(struct schedule *schedule, int64_t duration_ns, const char *reason,
                     struct wick_error *err)
{
    (void)schedule, (void)duration_ns, (void)reason, (void)err;
    return WICK_OK;
}
struct schedule_status schedule_get_status(const struct schedule *schedule)
{
    (void)schedule;
    return (struct schedule_status){0};
}
