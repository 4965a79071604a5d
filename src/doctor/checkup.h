/* checkup.h: finds out what works on this machine and for a program, and how to fix the rest.
 * It changes nothing, and never runs the program. */
#ifndef WICK_DOCTOR_CHECKUP_H
#define WICK_DOCTOR_CHECKUP_H

#include "base/vec.h"

#include <stdbool.h>
#include <sys/types.h>

enum checkup_verdict {
    CHECKUP_OK,
    CHECKUP_LIMIT,   /* Profiling works, but something will be missing. */
    CHECKUP_FAILURE, /* Profiling cannot work. */
};

struct checkup_finding {
    const char *check; /* Scripts rely on these names. */
    enum checkup_verdict verdict;
    char *text; /* May hold any bytes. */
    char *cure; /* NULL for CHECKUP_OK. */
};

/* A zeroed one is empty. */
struct checkup {
    VEC(struct checkup_finding) findings;
    bool lacks_memory; /* Some finding could not be added. */
};

/* `check` is not copied. */
void checkup_add(struct checkup *checkup, const char *check, enum checkup_verdict verdict,
                 const char *cure, const char *format, ...) __attribute__((format(printf, 5, 6)));

#define checkup_ok(checkup, check, ...) checkup_add(checkup, check, CHECKUP_OK, NULL, __VA_ARGS__)
#define checkup_limit(checkup, check, ...) checkup_add(checkup, check, CHECKUP_LIMIT, __VA_ARGS__)
#define checkup_failure(checkup, check, ...) \
    checkup_add(checkup, check, CHECKUP_FAILURE, __VA_ARGS__)

size_t checkup_count(const struct checkup *checkup, enum checkup_verdict verdict);

void checkup_free(struct checkup *checkup);

/* Reads the kernel's settings from the "proc" folder under `root`, which is "" outside tests. */
void checkup_machine(struct checkup *checkup, const char *root);

/* The resource limits of a process, or with 0 the caller's. */
void checkup_limits(struct checkup *checkup, pid_t pid);

/* Profiles a short run of this command, which must then call `checkup_trial_work`. */
void checkup_trial(struct checkup *checkup);

/* Does the work of a trial and returns true, if this process was started as one. */
bool checkup_trial_work(void);

/* Finds `name` as the shell does. It may also be a script or a shared library. */
void checkup_program(struct checkup *checkup, const char *name);

void checkup_process(struct checkup *checkup, pid_t pid, bool is_profiled);

/* What an ELF file will give in a profile: names, stacks and heap. `pid` runs it, or is 0. */
void checkup_contents(struct checkup *checkup, int fd, const char *path, pid_t pid);

#endif
