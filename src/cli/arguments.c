#include "cli/arguments.h"

#include "base/suggest.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

const struct command_option option_help = {"help", 'h', NULL, "show this help", NULL};

/* The command's own options, then --help, then NULL. */
static const struct command_option *option_at(const struct command *command, size_t index)
{
    size_t count = 0;
    while (command->options && command->options[count])
        count++;
    return index < count ? command->options[index] : index == count ? &option_help : NULL;
}

static int record(struct arguments *arguments, struct given_option given)
{
    if (vec_push(&arguments->options, given))
        return 0;
    cli_note("out of memory");
    return EXIT_FAILURE;
}

/* `word` is as typed, and its name starts `n_dashes` in. */
static int refuse_option(const struct command *command, const char *word, size_t n_dashes)
{
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word + n_dashes, "="), word + n_dashes);
    struct suggestion suggestion = {.typed = name};
    const struct command_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++)
        suggestion_consider(&suggestion, option->name);

    if (suggestion.best)
        return cli_usage_error(command, "unknown option '%s'; did you mean '--%s'?", word,
                               suggestion.best);
    return cli_usage_error(command, "unknown option '%s'", word);
}

/* Records an option whose value is `attached`, or if that is NULL, the next word. */
static int take_value(struct arguments *arguments, const struct command_option *option,
                      const char *attached, char ***next)
{
    const char *const value = attached ? attached : **next;
    if (!value || (!attached && strcmp(value, "--") == 0))
        return cli_usage_error(arguments->command, "--%s needs a value: --%s %s", option->name,
                               option->name, option->value);
    if (!attached)
        ++*next;
    return record(arguments, (struct given_option){option, value, false});
}

static const struct command_option *find_by_name(const struct command *command, const char *name)
{
    const size_t size = strcspn(name, "=");
    const struct command_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++)
        if (strlen(option->name) == size && strncmp(option->name, name, size) == 0)
            break;
    return option;
}

static const struct command_option *find_by_letter(const struct command *command, char letter)
{
    const struct command_option *option;
    for (size_t i = 0; (option = option_at(command, i)); i++)
        if (option->letter == letter)
            break;
    return option;
}

static int take_name(struct arguments *arguments, const char *word, char ***next)
{
    const struct command_option *const option = find_by_name(arguments->command, word + 2);
    if (!option)
        return refuse_option(arguments->command, word, 2);
    const char *const equals = strchr(word, '=');
    if (option->value)
        return take_value(arguments, option, equals ? equals + 1 : NULL, next);
    if (equals)
        return cli_usage_error(arguments->command, "--%s takes no value", option->name);
    return record(arguments, (struct given_option){option, "", false});
}

static int take_letters(struct arguments *arguments, const char *word, char ***next)
{
    /* Go's tools take "-output", which must not pass for "-o utput". */
    if (word[2] && find_by_name(arguments->command, word + 1))
        return refuse_option(arguments->command, word, 1);

    int status = 0;
    for (const char *letter = word + 1; status == 0 && *letter; letter++) {
        const struct command_option *const option = find_by_letter(arguments->command, *letter);
        if (!option)
            return refuse_option(arguments->command, word, 1);
        if (option->value)
            return take_value(arguments, option, letter[1] ? letter + 1 : NULL, next);
        status = record(arguments, (struct given_option){option, "", false});
    }
    return status;
}

static const struct given_option *find_given(const struct arguments *arguments,
                                             const struct command_option *option)
{
    for (size_t i = arguments->options.count; i-- > 0;)
        if (arguments->options.items[i].option == option)
            return &arguments->options.items[i];
    return NULL;
}

static int take_variables(struct arguments *arguments)
{
    int status = 0;
    const struct command_option *option;
    for (size_t i = 0; status == 0 && (option = option_at(arguments->command, i)); i++) {
        const char *const value = option->variable ? getenv(option->variable) : NULL;
        if (value && *value && !find_given(arguments, option))
            status = record(arguments, (struct given_option){option, value, true});
    }
    return status;
}

int arguments_parse(struct arguments *arguments, const struct command *command, char **words)
{
    *arguments = (struct arguments){.command = command, .operands = words};
    bool only_operands = false;
    int status = 0;

    for (char **next = words; status == 0 && *next;) {
        char *const word = *next++;
        if (only_operands || word[0] != '-' || word[1] == '\0') {
            words[arguments->n_operands++] = word;
            only_operands |= command->stops_at_operand;
        } else if (strcmp(word, "--") == 0) {
            only_operands = true;
        } else if (word[1] == '-') {
            status = take_name(arguments, word, &next);
        } else {
            status = take_letters(arguments, word, &next);
        }
    }
    words[arguments->n_operands] = NULL;
    return status == 0 ? take_variables(arguments) : status;
}

void arguments_free(struct arguments *arguments)
{
    vec_free(&arguments->options);
}

const char *arguments_text(const struct arguments *arguments, const struct command_option *option)
{
    const struct given_option *const given = find_given(arguments, option);
    return given ? given->value : NULL;
}

bool arguments_flag(const struct arguments *arguments, const struct command_option *option)
{
    const char *const value = arguments_text(arguments, option);
    return value && strcmp(value, "0") != 0 && strcasecmp(value, "false") != 0 &&
           strcasecmp(value, "no") != 0 && strcasecmp(value, "off") != 0;
}

bool arguments_integer(const struct arguments *arguments, const struct command_option *option,
                       int64_t min, int64_t max, int64_t *number)
{
    const struct given_option *const given = find_given(arguments, option);
    if (!given)
        return true;
    char *end;
    errno = 0;
    const int64_t value = strtoll(given->value, &end, 10);
    if (errno == 0 && end != given->value && *end == '\0' && value >= min && value <= max) {
        *number = value;
        return true;
    }

    char range[64];
    if (max == INT64_MAX)
        snprintf(range, sizeof range, "of %" PRId64 " or more", min);
    else
        snprintf(range, sizeof range, "from %" PRId64 " to %" PRId64, min, max);
    cli_usage_error(arguments->command, "%s%s must be a whole number %s, not '%s'",
                    given->from_variable ? "" : "--",
                    given->from_variable ? option->variable : option->name, range, given->value);
    return false;
}

bool arguments_percent(const struct arguments *arguments, const struct command_option *option,
                       double *percent)
{
    const char *const text = arguments_text(arguments, option);
    if (!text)
        return true;
    char *end;
    const double value = strtod(text, &end);
    if (end > text && end == text + strspn(text, "0123456789.") && end[*end == '%'] == '\0') {
        *percent = value;
        return true;
    }
    cli_usage_error(arguments->command, "--%s must be a percentage such as 5%%, not '%s'",
                    option->name, text);
    return false;
}
