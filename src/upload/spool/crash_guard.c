#include "upload/spool/crash_guard.h"

#include "base/error.h"

int crash_guard_enter(struct crash_guard *guard, const struct spool_entry *entry, int fd,
                      struct wick_error *err)
{
    if (entry->n_crashes >= CRASH_GUARD_MAX_CRASHES)
        return wick_fail(err, WICK_ERR_FORMAT, "wick died %d times in a row while encoding it",
                         entry->n_crashes);
    pthread_mutex_lock(&guard->lock);
    guard->marked = (struct spool_entry){.n_arrived = entry->n_arrived,
                                         .n_strikes = entry->n_strikes,
                                         .n_crashes = entry->n_crashes + 1};
    guard->fd = fd;
    guard->is_marked = !guard->has_ended && spool_entry_save_counts(&guard->marked, fd);
    pthread_mutex_unlock(&guard->lock);
    return WICK_OK;
}

static void unmark(struct crash_guard *guard, bool ends)
{
    pthread_mutex_lock(&guard->lock);
    guard->marked.n_crashes = 0;
    if (guard->is_marked)
        spool_entry_save_counts(&guard->marked, guard->fd);
    guard->is_marked = false;
    guard->has_ended |= ends;
    pthread_mutex_unlock(&guard->lock);
}

void crash_guard_leave(struct crash_guard *guard)
{
    unmark(guard, false);
}

void crash_guard_end(struct crash_guard *guard)
{
    unmark(guard, true);
}
