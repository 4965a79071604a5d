#include "cli/run/retention_options.h"

#include "base/datetime.h"
#include "base/units.h"

#include <ctype.h>

#define DEFAULT_KEEP "7d,1GiB"

const struct command_option option_keep = {
    .name = "keep",
    .value = "AGE,SIZE",
    .help = "delete the directory's oldest profiles beyond an age, a size or both "
            "(default: " DEFAULT_KEEP " with --every, and otherwise all)",
    .variable = "WICK_KEEP",
};

/* A bare number is refused, since it could be either. */
static bool parse_limit(const char *text, size_t length, struct retention_plan *plan)
{
    char limit[64] = "";
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0 || length >= sizeof limit || !isalpha((unsigned char)text[length - 1]))
        return false;
    memcpy(limit, text, length);

    int64_t value = 0;
    int64_t *const field = duration_parse(limit, &value)     ? &plan->max_age_ns
                           : units_parse_size(limit, &value) ? &plan->max_bytes
                                                             : NULL;
    if (!field || *field != 0 || value <= 0)
        return false;
    *field = value;
    return true;
}

int retention_options_read(const struct arguments *arguments, struct plan *plan)
{
    const char *const text = arguments_text(arguments, &option_keep)
                                 ?: (plan->schedule.every_ns > 0 ? DEFAULT_KEEP : "all");
    plan->retention = (struct retention_plan){0};
    if (strcmp(text, "all") == 0)
        return 0;
    const char *const comma = strchrnul(text, ',');
    if (parse_limit(text, (size_t)(comma - text), &plan->retention) &&
        (!*comma || parse_limit(comma + 1, strlen(comma + 1), &plan->retention)))
        return 0;
    return cli_usage_error(arguments->command,
                           "--keep (or WICK_KEEP) takes an age such as 7d, a size such as 500MiB, "
                           "both as in " DEFAULT_KEEP ", or all; not '%s'",
                           text);
}
