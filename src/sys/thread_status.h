/* thread_status.h: what the kernel says of a thread's sandbox, signals and memory.
 * Async-signal-safe. It makes only calls that the loader makes too: openat, read and close. */
#ifndef WICK_SYS_THREAD_STATUS_H
#define WICK_SYS_THREAD_STATUS_H

#include <stdbool.h>
#include <stdint.h>

#define THREAD_STATUS_OWN "/proc/thread-self/status"

/* Of its process. All but the second are now. */
struct memory_sizes {
    uint64_t resident_bytes, most_bytes, anonymous_bytes, file_bytes, shared_bytes;
};

struct thread_status {
    struct memory_sizes sizes;
    uint64_t n_filters; /* Of seccomp. Before Linux 5.9, 1 stands for any number. */
    uint64_t blocked_signals, pending_signals;     /* The second omits those for any thread. */
    uint64_t n_queued_signals, max_queued_signals; /* Of its user. Each timer holds one. */
    char state;                                    /* The letter that ps shows. */
};

/* `directory` and `path` are as for openat, and name a status file in /proc. */
bool thread_status_read(int directory, const char *path, struct thread_status *status);

/* The same from the text of such a file. */
void thread_status_parse(const char *text, struct thread_status *status);

/* How many more timers wick may make there: it leaves half of the user's quota alone. */
static inline int64_t thread_status_spare_timers(const struct thread_status *status)
{
    return (int64_t)(status->max_queued_signals / 2) - (int64_t)status->n_queued_signals;
}

#endif
