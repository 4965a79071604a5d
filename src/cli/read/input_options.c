/* input_options.c: the options of inputs.h, as help shows them. */
#include "cli/read/inputs.h"
#include "input/input.h"

const struct command_option option_kind = {
    .name = "kind",
    .value = "KIND",
    .help = "which of a directory's or a process's profiles to read,"
            " such as heap, spans or a custom profile's "
            "name (default: " INPUT_DEFAULT_KIND "; for usage, heap)",
};

const struct command_option option_type = {
    .name = "type",
    .value = "TYPE",
    .help = "the sample type to count, such as samples (default: the one the profile prefers)",
};

const struct command_option option_focus = {
    .name = "focus",
    .value = "REGEX",
    .help = "keep only stacks with a matching function or file",
};

const struct command_option option_ignore = {
    .name = "ignore",
    .value = "REGEX",
    .help = "leave out stacks with a matching function or file",
};

const struct command_option option_hide = {
    .name = "hide",
    .value = "REGEX",
    .help = "give matching functions' cost to their callers",
};

const struct command_option option_skip_allocators = {
    .name = "skip-allocators",
    .help = "give the cost of wrappers such as xmalloc and std::vector to their callers",
};

const struct command_option option_label_filter = {
    .name = "label",
    .value = "KEY=VALUE",
    .help = "keep only samples with this label; may be repeated",
};

const struct command_option option_since = {
    .name = "since",
    .value = "TIME",
    .help = "read only profiles that start at or after TIME: an age such as 10m, or 14:30, or "
            "2026-12-25T14:30",
};

const struct command_option option_until = {
    .name = "until",
    .value = "TIME",
    .help = "read only profiles that start before TIME",
};

const struct command_option option_base = {
    .name = "base",
    .value = "INPUT",
    .help = "show the change from INPUT; may be repeated",
};

const struct command_option option_normalize = {
    .name = "normalize",
    .help = "first scale the total to the base's",
};

const struct command_option option_no_symbols = {
    .name = "no-symbols",
    .help = "do not look in binaries for missing names",
};

const struct command_option option_json = {
    .name = "json",
    .help = "print JSON, with whole names and raw units",
};
