#include "cli/command.h"
const struct command command_ps = {.name = "ps",
                                   .options = (const struct command_option *const[]){NULL}};
