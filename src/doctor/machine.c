/* machine.c: the kernel, its settings, and the libraries that are loaded on first use. */
#include "doctor/checkup.h"

#include "agent/plan.h"
#include "agent/sandbox.h"
#include "base/clock.h"
#include "base/library.h"
#include "base/units.h"
#include "collect/sources/outside/events.h"
#include "sys/machine.h"
#include "sys/perf_clock.h"

#include <errno.h>
#include <gnu/libc-version.h>
#include <limits.h>
#include <linux/capability.h>
#include <mntent.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

static FILE *open_proc(const char *root, const char *name)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/proc/%s", root, name);
    return fopen(path, "re");
}

struct setting {
    char text[128];
};

/* The rest of the first line that starts with `key`, or "". */
static struct setting read_setting(const char *root, const char *name, const char *key)
{
    struct setting setting = {""};
    FILE *const file = open_proc(root, name);
    if (!file)
        return setting;
    for (char line[sizeof setting.text]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        line[strcspn(line, "\n")] = '\0';
        snprintf(setting.text, sizeof setting.text, "%s", line + strlen(key));
        break;
    }
    fclose(file);
    return setting;
}

static long read_number(const char *root, const char *name, const char *key)
{
    return strtol(read_setting(root, name, key).text, NULL, 10);
}

static bool may_trace_all(const char *root)
{
    return strtoull(read_setting(root, "self/status", "CapEff:").text, NULL, 16) &
           (1ULL << CAP_SYS_PTRACE);
}

static void check_kernel(struct checkup *checkup, const char *root)
{
    static const char cure[] = "Use Linux 5.10 or later.";
    const struct setting setting = read_setting(root, "sys/kernel/osrelease", "");
    struct utsname system = {0};
    uname(&system);
    const char *const release = *setting.text ? setting.text : system.release;

    if (strverscmp(release, "5.3") < 0)
        checkup_limit(checkup, "kernel", cure,
                      "Linux %s has no pidfd_open, so exits are noticed late; and a sample can "
                      "rarely interrupt a call",
                      release);
    else if (strverscmp(release, "5.10") < 0)
        checkup_limit(checkup, "kernel", cure,
                      "on Linux %s, a sample can rarely interrupt a call that is about to sleep",
                      release);
    else
        checkup_ok(checkup, "kernel", "Linux %s on " MACHINE_NAME, release);

    /* The loader has already refused one that is too old. */
    checkup_ok(checkup, "glibc", "%s", gnu_get_libc_version());
    checkup_ok(checkup, "pages", "%zu KiB", page_bytes() / 1024);
}

static void check_tick(struct checkup *checkup)
{
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    const int64_t tick_ns = timespec_ns(tick) ?: 1;
    const long hz = (long)((NS_PER_SECOND + tick_ns / 2) / tick_ns);
    if (hz >= DEFAULT_HZ)
        checkup_ok(checkup, "tick", "%ld Hz: rates up to that need no permission", hz);
    else
        checkup_limit(checkup, "tick", "Lower --hz, or allow a perf clock.",
                      "%ld Hz, which is below the default rate", hz);
}

enum { CALL_KILLS = 255 };

/* Gives 0, an errno or CALL_KILLS. It is made in a child, since a seccomp filter may kill. */
static int try_call(long number)
{
    const pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_DUMPABLE, 0); /* No core file. */
        const long result = number == SYS_perf_event_open ? perf_clock_open(NS_PER_MS)
                                                          : raw_syscall(number, -1, -1, -1, -1, -1);
        _exit(result < 0 ? (int)-result : 0);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child)
        return errno;
    return WIFEXITED(status) ? WEXITSTATUS(status) : CALL_KILLS;
}

#define WITHOUT_PERF "--hz cannot exceed the tick, and running threads have no stacks from outside"

