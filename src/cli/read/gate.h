/* gate.h: --fail-growth and --fail-above, which make a comparison a check for CI. */
#ifndef WICK_CLI_READ_GATE_H
#define WICK_CLI_READ_GATE_H

#include "cli/command.h"
#include "report/growth.h"

enum { EXIT_UNDECIDED = 3 };

extern const struct command_option option_fail_growth, option_fail_above;
#define GATE_OPTIONS &option_fail_growth, &option_fail_above

struct gate {
    enum { GATE_OFF, GATE_GROWTH, GATE_ABOVE } kind;
    bool is_named; /* Only the top's one row is judged, and not the total. */
    bool as_json;
    struct growth growth; /* Its limit serves either kind. */
};

/* Returns false after printing a usage error. */
bool gate_take(struct gate *gate, const struct arguments *arguments);

/* Call before the report is printed, which gets the verdict for its JSON. */
int gate_judge(struct gate *gate, const struct top *top, struct report *report,
               struct wick_error *err);

/* Call after. Says on stderr what passed the limit, and returns the exit status. */
int gate_conclude(struct gate *gate, const struct top *top, const struct report *report);

/* In place of those two, if there is no report: says why, and returns the exit status. */
int gate_fail(struct gate *gate, const struct wick_error *err);

#endif
