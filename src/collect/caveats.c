#include "collect/caveats.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

enum { MAX_NAMED_PROGRAMS = 3 };

/* Each sentence is followed by its count. */
static const char *const counter_texts[ARENA_COUNTERS] = {
    [COUNTER_LOST_CPU_PERIODS] = "Some samples came faster than the agent could read them, and are "
                                 "under [lost]. A lower --hz helps. Samples",
    [COUNTER_UNSAMPLED_THREADS] = "Some threads got no timer or no signal stack, and are missing. "
                                  "Raise `ulimit -i` or `ulimit -v`. Threads",
    [COUNTER_TICK_ONLY_THREADS] =
        "Some threads got no perf clock, and were sampled only on the kernel's tick; their totals "
        "are right. Raise `ulimit -l` and `ulimit -n`, or lower --hz. Threads",
    [COUNTER_SIGNAL_CONFLICTS] = "The program waits for both SIGURG and SIGSTKFLT itself, so wick "
                                 "stopped sampling the threads that block them. Threads",
    [COUNTER_UNREACHED_CHILDREN] =
        "Some forked processes could not reach the agent, and are missing. They had a network "
        "namespace of their own, or tight limits on files or memory. Processes",
    [COUNTER_SECCOMP_STOPS] =
        "The program installed a seccomp filter that forbids wick's system calls, so sampling "
        "ended there. Turn its sandbox off to see the rest. Processes",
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
        return "is statically linked, so wick cannot be loaded into it and it runs unprofiled. "
               "Link it dynamically (without -static; for Go, with cgo).";
    case EXECUTABLE_PRIVILEGED:
        return "is setuid, setgid or has file capabilities, so the loader keeps wick out and it "
               "runs unprofiled. Run wick as the file's owner, or profile a plain copy.";
    case EXECUTABLE_FOREIGN:
        return "is not a 64-bit glibc program for this machine, so it runs unprofiled. Build it "
               "against glibc.";
    case EXECUTABLE_PROBE_UNREADABLE:
        return "could not read libwick.so after a chroot or a change of user, so it runs "
               "unprofiled. Make the library readable at the same path there.";
    default:
        return NULL;
    }
}

void caveats_add_all(const struct collector *collector, struct wick_profile *profile)
{
    const size_t n_unprobed = collector->unprobed.count;
    for (size_t i = 0; i < n_unprobed && i < MAX_NAMED_PROGRAMS; i++) {
        const struct unprobed *program = &collector->unprobed.items[i];
        caveat_add(profile, "%s %s", interner_text(&collector->names, program->path),
                   caveat_for_executable(program->kind) ?: "runs unprofiled.");
    }
    if (n_unprobed > MAX_NAMED_PROGRAMS)
        caveat_add(profile, "Other programs that ran unprofiled: %zu%s.",
                   n_unprobed - MAX_NAMED_PROGRAMS, n_unprobed == MAX_UNPROBED ? " or more" : "");

    for (size_t i = 0; i < ARENA_COUNTERS; i++)
        if (collector->counters[i] > 0)
            caveat_add(profile, "%s: %" PRIu64 ".", counter_texts[i], collector->counters[i]);
    if (collector->refused_arenas > 0)
        caveat_add(profile,
                   "The agent ran out of descriptors or memory, so some processes are missing. "
                   "Raise `ulimit -Hn`. Processes: %" PRIu64 ".",
                   collector->refused_arenas);
}
