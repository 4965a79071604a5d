/* Restarts itself from a handler that blocks every signal. Whatever is pending then survives exec,
 * and meets the default action when the new program opens its mask. */
#include "signals.h"

static void ignore(int sig)
{
    (void)sig;
}

static void restart(int sig)
{
    (void)sig;
    compute(0.04);
    execl("./exec_from_handler", "exec_from_handler", "again", NULL);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        CHECK(pending_signals() == 0, "signals %llx are pending", pending_signals());
        block_only(0);
        return pass();
    }
    handle(SIGURG, ignore, 0);
    compute(0.1);
    struct sigaction action = {.sa_handler = restart, .sa_mask = set_of(all_catchable())};
    MUST(sigaction(SIGHUP, &action, NULL) == 0 && raise(SIGHUP) == 0);
    return 1;
}
