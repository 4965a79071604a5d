#include "collect/caveats.h"

#include "arena/custom.h"
#include "arena/spans.h"
#include "base/units.h"
#include "collect/label_table.h"
#include "collect/process.h"
#include "proc/procfs.h"
#include "profile/bookkeeping.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_NAMED_PROGRAMS = 3, MAX_NAMED_KEYS = 8 };

#define FROM_OUTSIDE "It is sampled from outside, which shows none of its memory or locks."

/* Each sentence is followed by its count. A counter with none is its own kind's to explain. */
static const char *const counter_texts[ARENA_COUNTERS] = {
    [COUNTER_LOST_CPU_PERIODS] = "Some samples came faster than the agent could read them, and are "
                                 "under [lost]. A lower --hz helps. Samples",
    [COUNTER_UNSAMPLED_THREADS] = "Some threads got no timer or no signal stack, and are missing. "
                                  "wick leaves the program most of its limits: raise `ulimit -i` "
                                  "or `ulimit -v`, or let seccomp allow "
                                  "timer_create. After dlopen, threads that "
                                  "already ran also need /proc, and only 16,384 are found. Threads",
    [COUNTER_TICK_ONLY_THREADS] =
        "Some threads got no perf clock, and were sampled only on the kernel's tick; their totals "
        "are right. Raise `ulimit -l` and `ulimit -n`, or lower --hz. Threads",
    [COUNTER_SIGNAL_CONFLICTS] =
        "The program waits for both SIGURG and SIGSTKFLT itself, or blocked wick's signal before "
        "it opened libwick.so, so the threads that block them are not sampled. Threads",
    [COUNTER_UNREACHED_CHILDREN] =
        "Some processes could not reach the agent after a fork or exec. They had a network "
        "namespace of their own, a seccomp filter, or tight limits on files or memory, or the "
        "agent was stopped. Those that lived long enough are sampled from outside, which shows "
        "none of their memory or locks. Processes",
    [COUNTER_SECCOMP_STOPS] = "The program installed a seccomp filter that forbids wick's system "
                              "calls, or that wick could not see. From there on it is sampled from "
                              "outside, which shows none of its memory or locks. Processes",
    [COUNTER_UNHOOKED_ALLOCATOR] =
        "wick could not stand in front of all of the allocator's functions, so some blocks are "
        "missing. Let seccomp allow mprotect. Processes",
    [COUNTER_UNBLAMED_WAITS] = "Too many locks were contended at once, so the holders of some are "
                               "missing; the kind `block` has their waiters. Waits",
    [COUNTER_SANITIZED] = "The heap of a program built with a sanitizer is not recorded, so as not "
                          "to upset its leak check. Build it without. Processes",
    [COUNTER_NO_LEDGER] =
        "Some processes had no room for wick's tables, and their memory and waits are "
        "missing. Raise `ulimit -f` or `ulimit -v`. Processes",
    [COUNTER_SHORTENED_SITES] = "There were too many different stacks, so later ones are cut short "
                                "or under [lost]; the totals are right. Samples",
    [COUNTER_THINNED_BLOCKS] = "There were too many live blocks to keep them all, so live values "
                               "are estimates from a part of them. Raise --heap-interval. Times",
    [COUNTER_UNTRACKED_MEMORY] = "wick had no room to track some blocks or mappings, which are "
                                 "missing. Raise `ulimit -v`. Count",
    [COUNTER_UNLISTED_RANGES] = "wick had no room for the addresses of some blocks or mappings, so "
                                "they count as resident whether or not they are. Count",
    [COUNTER_REFUSED_LABELS] = "Some labels were left out: the key was empty or one of wick's own, "
                               "or there was no room. See wick/labels.h for the limits. Labels",
    [COUNTER_MENDED_LABELS] = "Some labels were too long and are cut short, or were not UTF-8 and "
                              "show U+FFFD. See wick/labels.h for the limits. Labels",
    [COUNTER_OVERFLOWED_LABELS] =
        "Some labels had more values than are kept for memory, waits and spans, so later ones show "
        "as " LABELS_OVERFLOW "; the totals are right. Times",
    [COUNTER_UNHOOKED] =
        "libwick.so was loaded behind libc, so it could not see allocations or waits. Link the "
        "executable itself with -lwick, or use `wick run`. Processes",
    [COUNTER_STARTED_LATE] = "What was allocated before profiling started is missing. Call "
                             "wick_start earlier, or use `wick run`. Processes",
    [COUNTER_UNHOOKED_LIBRARIES] =
        "wick could not stand in front of the allocator for a library opened with dlmopen or "
        "RTLD_DEEPBIND, so its blocks are missing. Give dlmopen a path with a slash. Libraries",
    [COUNTER_OTHER_NAMESPACES] =
        "Libraries opened with dlmopen have a libc of their own. Their waits and mappings, and "
        "what their constructors allocated, are missing. Namespaces",
    [COUNTER_UNREAD_INTERPRETER] =
        "Python's frames could not be read. Let seccomp allow process_vm_writev, or raise `ulimit "
        "-f` or `ulimit -v`. Samples",
    [COUNTER_UNNAMED_FUNCTIONS] = "A process ran too many different Python functions, so later "
                                  "ones show as [interpreted code]. Samples",

};

