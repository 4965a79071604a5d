#include "cli/command.h"
const struct command command_capture = {.name = "capture",
                                        .options = (const struct command_option *const[]){NULL}};
