#include "agent/loop.h"

#include "base/clock.h"

#include <sys/epoll.h>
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

void loop_remove(const struct loop *loop, struct watch *watch)
{
    if (watch->fd < 0)
        return;
    epoll_ctl(loop->epoll, EPOLL_CTL_DEL, watch->fd, NULL);
    close(watch->fd);
    watch->fd = -1;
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
