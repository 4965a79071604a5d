/* command.h: what a command declares, and what it is given. Parsing, help and usage errors all
 * follow from the declaration. */
#ifndef WICK_CLI_COMMAND_H
#define WICK_CLI_COMMAND_H

#include "base/error.h"
#include "base/vec.h"

#include <stdint.h>

enum { EXIT_USAGE = 2 };

/* Options are told apart by address, so commands can share one. */
struct command_option {
    const char *name;     /* Without the dashes. */
    char letter;          /* 0 if it has no short form. */
    const char *value;    /* What help calls its value, such as "DIR". NULL for a flag. */
    const char *help;     /* A phrase. It is wrapped to fit. */
    const char *variable; /* Read when the option is not given, such as "WICK_HZ". May be NULL. */
};

struct command_example {
    const char *line;
    const char *purpose;
};

struct given_option {
    const struct command_option *option;
    const char *value; /* "" for a flag. */
    bool from_variable;
};

struct arguments {
    const struct command *command;
    VEC(struct given_option) options; /* In the order given. */
    char **operands;                  /* Ends with NULL, as `execvp` wants. */
    size_t n_operands;
};

struct command {
    const char *name;
    const char *summary;                         /* One line. With none, it is not listed. */
    const char *operands;                        /* For the usage line, such as "[INPUT...]". */
    const char *description;                     /* Wrapped to fit. May be NULL. */
    const struct command_option *const *options; /* Ends with NULL. */
    const struct command_example *examples;      /* Ends with {0}. */
    const char *preferred_kind; /* Of profile to read from a directory that has it. May be NULL. */
    bool hides_comments;        /* What it prints lacks the profile's comments. */
    bool stops_at_operand;      /* All that follows the first operand is an operand too. */
    int (*run)(const struct arguments *arguments); /* Returns the exit status. */
};

extern const struct command command_run;
extern const struct command command_attach;
extern const struct command command_agent;
extern const struct command command_debuginfod;
extern const struct command command_top;
extern const struct command command_tree;
extern const struct command command_slow;
extern const struct command command_usage;
extern const struct command command_info;
extern const struct command command_merge;
extern const struct command command_convert;
extern const struct command command_list;
extern const struct command command_peek;
extern const struct command command_symbolize;
extern const struct command command_threads;
extern const struct command command_sql;
extern const struct command command_view;
extern const struct command command_flame;
extern const struct command command_push;
extern const struct command command_capture;
extern const struct command command_ctl;
extern const struct command command_ps;
extern const struct command command_doctor;
extern const struct command command_generate;

/* The title of the group that this option begins, in any command that lists it; usually NULL. */
const char *option_heading(const struct command_option *option);

/* The last value given, on the command line or else in the variable; NULL if there is none. */
const char *arguments_text(const struct arguments *arguments, const struct command_option *option);

/* A flag's variable turns it on unless it is empty, "0", "false", "no" or "off". */
bool arguments_flag(const struct arguments *arguments, const struct command_option *option);

/* Leaves `number` alone if the option was not given. If its value is not a whole number from `min`
 * to `max`, prints a usage error and returns false: the command then returns EXIT_USAGE. */
bool arguments_integer(const struct arguments *arguments, const struct command_option *option,
                       int64_t min, int64_t max, int64_t *number);

/* The same for a percentage of 0 or more, such as "5%" or "0.5". */
bool arguments_percent(const struct arguments *arguments, const struct command_option *option,
                       double *percent);

/* Each of these prints to stderr, after "wick: ", with control characters escaped. */

/* Also says where the help is. Returns EXIT_USAGE. `command` may be NULL. */
int cli_usage_error(const struct command *command, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Returns EXIT_FAILURE. */
int cli_fail(const struct wick_error *err);

void cli_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
