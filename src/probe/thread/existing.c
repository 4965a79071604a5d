#include "probe/thread/existing.h"

#include "probe/signal/actions.h"
#include "probe/thread/threads.h"
#include "sys/thread_status.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_THREADS = 16384, MAX_TID_DIGITS = 10 };

static int timers[MAX_THREADS] PROBE_TABLE;
static size_t n_timers;
static bool is_expected;

/* libc lets no program block the signal that it uses for setuid. So a mask that has it is libc's or
 * ours, and lasts a moment. */
static bool keeps_blocked(uint64_t mask, int signal_number)
{
    enum { LIBC_SETXID_SIGNAL = 33 };
    return (mask & signal_bit(signal_number)) && !(mask & signal_bit(LIBC_SETXID_SIGNAL));
}

static void summon(long tasks, const char *name, int signal_number)
{
    pid_t tid = 0;
    for (const char *digit = name; *digit >= '0' && *digit <= '9'; digit++)
        tid = tid * 10 + (*digit - '0');
    if (tid == 0 || threads_follows(tid))
        return;
    char path[MAX_TID_DIGITS + sizeof "/status"];
    struct thread_status status;
    memcpy(mempcpy(path, name, strnlen(name, MAX_TID_DIGITS)), "/status", sizeof "/status");
    thread_status_read((int)tasks, path, &status);
    /* Only the thread itself could open the signal, and a pending one might reach a signalfd. */
    if (keeps_blocked(status.blocked_signals, signal_number)) {
        probe_count(COUNTER_SIGNAL_CONFLICTS, 1);
        return;
    }
    if (n_timers == MAX_THREADS) {
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
        return;
    }
    const int timer = cpu_make_summons(tid, signal_number);
    if (timer >= 0) {
        timers[n_timers++] = timer;
        cpu_send_summons(timer);
    }
}

void existing_threads_expect(void)
{
    is_expected = true;
}

void existing_threads_summon(void)
{
    const int signal_number = signal_primary_is_contested() ? SIGNAL_SPARE : SIGNAL_PRIMARY;
    if (!is_expected || !(probe.settings.records & RECORDS_CPU) || !signal_claim(signal_number))
        return;
    const long tasks =
        raw_syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (tasks < 0) {
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
        return;
    }
    _Alignas(struct dirent64) char entries[1024] = "";
    for (long size; (size = raw_syscall(SYS_getdents64, tasks, entries, sizeof entries)) > 0;) {
        for (long at = 0; at < size;) {
            const struct dirent64 *entry = (const struct dirent64 *)(entries + at);
            summon(tasks, entry->d_name, signal_number);
            at += entry->d_reclen;
        }
    }
    raw_syscall(SYS_close, tasks);
}

void existing_threads_dismiss(void)
{
    while (n_timers > 0)
        raw_syscall(SYS_timer_delete, timers[--n_timers]);
}

void existing_threads_after_fork(void)
{
    n_timers = 0;
}
