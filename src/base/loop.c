#include "base/loop.h"

#include "base/clock.h"

#include <sys/epoll.h>
#include <sys/timerfd.h>
#include <unistd.h>

bool loop_open(struct loop *loop)
{
    loop->epoll = epoll_create1(EPOLL_CLOEXEC);
    return loop->epoll >= 0;
}

bool loop_add(const struct loop *loop, struct watch *watch)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = watch};
    if (watch->fd >= 0 && epoll_ctl(loop->epoll, EPOLL_CTL_ADD, watch->fd, &event) == 0)
        return true;
    loop_remove(loop, watch);
    return false;
}

void loop_pause(const struct loop *loop, const struct watch *watch)
{
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
}

void loop_remove(const struct loop *loop, struct watch *watch)
{
    if (watch->fd < 0)
        return;
    loop_pause(loop, watch);
    close(watch->fd);
    watch->fd = -1;
}

static void read_alarm(void *context)
{
    const struct alarm *alarm = context;
    uint64_t expiries;
    if (read(alarm->watch.fd, &expiries, sizeof expiries) > 0)
        alarm->ring(alarm->context);
}

bool loop_add_alarm(const struct loop *loop, struct alarm *alarm, void (*ring)(void *context),
                    void *context)
{
    const int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
    *alarm = (struct alarm){{fd, read_alarm, alarm}, ring, context};
    return loop_add(loop, &alarm->watch);
}

void alarm_set(const struct alarm *alarm, int64_t deadline_ns)
{
    struct itimerspec time = {0};
    if (deadline_ns <= 0)
        time.it_value.tv_nsec = 1;
    else if (deadline_ns != INT64_MAX)
        time.it_value = (struct timespec){deadline_ns / NS_PER_SECOND, deadline_ns % NS_PER_SECOND};
    timerfd_settime(alarm->watch.fd, TFD_TIMER_ABSTIME, &time, NULL);
}

void loop_wait(const struct loop *loop, int64_t deadline_ns)
{
    const int64_t left_ns = deadline_ns - clock_ns(CLOCK_MONOTONIC);
    const int timeout_ms = left_ns > 0 ? (int)((left_ns + NS_PER_MS - 1) / NS_PER_MS) : 0;
    struct epoll_event event;
    if (epoll_wait(loop->epoll, &event, 1, timeout_ms) == 1) {
        const struct watch *watch = event.data.ptr;
        watch->ready(watch->context);
    }
}