#define KEPT_IN_SITES                                                                  \
    (RECORDS_HEAP | RECORDS_MAPPINGS | RECORDS_WAITS | RECORDS_HOLDS | RECORDS_SPANS | \
     RECORDS_CUSTOM)

/* The kinds that a counter bears on, as RECORDS_ values. 0 is all. */
static const uint64_t counter_scopes[ARENA_COUNTERS] = {
    [COUNTER_LOST_CPU_PERIODS] = RECORDS_CPU,
    [COUNTER_UNSAMPLED_THREADS] = RECORDS_CPU,
    [COUNTER_TICK_ONLY_THREADS] = RECORDS_CPU,
    [COUNTER_SIGNAL_CONFLICTS] = RECORDS_CPU,
    [COUNTER_UNHOOKED_ALLOCATOR] = RECORDS_HEAP,
    [COUNTER_UNBLAMED_WAITS] = RECORDS_HOLDS,
    [COUNTER_SANITIZED] = RECORDS_HEAP,
    [COUNTER_NO_LEDGER] = KEPT_IN_SITES,
    [COUNTER_SHORTENED_SITES] = KEPT_IN_SITES,
    [COUNTER_THINNED_BLOCKS] = RECORDS_HEAP,
    [COUNTER_UNTRACKED_MEMORY] = RECORDS_HEAP | RECORDS_MAPPINGS,
    [COUNTER_UNLISTED_RANGES] = RECORDS_RESIDENT,
    [COUNTER_UNHOOKED] = RECORDS_HEAP | RECORDS_MAPPINGS | RECORDS_WAITS | RECORDS_HOLDS,
    [COUNTER_OVERFLOWED_LABELS] = KEPT_IN_SITES,
    [COUNTER_STARTED_LATE] = RECORDS_HEAP | RECORDS_MAPPINGS,
    [COUNTER_UNHOOKED_LIBRARIES] = RECORDS_HEAP,
    [COUNTER_OTHER_NAMESPACES] = RECORDS_HEAP | RECORDS_MAPPINGS | RECORDS_WAITS | RECORDS_HOLDS,
};

/* These go on affecting a process's profiles. The rest count events. */
static const bool lasts_with_process[ARENA_COUNTERS] = {
    [COUNTER_UNSAMPLED_THREADS] = true, [COUNTER_TICK_ONLY_THREADS] = true,
    [COUNTER_SIGNAL_CONFLICTS] = true,  [COUNTER_UNREACHED_CHILDREN] = true,
    [COUNTER_SECCOMP_STOPS] = true,     [COUNTER_UNHOOKED_ALLOCATOR] = true,
    [COUNTER_SANITIZED] = true,         [COUNTER_NO_LEDGER] = true,
    [COUNTER_SHORTENED_SITES] = true,   [COUNTER_THINNED_BLOCKS] = true,
    [COUNTER_UNTRACKED_MEMORY] = true,  [COUNTER_UNHOOKED] = true,
    [COUNTER_STARTED_LATE] = true,      [COUNTER_UNHOOKED_LIBRARIES] = true,
    [COUNTER_OTHER_NAMESPACES] = true,
};

