#include "cli/endpoint_options.h"
const struct command_option option_listen = {.name = "listen", .value = "X", .help = "x"};
int endpoint_options_read(const struct arguments *arguments, struct plan *plan)
{
    (void)arguments, (void)plan;
    return 0;
}
