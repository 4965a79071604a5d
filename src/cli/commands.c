#include "cli/commands.h"

const struct command *const all_commands[] = {
    &command_run,     &command_attach, &command_top,        &command_tree,     &command_slow,
    &command_flame,   &command_view,   &command_sql,        &command_peek,     &command_list,
    &command_usage,   &command_info,   &command_merge,      &command_convert,  &command_symbolize,
    &command_threads, &command_ps,     &command_ctl,        &command_capture,  &command_push,
    &command_doctor,  &command_agent,  &command_debuginfod, &command_generate, NULL,
};
