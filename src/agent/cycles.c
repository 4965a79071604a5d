#include "agent/cycles.h"

#include "base/clock.h"
#include "sys/machine.h"

#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { TRIES = 8 };

struct reading {
    uint64_t cycles;
    int64_t ns;
};

static bool kernel_trusts_counter(void)
{
    char name[32] = "";
    FILE *const file =
        fopen("/sys/devices/system/clocksource/clocksource0/current_clocksource", "re");
    if (!file)
        return false;
    const bool trusted =
        fgets(name, sizeof name, file) && strcmp(name, MACHINE_CLOCK_SOURCE "\n") == 0;
    fclose(file);
    return trusted;
}

/* The try that was disturbed least. */
static struct reading read_both(void)
{
    struct reading best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < TRIES; i++) {
        const uint64_t before = machine_cycles();
        const int64_t ns = clock_ns(CLOCK_MONOTONIC);
        const uint64_t width = machine_cycles() - before;
        if (width < narrowest) {
            narrowest = width;
            best = (struct reading){before + width / 2, ns};
        }
    }
    return best;
}

uint64_t cycles_measure_scale(void)
{
    if (!kernel_trusts_counter())
        return 0;
    const struct reading first = read_both();
    nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    const struct reading last = read_both();
    if (last.cycles <= first.cycles || last.ns - first.ns < NS_PER_MS)
        return 0;
    return (uint64_t)(((unsigned __int128)(last.ns - first.ns) << 32) /
                      (last.cycles - first.cycles));
}
