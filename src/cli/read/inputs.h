/* inputs.h: the one way in for the commands that read profiles.
 *
 *     .options = (const struct command_option *const[]){&option_mine, INPUT_OPTIONS, NULL},
 *
 *     struct report report;
 *     int status = cli_load(&report, arguments, 0);
 *     if (status == EXIT_SUCCESS)
 *         status = print(&report);
 *     report_free(&report);
 */
#ifndef WICK_CLI_READ_INPUTS_H
#define WICK_CLI_READ_INPUTS_H

#include "cli/command.h"
#include "cli/progress.h"
#include "selection/selection.h"

extern const struct command_option option_kind, option_type, option_since, option_until;
extern const struct command_option option_focus, option_ignore, option_hide, option_label_filter;
extern const struct command_option option_base, option_normalize, option_no_symbols, option_json;
extern const struct command_option option_show, option_own, option_skip_allocators, option_tid;
extern const struct command_option option_base_since, option_base_until;

/* For a command's list of options. The command itself acts on --json. */
#define FILTER_OPTIONS                                                      \
    &option_own, &option_focus, &option_ignore, &option_hide, &option_show, \
        &option_skip_allocators, &option_label_filter, &option_tid, &option_since, &option_until
#define BASE_OPTIONS &option_base, &option_base_since, &option_base_until, &option_normalize
#define INPUT_OPTIONS \
    &option_kind, &option_type, FILTER_OPTIONS, BASE_OPTIONS, &option_no_symbols, &option_json

/* For the end of a command's description. */
#define INPUT_DESCRIPTION                                                                         \
    "An INPUT is a profile in any format that wick reads, a directory of them, a URL, - for "     \
    "standard input, or pid:1234 for the next 5 seconds of a profiled process "                   \
    "(pid:1234?seconds=30 for longer). Several add up. With none, it reads the newest run under " \
    "./wick-profiles."

typedef VEC(const char *) text_vec;

/* A selection, and what it refers to. It must not move. */
struct cli_selection {
    struct selection selection;
    struct progress progress;
    text_vec bases, labels;
    char *patterns[4];
    struct source_cache cache; /* For `options.cache`. */
};

/* Takes --since and --until, or the base's. Returns an exit status. */
int cli_take_period(const struct arguments *arguments, bool is_base, struct period *period,
                    bool *is_given);

/* Takes INPUT_OPTIONS, and the operands from `first_operand` on. Reads nothing. Returns
 * EXIT_SUCCESS, or another exit status after printing why. The caller frees `chosen` either way. */
int cli_select(struct cli_selection *chosen, const struct arguments *arguments,
               size_t first_operand);
void cli_selection_free(struct cli_selection *chosen);

/* The same, and loads it. Warnings go to stderr. The caller frees `report` either way. */
int cli_load(struct report *report, const struct arguments *arguments, size_t first_operand);

/* The same, but a failure to load is left in `err`, whose code is otherwise WICK_OK. */
int cli_try_to_load(struct report *report, const struct arguments *arguments, size_t first_operand,
                    struct wick_error *err);

#endif
