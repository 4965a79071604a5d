/* A busy process replaces itself again and again, at last with an empty environment.
 * Interval timers, pending signals and the signal mask survive execve; handlers do not. */
#include "signals.h"

enum { STAGES = 20 };

int main(int argc, char **argv)
{
    int stage = argc == 3 ? atoi(argv[1]) : 0;
    char next[16], mask[32];
    snprintf(next, sizeof next, "%d", stage + 1);
    snprintf(mask, sizeof mask, "%llx", blocked_signals());
    CHECK(stage == 0 || !strcmp(mask, argv[2]), "signal mask %s became %s", argv[2], mask);
    if (stage == STAGES) {
        burn(0.2);
        return pass();
    }

    /* Memory to tear down makes execve itself take some CPU time. */
    size_t size = 16 << 20;
    keep(memset(map_guarded(size), 1, size));

    char *args[] = {argv[0], next, mask, NULL};
    char *no_environment[] = {NULL};
    MUST(execve("./no-such-program", args, environ) == -1 && errno == ENOENT);
    burn(0.015);
    MUST(execve(argv[0], args, stage + 1 < STAGES ? environ : no_environment) == 0);
}
