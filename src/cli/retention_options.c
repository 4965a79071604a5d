#include "cli/retention_options.h"
const struct command_option option_keep = {.name = "keep", .value = "X", .help = "x"};
int retention_options_read(const struct arguments *arguments, struct plan *plan)
{
    (void)arguments, (void)plan;
    return 0;
}
