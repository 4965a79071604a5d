#include "cli/command.h"
const struct command command_ctl = {.name = "ctl",
                                    .options = (const struct command_option *const[]){NULL}};
