/* gate.h: --fail-above, which makes a comparison a check for CI. */
#ifndef WICK_CLI_READ_GATE_H
#define WICK_CLI_READ_GATE_H

#include "cli/command.h"
#include "report/top.h"

extern const struct command_option option_fail_above;

struct gate {
    bool is_on;
    double limit_percent; /* Of the base's total. */
    bool spares_total;    /* Only the rows are judged. */
};

/* Returns false after printing a usage error. */
bool gate_take(struct gate *gate, const struct arguments *arguments);

/* Judges the growth of the total and of every row, and says on stderr what passed the limit.
 * Returns the exit status. */
int gate_judge(const struct gate *gate, const struct top *top, const struct report *report);

#endif
