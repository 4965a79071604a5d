#include "cli/command.h"
const struct command command_sql = {.name = "sql",
                                    .options = (const struct command_option *const[]){NULL}};
