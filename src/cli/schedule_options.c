#include "cli/schedule_options.h"
const struct command_option option_every = {.name = "every", .value = "X", .help = "x"};
int schedule_options_read(const struct arguments *arguments, struct plan *plan)
{
    (void)arguments, (void)plan;
    return 0;
}