static void check_perf(struct checkup *checkup, const char *root)
{
    static const char allow[] = "Allow perf_event_open in the container's or service's filter.";
    const long paranoid = read_number(root, "sys/kernel/perf_event_paranoid", "");
    const int error = try_call(SYS_perf_event_open);
    struct event_rings rings = {0};
    struct wick_error err;

    if (error == CALL_KILLS)
        checkup_limit(checkup, "perf", allow,
                      "a seccomp filter kills for perf_event_open, so " WITHOUT_PERF);
    else if (paranoid > 2)
        checkup_limit(checkup, "perf", "sudo sysctl kernel.perf_event_paranoid=2",
                      "kernel.perf_event_paranoid is %ld, so %s", paranoid,
                      error ? WITHOUT_PERF : "only privileged users have perf events");
    else if (error != 0)
        checkup_limit(checkup, "perf", allow, "no perf events (%s), so " WITHOUT_PERF,
                      strerror(error));
    else if (events_open(&rings, (struct event_options){0}, &err) != WICK_OK)
        checkup_limit(checkup, "perf", "Do that for `wick attach` and static programs.", "%s",
                      err.message);
    else
        checkup_ok(checkup, "perf", "events open, for `wick attach` and rates up to %d Hz%s",
                   MAX_HZ, rings.counts_kernel ? "" : "; --kernel needs root");
    events_close(&rings);
}

static void check_yama(struct checkup *checkup, const char *root)
{
    const long scope = read_number(root, "sys/kernel/yama/ptrace_scope", "");
    if (scope >= 3)
        checkup_limit(checkup, "yama", "Set kernel.yama.ptrace_scope lower, and reboot.",
                      "ptrace_scope is %ld: sleeping threads have no stacks, and `wick threads` "
                      "cannot work",
                      scope);
    else if (scope <= 0)
        checkup_ok(checkup, "yama", "does not restrict tracing");
    else if (may_trace_all(root))
        checkup_ok(checkup, "yama", "ptrace_scope is %ld, and you have CAP_SYS_PTRACE", scope);
    else
        checkup_limit(checkup, "yama", "Use sudo, or: sudo sysctl kernel.yama.ptrace_scope=0",
                      "ptrace_scope is %ld: %s`wick threads` cannot attach", scope,
                      scope == 2 ? "sleeping threads have no stacks, and " : "");
}

static void check_proc(struct checkup *checkup, const char *root)
{
    FILE *const mounts = open_proc(root, "self/mounts");
    if (!mounts) {
        checkup_limit(checkup, "proc", "mount -t proc proc /proc",
                      "not mounted, so sleeping threads are missing, and `wick ps`, `ctl`, "
                      "`capture` and `threads` cannot work");
        return;
    }
    /* The last mount covers the others. The kernel lists these options only when they hide. */
    bool hides_others = false, hides_system = false;
    for (const struct mntent *mount; (mount = getmntent(mounts));) {
        if (strcmp(mount->mnt_dir, "/proc") != 0)
            continue;
        hides_others = hasmntopt(mount, "hidepid");
        hides_system = hasmntopt(mount, "subset");
    }
    fclose(mounts);

    if (hides_system)
        checkup_limit(checkup, "proc", "Mount it without subset=pid (systemd: ProcSubset=all).",
                      "subset=pid hides the kernel's settings from these checks, and agents from "
                      "`wick ps`, `ctl` and `capture`");
    else if (hides_others && !may_trace_all(root))
        checkup_limit(checkup, "proc", "Run wick as the program's user, or with sudo.",
                      "hidepid hides other users' processes, and those that are not dumpable");
    else
        checkup_ok(checkup, "proc", "mounted, and hides nothing from you");
}

static void check_seccomp(struct checkup *checkup)
{
    /* Those whose refusal does not keep `wick run` from starting. */
    static const struct {
        long number;
        const char *name;
        enum checkup_verdict verdict;
        const char *use;
    } calls[] = {
        {SYS_timer_create, "timer_create", CHECKUP_FAILURE, "drives sampling"},
        {SYS_pidfd_open, "pidfd_open", CHECKUP_LIMIT, "tells of exits at once"},
        {SYS_process_vm_readv, "process_vm_readv", CHECKUP_LIMIT, "keeps stacks whole"},
        {SYS_ptrace, "ptrace", CHECKUP_LIMIT, "only `wick threads` and --stop-threads need"},
    };
    if (prctl(PR_GET_SECCOMP) <= 0) {
        checkup_ok(checkup, "seccomp", "no filter");
        return;
    }
    static const char cure[] = "Allow that call in the container's or service's filter.";
    struct wick_error err;
    if (sandbox_check(&err) != WICK_OK) {
        checkup_failure(checkup, "seccomp", cure, "%.*s", (int)strcspn(err.message, ";"),
                        err.message);
        return;
    }
    const size_t n_before = checkup->findings.count;
    for (size_t i = 0; i < ARRAY_COUNT(calls); i++) {
        /* The kernel itself refuses the arguments, with some other error. */
        const int error = try_call(calls[i].number);
        if (error != CALL_KILLS && error != EPERM && error != EACCES && error != ENOSYS)
            continue;
        checkup_add(checkup, "seccomp", calls[i].verdict, cure, "a filter %s %s, which %s",
                    error == CALL_KILLS ? "kills for" : "refuses", calls[i].name, calls[i].use);
    }
    if (checkup->findings.count == n_before)
        checkup_ok(checkup, "seccomp",
                   "a filter is in force, and allows the calls that were tried");
}

