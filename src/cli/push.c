#include "cli/command.h"
const struct command command_push = {.name = "push",
                                     .options = (const struct command_option *const[]){NULL}};
