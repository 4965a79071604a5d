/* inputs.h: the one way in for the commands that read profiles.
 *
 *     .options = (const struct command_option *const[]){&option_mine, INPUT_OPTIONS, NULL},
 *
 *     struct inputs inputs;
 *     int status = inputs_load(&inputs, arguments, 0);
 *     if (status == EXIT_SUCCESS)
 *         status = report(inputs.profile, inputs.type_index);
 *     inputs_free(&inputs);
 */
#ifndef WICK_CLI_READ_INPUTS_H
#define WICK_CLI_READ_INPUTS_H

#include "cli/command.h"
#include "report/report.h"

extern const struct command_option option_kind, option_type, option_since, option_until;
extern const struct command_option option_focus, option_ignore, option_hide, option_label_filter;
extern const struct command_option option_base, option_normalize, option_no_symbols, option_json;
extern const struct command_option option_skip_allocators;

/* For a command's list of options. The command itself acts on --json. */
#define INPUT_OPTIONS                                                                              \
    &option_kind, &option_type, &option_focus, &option_ignore, &option_hide,                       \
        &option_skip_allocators, &option_label_filter, &option_since, &option_until, &option_base, \
        &option_normalize, &option_no_symbols, &option_json

/* For the end of a command's description. */
#define INPUT_DESCRIPTION                                                                         \
    "An INPUT is a profile in any format that wick reads, a directory of them, a URL, - for "     \
    "standard input, or pid:1234 for the next 5 seconds of a profiled process "                   \
    "(pid:1234?seconds=30 for longer). Several add up. With none, it reads the newest run under " \
    "./wick-profiles."

struct inputs {
    /* Merged, symbolized and filtered. With --base, the base's samples are in it too, negated and
     * labelled pprof::base, as `pprof -diff_base` has them. */
    struct wick_profile *profile;
    size_t type_index; /* Of the sample type that --type chose, or of the default one. */
    struct wick_value_type type;
    int64_t total;      /* What 100% is: the sum before filtering; with --base, the base's. */
    bool is_comparison; /* Values are changes, and may be negative. */
    size_t n_profiles;  /* How many were added up, apart from the base's. */
    const char *format; /* That they were in. */
    bool is_filtered, skips_allocators;
    struct sums sums; /* Of what the filters left. */
};

/* Reads what the operands from `first_operand` on stand for. Returns EXIT_SUCCESS, or another exit
 * status after printing why. Warnings go to stderr. The caller frees `inputs` either way. */
int inputs_load(struct inputs *inputs, const struct arguments *arguments, size_t first_operand);

/* For a report's heading. It refers to the profile. */
struct report inputs_report(const struct inputs *inputs);

void inputs_free(struct inputs *inputs);

#endif
