#include "cli/live_wait.h"

#include "base/units.h"
#include "cli/command.h"
#include "launch/attach.h"

#include <signal.h>
#include <unistd.h>

static const int stops[] = {SIGINT, SIGTERM};
static volatile sig_atomic_t is_interrupted;
static bool is_caught[ARRAY_COUNT(stops)];

void live_wait_end(void)
{
    for (size_t i = 0; i < ARRAY_COUNT(stops); i++)
        if (is_caught[i])
            signal(stops[i], SIG_DFL);
}

static void note_interrupt(int number)
{
    (void)number;
    is_interrupted = true;
}

static enum live_wish poll_interrupt(void *context)
{
    (void)context;
    if (!is_interrupted)
        return LIVE_GO_ON;
    live_wait_end();
    return LIVE_END_NOW;
}

static void begin(void *context, int64_t duration_ns)
{
    (void)context;
    for (size_t i = 0; i < ARRAY_COUNT(stops); i++) {
        struct sigaction before;
        is_caught[i] = sigaction(stops[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN;
        if (is_caught[i])
            signal(stops[i], note_interrupt);
    }
    if (isatty(STDERR_FILENO))
        cli_note("capturing for %s; Ctrl-C ends it early",
                 units_format(duration_ns, "nanoseconds").text);
}

const struct live_wait live_wait_for_user = {
    .poll = poll_interrupt, .started = begin, .start_agent = attach_for_request};
