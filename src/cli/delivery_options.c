#include "cli/delivery_options.h"
const struct command_option option_service = {.name = "service", .value = "X", .help = "x"};
int delivery_options_read(const struct arguments *arguments, struct plan *plan)
{
    (void)arguments, (void)plan;
    return 0;
}
