#include "launch/deadline.h"

#include "base/clock.h"
#include "proc/thread.h"

#include <limits.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Now, since they get another parent when the command ends. */
static void hold_descendants(struct deadline *deadline, pid_t command)
{
    tid_vec all = {0}, children = {0};
    (void)vec_push(&all, command);
    for (size_t i = 0; i < all.count; i++) {
        const int fd = i > 0 ? (int)syscall(SYS_pidfd_open, all.items[i], 0) : -1;
        if (fd >= 0 && !vec_push(&deadline->descendants, fd))
            close(fd);
        if (remote_list_children(all.items[i], &children))
            (void)vec_append(&all, children.items, children.count);
    }
    vec_free(&all);
    vec_free(&children);
}

int deadline_poll(struct deadline *deadline, pid_t command, int wait_ms)
{
    if (deadline->at_ns == 0 || deadline->has_passed)
        return wait_ms;
    const int64_t left_ms = howmany(deadline->at_ns - clock_ns(CLOCK_MONOTONIC), NS_PER_MS);
    if (left_ms > 0)
        return (int)MIN(left_ms, wait_ms < 0 ? INT_MAX : wait_ms);
    deadline->has_passed = true;
    hold_descendants(deadline, command);
    kill(command, SIGTERM);
    return wait_ms;
}

void deadline_end_descendants(struct deadline *deadline)
{
    vec_for_each (fd, &deadline->descendants) {
        syscall(SYS_pidfd_send_signal, *fd, SIGTERM, NULL, 0);
        close(*fd);
    }
    vec_free(&deadline->descendants);
}