void checkup_limits(struct checkup *checkup, pid_t pid)
{
    static const struct {
        int resource;
        rlim_t enough;
        const char *what, *unit, *loss, *cure;
    } limits[] = {
        {RLIMIT_SIGPENDING, 1024, "pending signals", "count", "each sampled thread takes one",
         "Raise `ulimit -i` (systemd: LimitSIGPENDING)."},
        {RLIMIT_NOFILE, 256, "open files", "count", "the agent holds each process and binary open",
         "Raise `ulimit -Hn` (systemd: LimitNOFILE)."},
        {RLIMIT_FSIZE, 1 << 30, "file size", "bytes", "wick's shared tables count as files",
         "Raise `ulimit -f` (systemd: LimitFSIZE)."},
        {RLIMIT_AS, 1 << 30, "address space", "bytes", "wick's tables may not fit",
         "Raise `ulimit -v` (systemd: LimitAS)."},
    };
    const size_t n_before = checkup->findings.count;
    for (size_t i = 0; i < ARRAY_COUNT(limits); i++) {
        struct rlimit limit;
        if (prlimit(pid, limits[i].resource, NULL, &limit) != 0)
            return;
        /* The agent raises its own limit on files. */
        const rlim_t value = limits[i].resource == RLIMIT_NOFILE ? limit.rlim_max : limit.rlim_cur;
        if (value < limits[i].enough)
            checkup_limit(checkup, "limits", limits[i].cure, "the limit on %s is %s, and %s",
                          limits[i].what, units_format((int64_t)value, limits[i].unit).text,
                          limits[i].loss);
    }
    if (checkup->findings.count == n_before)
        checkup_ok(checkup, "limits", "enough signals, files and address space");
}

static void check_libraries(struct checkup *checkup)
{
    static const struct {
        const char *name, *sonames[3], *use, *cure;
    } libraries[] = {
        {"libcurl",
         {"libcurl.so.4", "libcurl-gnutls.so.4"},
         "uploads and URLs",
         "Install libcurl4."},
        {"libmicrohttpd",
         {"libmicrohttpd.so.12"},
         "--listen and `wick view`",
         "Install libmicrohttpd12."},
        {"libcrypto", {"libcrypto.so.3"}, "Cloud Profiler's keys", "Install libssl3."},
        {"libsqlite3", {"libsqlite3.so.0"}, "`wick sql`", "Install libsqlite3-0."},
        {"libedit",
         {"libedit.so.2", "libedit.so.0"},
         "line editing in `wick sql`",
         "Install libedit2."},
        {"libdebuginfod", {"libdebuginfod.so.1"}, "DEBUGINFOD_URLS", "Install libdebuginfod1."},
        {"libzstd", {"libzstd.so.1"}, "debug information in zstd", "Install libzstd1."},
    };
    for (size_t i = 0; i < ARRAY_COUNT(libraries); i++)
        if (library_load(libraries[i].sonames, "", NULL, 0, NULL) == WICK_OK)
            checkup_ok(checkup, libraries[i].name, "for %s", libraries[i].use);
        else
            checkup_limit(checkup, libraries[i].name, libraries[i].cure,
                          "cannot be loaded; it is needed only for %s", libraries[i].use);
}

void checkup_machine(struct checkup *checkup, const char *root)
{
    check_kernel(checkup, root);
    check_tick(checkup);
    check_perf(checkup, root);
    check_yama(checkup, root);
    check_proc(checkup, root);
    check_seccomp(checkup);
    checkup_limits(checkup, 0);
    check_libraries(checkup);
}
