#include "cli/command.h"
const struct command command_view = {.name = "view",
                                     .options = (const struct command_option *const[]){NULL}};