void caveat_add(struct wick_profile *profile, const char *format, ...)
{
    char text[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    wick_profile_add_comment(profile, text);
}

const char *caveat_for_executable(enum executable_kind kind)
{
    switch (kind) {
    case EXECUTABLE_STATIC:
        return "is statically linked, so wick cannot be loaded into it. " FROM_OUTSIDE
               " Link it dynamically for those.";
    case EXECUTABLE_PRIVILEGED:
        return "is setuid, setgid or has file capabilities, so the loader keeps wick out and it "
               "runs unprofiled. Run wick as the file's owner, or profile a plain copy.";
    case EXECUTABLE_FOREIGN:
        return "is not a 64-bit glibc program for this machine. " FROM_OUTSIDE
               " Build it against glibc for those.";
    case EXECUTABLE_PROBE_UNREADABLE:
        return "could not read libwick.so after a chroot or a change of user. " FROM_OUTSIDE
               " Make the library readable at the same path there.";
    case EXECUTABLE_OTHER_VERSION:
        return "loaded a libwick.so of another version than the agent's. " FROM_OUTSIDE
               " Use the wick and libwick.so of one release, and restart after an upgrade.";
    case EXECUTABLE_BARE_SHELL:
        return "was started by system or popen from a program with threads and without wick's "
               "variables. " FROM_OUTSIDE " Keep LD_PRELOAD and WICK_AGENT.";
    case EXECUTABLE_OLD_LIBC:
        return "uses a glibc older than 2.28, which the probe does not know. " FROM_OUTSIDE;
    default:
        return NULL;
    }
}

/* A capture of one process may be opened for its death, just after it. */
static void add_processes(const struct collector *collector, const struct caveat_baseline *baseline,
                          pid_t pid, int64_t resident_bytes, struct wick_profile *profile)
{
    if (resident_bytes > 0)
        caveat_add(profile, COMMENT_RESIDENT "%s (%" PRId64 " bytes).",
                   units_format(resident_bytes, "bytes").text, resident_bytes);
    vec_for_each (death, &collector->deaths)
        if (pid == 0 ? death->serial > baseline->n_deaths
                     : pid == death->pid && death->serial >= baseline->n_deaths)
            caveat_add(profile, "Process %d (%s) was killed by SIG%s, holding %s of heap.",
                       death->pid, pool_text(&collector->names, death->name),
                       sigabbrev_np(death->signal_number),
                       units_format(death->heap_bytes, "bytes").text);
}

void caveats_add_overflowed_labels(const struct label_table *labels, struct wick_profile *profile)
{
    size_t n_named = 0;
    for (uint32_t i = 0; i < labels->uses.count && n_named < MAX_NAMED_KEYS; i++) {
        if (!labels->uses.items[i].has_overflowed)
            continue;
        caveat_add(profile,
                   "The label '%s' had too many values, so some are under " LABELS_OVERFLOW ".",
                   interner_text(&labels->keys, i));
        n_named++;
    }
    if (labels->n_folded > 0)
        caveat_add(profile,
                   "Some labels had more values than one profile keeps, so later ones show "
                   "as " LABELS_OVERFLOW
                   "; the totals are right. Take shorter profiles. Samples: %" PRIu64 ".",
                   labels->n_folded);
}

static void add_dropped_names(const struct caveat_baseline *baseline, struct wick_profile *profile)
{
    const uint64_t dropped = generated_code_dropped() - baseline->dropped_names;
    if (dropped > 0)
        caveat_add(profile,
                   "Some entries of a /tmp/perf-PID.map were malformed or past a limit, so their "
                   "code may show as [generated code]. Entries: %" PRIu64 ".",
                   dropped);
}

static void add_span_faults(const uint64_t counts[ARENA_COUNTERS], struct wick_profile *profile)
{
    static const struct {
        enum arena_counter counter;
        const char *what, *outcome;
    } faults[] = {
        {COUNTER_SPANS_ENDED_TWICE, "ended twice", "The second end was ignored."},
        {COUNTER_SPANS_OUT_OF_ORDER, "still open when an enclosing span ended",
         "They ended with it. End the innermost span first."},
        {COUNTER_SPANS_ON_OTHER_THREAD, "ended on another thread",
         "They are left out. End a span on the thread that began it."},
        {COUNTER_SPANS_NEVER_ENDED, "still open when their thread ended", "They are left out."},
        {COUNTER_SPANS_TOO_DEEP, "begun with 256 already open",
         "They are left out. Look for a span that is never ended."},
        {COUNTER_SPANS_WITHOUT_ROOM, "that found no room",
         "They keep their count and time, but lack labels or a stack, or are under [lost]. Use "
         "fewer distinct names and label values."},
    };
    _Static_assert(SPAN_MAX_OPEN == 256, "as the text says");
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        if (counts[faults[i].counter] > 0)
            caveat_add(profile, "Spans %s: %" PRIu64 ". %s", faults[i].what,
                       counts[faults[i].counter], faults[i].outcome);
}

static void add_unprobed(const struct collector *collector, const struct caveat_baseline *baseline,
                         struct wick_profile *profile)
{
    size_t count = 0;
    vec_for_each (program, &collector->unprobed)
        if (program->serial > baseline->n_unprobed_runs && count++ < MAX_NAMED_PROGRAMS)
            caveat_add(profile, "%s %s", pool_text(&collector->names, program->path),
                       caveat_for_executable(program->kind) ?: "runs unprofiled.");
    if (count > MAX_NAMED_PROGRAMS)
        caveat_add(profile, "Other programs that wick could not be loaded into: %zu%s.",
                   count - MAX_NAMED_PROGRAMS, count == MAX_UNPROBED ? " or more" : "");
}

static void add_counters(const struct collector *collector, const struct kind *kind,
                         const struct caveat_baseline *baseline, struct wick_profile *profile)
{
    uint64_t counts[ARENA_COUNTERS];
    for (size_t i = 0; i < ARENA_COUNTERS; i++) {
        counts[i] = collector->counters[i] - baseline->counters[i];
        if (counts[i] > 0 && counter_texts[i] &&
            (counter_scopes[i] == 0 || (counter_scopes[i] & kind_draws_on(kind))))
            caveat_add(profile, "%s: %" PRIu64 ".", counter_texts[i], counts[i]);
    }
    if (kind == &kind_spans)
        add_span_faults(counts, profile);
}

static void add_outside(const struct collector *collector, const struct kind *kind,
                        const struct caveat_baseline *baseline, struct wick_profile *profile)
{
    const struct outside_sampler *outside = &collector->outside;
    if (!(kind->records & (RECORDS_CPU | RECORDS_FAULTS)))
        return;
    if (outside->failure.code != WICK_OK && kind == &kind_faults)
        caveat_add(profile, "Page faults are not recorded: %s.", outside->failure.message);
    else if (outside->n_looked_at > 0)
        caveat_add(profile, "There are no perf events, so %s: %s.",
                   outside->may_stop_threads
                       ? "running threads were stopped for their stacks"
                       : "threads that are sampled from outside have stacks only while they sleep, "
                         "unless --stop-threads is given",
                   outside->failure.message);
    if (kind == &kind_faults && outside->rings.rings.count > 0 && !outside->rings.counts_kernel)
        caveat_add(profile, "Faults that the kernel took for the program, as in read, are missing. "
                            "They need root, or kernel.perf_event_paranoid at 1.");
    if (outside->n_lost_records > baseline->n_lost_records)
        caveat_add(
            profile,
            "Perf events came faster than the agent could read them. Their CPU time is under "
            "[lost], and their faults are missing. A lower --hz helps. Records: %" PRIu64 ".",
            outside->n_lost_records - baseline->n_lost_records);
    if (outside->n_late_samples > baseline->n_late_samples)
        caveat_add(profile,
                   "Python had moved on before some samples were read from outside, so they have "
                   "only native frames. `wick run` has no such gap. Samples: %" PRIu64 ".",
                   outside->n_late_samples - baseline->n_late_samples);
    if (outside->n_missed_threads > 0)
        caveat_add(profile,
                   "Some threads got no perf events, so their time is under [lost]. Each needs up "
                   "to three descriptors for every CPU, and the right to trace it: raise `ulimit "
                   "-Hn`, or use sudo. Threads: %" PRIu64 ".",
                   outside->n_missed_threads);
    bool has_labels = false;
    vec_for_each (process, &collector->processes)
        has_labels |= (*process)->labels_offset != 0 && (*process)->cpu_source != CPU_FROM_PROBE;
    if (has_labels && kind != &kind_faults)
        caveat_add(profile, "CPU samples that are taken from outside, as with --kernel, lack the "
                            "program's labels.");
}

static void add_resident(const struct collector *collector, const struct caveat_baseline *baseline,
                         pid_t pid, struct wick_profile *profile)
{
    if (collector->resident.n_denied > baseline->resident.n_denied)
        caveat_add(profile, "The kernel would not show wick the memory map of some processes, so "
                            "theirs is under [not examined]. They are another user's, or not "
                            "dumpable: run wick as root.");
    if (pid == 0 && collector->resident.n_unseen > baseline->resident.n_unseen)
        caveat_add(profile, COMMENT_UNSEEN "%" PRIu64 ".",
                   collector->resident.n_unseen - baseline->resident.n_unseen);
}

struct caveat_baseline caveats_baseline(const struct collector *collector)
{
    struct caveat_baseline baseline = {.n_unprobed_runs = collector->n_unprobed_runs,
                                       .n_deaths = collector->n_deaths,
                                       .resident = collector->resident,
                                       .n_lost_records = collector->outside.n_lost_records,
                                       .n_late_samples = collector->outside.n_late_samples,
                                       .dropped_names = generated_code_dropped(),
                                       .refused_arenas = collector->refused_arenas,
                                       .n_denied = collector->wall.n_ended_denied,
                                       .unread_labels = collector->unread_labels};
    for (size_t i = 0; i < ARENA_COUNTERS; i++)
        baseline.counters[i] =
            lasts_with_process[i] ? collector->ended_counters[i] : collector->counters[i];
    return baseline;
}

void caveats_add_window(const struct collector *collector, const struct kind *kind,
                        const struct caveat_baseline *baseline, pid_t pid, int64_t resident_bytes,
                        struct wick_profile *profile)
{
    if (kind->traits & KIND_EXPLAINS_PROCESSES)
        add_processes(collector, baseline, pid, resident_bytes, profile);
    if (pid == 0) /* What the others ran is not one process's to know. */
        add_unprobed(collector, baseline, profile);
    if (kind->records & (RECORDS_WAITS | RECORDS_HOLDS))
        caveat_add(profile, COMMENT_THRESHOLD "%" PRIu64 " ns",
                   collector->settings.block_threshold_ns);
    add_counters(collector, kind, baseline, profile);
    if (kind->records & RECORDS_RESIDENT)
        add_resident(collector, baseline, pid, profile);
    add_outside(collector, kind, baseline, profile);
    add_dropped_names(baseline, profile);
    if ((kind->records & RECORDS_THREADS) && !procfs_is_usable())
        caveat_add(profile, "The agent has no /proc of its own pid namespace, so sleeping threads "
                            "are missing. Mount one.");
    if (kind == &kind_wall && procfs_is_usable() && access("/proc/self/schedstat", F_OK) != 0)
        caveat_add(profile, "This kernel does not count the time that threads wait for a CPU, so "
                            "some of it shows as sleep.");
    if (collector->wall.n_denied > baseline->n_denied && (kind->records & RECORDS_THREADS))
        caveat_add(
            profile,
            "Some sleeping threads are under [stack not readable]: wick %s. Processes: %" PRIu64
            ".",
            collector->wall.first_denial.message, collector->wall.n_denied - baseline->n_denied);
    if (collector->unread_labels > baseline->unread_labels && (kind->records & RECORDS_THREADS))
        caveat_add(profile,
                   "The labels of some sleeping threads could not be read, and are missing. The "
                   "agent needs the system call get_robust_list. Times: %" PRIu64 ".",
                   collector->unread_labels - baseline->unread_labels);
    if (collector->refused_arenas > baseline->refused_arenas)
        caveat_add(profile,
                   "The agent ran out of descriptors or memory, so some processes are missing. "
                   "Raise `ulimit -Hn`. Processes: %" PRIu64 ".",
                   collector->refused_arenas - baseline->refused_arenas);
}
