#include "probe/thread/existing.h"

#include "probe/signal/actions.h"
#include "probe/thread/threads.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>

enum { MAX_STRANGERS = 16384, STATUS_BYTES = 4096, MAX_TID_DIGITS = 10 };

static int timers[MAX_STRANGERS];
static size_t n_timers;

static uint64_t parse_number(const char *text, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t number = 0;
    for (const char *digit; *text && (digit = strchr(digits, *text)); text++)
        number = number * base + (uint64_t)(digit - digits);
    return number;
}

static uint64_t blocked_signals(long tasks, const char *tid)
{
    static const char field[] = "\nSigBlk:\t";
    char path[MAX_TID_DIGITS + sizeof "/status"];
    char status[STATUS_BYTES] = "";
    memcpy(mempcpy(path, tid, strnlen(tid, MAX_TID_DIGITS)), "/status", sizeof "/status");
    const long fd = raw_syscall(SYS_openat, tasks, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    raw_syscall(SYS_read, fd, status, sizeof status - 1);
    raw_syscall(SYS_close, fd);
    const char *line = strstr(status, field);
    return line ? parse_number(line + strlen(field), 16) : 0;
}

/* libc lets no program block the signal that it uses for setuid. So a mask that has it is libc's or
 * ours, and lasts a moment. */
static bool keeps_blocked(uint64_t mask, int signal_number)
{
    enum { LIBC_SETXID_SIGNAL = 33 };
    return (mask & signal_bit(signal_number)) && !(mask & signal_bit(LIBC_SETXID_SIGNAL));
}

static void summon(long tasks, const char *name, int signal_number)
{
    const pid_t tid = (pid_t)parse_number(name, 10);
    if (tid == 0 || threads_follows(tid))
        return;
    /* Only the thread itself could open the signal, and a pending one might reach a signalfd. */
    if (keeps_blocked(blocked_signals(tasks, name), signal_number)) {
        probe_count(COUNTER_SIGNAL_CONFLICTS, 1);
        return;
    }
    if (n_timers == MAX_STRANGERS) {
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
        return;
    }
    const int timer = cpu_make_summons(tid, signal_number);
    if (timer >= 0) {
        timers[n_timers++] = timer;
        cpu_send_summons(timer);
    }
}

void strangers_summon(void)
{
    const int signal_number = signal_primary_is_contested() ? SIGNAL_SPARE : SIGNAL_PRIMARY;
    if (!(probe.settings.records & RECORDS_CPU) || !signal_claim(signal_number))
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

void strangers_dismiss(void)
{
    while (n_timers > 0)
        raw_syscall(SYS_timer_delete, timers[--n_timers]);
}

void strangers_after_fork(void)
{
    n_timers = 0;
}
