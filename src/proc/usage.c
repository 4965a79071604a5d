#include "proc/usage.h"

#include "base/clock.h"
#include "proc/procfs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The fields of /proc/PID/stat. Each count of faults is followed by the children's. */
enum {
    FIRST_NUMBER = 4,
    MINOR_FAULTS = 10,
    MAJOR_FAULTS = 12,
    USER = 14,
    SYSTEM = 15,
    CHILDRENS_USER = 16,
    CHILDRENS_SYSTEM = 17,
    STACK_START = 28
};

bool usage_read(pid_t pid, struct process_usage *usage)
{
    char line[1024];
    procfs_read(pid, "stat", line, sizeof line);
    char *at = strrchr(line, ')');
    if (!at || strlen(at) < sizeof ") S")
        return false;
    at += strlen(") S");
    int64_t fields[STACK_START + 1] = {0};
    for (int i = FIRST_NUMBER; i <= STACK_START; i++)
        fields[i] = (int64_t)strtoull(at, &at, 10);
    const int64_t tick_ns = NS_PER_SECOND / sysconf(_SC_CLK_TCK);
    *usage = (struct process_usage){{fields[USER] * tick_ns, fields[SYSTEM] * tick_ns,
                                     fields[MINOR_FAULTS] + fields[MAJOR_FAULTS]},
                                    {fields[CHILDRENS_USER] * tick_ns,
                                     fields[CHILDRENS_SYSTEM] * tick_ns,
                                     fields[MINOR_FAULTS + 1] + fields[MAJOR_FAULTS + 1]},
                                    (uint64_t)fields[STACK_START]};
    return true;
}
