/* Blocked and ignored signals pass through fork, exec and posix_spawn exactly as they were set,
 * whether or not the new program gets the environment. */
#include "signals.h"
#include <spawn.h>

static char mask_text[32], ignored_text[2];
static char *child_args[] = {"./masks_inherited", mask_text, ignored_text, NULL};
static char *no_environment[] = {NULL};
static char **environment;

static int check_inheritance(char **argv)
{
    compute(0.015);
    EXPECT_BLOCKED(strtoull(argv[1], NULL, 16), "in a new program");
    CHECK(handler_of(SIGURG) == (argv[2][0] == '1' ? SIG_IGN : SIG_DFL),
          "a new program has the wrong action for SIGURG");
    CHECK(pending_signals() == 0, "a new program has %llx pending", pending_signals());
    return 0;
}

static void replace_self(void)
{
    check_inheritance(child_args);
    MUST(execve(child_args[0], child_args, environment) == 0);
}

static void spawn(const posix_spawnattr_t *attr)
{
    pid_t child;
    MUST(posix_spawn(&child, child_args[0], NULL, attr, child_args, environment) == 0);
    reap(child, 0, "the child of posix_spawn");
}

static void spawn_with_mask(unsigned long long bits)
{
    posix_spawnattr_t attr;
    sigset_t set = set_of(bits);
    MUST(posix_spawnattr_init(&attr) == 0 && posix_spawnattr_setsigmask(&attr, &set) == 0);
    MUST(posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK) == 0);
    snprintf(mask_text, sizeof mask_text, "%llx", bits);
    spawn(&attr);
    posix_spawnattr_destroy(&attr);
}

int main(int argc, char **argv)
{
    if (argc == 3)
        return check_inheritance(argv);
    for (int variant = 0; variant < 8; variant++) {
        unsigned long long mask = BIT(SIGUSR1) | (variant & 1 ? BIT(SIGURG) : 0);
        block_only(mask);
        snprintf(mask_text, sizeof mask_text, "%llx", mask);
        handle(SIGURG, variant & 2 ? SIG_IGN : SIG_DFL, 0);
        ignored_text[0] = variant & 2 ? '1' : '0';
        environment = variant & 4 ? no_environment : environ;

        in_child(replace_self, "the child of fork and exec");
        spawn(NULL);
        spawn_with_mask(mask ^ BIT(SIGURG));
        EXPECT_BLOCKED(mask, "after starting programs");
    }
    return pass();
}
