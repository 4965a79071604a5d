#include "cli/command.h"
const struct command command_flame = {.name = "flame",
                                      .options = (const struct command_option *const[]){NULL}};
